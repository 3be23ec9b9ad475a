package care

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/rotate"
	"github.com/unsay/unsay/relay/internal/store/stamp"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestSomeoneIsCalledAboutARecallAndNothingRoutine(t *testing.T) {
	t.Parallel()
	w := storetest.Redis(t, redistest.Start(t))
	var seeding sync.WaitGroup
	for i := range 200 {
		seeding.Go(func() {
			h := newHome(w, fmt.Sprint("p", i)).told()
			h.report(h.publish("walking", "Walk daily."), wire.NotTold)
			h.publish("wound", "Keep it dry.")
			switch recall := h.publish("ibuprofen", stopIt, tell(record.TellNow)); {
			case i >= 20:
				h.report(recall, wire.Played)
			case i >= 10:
				h.report(recall, wire.Given)
			}
			if i >= 198 {
				h.report(h.publish("weight", "No weight."), wire.Played)
				h.publish("weight", "Full weight.")
			}
		})
	}
	seeding.Wait()
	list := newNode(w, 0).catchUp().page(w.Author, "")
	if list.Total != 22 || list.Incomplete {
		t.Fatalf("the worklist is %s", describe(list))
	}
	for i, row := range list.Items {
		var number int
		_, _ = fmt.Sscanf(row.Patient, "p%d", &number)
		item := row.Items[0]
		switch {
		case len(row.Items) != 1,
			i < 20 && (number >= 20 || item.Reason != wire.ReasonUrgent || item.Text != stopIt),
			number < 10 && (len(item.Held) != 1 || item.Held[0].Text != takeIt),
			i >= 20 && item.Reason != wire.ReasonOwed,
			i > 0 && i < 20 && item.Since.Before(list.Items[i-1].Items[0].Since):
			t.Errorf("row %d is %+v", i, row)
		}
	}
}

func TestEveryKindOfWriteReachesAnotherNodeAtOnce(t *testing.T) {
	test := func(t *testing.T, w *storetest.World) {
		ctx, h := t.Context(), newHome(w, "ada").told()
		n := newNode(w, 0).catchUp()
		step := func(want string) wire.Worklist {
			t.Helper()
			defer n.saveHints(ctx) // so that the next write has a hint to void
			return n.shows(want)
		}
		step("")
		change := h.publish("ibuprofen", stopIt)
		step("ada:owed")
		_, err := w.Store.EditPatient(ctx, w.Admin.ID, h.id, func(p *wire.Patient) error { p.Phone = "020 7946 0018"; return nil })
		if must(t, err); step("ada:owed").Items[0].Phone == "" {
			t.Error("the row lacks the new number")
		}
		h.call("ibuprofen")
		step("")
		h.report(change, wire.Played)
		step("")

		asked, err := w.Store.RequestCallback(ctx, h.device.Member, "")
		must(t, err)
		step("ada:callback")
		_, err = w.Store.AnswerCallback(ctx, w.Author.ID, h.id, asked.ID, wire.Handled{})
		must(t, err)
		step("")

		news := h.publish("walking", "Walk daily.", tell(record.TellNext))
		step("ada:not_received")
		h.report(news, wire.NotTold)
		step("ada:not_told")
		old := h.join()
		step("ada:unreadable")
		must(t, w.Store.PutProfile(ctx, old.Member, h.device.Profile))
		step("ada:not_received")
		for _, device := range []storetest.Person{old, h.device} {
			_, err = w.Store.Revoke(ctx, w.Admin.ID, device.Member)
			must(t, err)
		}
		step("ada:no_device")

		must(t, w.Store.ErasePatient(ctx, w.Admin.ID, h.id))
		step("")
		if left := w.Dump()[h.key("state")]; !slices.Equal(left, []string{"HSET", "erased", "1"}) || len(n.index.entries) > 0 {
			t.Errorf("an erasure left %v and %v", left, n.index.entries)
		}
	}
	t.Parallel()
	t.Run("alone", func(t *testing.T) { eachCrowd(t, test) })
	t.Run("cluster", func(t *testing.T) {
		t.Parallel()
		url, _ := redistest.StartCluster(t)
		w := storetest.Redis(t, url)
		addCrowd(w, "p", 100)
		test(t, w)
	})
}

