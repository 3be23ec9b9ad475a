package draft

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var (
	now       = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)
	nextWeek  = time.Date(2026, 9, 8, 23, 59, 59, 0, time.UTC)
	nextMonth = time.Date(2026, 10, 1, 23, 59, 59, 0, time.UTC)
	empty     = Base{Patient: "ada", Topic: "pain_relief", Zone: time.UTC, Now: now}
)

// after returns b once the drafts have been published in turn.
func after(t *testing.T, b Base, drafts ...wire.Draft) Base {
	t.Helper()
	for _, d := range drafts {
		c, err := Claims(d, b)
		if err != nil {
			t.Fatal(err)
		}
		b.Current = record.Revision{Signed: record.Signed{Claims: c}, Hash: record.HashOf(c.Text + string(c.Prev))}
	}
	return b
}

func dated(t *testing.T) Base {
	return after(t, empty, wire.Draft{Text: "Take one.", StaleAfter: "8 Sep 2026", EndsAt: "1 Oct 2026", AcceptWording: true})
}

func refusedField(d wire.Draft, b Base) string {
	_, err := Claims(d, b)
	if f, ok := errors.AsType[*record.FieldError](err); ok {
		return f.Field
	}
	return ""
}

func TestAChangeCarriesDatesButNotAcceptedWording(t *testing.T) {
	b := dated(t)
	got := after(t, b, wire.Draft{Text: "\ufeffTake two.\r\nWith food.\r"}).Current.Claims
	want := record.Claims{
		Patient: "ada", Topic: "pain_relief", Audience: record.User, Version: 2, Prev: b.Current.Hash, Action: record.Set,
		Text: "Take two.\nWith food.\n", IssuedAt: now.Unix(), StaleAfter: nextWeek, EndsAt: nextMonth,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if c := after(t, b, wire.Draft{Text: "Take two.", EndsAt: "None"}).Current; !c.EndsAt.IsZero() || c.StaleAfter != nextWeek {
		t.Errorf("none must clear that date alone: %+v", c.Claims)
	}
}

func TestAnInternalNoteNeverBecomesSpoken(t *testing.T) {
	b := after(t, empty, wire.Draft{Text: "Anxious.", Audience: record.Assistant}, wire.Draft{Action: record.Withdraw}, wire.Draft{Text: "Calmer."})
	if b.Current.Audience != record.Assistant {
		t.Errorf("audience %q", b.Current.Audience)
	}
	if _, err := Claims(wire.Draft{Text: "Calmer.", Audience: record.User}, b); !errors.Is(err, ErrAudience) {
		t.Errorf("a change of audience: %v", err)
	}
	for _, b := range []Base{empty, b} {
		if field := refusedField(wire.Draft{Text: "Calmer.", Audience: "Assistant"}, b); field != "audience" {
			t.Errorf("a misspelt audience was refused for %q", field)
		}
	}
}

func TestAReinstatedCourseKeepsItsLastDay(t *testing.T) {
	if c := after(t, dated(t), wire.Draft{Action: record.Withdraw}, wire.Draft{Text: "Take one."}).Current; c.EndsAt != nextMonth {
		t.Errorf("ends %v", c.EndsAt)
	}
}

func TestAnEndDateThatHasPassedIsNotInherited(t *testing.T) {
	ended := dated(t)
	ended.Now = nextMonth
	for _, b := range []Base{ended, after(t, ended, wire.Draft{Action: record.Withdraw})} {
		if field := refusedField(wire.Draft{Text: "Take two."}, b); field != "endsAt" {
			t.Errorf("refused for %q", field)
		}
		if c := after(t, b, wire.Draft{Text: "Take two.", EndsAt: "none"}).Current; c.StateAt(b.Now) != record.Active {
			t.Errorf("not active: %+v", c.Claims)
		}
	}
	if field := refusedField(wire.Draft{Confirm: true, StaleAfter: "none"}, ended); field != "endsAt" {
		t.Errorf("confirming was refused for %q", field)
	}
}

func TestConfirmKeepsTheWordsAndTheirAcceptance(t *testing.T) {
	c := after(t, dated(t), wire.Draft{Confirm: true, StaleAfter: "1 Oct 2026"}).Current
	if c.Text != "Take one." || !c.AcceptWording || c.StaleAfter != nextMonth || c.EndsAt != nextMonth {
		t.Errorf("%+v", c.Claims)
	}
}

func TestADraftThatCannotDoWhatItSeemsToIsRefused(t *testing.T) {
	stale := dated(t)
	stale.Now = nextWeek
	for name, test := range map[string]struct {
		draft wire.Draft
		base  Base
		field string
	}{
		"confirm with new words":   {wire.Draft{Confirm: true, Text: "Take two."}, dated(t), "confirm"},
		"confirm a withdrawal":     {wire.Draft{Confirm: true}, after(t, dated(t), wire.Draft{Action: record.Withdraw, Text: "Rest."}), "confirm"},
		"confirm and stay stale":   {wire.Draft{Confirm: true}, stale, "staleAfter"},
		"withdraw on a later date": {wire.Draft{Action: record.Withdraw, EndsAt: "8 Sep 2026"}, dated(t), "endsAt"},
		"no words":                 {wire.Draft{Text: " \r\n"}, dated(t), "text"},
		"unknown action":           {wire.Draft{Action: "delete"}, dated(t), "action"},
		"ambiguous date":           {wire.Draft{Text: "Rest.", StaleAfter: "03/04/2027"}, empty, "staleAfter"},
	} {
		if field := refusedField(test.draft, test.base); field != test.field {
			t.Errorf("%s: refused for %q, want %q", name, field, test.field)
		}
	}
	for _, d := range []wire.Draft{{Confirm: true}, {Action: record.Withdraw}} {
		if _, err := Claims(d, empty); !errors.Is(err, ErrNoTopic) {
			t.Errorf("%+v on a new topic: %v", d, err)
		}
	}
}

func TestExpectNamesTheVersionTheAuthorSaw(t *testing.T) {
	for expect, want := range map[record.Version]error{0: ErrConflict, 1: nil, 2: ErrConflict} {
		if _, err := Claims(wire.Draft{Text: "Take two.", Expect: &expect}, dated(t)); !errors.Is(err, want) {
			t.Errorf("expect %d: %v", expect, err)
		}
	}
}

func TestOnlyResolveNamesLostRevisions(t *testing.T) {
	b, lost := dated(t), wire.Divergence{Held: wire.Revision{Hash: record.HashOf("lost")}}
	b.Diverged = []wire.Divergence{lost, lost}
	if c := after(t, b, wire.Draft{Text: "Rest."}).Current; c.Resolves != nil {
		t.Errorf("resolves %v unasked", c.Resolves)
	}
	if c := after(t, b, wire.Draft{Text: "Rest.", Resolve: true}).Current; !reflect.DeepEqual(c.Resolves, []record.Hash{lost.Held.Hash}) {
		t.Errorf("resolves %v", c.Resolves)
	}
	b.Current = record.Revision{}
	if c := after(t, b, wire.Draft{Action: record.Withdraw, Resolve: true}).Current; c.Version != 1 || len(c.Resolves) != 1 {
		t.Errorf("withdrawing a topic that the relay lost: %+v", c.Claims)
	}
}

func TestAHyphenDoesNotQuietlyStartASecondTopic(t *testing.T) {
	b := empty
	b.Topic, b.Others = "pain-relief", []string{"walking", "pain_relief"}
	if field := refusedField(wire.Draft{Text: "Take two."}, b); field != "topic" {
		t.Errorf("refused for %q", field)
	}
	c := after(t, b, wire.Draft{Text: "Take two.", Expect: new(record.Version)}).Current
	if found := Warnings(c.Claims, b); len(found) != 1 || found[0].Rule != "similar_topic" {
		t.Errorf("warnings %+v", found)
	}
}

func TestADateInThePastIsAllowedWithAWarning(t *testing.T) {
	for rule, d := range map[string]wire.Draft{
		"end_date_passed":    {Text: "Rest.", EndsAt: "8 Sep 2025"},
		"review_date_passed": {Text: "Rest.", StaleAfter: "8 Sep 2025"},
	} {
		if found := Warnings(after(t, empty, d).Current.Claims, empty); len(found) != 1 || found[0].Rule != rule || found[0].Words != "8 September 2025" {
			t.Errorf("%s: %+v", rule, found)
		}
	}
	if found := Warnings(dated(t).Current.Claims, empty); found != nil {
		t.Errorf("future dates: %+v", found)
	}
}
