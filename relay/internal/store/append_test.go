package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type world = storetest.World

const patient = storetest.Patient

var (
	each = storetest.Each
	must = storetest.Must
)

func wantErr(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func try(w *world, who storetest.Person, claims record.Claims) error {
	_, err := storetest.Append(w.T.Context(), w.Store, who.Member, who.Sign(claims), nil)
	return err
}

func verifies(w *world, revisions int) {
	w.T.Helper()
	got, err := w.Store.Verify(w.T.Context(), patient)
	if err != nil || !got.OK || got.Revisions != revisions {
		w.T.Fatalf("verify = %+v, %v; want %d sound revisions", got, err, revisions)
	}
}

func TestRevisionsFormAChainAndEachTakesOneWrite(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		before := w.Backend.Writes.Load()
		var prev record.Revision
		for _, text := range []string{"No weight.", "Some weight.", "Full weight."} {
			r, err := record.Open(w.Publish("weight", text).Raw)
			must(t, err)
			must(t, r.Follows(prev))
			if prev = r; r.Text != text || r.Author != "Your physio" {
				t.Fatalf("stored %+v", r)
			}
		}
		if writes := w.Backend.Writes.Load() - before; writes != 3 {
			t.Errorf("3 revisions took %d writes", writes)
		}
		verifies(w, 3)
	})
}

func TestReplayGetsItsFirstAnswerAndChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.Publish("weight", "No weight.")
		signed := w.Author.Sign(w.Next("weight", "Some weight."))
		first, err := storetest.Append(t.Context(), w.Store, w.Author.Member, signed, nil)
		must(t, err)
		w.Publish("weight", "Full weight.")
		for _, node := range []*store.Store{w.Store, store.New(w.Backend, w.Keys)} {
			for _, objection := range []error{nil, errors.New("iat is old by now")} {
				before := w.Backend.Writes.Load()
				again, err := storetest.Append(t.Context(), node, w.Author.Member, signed, objection)
				want := first
				if want.Replayed, want.Head = true, 3; err != nil || again != want {
					t.Fatalf("replay = %+v, %v; want %+v", again, err, want)
				}
				if w.Backend.Writes.Load() == before {
					t.Error("the replay was answered without waiting for replicas")
				}
			}
		}
		verifies(w, 3)
	})
}

func TestRefusedRevisionsChangeNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.Publish("weight", "No weight.")
		stale := w.Next("weight", "Some weight.")
		w.Publish("weight", "Full weight.")
		conflict, ok := errors.AsType[*store.ConflictError](try(w, w.Author, stale))
		if !ok || conflict.Current.Text != "Full weight." {
			t.Fatalf("a stale prev got %+v", conflict)
		}
		skipped, internal := w.Next("weight", "Skips."), w.Next("weight", "Hidden.")
		skipped.Version++
		internal.Audience = record.Assistant
		wantErr(t, try(w, w.Author, skipped), store.ErrWrongVersion)
		wantErr(t, try(w, w.Author, internal), store.ErrAudienceFixed)

		w.AddPatient("arthur")
		other := w.Enrol(store.Member{Role: wire.Author, Label: "Another"}, "arthur")
		wantErr(t, try(w, other, w.Next("weight", "Not theirs.")), store.ErrNotFound)
		wantErr(t, try(w, other, stale), store.ErrNotFound)
		verifies(w, 2)
	})
}

func TestOfAuthorsEditingAtOnceExactlyOneWins(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.Publish("weight", "No weight.")
		next := w.Next("weight", "")
		var won atomic.Int32
		var wg sync.WaitGroup
		for i := range 8 {
			wg.Go(func() {
				claims := next
				claims.Text = fmt.Sprint("Wording ", i)
				_, err := storetest.Append(t.Context(), store.New(w.Backend, w.Keys), w.Author.Member, w.Author.Sign(claims), nil)
				if _, conflict := errors.AsType[*store.ConflictError](err); err == nil {
					won.Add(1)
				} else if !conflict {
					t.Error(err)
				}
			})
		}
		wg.Wait()
		if won.Load() != 1 {
			t.Errorf("%d writers won", won.Load())
		}
		verifies(w, 2)
	})
}

