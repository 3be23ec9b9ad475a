package store_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/embedded"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func signAll(w *world, claims ...record.Claims) (writes []store.Write) {
	for _, c := range claims {
		writes = append(writes, store.Write{Signed: w.Author.Sign(c)})
	}
	return writes
}

func trySet(w *world, claims ...record.Claims) error {
	_, err := w.Store.AppendAll(w.T.Context(), w.Author.Member, signAll(w, claims...), true)
	return err
}

// nextOfEach gives the topics t0, t1 and so on the same words. Every fifth is internal.
func nextOfEach(w *world, count int, text string) (claims []record.Claims) {
	for i := range count {
		if claims = append(claims, w.Next(fmt.Sprint("t", i), text)); i%5 == 4 {
			claims[i].Audience = record.Assistant
		}
	}
	return claims
}

func withdrawal(w *world, topic, replacedBy string) record.Claims {
	claims := w.Next(topic, "")
	claims.Action, claims.ReplacedBy = record.Withdraw, replacedBy
	return claims
}

// wantFault requires a refusal that names the topic, and returns its cause.
func wantFault(t *testing.T, err error, topic string) error {
	t.Helper()
	fault, ok := errors.AsType[*store.TopicError](err)
	if !ok || fault.Topic != topic {
		t.Fatalf("got %#v, want a refusal of %s", err, topic)
	}
	return fault.Err
}

func TestTogetherOrNotAtAllWhenOneRevisionIsRefused(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device := w.Device(false)
		w.Publish("warfarin", "One tablet.")
		w.Publish("diet", "No spinach.")
		stale := w.Next("diet", "No kale.")
		w.Publish("diet", "No greens.")
		w.PublishInternal("note", "Anxious.")
		w.Publish("stairs", "Use the rail.")
		backup := w.Dump()
		lost := w.Publish("stairs", "No stairs.")
		w.Restore(backup)
		report(w, device, receipt(lost, 1, wire.Diverged))
		skipped, exposed := w.Next("diet", "Skips."), w.Next("note", "Spoken.")
		skipped.Version, exposed.Audience = 9, record.User

		for _, tt := range []struct {
			bad  record.Claims
			want error
		}{
			{stale, &store.ConflictError{}},
			{skipped, store.ErrWrongVersion},
			{exposed, store.ErrAudienceFixed},
			{w.Next("stairs", "Any stairs."), &store.DivergedError{}},
			{withdrawal(w, "diet", "nothing"), store.ErrNoReplacement},
			{withdrawal(w, "diet", "note"), store.ErrNoReplacement},
			{withdrawal(w, "diet", "warfarin"), store.ErrNoReplacement}, // which the set withdraws
		} {
			for place := range 3 {
				set := slices.Insert([]record.Claims{withdrawal(w, "warfarin", "apixaban"), w.Next("apixaban", "Two tablets.")}, place, tt.bad)
				if got := wantFault(t, trySet(w, set...), tt.bad.Topic); got.Error() != tt.want.Error() {
					t.Errorf("got %v, want %v", got, tt.want)
				}
			}
		}
		verifies(w, 5)

		resolving := w.Next("stairs", "Any stairs.")
		resolving.Resolves = []record.Hash{lost.Hash}
		must(t, trySet(w, withdrawal(w, "warfarin", "apixaban"), resolving, w.Next("apixaban", "Two tablets.")))
		if left := diverged(w, "stairs"); len(left) > 0 {
			t.Errorf("still diverged: %+v", left)
		}
		verifies(w, 8)
	})
}

func TestTogetherOrNotAtAllOnARetry(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		claims, before := nextOfEach(w, 5, "Rest."), w.Backend.Writes.Load()
		first, err := w.Store.AppendAll(t.Context(), w.Author.Member, signAll(w, claims...), true)
		if writes := w.Backend.Writes.Load() - before; err != nil || writes != 1 {
			t.Fatalf("it took %d writes: %v", writes, err)
		}
		w.Publish("t1", "Walk.")
		for i := range first {
			first[i].Replayed = true
		}
		first[1].Head = 2
		for _, node := range []*store.Store{w.Store, store.New(w.Backend, w.Keys)} {
			writes := signAll(w, claims...)
			writes[3].Objection = errors.New("iat is old by now")
			if again, err := node.AppendAll(t.Context(), w.Author.Member, writes, true); err != nil || !reflect.DeepEqual(again, first) {
				t.Fatalf("again = %+v, %v; want %+v", again, err, first)
			}
		}
		partly := trySet(w, w.Next("new", "Rest."), claims[2])
		if conflict, ok := errors.AsType[*store.ConflictError](wantFault(t, partly, "t2")); !ok || conflict.Current.Version != 1 {
			t.Errorf("a set that was partly stored got %v", partly)
		}
		verifies(w, 6)
	})
}

