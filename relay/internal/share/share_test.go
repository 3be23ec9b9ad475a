package share

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// work takes a turn that costs some bytes and lasts a while, and returns how long it waited.
func work(t *testing.T, p *Pool, member string, bytes int, lasts time.Duration) (time.Duration, error) {
	began := time.Now()
	turn, err := p.Begin(t.Context(), member)
	if err != nil {
		return time.Since(began), err
	}
	defer turn.End()
	defer time.Sleep(lasts)
	Count(turn.Meter(t.Context()), func() int { return bytes })
	return time.Since(began), nil
}

func TestOnlyWhoeverOverspendsWaitsAndAloneIsNeverRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(Terms{Rate: 100, Burst: 1000, Fee: 100, Lanes: 4})
		for i, step := range []struct {
			member string
			bytes  int
			waits  time.Duration
		}{
			{"a", 900, 0}, {"a", 100, 0}, {"b", 0, 0}, {"a", 0, 2 * time.Second}, {"a", 1e9, time.Second}, {"a", 0, maxDebt},
		} {
			if waited, err := work(t, p, step.member, step.bytes, 0); err != nil || waited != step.waits {
				t.Fatalf("step %d waited %s, %v", i, waited, err)
			}
		}
	})
}

func TestASlowStoreUsesUpNobodysShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(Terms{Rate: 1, Burst: 10, Lanes: 1})
		for range 3 {
			if waited, err := work(t, p, "a", 1, time.Minute); err != nil || waited != 0 {
				t.Fatalf("waited %s, %v", waited, err)
			}
		}
	})
}

func TestACrowdGetsLessDoneThanOneAtATimeAndIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(Terms{Rate: 400, Burst: 400, Lanes: 2, Crowding: 4})
		var done, atOnce, late atomic.Int64
		var all sync.WaitGroup
		for range MaxTurns + 5 {
			all.Go(func() {
				switch waited, err := work(t, p, "a", 100, time.Millisecond); {
				case err == nil:
					done.Add(1)
				case errors.Is(err, ErrSpent) && waited == 0:
					atOnce.Add(1)
				case errors.Is(err, ErrSpent) && waited == patience:
					late.Add(1)
				}
			})
		}
		all.Wait()
		// One a second, where one at a time would get four.
		if n := done.Load(); n < 10 || n > 13 || atOnce.Load() != 5 || late.Load() != MaxTurns-n {
			t.Errorf("%d done, %d refused at once and %d later", n, atOnce.Load(), late.Load())
		}
		if _, err := work(t, p, "a", 0, 0); err != nil {
			t.Errorf("after the crowd: %v", err)
		}
	})
}

func TestThoseWhoQueuedBeforeTheShareRanLowGoOneAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(Terms{Rate: 1000, Burst: 1000, Lanes: 4})
		var mu sync.Mutex
		started := map[time.Duration]int{}
		var all sync.WaitGroup
		for range 12 {
			all.Go(func() {
				waited, _ := work(t, p, "a", 300, time.Millisecond)
				mu.Lock()
				defer mu.Unlock()
				started[waited]++
			})
		}
		all.Wait()
		for at, n := range started {
			if at == 0 && n != 4 || at > time.Millisecond && n != 1 {
				t.Errorf("%d started after %s", n, at)
			}
		}
	})
}
