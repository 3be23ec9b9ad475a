package store_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

// follow reads to the end of the log, and returns the pages as one.
func follow(w *world, reader storetest.Person, since wire.Cursor) (all wire.Changes) {
	w.T.Helper()
	for all.Cursor, all.More = since, true; all.More; {
		page, _, err := w.Store.Changes(w.T.Context(), w.Store.Feed(reader.Member, patient), all.Cursor)
		must(w.T, err)
		if data, _ := json.Marshal(page); page.From != all.Cursor || len(data) > wire.MaxFrameBytes/2 {
			w.T.Fatalf("a page of %d bytes continues from %q, not %q", len(data), page.From, all.Cursor)
		}
		all.Cursor, all.More, all.Reset = page.Cursor, page.More, all.Reset || page.Reset
		all.Revisions = append(all.Revisions, page.Revisions...)
	}
	return all
}

func listed(c wire.Changes) string {
	var names []string
	for _, entry := range c.Revisions {
		name := fmt.Sprint(entry.Topic, entry.Version)
		if entry.Envelope == "" {
			name += "?"
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func TestEveryCursorResumesExactlyAcrossPagesAndBuckets(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, nodes := w.Device(false), []*store.Store{w.Store, store.New(w.Backend, w.Keys)}
		cursors := []wire.Cursor{follow(w, device, "").Cursor}
		const count = 260
		for i := range count {
			w.Store = nodes[i%2]
			text := "Rest."
			if i < 40 {
				text = strings.Repeat("步", 4000)
			}
			w.Publish("rest", text)
			if i%10 == 0 {
				w.PublishInternal("note", "Anxious.")
			}
			cursors = append(cursors, follow(w, device, cursors[i]).Cursor)
		}
		for _, seq := range []int{0, 1, 126, 127, 128, 129, 255, 256, count} {
			got := follow(w, device, cursors[seq])
			if got.Reset || len(got.Revisions) != count-seq || got.Cursor != cursors[count] || seq < count && int(got.Revisions[0].Version) != seq+1 {
				t.Errorf("from %d: %d revisions, reset %v", seq, len(got.Revisions), got.Reset)
			}
		}
		verifies(w, count+count/10)

		head, err := w.Store.Head(t.Context(), patient, "rest")
		must(t, err)
		want := head.Version
		for page := ""; ; {
			var revisions []store.Revision
			revisions, page, err = w.Store.History(t.Context(), head, page)
			must(t, err)
			for _, r := range revisions {
				if r.Version != want {
					t.Fatalf("history has version %d where %d belongs", r.Version, want)
				}
				want--
			}
			if page == "" {
				break
			}
		}
		if want != 0 {
			t.Errorf("history stops before version %d", want)
		}
	})
}

func TestOrdinaryDeviceLearnsNothingOfInternalTopics(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		ordinary, internal := w.Device(false), w.Device(true)
		w.Publish("weight", "No weight.")
		before := follow(w, ordinary, "")
		w.PublishInternal("note", "Anxious.")
		if after := follow(w, ordinary, ""); listed(after) != "weight1" || after.Cursor != before.Cursor {
			t.Errorf("an internal write shows: %+v", after)
		}
		all := follow(w, internal, "")
		if listed(all) != "weight1 note1" {
			t.Errorf("an internal device got %s", listed(all))
		}
		if got := follow(w, ordinary, all.Cursor); !got.Reset || listed(got) != "weight1" {
			t.Errorf("with the other view's cursor: %+v", got)
		}
	})
}

func TestCursorFromAnotherHistoryResets(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, empty := w.Device(false), w.Dump()
		w.Publish("weight", "Some weight.")
		backup := w.Dump()
		w.Publish("weight", "Full weight.")
		lost := follow(w, device, "").Cursor
		w.Restore(backup)
		for _, want := range []string{"weight1", "weight1 weight2", "weight1 weight2 weight3"} {
			for _, since := range []wire.Cursor{lost, "2026-01-01T00:00:00Z"} {
				if got := follow(w, device, since); !got.Reset || listed(got) != want {
					t.Errorf("since %s: reset %v, %s; want a reset and %s", since, got.Reset, listed(got), want)
				}
			}
			w.Publish("weight", "No weight.")
		}
		w.Restore(empty)
		if got := follow(w, device, lost); !got.Reset || got.Cursor == "" || len(got.Revisions) != 0 {
			t.Errorf("on an empty log: %+v", got)
		}
	})
}