func TestOriginIsTheRevisionThatIntroducedThePresentWords(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for i, step := range []struct {
			text   string
			edit   func(*record.Claims)
			origin record.Version
		}{
			{"Use two sticks.", nil, 1},
			{"use two  sticks", nil, 1},
			{"Use two sticks.", nil, 1},
			{"Use one stick.", nil, 4},
			{"Use one stick.", func(c *record.Claims) { c.EndsAt = time.Now().Add(-time.Hour) }, 5},
			{"Use one stick.", nil, 6},
			{"Use one stick.", func(c *record.Claims) { c.Action = record.Withdraw }, 7},
		} {
			claims := w.Next("sticks", step.text)
			if step.edit != nil {
				step.edit(&claims)
			}
			w.Store = store.New(w.Backend, w.Keys)
			head := w.Append(claims)
			plan, err := w.Store.Plan(t.Context(), patient)
			if err != nil || head.Origin.Version != step.origin || plan.Heads[0].Origin.Hash != head.Origin.Hash {
				t.Fatalf("version %d has origin %d, want %d (%v)", i+1, head.Origin.Version, step.origin, err)
			}
		}
	})
}

func TestTopicLimitLeavesExistingTopicsWritableAndCountsNoneWithdrawn(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for i := range store.MaxTopics {
			w.Publish(fmt.Sprint("t", i), "Rest.")
		}
		wantErr(t, try(w, w.Author, w.Next("one_more", "Rest.")), store.ErrTooManyTopics)
		w.Publish("t0", "Walk.")
		withdraw := func(topic string) {
			claims := w.Next(topic, "")
			claims.Action = record.Withdraw
			w.Append(claims)
		}
		withdraw("t1")
		w.Publish("one_more", "Rest.")
		wantErr(t, try(w, w.Author, w.Next("two_more", "Rest.")), store.ErrTooManyTopics)
		wantErr(t, try(w, w.Author, w.Next("t1", "Rest.")), store.ErrTooManyTopics)
		withdraw("t2")
		w.Publish("t1", "Rest.")
		verifies(w, store.MaxTopics+5)
	})
}

func TestStaleCachesCannotWriteOntoARestoredHistory(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.Publish("weight", "No weight.")
		backup := w.Dump()
		w.Publish("weight", "Full weight.")
		next := w.Next("weight", "Run.")
		w.Restore(backup)
		if conflict, ok := errors.AsType[*store.ConflictError](try(w, w.Author, next)); !ok || conflict.Current.Version != 1 {
			t.Fatalf("got %+v", conflict)
		}
		verifies(w, 1)
	})
}

func TestRedisOutOfMemoryLeavesNoHalfWrite(t *testing.T) {
	t.Parallel()
	server := redistest.StartServer(t)
	w := storetest.Redis(t, server.URL())
	w.Publish("weight", "No weight.")
	server.Do("CONFIG", "SET", "maxmemory", "1")
	if err := try(w, w.Author, w.Next("weight", "Full weight.")); err == nil || !strings.Contains(err.Error(), "OOM") {
		t.Fatalf("got %v", err)
	}
	verifies(w, 1)
	server.Do("CONFIG", "SET", "maxmemory", "0")
	w.Publish("weight", "Full weight.")
	verifies(w, 2)
}

func TestDumpShowsNoTextTopicNameOrToken(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device := w.Device(false)
		sub := w.Backend.Client().PSubscribe(t.Context(), "*")
		defer sub.Close()
		_, err := sub.Receive(t.Context())
		must(t, err)
		head := w.Publish("weight_bearing", "Partial weight on the left leg.")
		announced, err := sub.ReceiveMessage(t.Context())
		must(t, err)
		receipt := storetest.Receipt(head, 1, wire.Diverged)
		receipt.Listener = "grandson"
		must(t, w.Store.PutReceipts(t.Context(), w.Store.Feed(device.Member, patient), []wire.Receipt{receipt}))
		must(t, w.Store.PutCall(t.Context(), w.Author.ID, head.Revision, ledger.Call{Handled: wire.Handled{By: "Your physio", Note: "Telephoned"}}, ledger.Settlement{}))
		must(t, w.Store.Audit(t.Context(), wire.AuditEvent{Action: "publish", Patient: patient, Topic: head.Topic, Refused: wire.CodeConflict}))

		dump := fmt.Sprint(w.Dump(), announced.Channel, announced.Payload)
		for _, secret := range []string{
			"Partial", "weight_bearing", patient, "Fictional", "1948-03", "London", "physio", "Kitchen", "grandson", "Telephoned",
			device.Token, w.Author.Token, w.Admin.Token, strings.Split(head.JWS, ".")[1][:24],
		} {
			if strings.Contains(dump, secret) {
				t.Errorf("the dump shows %q", secret)
			}
		}
	})
}
