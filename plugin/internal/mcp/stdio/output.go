package stdio

import (
	"context"
	"io"
	"slices"
	"sync"

	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
)

// largestPipe is the most that Linux lets a pipe hold, by default.
const largestPipe = 1 << 20

// output is the host's end of the session. A write succeeds once the pipe has the
// bytes, so it also remembers the replies that the host may not have taken yet.
type output struct {
	to   io.Writer
	gone func() // called at the first failed write

	mu       sync.Mutex
	broken   error
	written  int64 // bytes
	finished []finishedReply
}

type finishedReply struct {
	end    int64 // where it ends in the output
	unread func()
}

func (o *output) write(message []byte) (end int64, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.broken == nil {
		var n int
		if n, o.broken = o.to.Write(append(message, '\n')); o.broken != nil {
			o.gone()
		}
		o.written += int64(n)
	}
	return o.written, o.broken
}

// accept hands a line to the session, and returns the job that answers it.
func (o *output) accept(ctx context.Context, session *mcpserver.Session, line []byte) job {
	var end int64
	call := session.Accept(ctx, line, func(message []byte) (err error) {
		end, err = o.write(message)
		return err
	})
	return job{concurrent: call.Concurrent(), size: len(line), run: func() error {
		err := call.Run()
		if call.Unread != nil {
			o.mu.Lock()
			defer o.mu.Unlock()
			o.finished = slices.DeleteFunc(o.finished, func(r finishedReply) bool { return r.end < o.written-largestPipe })
			o.finished = append(o.finished, finishedReply{end, call.Unread})
		}
		return err
	}}
}

// reclaim makes owed again what the host has left in the pipe. Every job must have ended.
func (o *output) reclaim() {
	taken := o.written - unreadBytes(o.to)
	for _, r := range slices.Backward(o.finished) {
		if r.end > taken {
			r.unread()
		}
	}
}
