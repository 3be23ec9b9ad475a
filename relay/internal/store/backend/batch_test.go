package backend

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestCallsThatArriveTogetherShareABatchAndNoneWaitsForMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sizes []int
		b := Batcher{Lanes: 1, Run: func(_ context.Context, calls []*Call) {
			sizes = append(sizes, len(calls))
			time.Sleep(time.Second)
		}}
		outcome := func(patience time.Duration) chan error {
			done := make(chan error, 1)
			go func() {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				defer cancel()
				_, err := b.Do(ctx, &Call{})
				done <- err
			}()
			synctest.Wait()
			return done
		}
		began := time.Now()
		lone, neverSent, abandoned, patient := outcome(time.Hour), outcome(time.Second/2), outcome(3*time.Second/2), outcome(time.Hour)
		if err := errors.Join(<-lone, <-patient); err != nil || time.Since(began) != 2*time.Second || !slices.Equal(sizes, []int{1, 2}) {
			t.Errorf("batches of %v took %s (error %v), want 1 and 2 in 2s", sizes, time.Since(began), err)
		}
		if err := <-neverSent; err == nil || errors.Is(err, ErrOutcomeUnknown) {
			t.Errorf("a call that gave up in the queue got %v", err)
		}
		if err := <-abandoned; !errors.Is(err, ErrOutcomeUnknown) {
			t.Errorf("a call that gave up in flight got %v", err)
		}
	})
}
