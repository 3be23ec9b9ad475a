package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/unsay/unsay/shared/wire"
)

// argOrStdin returns arg, or for "-" the standard input: UTF-8, or the UTF-16
// that Windows PowerShell writes, without the blank lines around it.
func (a *app) argOrStdin(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	if a.atTerminal() {
		a.log.line("Type it, then press Ctrl-D on a new line (Ctrl-Z and Enter on Windows).")
	}
	return a.interruptibly(func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(transform.NewReader(a.in, unicode.BOMOverride(transform.Nop)), wire.MaxRequestBytes+1))
		if err != nil {
			return "", fmt.Errorf("read standard input: %w", err)
		}
		if len(data) > wire.MaxRequestBytes {
			return "", fmt.Errorf("standard input is over %d KiB; check that it is the right file", wire.MaxRequestBytes>>10)
		}
		return strings.TrimSpace(string(data)), nil
	})
}

// interruptibly lets Ctrl-C end a read that cannot be cancelled. The read is
// then left to the exit that follows.
func (a *app) interruptibly(read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-a.ctx.Done():
		return "", context.Cause(a.ctx)
	}
}

func (a *app) atTerminal() bool {
	f, ok := a.in.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