func TestTogetherOrNotAtAllWhenSetsAndReadsRace(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for round := range 5 {
			var wg sync.WaitGroup
			var sets [4][]record.Claims
			for i := range sets {
				if sets[i] = nextOfEach(w, 6, fmt.Sprint("Wording ", round, i)); i%2 == 1 {
					slices.Reverse(sets[i])
				}
			}
			for _, set := range sets {
				wg.Go(func() {
					_, err := store.New(w.Backend, w.Keys).AppendAll(t.Context(), w.Author.Member, signAll(w, set...), true)
					if _, conflict := errors.AsType[*store.ConflictError](err); err != nil && !conflict {
						t.Error(err)
					}
				})
				wg.Go(func() {
					plan, err := w.Store.Plan(t.Context(), patient)
					mixed := slices.ContainsFunc(plan.Heads, func(h store.Head) bool {
						return h.Text != plan.Heads[0].Text || h.Set != plan.Heads[0].Set || !h.WrittenAt.Equal(plan.Heads[0].WrittenAt)
					})
					if err != nil || mixed || len(plan.Heads)%6 != 0 {
						t.Errorf("plan = %+v, %v", plan.Heads, err)
					}
				})
			}
			wg.Wait()
		}
		verifies(w, 30)
	})
}

// wantWholeSets reads a log page by page, and requires that no set is on two pages.
func wantWholeSets(w *world, reader storetest.Person, since wire.Cursor, revisions int) {
	w.T.Helper()
	pageOf := map[string]int{}
	for n, more := 1, true; more; n++ {
		page, _, err := w.Store.Changes(w.T.Context(), w.Store.Feed(reader.Member, patient), since)
		must(w.T, err)
		for _, entry := range page.Revisions {
			r, _ := record.Decode(entry.Envelope)
			if r.Set != "" && pageOf[r.Set] != 0 && pageOf[r.Set] != n {
				w.T.Fatalf("page %d goes on with a set, at %s", n, entry.Topic)
			}
			pageOf[r.Set] = n
		}
		since, more, revisions = page.Cursor, page.More, revisions-len(page.Revisions)
	}
	if revisions != 0 {
		w.T.Errorf("the pages lack %d revisions", revisions)
	}
}

func acrossPagesAndBuckets(t *testing.T, w *world) {
	ordinary := w.Device(false)
	w.Publish("alone", "Rest.")
	// Each log passes 128 inside a set, and not the same one. The second set is over a page of bytes.
	for _, text := range []string{"Rest.", strings.Repeat("步", 3500), "Walk.", "Run.", "Stop."} {
		must(t, trySet(w, nextOfEach(w, wire.MaxSetRevisions, text)...))
		w.Store = store.New(w.Backend, w.Keys)
	}
	verifies(w, 251)
	for _, since := range []wire.Cursor{"", "from another history"} {
		wantWholeSets(w, ordinary, since, 201)
		wantWholeSets(w, w.Author, since, 251)
	}
}

func TestTogetherOrNotAtAllAcrossPagesAndBuckets(t *testing.T) { each(t, acrossPagesAndBuckets) }

func TestTogetherOrNotAtAllOnACluster(t *testing.T) {
	t.Parallel()
	url, _ := redistest.StartCluster(t)
	acrossPagesAndBuckets(t, storetest.Redis(t, url))
}

func keyEnding(w *world, suffix string) string {
	for key := range w.Dump() {
		if strings.HasSuffix(key, suffix) {
			return key
		}
	}
	panic(suffix)
}

func TestTogetherOrNotAtAllBesideDamage(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		must(t, trySet(w, nextOfEach(w, 50, "Rest.")...))
		must(t, trySet(w, nextOfEach(w, 50, "Walk.")...))
		log := keyEnding(w, ":log:all:0")
		nextBucket := strings.TrimSuffix(log, "0") + "1"
		w.Do("SET", nextBucket, "not a sorted set")
		if err := trySet(w, nextOfEach(w, 50, "Run.")...); err == nil {
			t.Fatal("a set was stored in a damaged log")
		}
		w.Do("DEL", nextBucket)
		verifies(w, 100)

		// The last revision of the first bucket no longer says which set it is of.
		must(t, trySet(w, nextOfEach(w, 50, "Run.")...))
		entry := w.Backend.Client().ZRange(t.Context(), log, -1, -1).Val()[0]
		w.Do("HDEL", keyEnding(w, ":revisions"), strings.Fields(entry)[2])
		wantWholeSets(w, w.Author, "", 150)
	})
}

