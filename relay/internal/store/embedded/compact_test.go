package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/durable"
)

// meanwhile makes a change whenever the compaction writes.
type meanwhile struct {
	durable.Writer
	change func()
}

func (m meanwhile) Write(p []byte) (int, error) {
	m.change()
	return m.Writer.Write(p)
}

func TestACompactionMissesNoWriteThatIsMadeDuringIt(t *testing.T) {
	for seed := range uint64(4) {
		dir, random := t.TempDir(), rand.New(rand.NewPCG(seed, 0))
		s := open(t, dir)
		change := func() string {
			key, other, field := random.IntN(4), random.IntN(4), random.IntN(3*fieldsAtOnce)
			return []string{
				fmt.Sprintf("INCR n%d", key), fmt.Sprintf("HINCRBY h%d f%d 3", key, field), fmt.Sprintf("HDEL h%d f%d", key, field),
				fmt.Sprintf("ZINCRBY z%d 2 m%d", key, other), fmt.Sprintf("DEL n%d z%d", key, other), fmt.Sprintf("SET new%d 1", field),
			}[random.IntN(6)]
		}
		changes := func() {
			all := make([]string, 40)
			for i := range all {
				all[i] = change()
			}
			do(t, s, strings.Join(all, ";"))
		}
		for field := 0; field < 3*fieldsAtOnce; field += 64 {
			var fill []string
			for i := range 4 * 64 {
				fill = append(fill, fmt.Sprintf("HSET h%d f%d 1", i%4, field+i/4))
			}
			do(t, s, strings.Join(fill, ";"))
		}
		changes()
		steps := 0
		err := s.compact(func(w durable.Writer) durable.Writer {
			return meanwhile{w, func() {
				if s.mu.TryLock() {
					s.mu.Unlock()
					steps++
					changes()
				}
			}}
		})
		if err != nil || steps < 12 {
			t.Fatalf("writes got in %d times (error %v)", steps, err)
		}
		wantReplayed(t, s, dir)
		changes()
		wantReplayed(t, s, dir)
	}
}

func TestAStoreThatHasOutgrownItsJobSaysSo(t *testing.T) {
	s := open(t, t.TempDir())
	ended, end := context.WithCancel(t.Context())
	end()
	for size, want := range map[int64]bool{outgrownAt: false, outgrownAt + 1: true} {
		var log strings.Builder
		s.compacted = size
		if s.WatchSize(ended, slog.New(slog.NewTextHandler(&log, nil))); strings.Contains(log.String(), "move to Redis") != want {
			t.Errorf("at %d bytes it logged %q", size, log.String())
		}
	}
}
