package device

import (
	"testing"
	"testing/synctest"
)

// The relay read its store for the earlier sync before the call began, so its
// answer may lack a write that was acknowledged in between.
func TestHonestFreshnessIgnoresALateAnswerToAnEarlierSync(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFreshness()
		earlier := f.take()
		f.await(t.Context())

		f.confirm(earlier, reading{at: now()})
		if confirmed, _, _ := f.status(); confirmed {
			t.Error("a call that waited in vain was confirmed by a sync from before it")
		}
		if !f.waiting(earlier) {
			t.Fatal("no further sync would be sent")
		}
		f.confirm(f.take(), reading{at: now()})
		if confirmed, _, _ := f.status(); !confirmed {
			t.Error("a sync from after the call did not confirm")
		}
	})
}
