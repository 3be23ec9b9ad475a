package rotate

import (
	"context"
	"fmt"
	"testing"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/relay/internal/store/stamp"
	"github.com/unsay/unsay/relay/internal/storetest"
)

const key = "unsay:{p}:values"

// racing changes a value between a rotation's read of it and its write.
type racing struct {
	backend.Backend
	meanwhile func()
}

func (b *racing) Write(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if script == swapScript && keys[0] == key && b.meanwhile != nil {
		b.meanwhile()
		b.meanwhile = nil
	}
	return b.Backend.Write(ctx, script, keys, args...)
}

func TestRotationResealsEverythingAndLosesNoWrite(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		storetest.Must(t, stamp.New(w.Keys).Write(t.Context(), w.Backend))
		w.Device(false)
		for i := range 150 {
			w.Publish("walking", fmt.Sprint("Walk ", i, " metres."))
		}
		slot := seal.Slot(key, "raced")
		w.Do("HSET", key, "raced", w.Keys.Seal(slot, []byte("old")), "damaged", w.Keys.Seal("elsewhere", nil))
		late := w.Keys.Seal(slot, []byte("new")) // by a node that has not switched yet

		w.Backend.FailFrom.Store(w.Backend.Writes.Load() + 5)
		if _, err := Run(t.Context(), w.Backend, w.Keys, 0); err == nil {
			t.Fatal("the first rotation was not interrupted")
		}
		w.Backend.FailFrom.Store(0)
		result, err := Run(t.Context(), &racing{w.Backend, func() { w.Do("HSET", key, "raced", late) }}, w.Keys, 0)
		if err != nil || result.Damaged != 1 || result.Resealed < 150 {
			t.Fatalf("got %+v, %v", result, err)
		}
		for name, command := range w.Dump() {
			for i, value := range command {
				if id, sealed := seal.KeyID(value); sealed && id != result.Key && command[i-1] != "damaged" {
					t.Errorf("%s %s is still under key %s", name, command[i-1], id)
				}
			}
		}
		if plain, err := w.Keys.Open(slot, w.Backend.Client().HGet(t.Context(), key, "raced").Val()); string(plain) != "new" {
			t.Errorf("the racing write became %q, %v", plain, err)
		}
	})
}
