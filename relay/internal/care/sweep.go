package care

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

// The pace of the background work, which doc.go gives as rates.
const (
	step          = 250 * time.Millisecond
	glancesInStep = 100
	rereadsInStep = 2               // of rows, and as many of all patients
	shortestLap   = 2 * time.Second // of either sweep, and between two readings of a row
	// quietFor lets a change's receipts arrive, so that one reading covers them all.
	quietFor = time.Second
	// startAfter leaves a new node to the devices that are reconnecting.
	startAfter = 3 * time.Second
	// longestRest keeps the time spent waiting for a store that hung from being rested too.
	longestRest = 3 * time.Second

	keysAtOnce  = 1000
	hintsAtOnce = 64
	stepTimeout = 10 * time.Second
)

// Run keeps the worklist's index until ctx ends. The Store's Listen must be running too.
// Without them, a worklist is complete only for a reader with at most a page of patients.
func (s *Service) Run(ctx context.Context, log *slog.Logger) {
	s.Store.OnChange(s.index.changed)
	var loops sync.WaitGroup
	loops.Go(func() { s.keepSweeping(ctx, log) })
	if pause(ctx, startAfter) {
		loops.Go(func() { s.keepRereading(ctx) })
		s.keepUp(ctx)
	}
	loops.Wait()
}

func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}

func (s *Service) era() era { return s.index.era(s.Store.Subscription()) }

// keepSweeping glances at every patient, lap after lap, for the news that never came.
func (s *Service) keepSweeping(ctx context.Context, log *slog.Logger) {
	var last era
	var began time.Time
	for failing := false; pause(ctx, step); {
		now := s.era()
		if now == last && time.Since(began) < shortestLap {
			continue
		}
		last, began = now, time.Now()
		err := s.sweep(ctx, now)
		if err != nil {
			if s.index.doubt(); !failing && ctx.Err() == nil {
				log.Warn("the worklist cannot go through the patients, and may be incomplete until it can", "error", err)
			}
		}
		failing = err != nil
	}
}

// sweep runs at full speed if that will let the index be trusted, and stops if the era ends.
func (s *Service) sweep(ctx context.Context, began era) error {
	hurry := began.subscription != 0 && !s.index.trusted(began.subscription)
	for after, first := "", true; ; {
		keys, err := s.keysAfter(ctx, after)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(keys, glancesInStep) {
			if !hurry && !first && !pause(ctx, step) || s.era() != began {
				return nil
			}
			if err := s.sweepOver(ctx, some); err != nil {
				return err
			}
			after, first = some[len(some)-1], false
		}
		if len(keys) < keysAtOnce {
			s.index.trust(began)
			return nil
		}
	}
}

func (s *Service) keysAfter(ctx context.Context, after string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	return s.Store.KeysAfter(ctx, after, keysAtOnce)
}

func (s *Service) sweepOver(ctx context.Context, keys []string) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	glances, err := s.Store.Glances(ctx, everyone, s.hintName(), keys...)
	for _, g := range glances {
		if h, holds := s.stored(g); holds {
			s.index.note(g.Key, h)
		} else if !g.Gone {
			s.index.changed(g.Key)
		}
	}
	return err
}

// keepUp checks the patients who have changed, and stores their hints. It rests for as long
// as it has worked, so that a whole store can be gone through beside its corrections.
func (s *Service) keepUp(ctx context.Context) {
	for rest := step; pause(ctx, min(rest, longestRest)); {
		began, keys := time.Now(), s.index.pending(time.Now().Add(-quietFor), hintsAtOnce)
		limited, cancel := context.WithTimeout(ctx, stepTimeout)
		_, err := s.check(limited, everyone, keys, 1)
		cancel()
		if rest = time.Since(began); err != nil || len(keys) < hintsAtOnce {
			rest = max(rest, step)
		}
		s.saveHints(ctx)
	}
}

func (s *Service) saveHints(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	var group errgroup.Group
	group.SetLimit(hintsAtOnce)
	for key, e := range s.index.unsaved() {
		group.Go(func() error {
			// A store that takes no writes must not stop the worklist, and fails every other write loudly.
			_ = s.Store.PutHint(ctx, key, s.hintName(), e.hint, e.save == contradicts)
			s.index.saved(key, e.hint)
			return nil
		})
	}
	_ = group.Wait()
}

// keepRereading is the slow sweep. It believes no hint, and so finds what changes no
// mark: damage, and some of the first release's writes.
func (s *Service) keepRereading(ctx context.Context) {
	after := fmt.Sprintf("%016x", rand.Uint64()) // or a node that restarts often would never reach the last
	var keys []string
	var lapBegan time.Time
	// It slows down for large plans, so as to work for about a tenth of the time.
	for began := time.Now(); pause(ctx, min(max(step, 9*time.Since(began)), longestRest)); {
		began = time.Now()
		if len(keys) == 0 && (after != "" || time.Since(lapBegan) >= shortestLap) {
			if after == "" {
				lapBegan = time.Now()
			}
			var err error
			if keys, err = s.keysAfter(ctx, after); len(keys) == keysAtOnce {
				after = keys[len(keys)-1]
			} else if err == nil {
				after = ""
			}
		}
		for range rereadsInStep {
			if row := s.index.oldestRow(time.Now().Add(-shortestLap)); row != "" {
				s.force(ctx, row)
			}
			if len(keys) > 0 {
				s.force(ctx, keys[0])
				keys = keys[1:]
			}
		}
	}
}

// force reads a patient's record. If it cannot, the quick sweep is failing too, and says so.
func (s *Service) force(ctx context.Context, key string) {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	began := s.index.tick()
	switch glances, err := s.Store.Glances(ctx, everyone, s.hintName(), key); {
	case err != nil:
	case glances[0].Gone:
		s.index.forget(key, began)
	default:
		_, _ = s.reread(ctx, glances[0], began, true)
	}
}