func TestSomeoneIsCalledWhenOnlyTimeHasPassed(t *testing.T) {
	t.Parallel()
	w := storetest.Redis(t, redistest.Start(t))
	addCrowd(w, "p", 100)
	h := newHome(w, "ada")
	h.report(h.publish("ibuprofen", takeIt, func(c *record.Claims) { c.EndsAt = time.Now().Add(2 * time.Second).Truncate(time.Second) }), wire.Played)
	nodes := []*node{newNode(w, 100*time.Millisecond).catchUp(), newNode(w, 100*time.Millisecond).catchUp()} // the second has only the hint
	for _, n := range nodes {
		redistest.Eventually(t, "the end is owed", func() bool { return describe(n.page(w.Admin, "")) == "ada:owed" })
	}
}

func TestSomeoneIsCalledThoughNewsOrHintsAreLost(t *testing.T) {
	eachCrowd(t, func(t *testing.T, w *storetest.World) {
		h := newHome(w, "ada").told()
		n := newNode(w, 0)
		n.shows("INCOMPLETE")
		n.catchUp().shows("")

		// Nobody hears of a write, and so nobody stores its hint.
		n.deafen()
		h.publish("ibuprofen", stopIt)
		n.shows("INCOMPLETE")
		n.listen()
		n.shows("INCOMPLETE")
		n.catchUp().shows("ada:owed")

		// A failover loses a call, and tells nobody.
		before := w.Dump()
		h.call("ibuprofen")
		n.catchUp().shows("")
		w.Restore(before)
		n.catchUp().shows("ada:owed")

		for _, spoilHint := range []func(){
			func() { w.Do("HDEL", h.key("state"), "due:"+n.hintName()) },
			func() { w.Do("HSET", h.key("state"), "due:"+n.hintName(), "damaged") },
		} {
			spoilHint()
			n.shows("ada:owed")
			spoilHint()
			newNode(w, 0).catchUp().shows("ada:owed")
		}

		must(t, stamp.New(w.Keys).Write(t.Context(), w.Backend))
		_, err := rotate.Run(t.Context(), w.Backend, w.Keys, 0)
		must(t, err)
		n.shows("ada:owed")
		newNode(w, 0).catchUp().shows("ada:owed")

		// A store that takes no writes still has a worklist.
		w.Do("HDEL", h.key("state"), "due:"+n.hintName())
		w.Backend.FailFrom.Store(1)
		newNode(w, 0).catchUp().shows("ada:owed")
	})
}

func TestANodeWithAnotherLimitHidesNoRow(t *testing.T) {
	t.Parallel()
	w := storetest.Embedded(t)
	newHome(w, "ada").told().publish("ibuprofen", stopIt)
	newNode(w, time.Hour).catchUp().shows("")
	newNode(w, 0).catchUp().shows("ada:owed")
}

func TestARestoreIsUnconfirmedUntilEachDeviceReports(t *testing.T) {
	t.Parallel()
	w := storetest.Redis(t, redistest.Start(t))
	addCrowd(w, "p", 100)
	h := newHome(w, "ada")
	head := h.publish("ibuprofen", takeIt)
	h.report(head, wire.Played)
	n := newNode(w, time.Hour).catchUp()
	unconfirmed := func(n *node, want bool) {
		t.Helper()
		n.hearAll()
		if due, err := n.Due(t.Context()); err != nil || due.Unconfirmed != want || due.Incomplete {
			t.Fatalf("due is %+v, %v", due, err)
		}
	}
	backup := w.Dump()
	lost := h.publish("ibuprofen", stopIt)
	unconfirmed(n.catchUp(), false)
	w.Restore(backup)
	must(t, w.Store.MarkRestored(t.Context()))
	unconfirmed(n, true)
	unconfirmed(newNode(w, time.Hour).catchUp(), true)
	h.report(lost, wire.Diverged)
	unconfirmed(n, false)
	if item := n.shows("ada:diverged").Items[0].Items[0]; item.Held[0].Text != stopIt || item.Since.Before(lost.WrittenAt) {
		t.Errorf("the item is %+v", item)
	}
}

