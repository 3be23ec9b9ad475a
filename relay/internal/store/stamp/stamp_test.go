package stamp_test

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/relay/internal/store/stamp"
	"github.com/unsay/unsay/relay/internal/storetest"
)

func TestAStoreInUseNeedsItsKeyWithOrWithoutAStamp(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		missing, other := filepath.Join(t.TempDir(), "missing"), filepath.Join(t.TempDir(), "other")
		_, err := seal.Create(other)
		storetest.Must(t, err)
		for range 2 {
			_, err := stamp.Claim(t.Context(), w.Backend, missing)
			if _, statErr := os.Stat(missing); err == nil || !strings.Contains(err.Error(), "--key-file") || statErr == nil {
				t.Errorf("with no key file: %v", err)
			}
			if _, err := stamp.Claim(t.Context(), w.Backend, other); !errors.Is(err, stamp.ErrWrongKey) {
				t.Errorf("with another key: %v", err)
			}
			storetest.Must(t, stamp.New(w.Keys).Write(t.Context(), w.Backend))
		}
		w.Do("HSET", stamp.Key, "version", "2")
		if _, err := stamp.Claim(t.Context(), w.Backend, other); err == nil || !strings.Contains(err.Error(), "upgrade") {
			t.Errorf("with a newer format: %v", err)
		}
	})
}

func TestARunningRelayFollowsItsStamp(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		watched := stamp.Watch(w.Backend, w.Keys, slog.New(slog.DiscardHandler))
		defer watched.Close()
		redistest.Eventually(t, "a lost stamp to be put back", func() bool {
			found, _ := stamp.Read(t.Context(), w.Backend)
			return found.Adopt(w.Keys) == nil
		})
		s := store.New(watched, w.Keys)
		w.Do("HSET", stamp.Key, "restoring", "true")
		redistest.Eventually(t, "readiness to fail", func() bool { return errors.Is(s.Ping(t.Context()), stamp.ErrRestoring) })
		_, _, listErr := s.Patients(t.Context(), w.Admin.Member, "")
		_, pipelineErr := s.Describe(t.Context(), w.Author.Member)
		for i, err := range []error{listErr, pipelineErr, s.Grant(t.Context(), w.Admin.ID, w.Author.Member, storetest.Patient)} {
			if !errors.Is(err, stamp.ErrRestoring) {
				t.Errorf("call %d during a restore: %v", i, err)
			}
		}
		w.Do("HSET", stamp.Key, "restoring", "false")
		redistest.Eventually(t, "service to resume", func() bool { return s.Ping(t.Context()) == nil })
	})
}
