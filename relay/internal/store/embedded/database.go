package embedded

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
)

// database is one miniredis, driven by function calls and not by a connection.
type database struct {
	*miniredis.Miniredis
	server *server.Server
	own    *session // for the store's writer
}

func newDatabase() (*database, error) {
	m := miniredis.NewMiniRedis()
	conn, err := m.Dial() // starts it with no listener
	if err != nil {
		return nil, err
	}
	db := &database{Miniredis: m, server: m.Server(), own: newSession()}
	return db, conn.Close()
}

// session is the state of one connection. It is not safe for concurrent use.
type session struct {
	peer   *server.Peer
	output bytes.Buffer
	reader *bufio.Reader
}

var sessions = sync.Pool{New: func() any { return newSession() }}

func newSession() *session {
	s := &session{}
	s.peer, s.reader = server.NewPeer(bufio.NewWriter(&s.output)), bufio.NewReader(&s.output)
	return s
}

// do runs a command and returns its reply in go-redis's types.
func (s *session) do(db *database, cmd ...string) (any, error) {
	return s.parse(s.raw(db, cmd))
}

// raw runs a command and returns its encoded reply, valid until the next command.
func (s *session) raw(db *database, cmd command) []byte {
	s.output.Reset()
	db.server.Dispatch(s.peer, cmd)
	s.peer.Flush()
	return s.output.Bytes()
}

func (s *session) parse(reply []byte) (any, error) {
	s.reader.Reset(bytes.NewReader(reply))
	return parseReply(s.reader)
}

// replyError is an error reply. It is a redis.Error, as a real server's would be.
type replyError string

func (e replyError) Error() string { return string(e) }
func (replyError) RedisError()     {}

// parseReply reads RESP2. miniredis's own parser loses the difference between
// a nil and an empty reply, and go-redis does not export its.
func parseReply(r *bufio.Reader) (any, error) {
	line, err := r.ReadString('\n')
	if err != nil || len(line) < 3 {
		return nil, errors.New("the embedded store gave no reply")
	}
	kind, text := line[0], line[1:len(line)-2]
	switch kind {
	case '+':
		return text, nil
	case '-':
		return nil, replyError(text)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	switch {
	case err != nil:
		return nil, err
	case kind == ':':
		return n, nil
	case n < 0:
		return nil, nil
	case kind == '$':
		bulk := make([]byte, n+2)
		_, err := io.ReadFull(r, bulk)
		return string(bulk[:n]), err
	}
	items := make([]any, n)
	for i := range items {
		if items[i], err = parseReply(r); err != nil {
			return nil, err
		}
	}
	return items, nil
}

func (db *database) apply(cmd command) error {
	_, err := db.own.do(db, cmd...)
	return err
}

// applyAtomically shows readers all of commands or none.
func (db *database) applyAtomically(commands []command) error {
	db.own.raw(db, command{"MULTI"})
	for _, cmd := range commands {
		db.own.raw(db, cmd)
	}
	return db.apply(command{"EXEC"})
}

// dump returns commands that rebuild key. The caller keeps writers away.
func (db *database) dump(key string) ([]command, error) {
	var commands []command
	switch kind := db.Type(key); kind {
	case "", "none":
	case "string":
		value, err := db.Get(key)
		return []command{{"SET", key, value}}, err
	case "hash":
		fields, err := db.HKeys(key)
		for _, field := range fields {
			commands = extend(commands, "HSET", key, field, db.HGet(key, field))
		}
		return commands, err
	case "set":
		members, err := db.Members(key)
		for _, member := range members {
			commands = extend(commands, "SADD", key, member)
		}
		return commands, err
	case "zset":
		scores, err := db.SortedSet(key)
		for member, score := range scores {
			commands = extend(commands, "ZADD", key, strconv.FormatFloat(score, 'g', -1, 64), member)
		}
		return commands, err
	default:
		return nil, fmt.Errorf("the embedded store cannot hold a %s", kind)
	}
	return nil, nil
}

// extend adds words to the last command, or to a new one when that is long.
func extend(commands []command, name, key string, words ...string) []command {
	if len(commands) == 0 || len(commands[len(commands)-1]) > 512 {
		commands = append(commands, command{name, key})
	}
	commands[len(commands)-1] = append(commands[len(commands)-1], words...)
	return commands
}

// dumpFields returns the command that sets those of a hash's fields that it still has, if it has any.
func (db *database) dumpFields(key string, fields []string) command {
	cmd := command{"HSET", key}
	for _, field := range fields {
		value := db.HGet(key, field)
		if value == "" {
			if has, _ := db.own.do(db, "HEXISTS", key, field); has != int64(1) {
				continue
			}
		}
		cmd = append(cmd, field, value)
	}
	if len(cmd) == 2 {
		return nil
	}
	return cmd
}

// size returns about how many bytes a compacted journal of the database has.
func (db *database) size() (bytes int64) {
	for _, key := range db.Keys() {
		commands, _ := db.dump(key)
		for _, cmd := range commands {
			bytes += recordHeader
			for _, word := range cmd {
				bytes += int64(len(word)) + 2
			}
		}
	}
	return bytes
}