func TestTheCostFollowsTheRowsAndAuthorsSeeOnlyTheirOwn(t *testing.T) {
	t.Parallel()
	w := storetest.Redis(t, redistest.Start(t))
	addCrowd(w, "p", 100)
	for _, id := range []string{"ada", "bob"} {
		newHome(w, id).told().publish("ibuprofen", stopIt)
	}
	other := w.Enrol(store.Member{Role: wire.Author, Label: "Your nurse"}, "bob", "p1")
	n := newNode(w, 0)
	cost := func() (commands []int64) {
		n.catchUp()
		for _, read := range []func(){
			func() { n.shows("ada:owed bob:owed") },
			func() {
				if list := n.page(other, ""); describe(list) != "bob:owed" || list.Total != 1 {
					t.Errorf("an author sees %+v", list)
				}
			},
			func() {
				if all, _, err := n.Caseload(t.Context(), w.Admin.Member, ""); len(all) != 100 || err != nil {
					t.Errorf("%d patients, %v", len(all), err)
				}
			},
		} {
			before := n.backend.reads.Load()
			read()
			commands = append(commands, n.backend.reads.Load()-before)
		}
		return commands
	}
	few := cost()
	addCrowd(w, "q", 2*maxUnknown)
	n.hearAll()
	if list := n.page(w.Admin, ""); describe(list) != "ada:owed bob:owed INCOMPLETE" {
		t.Errorf("with a backlog: %s", describe(list))
	}
	if many := cost(); !slices.Equal(few, many) || few[0] > 10 {
		t.Errorf("commands: %v, and then %v", few, many)
	}

	must(t, w.Store.Ungrant(t.Context(), w.Admin.ID, other.Member, "bob"))
	w.Do("HSET", "unsay:{directory}:grants:"+other.ID, w.Store.Key("bob"), "listed, as after a crash")
	if got := describe(n.page(other, "")); got != "" {
		t.Errorf("without the grant: %s", got)
	}
}

func TestClearingARowSkipsNobodyOnTheNextPage(t *testing.T) {
	t.Parallel()
	w := storetest.Redis(t, redistest.Start(t))
	var seeding sync.WaitGroup
	for i := range rowsOnPage + 2 {
		seeding.Go(func() { newHome(w, fmt.Sprint("p", i)).publish("ibuprofen", stopIt, tell(record.TellNow)) })
	}
	seeding.Wait()
	n := newNode(w, 0).catchUp()
	first := n.page(w.Admin, "")
	(&home{w: w, id: first.Items[0].Patient}).call("ibuprofen")
	n.hearAll()
	if second := n.page(w.Admin, first.Next); len(first.Items) != rowsOnPage || len(second.Items) != 2 || second.Total != rowsOnPage+1 || second.Next != "" {
		t.Errorf("the second page is %s of %d", describe(second), second.Total)
	}
	if _, err := n.Worklist(t.Context(), w.Admin.Member, "2"); !errors.Is(err, store.ErrBadPage) {
		t.Errorf("a bad token: %v", err)
	}
}

