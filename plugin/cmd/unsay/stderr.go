package main

import (
	"bytes"
	"io"
	"time"
)

// lossyWriter drops what it cannot write at once. Some hosts never read stderr,
// and a full pipe must not hold up a correction or an exit.
type lossyWriter struct {
	lines chan []byte // nil marks the end
	done  chan struct{}
}

func newLossyWriter(out io.Writer) *lossyWriter {
	w := &lossyWriter{lines: make(chan []byte, 64), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		for line := <-w.lines; line != nil; line = <-w.lines {
			_, _ = out.Write(line)
		}
	}()
	return w
}

func (w *lossyWriter) Write(line []byte) (int, error) {
	w.offer(bytes.Clone(line))
	return len(line), nil
}

func (w *lossyWriter) offer(line []byte) {
	select {
	case w.lines <- line:
	default:
	}
}

// close waits briefly for what is queued.
func (w *lossyWriter) close() {
	w.offer(nil)
	select {
	case <-w.done:
	case <-time.After(100 * time.Millisecond):
	}
}
