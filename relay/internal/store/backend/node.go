package backend

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// replicaWait is how long WAIT may take. It must stay under ioTimeout.
	replicaWait = 2 * time.Second
	// lanes lets one batch be encoded and sent while Redis works on another.
	lanes = 2
)

// touchSource moves the connection's replication offset and leaves no key.
// Without it, WAIT after a script that wrote nothing (a retry) succeeds at once
// on Redis 8 and Valkey, whatever the replicas hold.
const touchSource = "#!lua flags=allow-oom\nredis.call('SET', KEYS[1], '') return redis.call('DEL', KEYS[1])"

// node pipelines calls to one master. A pipeline uses one connection, which is
// what ties a WAIT to the writes before it.
type node struct {
	client        *redis.Client
	minReplicas   int
	reads, writes Batcher
}

func newNode(client *redis.Client, minReplicas int) *node {
	n := &node{client: client, minReplicas: minReplicas}
	n.reads.Lanes, n.reads.Run = lanes, func(ctx context.Context, calls []*Call) { n.run(ctx, calls, false, false) }
	n.writes.Lanes, n.writes.Run = lanes, func(ctx context.Context, calls []*Call) { n.run(ctx, calls, true, false) }
	return n
}

func (n *node) do(ctx context.Context, write bool, call *Call) (any, error) {
	if write {
		return n.writes.Do(ctx, call)
	}
	return n.reads.Do(ctx, call)
}

func (n *node) run(ctx context.Context, calls []*Call, write, sendSource bool) {
	pipe := n.client.Pipeline()
	cmds := make([]*redis.Cmd, len(calls))
	for i, call := range calls {
		if call.asking {
			pipe.Do(ctx, "ASKING")
		}
		cmds[i] = pipe.Do(ctx, command(call, write, sendSource)...)
	}
	replicated := func() error { return nil }
	if write && n.minReplicas > 0 {
		replicated = n.queueWait(ctx, pipe, calls[len(calls)-1])
	}
	_, failed := pipe.Exec(ctx)

	var unloaded []*Call
	for i, call := range calls {
		reply, err := cmds[i].Result()
		if err == nil && reply == nil {
			err = failed // the pipeline ended before this command was answered
		}
		switch {
		case err == nil || errors.Is(err, redis.Nil):
			if call.Err = replicated(); call.Err == nil {
				call.Reply = reply
			}
		case !sendSource && redis.HasErrorPrefix(err, "NOSCRIPT"):
			unloaded = append(unloaded, call)
		// Redis undoes nothing of a script that failed part-way, which is when it names a line.
		case refused(err) && (!write || !strings.Contains(err.Error(), "user_script")):
			call.Err = err
		default:
			call.Err = unknown(err)
		}
	}
	if unloaded != nil {
		n.run(ctx, unloaded, write, true)
	}
}

// queueWait ends pipe with a WAIT, and returns a function that reads its outcome.
func (n *node) queueWait(ctx context.Context, pipe redis.Pipeliner, last *Call) func() error {
	if last.asking {
		pipe.Do(ctx, "ASKING")
	}
	touch := pipe.Do(ctx, "EVAL", touchSource, 1, "unsay:touch:{"+HashTag(firstKey(last.Keys))+"}")
	wait := pipe.Do(ctx, "WAIT", n.minReplicas, replicaWait.Milliseconds())
	return func() error {
		replicas, err := wait.Int()
		if err := errors.Join(touch.Err(), err); err != nil {
			return unknown(err)
		}
		if replicas < n.minReplicas {
			return unknown(fmt.Errorf("%d of %d replicas confirmed it within %s", replicas, n.minReplicas, replicaWait))
		}
		return nil
	}
}

// HashTag returns the part of key that decides its Cluster slot.
func HashTag(key string) string {
	if _, rest, ok := strings.Cut(key, "{"); ok {
		if tag, _, ok := strings.Cut(rest, "}"); ok && tag != "" {
			return tag
		}
	}
	return key
}

type scriptUse struct {
	source, shebang string
}

type loadedScript struct{ source, sha string }

var loadedScripts sync.Map // scriptUse to loadedScript

// command adds the shebang, which makes a full or read-only Redis refuse a
// writing script before it starts and not halfway through.
func command(call *Call, write, sendSource bool) []any {
	use := scriptUse{call.Script.Source, "#!lua flags=no-writes\n"}
	if write && call.evenIfFull {
		use.shebang = "#!lua flags=allow-oom\n"
	} else if write {
		use.shebang = "#!lua\n"
	}
	cached, ok := loadedScripts.Load(use)
	if !ok {
		source := use.shebang + use.source
		cached = loadedScript{source, redis.NewScript(source).Hash()}
		loadedScripts.Store(use, cached)
	}
	args := make([]any, 0, 3+len(call.Keys)+len(call.Args))
	if script := cached.(loadedScript); sendSource {
		args = append(args, "EVAL", script.source, len(call.Keys))
	} else {
		args = append(args, "EVALSHA", script.sha, len(call.Keys))
	}
	for _, key := range call.Keys {
		args = append(args, key)
	}
	for _, arg := range call.Args {
		args = append(args, arg)
	}
	return args
}

// refused reports whether Redis said no, or certainly never got the command.
func refused(err error) bool {
	var answer redis.Error
	var dial dialError
	return errors.As(err, &answer) || errors.As(err, &dial) || errors.Is(err, redis.ErrPoolTimeout)
}

func isTimeout(err error) bool {
	var netErr net.Error
	return errors.As(err, &netErr) && netErr.Timeout()
}

type dialError struct{ error }

func (e dialError) Unwrap() error { return e.error }

// markDialErrors tells a failure to connect, to shake hands or to find the
// master from a failure after a command was sent.
type markDialErrors struct{}

func (markDialErrors) DialHook(next redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := next(ctx, network, addr)
		if err != nil {
			return nil, dialError{err}
		}
		return conn, nil
	}
}

func (markDialErrors) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (markDialErrors) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}