func TestTogetherOrNotAtAllWhereverTheJournalIsTorn(t *testing.T) {
	t.Parallel()
	w, dir := storetest.Embedded(t), t.TempDir()
	w.Publish("t0", "Rest.")
	b, err := embedded.Open(dir)
	must(t, err)
	defer b.Close()
	dump := w.Dump()
	w.Backend.Backend = b
	w.Restore(dump)
	before, err := os.ReadFile(filepath.Join(dir, "journal"))
	must(t, err)
	must(t, trySet(w, nextOfEach(w, 5, "Walk.")...))
	after, err := os.ReadFile(filepath.Join(dir, "journal"))
	must(t, err)

	for size := len(after); size >= len(before); size -= min(1+len(after)-size, 397) {
		torn := t.TempDir()
		must(t, os.WriteFile(filepath.Join(torn, "journal"), after[:size], 0o600))
		snapshot, err := embedded.OpenSnapshot(torn)
		must(t, err)
		if w.Store = store.New(snapshot, w.Keys); size == len(after) {
			verifies(w, 6)
		} else {
			verifies(w, 1)
		}
		must(t, snapshot.Close())
	}
}

func TestTogetherOrNotAtAllAtTheTopicLimit(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		var all []record.Claims
		for i := range store.MaxTopics - 1 {
			all = append(all, w.Next(fmt.Sprint("t", i), "Rest."))
		}
		for set := range slices.Chunk(all, wire.MaxSetRevisions) {
			must(t, trySet(w, set...))
		}
		wantErr(t, wantFault(t, trySet(w, w.Next("t0", "Walk."), w.Next("a", "Rest."), w.Next("b", "Rest.")), "a"), store.ErrTooManyTopics)
		must(t, trySet(w, w.Next("a", "Rest."), w.Next("b", "Rest."), withdrawal(w, "t0", "a")))
		wantErr(t, trySet(w, w.Next("t0", "Rest."), w.Next("t1", "Walk.")), store.ErrTooManyTopics)
		must(t, trySet(w, w.Next("t0", "Rest."), withdrawal(w, "t1", "t0")))
		verifies(w, store.MaxTopics+4)
	})
}

func TestAReplacementThatIsWithdrawnMeanwhileIsNotNamed(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.Publish("warfarin", "One tablet.")
		w.Publish("apixaban", "Two tablets.")
		swap, stop := withdrawal(w, "warfarin", "apixaban"), withdrawal(w, "apixaban", "")
		w.Backend.BeforeRead.Store(new(func(key string) error {
			if !strings.HasSuffix(key, ":revisions") { // which is read after the heads
				return nil
			}
			w.Backend.BeforeRead.Store(nil)
			return try(w, w.Author, stop)
		}))
		wantErr(t, try(w, w.Author, swap), store.ErrNoReplacement)
		verifies(w, 3)
	})
}

func TestAReplacementThatNobodyWouldHearOfIsRefused(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, topic := range []string{"warfarin", "apixaban", "edoxaban"} {
			w.Publish(topic, "One tablet.")
		}
		must(t, try(w, w.Author, withdrawal(w, "warfarin", "")))
		note := ""
		for _, instead := range []string{"apixaban", "edoxaban"} {
			swap := withdrawal(w, "warfarin", instead)
			swap.Text = note
			wantErr(t, try(w, w.Author, swap), store.ErrReplacementUnsaid)
			note = "Take " + instead + " now."
			swap.Text = note
			must(t, try(w, w.Author, swap))
		}
		verifies(w, 6)
	})
}

// The listener may have missed all that came between.
func TestAReplacementIsHeldToEveryEarlierWithdrawal(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, topic := range []string{"warfarin", "apixaban", "edoxaban"} {
			w.Publish(topic, "One tablet.")
		}
		swap := func(instead, note string) error {
			next := withdrawal(w, "warfarin", instead)
			next.Text = note
			return try(w, w.Author, next)
		}
		must(t, swap("apixaban", ""))
		for i := range 210 { // more than a page of history
			w.Publish("warfarin", fmt.Sprintf("Take it for %d days.", i))
		}
		wantErr(t, swap("edoxaban", ""), store.ErrReplacementUnsaid)
		must(t, swap("apixaban", ""))
		must(t, swap("edoxaban", "Not apixaban."))
		wantErr(t, swap("edoxaban", ""), store.ErrReplacementUnsaid)
		must(t, swap("edoxaban", "Not apixaban."))
	})
}

func BenchmarkAppend(b *testing.B) {
	for _, count := range []int{1, 12, wire.MaxSetRevisions} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			w := storetest.Redis(b, redistest.Start(b))
			claims := nextOfEach(w, count, "Rest.")
			for b.Loop() {
				stored, err := w.Store.AppendAll(b.Context(), w.Author.Member, signAll(w, claims...), count > 1)
				must(b, err)
				for i, r := range stored {
					claims[i].Version, claims[i].Prev = r.Head+1, r.Hash
				}
			}
		})
	}
}