func TestDamageStaysLocal(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct {
		damage, mend func(*home)
	}{
		"details":      {func(h *home) { h.w.Do("HSET", h.key("state"), "patient", "damaged") }, (*home).rename},
		"lost details": {func(h *home) { h.w.Do("HDEL", h.key("state"), "patient") }, (*home).rename},
		"log's end":    {func(h *home) { h.w.Do("HSET", h.key("state"), "all", "damaged") }, nil},
		"revisions":    {func(h *home) { spoil(h.w, h.key("revisions")) }, func(h *home) { h.publish("ibuprofen", takeIt); h.call("ibuprofen") }},
		"receipts":     {func(h *home) { spoil(h.w, h.key("present:"+h.device.ID)) }, func(h *home) { h.call("ibuprofen") }},
		"tellings":     {func(h *home) { spoil(h.w, h.key("tellings")) }, func(h *home) { h.call("ibuprofen") }},
		"calls":        {func(h *home) { h.call("ibuprofen"); spoil(h.w, h.key("handled")) }, func(h *home) { h.call("ibuprofen") }},
		"devices":      {func(h *home) { spoil(h.w, h.key("devices")) }, (*home).revoke},
		"membership":   {func(h *home) { h.w.Do("HSET", "unsay:{directory}:members", h.device.ID, "damaged") }, (*home).revoke},
		"a key's type": {func(h *home) { h.w.Do("SET", h.key("devices"), "damaged") }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, ctx := storetest.Embedded(t), t.Context()
			h := newHome(w, "ada").told()
			newHome(w, "bob").told().publish("ibuprofen", stopIt)
			n, other := newNode(w, 0).catchUp(), newNode(w, 0).catchUp()
			tt.damage(h)
			spoil(w, h.key("audit"))
			spoil(w, "unsay:{directory}:grants:"+w.Author.ID)

			n.force(ctx, w.Store.Key(h.id))
			first := n.shows("ada:unreadable bob:owed").Items[0].Items[0]
			n.saveHints(ctx)
			if again := other.catchUp().shows("ada:unreadable bob:owed").Items[0].Items[0]; first.Detail == "" || first.Since.IsZero() || !again.Since.Equal(first.Since) {
				t.Errorf("one node has %+v, and the other %+v", first, again)
			}
			patients, _, err := n.Caseload(ctx, w.Author.Member, "")
			if must(t, err); len(patients) != 3 || !patients[0].Unreadable || patients[0].Overdue == 0 || patients[1].Unreadable {
				t.Errorf("the patients are %+v", patients)
			}
			overdue, _, err := n.Overdue(ctx, w.Admin.Member, "")
			if must(t, err); overdue[len(overdue)-1].Patient != "bob" || overdue[0].Patient != "ada" {
				t.Errorf("overdue are %+v", overdue)
			}
			for _, reader := range []storetest.Person{w.Admin, w.Author} {
				members, _, err := w.Store.Members(ctx, reader.Member, "")
				must(t, err)
				described, err := w.Store.Describe(ctx, members...)
				must(t, err)
				if flagged := slices.ContainsFunc(described, func(m wire.Member) bool { return m.Unreadable && m.ID == h.device.ID }); flagged != (name == "membership") {
					t.Errorf("the members are %+v", described)
				}
			}
			events, _, err := w.Store.Trail(ctx, h.id, "")
			if must(t, err); !strings.Contains(fmt.Sprint(events), store.ActionUnreadable) {
				t.Errorf("the trail is %+v", events)
			}
			if tt.mend != nil {
				tt.mend(h)
				n.shows("bob:owed")
			}
		})
	}
}

func (h *home) revoke() {
	m, err := h.w.Store.MemberToList(h.w.T.Context(), h.device.ID)
	must(h.w.T, err)
	_, err = h.w.Store.Revoke(h.w.T.Context(), h.w.Admin.ID, m)
	must(h.w.T, err)
}

func (h *home) rename() {
	_, err := h.w.Store.EditPatient(h.w.T.Context(), "", h.id, func(p *wire.Patient) error { p.Name = "Ada"; return nil })
	must(h.w.T, err)
}

func TestSomeoneIsCalledThoughAMissedChangeIsChangedAgain(t *testing.T) {
	t.Parallel()
	w := storetest.Redis(t, redistest.Start(t))
	for _, id := range []string{"never_asked", "no_device", "switched_off"} {
		h := newHome(w, id)
		h.report(h.publish("warfarin", "Take 5 mg."), wire.NotTold)
		missed := h.publish("warfarin", "Take 2 mg each evenning.")
		time.Sleep(5 * time.Millisecond)
		mended := h.publish("warfarin", "Take 2 mg each evening.")
		switch id {
		case "never_asked":
			h.report(mended, wire.NotTold)
		case "no_device":
			_, err := w.Store.Revoke(t.Context(), w.Admin.ID, h.device.Member)
			must(t, err)
		}
		s := &Service{Store: w.Store, OverdueAfter: time.Hour}
		waiting := func(at time.Time) []wire.WorklistItem {
			c, err := s.chart(t.Context(), wire.Patient{ID: id})
			must(t, err)
			items, err := s.items(t.Context(), c, at)
			must(t, err)
			return items
		}
		due := missed.Dated().Add(time.Hour)
		if early := waiting(due.Add(-time.Millisecond)); len(early) > 0 {
			t.Errorf("%s is listed early: %+v", id, early)
		}
		for _, at := range []time.Time{due, due.Add(time.Minute)} {
			if items := waiting(at); len(items) != 1 || !items[0].Since.Equal(missed.Dated()) || items[0].Before != "Take 5 mg." {
				t.Errorf("%s has %+v", id, items)
			}
		}
		h.call("warfarin")
		h.publish("warfarin", "Take 3 mg each evening.")
		if items := waiting(due); len(items) > 0 {
			t.Errorf("after a call, %s still has the old wait: %+v", id, items)
		}
	}
}
