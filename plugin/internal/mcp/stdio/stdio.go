// Package stdio serves one MCP session over a pair of pipes. It stands in for the
// library's loop, which drops notifications in a burst and lets them overtake replies.
//
// It never outlives or hangs its host: input is always being read, whatever the
// state of the output, and every way out is bounded in time.
//
// A correction written to a host that has closed either pipe stays owed. On Linux so does one that
// the host leaves unread in the pipe. That cannot be seen on other systems, or where stdout is a
// socket, as under Node.
package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
)

const (
	// The backlog is bounded in requests and in bytes.
	maxBacklog      = 4096
	maxBacklogBytes = 32 << 20
	maxToolCalls    = 64
	// stallLimit is how long a full backlog may block the host's writes.
	stallLimit = 3 * time.Second
	// farewell is how long requests get to finish once input has ended.
	farewell = 600 * time.Millisecond
)

var errStalled = errors.New("the host keeps sending requests and has stopped reading the replies")

// Serve runs a session until in ends, out fails or ctx is done. It may leave
// goroutines blocked on the pipes, so the process should then exit.
func Serve(ctx context.Context, server *mcpserver.Server, in io.Reader, out io.Writer) error {
	work, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	ended := make(chan error, 2)

	pipe := &output{to: out, gone: func() { ended <- nil }}
	write := mcpserver.Writer(func(message []byte) error {
		_, err := pipe.write(message)
		return err
	})
	session := server.NewSession(write)
	queue := newBacklog()

	notifying, quiet := context.WithCancel(work)
	var tasks sync.WaitGroup
	tasks.Go(func() { session.Run(notifying) })
	tasks.Go(func() {
		queue.work(work)
		quiet()
	})
	go func() {
		err := readLines(in, func(line []byte, tooLong bool) error {
			if tooLong {
				return queue.add(job{run: func() error {
					return write.Refuse(mcp.INVALID_REQUEST, fmt.Sprintf("the message is over %d bytes; send a shorter one", mcpserver.MaxMessageBytes))
				}})
			}
			return queue.add(pipe.accept(work, session, line))
		})
		session.Depart()
		ended <- err
	}()

	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	session.Depart()
	queue.close()
	finished := make(chan struct{})
	go func() {
		tasks.Wait()
		pipe.reclaim()
		close(finished)
	}()
	select {
	case <-finished:
	case <-time.After(farewell):
	}
	return err
}

// readLines calls each for every line that is not blank. An overlong one is
// reported as soon as it passes the limit, and the rest of it is skipped.
func readLines(in io.Reader, each func(line []byte, tooLong bool) error) error {
	r := bufio.NewReader(in)
	var line []byte
	skipping := false
	for {
		part, more, end := r.ReadLine()
		if end != nil && len(line) == 0 {
			return nil // a closed or broken stdin means the same: the host has gone
		}
		if !skipping {
			line = append(line, part...)
		}
		var err error
		switch {
		case len(line) > mcpserver.MaxMessageBytes:
			line, skipping, err = nil, true, each(nil, true)
		case !more:
			if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
				err = each(line, false)
			}
			line = nil
		}
		if err != nil {
			return err
		}
		skipping = skipping && more
	}
}
