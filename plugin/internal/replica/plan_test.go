package replica_test

import (
	"crypto/ed25519"
	"crypto/sha1"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/unsay/unsay/plugin/internal/home"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/plugin/internal/statelog"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var key = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// world is a relay's log of one topic, and a replica that follows it.
type world struct {
	*replica.Plan
	t     *testing.T
	log   []wire.Entry
	clock time.Time
	scope replica.Scope
}

func newWorld(t *testing.T, texts ...string) *world {
	state := statelog.New(home.Home(t.TempDir()), slog.New(slog.DiscardHandler), nil)
	w := &world{Plan: replica.New(state), t: t, clock: time.Unix(1e9, 0), scope: replica.Scope{Patient: "ann"}}
	for _, text := range texts {
		w.write(text)
	}
	w.sync()
	return w
}

func (w *world) write(text string, changes ...func(*record.Claims)) string {
	c := record.Claims{Patient: "ann", Topic: "walk", Audience: record.User, Version: record.Version(len(w.log) + 1), Action: record.Set, Text: text, IssuedAt: w.clock.Unix()}
	if len(w.log) > 0 {
		c.Prev = record.HashOf(w.log[len(w.log)-1].Envelope)
	}
	for _, change := range changes {
		change(&c)
	}
	jws, _ := record.Sign(c, "m1", key)
	w.post(jws)
	return jws
}

func (w *world) post(jws string) {
	w.clock = w.clock.Add(time.Second)
	e := record.Envelope{JWS: jws, WrittenAt: w.clock, Author: "Physio", AuthorKey: record.KeyOf(key.Public().(ed25519.PublicKey))}
	w.log = append(w.log, wire.Entry{Topic: "walk", Version: record.Version(len(w.log) + 1), Envelope: e.Encode()})
}

func (w *world) cursor(n int) wire.Cursor {
	p := wire.Position{Seq: uint64(n)}
	for _, e := range w.log[:n] {
		p.Digest = sha1.Sum(append(p.Digest[:], e.Envelope...))
	}
	return p.Cursor()
}

// sync catches up in pages of one revision.
func (w *world) sync() {
	from := w.Sync().Cursor
	at, _ := from.Position()
	n := int(at.Seq)
	reset := from != "" && (n > len(w.log) || w.cursor(n) != from)
	if reset {
		n = 0
	}
	var batch *replica.Batch
	for more := true; more; {
		end := min(n+1, len(w.log))
		page := wire.Changes{From: from, Cursor: w.cursor(end), Reset: reset, Revisions: w.log[n:end]}
		batch = w.Add(batch, replica.Verify(page, w.scope))
		from, n, reset, more = page.Cursor, end, false, end < len(w.log)
	}
	w.Commit(batch)
}

func (w *world) want(text, condition string) {
	w.t.Helper()
	w.sync()
	topic, got := w.Topic("walk"), "sound"
	if topic.Diverged {
		got = "diverged"
	} else if !topic.Sound() {
		got = "unreadable"
	}
	if topic.Head.Text != text || got != condition {
		w.t.Fatalf("holds %q, %s; want %q, %s", topic.Head.Text, got, text, condition)
	}
}

func (w *world) resolving() func(*record.Claims) {
	return func(c *record.Claims) { c.Resolves = []record.Hash{w.Topic("walk").Head.Hash} }
}

func TestNeverBackwardsUntilResolved(t *testing.T) {
	for kept := range 2 {
		w := newWorld(t, "A", "B")
		w.log = w.log[:kept]
		w.want("B", "diverged")
		w.write("A")
		w.want("B", "diverged")
		w.write("C")
		w.want("B", "diverged")
		w.write("D", w.resolving())
		w.write("E")
		w.want("E", "sound")
	}
}

func TestDivergenceEndsWhenTheHistoryComesBack(t *testing.T) {
	w := newWorld(t, "A", "B")
	whole := slices.Clone(w.log)
	w.log = w.log[:1]
	w.want("B", "diverged")
	w.log = whole
	w.write("C")
	w.want("C", "sound")
}

func TestALostReconfirmationIsNoDivergenceButALostEndDateIs(t *testing.T) {
	w := newWorld(t, "A", "a.")
	w.log = w.log[:1]
	w.want("A", "sound")
	w.write("A", func(c *record.Claims) { c.EndsAt = w.clock.Add(time.Hour) })
	w.sync()
	w.log = w.log[:1]
	w.want("A", "diverged")
}

func TestNeverBackwardsByReplayAfterAHarmlessLookingRestore(t *testing.T) {
	w := newWorld(t, "A")
	replaced := w.write("B")
	w.write("A")
	w.sync()
	w.log = w.log[:1]
	w.want("A", "sound")
	w.post(replaced)
	w.want("A", "diverged")
	w.write("B")
	w.want("A", "diverged")
	w.write("B", w.resolving())
	w.want("B", "sound")
}

func TestAnUnreadableRevisionCastsDoubtUntilASoundOneFollows(t *testing.T) {
	for _, spoil := range []func(*record.Claims){
		func(c *record.Claims) { c.Action = "from a later release" },
		func(c *record.Claims) { c.Patient = "bob" },
		func(c *record.Claims) { c.Prev = record.HashOf("") },
		func(c *record.Claims) { c.Version, c.Prev = 1, "" },
	} {
		w := newWorld(t, "A")
		w.write("B", spoil)
		w.want("A", "unreadable")
		w.write("C")
		w.want("C", "sound")
	}
}

func TestAResyncPastDamageDoesNotStepBack(t *testing.T) {
	w := newWorld(t, "A", "B")
	w.log[1].Envelope = ""
	w.want("B", "unreadable")
}

func TestAPageFromAnotherCursorIsRefused(t *testing.T) {
	w := newWorld(t, "A", "B", "C")
	late := wire.Changes{From: w.cursor(1), Cursor: w.cursor(2), Revisions: w.log[1:2]}
	if w.Add(nil, replica.Verify(late, w.scope)) != nil {
		t.Fatal("a sibling's old frame was taken")
	}
}

func TestNeedToKnowEvenIfTheRelaySendsANote(t *testing.T) {
	w := newWorld(t)
	w.write("A", func(c *record.Claims) { c.Audience = record.Assistant })
	if w.sync(); len(w.Topics()) != 0 {
		t.Fatalf("holds %+v", w.Topics())
	}
}

func TestOriginIgnoresReconfirmationsAndHistoryIsBounded(t *testing.T) {
	w := newWorld(t, "A", "B")
	for range 40 {
		w.write("b.")
		w.sync()
	}
	_, recent := w.Replaced("walk", 41)
	_, old := w.Replaced("walk", 20)
	if origin := w.Topic("walk").Origin.Version; origin != 2 || !recent || old {
		t.Fatalf("origin %d, recent kept %t, old kept %t", origin, recent, old)
	}
}

func TestResolvingBackToTheRelaysWordsIsTheChangeThatIsNamed(t *testing.T) {
	w := newWorld(t, "A", "B")
	w.log = w.log[:1]
	w.want("B", "diverged")
	w.write("A", w.resolving())
	if w.want("A", "sound"); w.Topic("walk").Origin.Version != 2 {
		t.Fatalf("the retraction would name %+v, from before the words it takes back", w.Topic("walk").Origin)
	}
}

func TestChangedSinceNeverSaysNothingForACursorItCannotPlace(t *testing.T) {
	w := newWorld(t, "A", "B")
	lost := w.cursor(2)
	w.log = w.log[:1]
	w.sync()
	if _, err := w.ChangedSince(lost); !errors.Is(err, replica.ErrAhead) {
		t.Errorf("ahead: %v", err)
	}
	w.write("C")
	w.sync()
	if _, err := w.ChangedSince(lost); !errors.Is(err, replica.ErrForeign) {
		t.Errorf("same position, other words: %v", err)
	}
	if changed, err := w.ChangedSince(w.cursor(2)); len(changed) != 0 || err != nil {
		t.Errorf("at the head: %v, %v", changed, err)
	}
}
