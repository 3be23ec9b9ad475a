// Package embedded is a durable Redis inside the relay: miniredis with no port,
// and a journal on disk.
//
// It holds the data twice. A script runs on a draft that nobody else sees; the
// commands it issued are appended to the journal and synced; only then are they
// applied, with its PUBLISHes, to the copy that readers and subscribers use. If
// the journal cannot take them, the draft is put back from that copy. The two
// share their strings.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/gofrs/flock"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"

	"github.com/unsay/unsay/internal/durable"
	"github.com/unsay/unsay/relay/internal/store/backend"
)

var (
	// ErrInUse means that another process has the directory open for writing.
	ErrInUse = errors.New("another unsay-relay is using it")

	errNotWritable = errors.New("the embedded store is closed or read-only")
)

// Store implements backend.Backend.
type Store struct {
	public *database
	client *redis.Client
	writes backend.Batcher

	background sync.WaitGroup
	compacting sync.Mutex // taken before mu

	mu         sync.Mutex
	compaction *compaction // nil unless one is under way
	// keys has every key, with the round of compaction that last copied it or saw it made.
	// Asking the database for its keys would hold up writes for a second, in a large store.
	keys      map[string]int
	round     int
	draft     *recorder
	journal   *journal // nil when closed or read-only
	lock      *flock.Flock
	compacted int64 // the size of the data, when it was last known
	compactAt int64
	purge     *time.Timer // set while the journal holds deleted keys
}

// Open loads the store in dir, which it creates if need be, and keeps other
// processes from opening it until Close.
func Open(dir string) (_ *Store, err error) {
	if err := durable.MkdirAll(dir); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	s, err := newStore()
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = s.Close()
		}
	}()
	s.lock = flock.New(filepath.Join(dir, "journal.lock"))
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("open the data directory %s: %w; stop that one first (only a Redis can be shared)", dir, ErrInUse)
	}
	draft, err := newDatabase()
	if err != nil {
		return nil, err
	}
	s.draft = newRecorder(draft)
	var deleted bool
	s.journal, err = openJournal(filepath.Join(dir, "journal"), func(cmd command) error {
		deleted = deleted || cmd.deletesKeys()
		s.followLocked(cmd)
		return errors.Join(draft.apply(cmd), s.public.apply(cmd))
	})
	if err != nil {
		return nil, err
	}
	s.compacted = draft.size()
	if s.compactAt = 2*s.compacted + compactSlack; deleted || s.journal.size > s.compactAt {
		s.background.Go(func() { _ = s.Compact() }) // a full disk must not keep the relay from serving reads
	}
	return s, nil
}

// OpenSnapshot loads the store in dir as it is now, read-only. It works beside
// a process that has the store open, and changes nothing on disk.
func OpenSnapshot(dir string) (*Store, error) {
	s, err := newStore()
	if err != nil {
		return nil, err
	}
	if _, err := replay(filepath.Join(dir, "journal"), s.public.apply); err != nil {
		_ = s.Close()
		if errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("there is no store in %s: give the relay's --data or --redis (%w)", dir, os.ErrNotExist)
		}
		return nil, err
	}
	return s, nil
}

func newStore() (*Store, error) {
	public, err := newDatabase()
	if err != nil {
		return nil, err
	}
	public.server.SetPreHook(func(peer *server.Peer, name string, _ ...string) bool {
		refuse := writeCommands[name] && peer != public.own.peer
		if refuse {
			peer.WriteError("READONLY a change must go through the journal")
		}
		return refuse
	})
	s := &Store{public: public, keys: map[string]int{}}
	s.writes.Lanes, s.writes.Run = 1, s.commit
	s.client = redis.NewClient(&redis.Options{
		Addr: "embedded", Protocol: 2, DisableIdentity: true, ContextTimeoutEnabled: true,
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
		Dialer: func(context.Context, string, string) (net.Conn, error) {
			near, far := net.Pipe()
			public.server.ServeConn(&bufferedConn{Conn: far})
			return near, nil
		},
	})
	return s, nil
}

// Client implements backend.Backend.
func (s *Store) Client() redis.UniversalClient { return s.client }

// Query implements backend.Backend.
func (s *Store) Query(ctx context.Context, queue func(redis.Pipeliner)) error {
	pipe := s.client.Pipeline()
	queue(pipe)
	_, err := pipe.Exec(ctx)
	return err
}

// Subscribe implements backend.Backend.
func (s *Store) Subscribe(ctx context.Context) *redis.PubSub { return s.client.Subscribe(ctx) }

// Read implements backend.Backend.
func (s *Store) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	session := sessions.Get().(*session)
	defer sessions.Put(session)
	return eval(session, s.public, script, keys, args)
}

// Write implements backend.Backend. Writes that arrive together share one fsync.
func (s *Store) Write(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	return s.writes.Do(ctx, &backend.Call{Script: script, Keys: keys, Args: args})
}

func eval(session *session, db *database, script *backend.Script, keys, args []string) (any, error) {
	reply, err := session.do(db, slices.Concat([]string{"EVAL", script.Source, strconv.Itoa(len(keys))}, keys, args)...)
	if err != nil {
		return nil, fmt.Errorf("run %s: %w", script.Name, err)
	}
	return reply, nil
}

func (s *Store) commit(_ context.Context, calls []*backend.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.commitLocked(calls); err != nil {
		for _, call := range calls {
			call.Reply, call.Err = nil, err
		}
	}
}

func (s *Store) commitLocked(calls []*backend.Call) error {
	if s.journal == nil {
		return errNotWritable
	}
	draft := s.draft
	draft.changes, draft.effects = nil, nil
	for _, call := range calls {
		call.Reply, call.Err = eval(draft.db.own, draft.db, call.Script, call.Keys, call.Args)
	}
	if len(draft.changes) > 0 {
		if err := s.journal.append(encodeRecord(draft.changes)); err != nil {
			return fmt.Errorf("write the journal: %w", errors.Join(err, s.rollBackLocked()))
		}
		for _, cmd := range draft.changes {
			s.followLocked(cmd)
		}
	}
	if len(draft.effects) > 0 {
		if err := s.public.applyAtomically(draft.effects); err != nil {
			return fmt.Errorf("%w: %w", backend.ErrOutcomeUnknown, err)
		}
	}
	s.compactIfDueLocked(slices.ContainsFunc(draft.changes, command.deletesKeys))
	return nil
}

// rollBackLocked makes each key that the draft changed equal to the public one again.
func (s *Store) rollBackLocked() error {
	restored := map[string]bool{}
	for _, change := range s.draft.changes {
		for _, key := range change.keys() {
			if restored[key] {
				continue
			}
			restored[key] = true
			commands, err := s.public.dump(key)
			if err != nil {
				return err
			}
			if err := s.draft.db.applyAtomically(append([]command{{"DEL", key}}, commands...)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Scan implements backend.Backend.
func (s *Store) Scan(ctx context.Context, pattern string, visit func(key string) error) error {
	keys, err := s.client.Keys(ctx, pattern).Result()
	for i := 0; err == nil && i < len(keys); i++ {
		err = visit(keys[i])
	}
	return err
}

// Close implements backend.Backend.
func (s *Store) Close() error {
	s.background.Wait()
	s.mu.Lock()
	purge := s.purge != nil
	s.mu.Unlock()
	if purge {
		_ = s.Compact()
	}
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	if s.journal != nil {
		if s.purge != nil {
			s.purge.Stop() // the next Open tries again
		}
		err, s.journal = s.journal.close(), nil
	}
	_ = s.client.Close()
	s.public.Close()
	if s.draft != nil {
		s.draft.db.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}