func TestVerifyLocatesDamageWhileOtherTopicsKeepWorking(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device := w.Device(false)
		w.Publish("weight", "No weight.")
		backup := w.Dump()
		w.Publish("weight", "From a lost history.")
		lost := w.Dump()
		w.Restore(backup)
		second := w.Publish("weight", "Some weight.")
		w.Publish("weight", "Full weight.")
		w.Publish("wound", "Keep it dry.")
		sound := w.Dump()

		key := func(suffix string) string {
			for key := range sound {
				if strings.HasSuffix(key, suffix) {
					return key
				}
			}
			panic(suffix)
		}
		value := func(dump storetest.Dump, key, field string) string {
			return dump[key][slices.Index(dump[key], field)+1]
		}
		revisions, log := key(":revisions"), key(":log:spoken:0")
		entry := value(sound, log, "2")
		name := strings.TrimSuffix(strings.Fields(entry)[2], ":2")
		v2, v3 := value(sound, revisions, name+":2"), value(sound, revisions, name+":3")

		for _, tt := range []struct {
			name           string
			damage         func()
			faults, stream string
		}{
			{"altered", func() { w.Do("HSET", revisions, name+":2", v2[:40]+"AAAA"+v2[44:]) }, "weight2", "weight1 weight2? weight3 wound1"},
			{"missing", func() { w.Do("HDEL", revisions, name+":2") }, "weight2", "weight1 weight2? weight3 wound1"},
			{"head missing", func() { w.Do("HDEL", revisions, name+":3") }, "weight3", "weight1 weight2 weight3? wound1"},
			{"swapped", func() { w.Do("HSET", revisions, name+":2", v3, name+":3", v2) }, "weight2 weight3", "weight1 weight2? weight3? wound1"},
			{"from a lost history", func() { w.Do("HSET", revisions, name+":2", value(lost, revisions, name+":2")) }, "weight2", "weight1 weight2? weight3 wound1"},
			{"head rolled back", func() { w.Do("HSET", key(":heads"), name, "2 "+string(second.Hash)) }, "weight3", "weight1 weight2 weight3 wound1"},
			{"head deleted", func() { w.Do("HDEL", key(":heads"), name) }, "weight3", "weight1 weight2 weight3 wound1"},
			{"topic altered", func() { w.Do("HSET", key(":topics"), name, "damaged") }, "weight3", "weight1 weight2 weight3 wound1"},
			{"topic deleted", func() { w.Do("HDEL", key(":topics"), name) }, "weight3", "weight1 weight2 weight3 wound1"},
			{"not in the log", func() { w.Do("ZREM", log, entry) }, "weight2", "weight1 weight2 weight3 wound1"},
			{"log reordered", func() { w.Do("ZADD", log, "3.5", entry) }, "weight2", "weight1 weight2 weight3 wound1"},
		} {
			w.Restore(sound)
			tt.damage()
			got, err := w.Store.Verify(t.Context(), patient)
			must(t, err)
			var faults []string
			for _, fault := range got.Faults {
				faults = append(faults, fmt.Sprint(fault.Topic, fault.Version))
			}
			if got.OK || strings.Join(faults, " ") != tt.faults {
				t.Errorf("%s: verify found %+v, want %s", tt.name, got.Faults, tt.faults)
			}
			if stream := follow(w, device, ""); listed(stream) != tt.stream || stream.Reset {
				t.Errorf("%s: the stream has %s (reset %v), want %s", tt.name, listed(stream), stream.Reset, tt.stream)
			}
			plan, err := w.Store.Plan(t.Context(), patient)
			if err != nil || len(plan.Heads) != 2 || plan.Heads[0].Topic != "weight" || plan.Heads[1].Text != "Keep it dry." {
				t.Errorf("%s: plan = %+v, %v", tt.name, plan, err)
			}
		}

		w.Restore(sound)
		w.Do("HSET", revisions, name+":3", "damaged")
		w.Store = store.New(w.Backend, w.Keys)
		if head := w.Publish("weight", "Said again."); head.Version != 4 {
			t.Errorf("an unreadable head was replaced by %+v", head)
		}
	})
}
