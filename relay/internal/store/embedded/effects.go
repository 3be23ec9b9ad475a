package embedded

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/alicebob/miniredis/v2/server"
)

// writeCommands are the changes a script may make. Each is deterministic, so
// replaying them needs neither the script nor the release that made them.
var writeCommands = map[string]bool{
	"SET": true, "SETNX": true, "INCR": true, "INCRBY": true, "DECR": true, "DECRBY": true, "DEL": true, "UNLINK": true,
	"HSET": true, "HSETNX": true, "HINCRBY": true, "HDEL": true, "SADD": true, "SREM": true,
	"ZADD": true, "ZINCRBY": true, "ZREM": true, "ZREMRANGEBYSCORE": true, "ZREMRANGEBYRANK": true, "ZREMRANGEBYLEX": true,
}

// countsChanges are the commands whose reply is 0 when they changed nothing.
var countsChanges = []string{
	"SETNX", "DEL", "UNLINK", "HSETNX", "HDEL", "SADD", "SREM", "ZREM", "ZREMRANGEBYSCORE", "ZREMRANGEBYRANK", "ZREMRANGEBYLEX",
}

// keys returns the keys that a write command changes.
func (c command) keys() []string {
	if c.deletesKeys() {
		return c[1:]
	}
	return c[1:2]
}

func (c command) deletesKeys() bool { return c[0] == "DEL" || c[0] == "UNLINK" }

// recorder collects what scripts do to the draft database.
type recorder struct {
	db      *database
	inner   *session  // runs the commands that hook intercepts
	changes []command // writes that changed something
	effects []command // changes and PUBLISHes, in order
}

func newRecorder(db *database) *recorder {
	r := &recorder{db: db, inner: newSession()}
	db.server.SetPreHook(r.hook)
	return r
}

// hook sees every command before it runs, and returns true if it answered it.
func (r *recorder) hook(peer *server.Peer, name string, args ...string) bool {
	if peer == r.db.own.peer || peer == r.inner.peer || r.db.server.IsReadOnlyCommand(name) {
		return false
	}
	cmd := append(command{name}, args...)
	switch {
	case name == "PUBLISH" && len(args) == 2:
		r.effects = append(r.effects, cmd)
		peer.WriteInt(0)
	case writeCommands[name] && len(args) > 0:
		r.inner.peer.Ctx = peer.Ctx // the script already holds miniredis's lock
		same := r.alreadySo(cmd)
		reply := r.inner.raw(r.db, cmd)
		same = same || reply[0] == '-' || string(reply) == ":0\r\n" && slices.Contains(countsChanges, name) ||
			name == "SET" && len(args) == 3 && strings.EqualFold(args[2], "NX") && bytes.HasPrefix(reply, []byte("$-1"))
		if !same {
			r.changes, r.effects = append(r.changes, cmd), append(r.effects, cmd)
		}
		peer.WriteRaw(string(reply))
	default:
		peer.WriteError("ERR the embedded store cannot journal " + name)
	}
	return true
}

// alreadySo reports whether a plain SET, HSET or ZADD would store what is there.
func (r *recorder) alreadySo(cmd command) bool {
	holds := func(want string, read ...string) bool {
		got, _ := r.inner.do(r.db, read...)
		return got == want
	}
	if cmd[0] == "SET" {
		return len(cmd) == 3 && holds(cmd[2], "GET", cmd[1])
	}
	if cmd[0] != "HSET" && cmd[0] != "ZADD" || len(cmd)%2 != 0 {
		return false
	}
	for pair := range slices.Chunk(cmd[2:], 2) {
		if cmd[0] == "HSET" {
			if !holds(pair[1], "HGET", cmd[1], pair[0]) {
				return false
			}
		} else if _, err := strconv.ParseFloat(pair[0], 64); err != nil || !holds(pair[0], "ZSCORE", cmd[1], pair[1]) {
			return false
		}
	}
	return true
}
