package draft

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type row = wire.Row

// ward is one patient's plan, in London.
type ward struct {
	*testing.T
	Plan
}

func newWard(t *testing.T) *ward {
	zone, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	return &ward{t, Plan{Patient: "ada", Zone: zone, Now: now}}
}

func (w *ward) put(c record.Claims) {
	w.Heads = slices.DeleteFunc(w.Heads, func(h record.Revision) bool { return h.Topic == c.Topic })
	w.Heads = append(w.Heads, record.Revision{Signed: record.Signed{Claims: c}, Hash: record.HashOf(fmt.Sprint(c))})
}

// apply stores a table that must have no fault, and returns what came of each topic.
func (w *ward) apply(table wire.SetDraft) map[string]Change {
	w.Helper()
	changes, faults := Table(table, w.Plan)
	if len(faults) > 0 {
		w.Fatalf("%+v", faults)
	}
	byTopic := map[string]Change{}
	for _, c := range changes {
		if byTopic[c.Base.Topic] = c; c.Skip == "" {
			w.put(c.Claims)
		}
	}
	return byTopic
}

func (w *ward) rows(rows ...row) map[string]Change {
	w.Helper()
	return w.apply(wire.SetDraft{Rows: rows, Start: "1 Sep 2026"})
}

// refuses takes each fault as "line column code".
func (w *ward) refuses(rows []row, want ...string) []wire.RowFault {
	w.Helper()
	_, faults := Table(wire.SetDraft{Rows: rows}, w.Plan)
	var got []string
	for _, f := range faults {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%d %s %s", f.Line, f.Column, f.Code)))
	}
	if !slices.Equal(got, want) {
		w.Errorf("got %q\nwant %q\n%+v", got, want, faults)
	}
	return faults
}

func warned(c Change, rule string) bool {
	return slices.ContainsFunc(c.Findings, func(f wire.Finding) bool { return f.Rule == rule })
}

var taper = []row{
	{Topic: "Steroid", Text: "Take three.", Review: "day 2"},
	{Topic: "steroid", Text: "Take two.", From: "Day 7"},
	{Topic: "Steroid", Text: "Take one.", From: "day 14", Until: "day 20"},
}

func TestDayNumbersAreCalendarDaysAcrossDaylightSaving(t *testing.T) {
	for _, test := range []struct{ zone, start, from, want, wantEnd string }{
		{"Europe/London", "20 Oct 2026", "day 5", "2026-10-24T23:00:00Z", "2026-10-26T23:59:59Z"},
		{"Europe/London", "20 Oct 2026", "day 6 08:00", "2026-10-26T08:00:00Z", "2026-10-26T23:59:59Z"},
		{"America/Santiago", "1 Sep 2026", "day 5", "2026-09-06T04:00:00Z", "2026-09-08T02:59:59Z"}, // a day with no midnight
		{"Pacific/Auckland", "28 Sep 2026", "day -1", "2026-09-26T12:00:00Z", "2026-10-04T10:59:59Z"},
	} {
		w := newWard(t)
		w.Zone, _ = time.LoadLocation(test.zone)
		c := w.apply(wire.SetDraft{Start: test.start, Rows: []row{{Topic: "a", Text: "Rest."}, {Topic: "a", Text: "Walk.", From: test.from, Until: "day 6"}}})["a"].Claims
		if c.Stages[0].From.Format(time.RFC3339) != test.want || c.EndsAt.Format(time.RFC3339) != test.wantEnd {
			t.Errorf("%+v: from %v until %v", test, c.Stages[0].From, c.EndsAt)
		}
	}
}

func TestEveryFaultIsListedAtOnceByRowAndColumn(t *testing.T) {
	faults := newWard(t).refuses([]row{
		{Topic: "a", Text: "Take 1.0 mg.", Until: "03/04/2026"},
		{Text: "Rest."},
		{Topic: "b"},
		{Topic: "c", Text: "Rest.", Action: "stop", Tell: "soon", Audience: "family", Version: "v2"},
		{Topic: "d", Text: "Rest.", From: "1 Jan 2027"},
		{Topic: "e", Text: "Rest.", Until: "1 Jan 2027"},
		{Topic: "e", Text: "Ring [WARD]."},
		{Topic: "f", Text: "Rest.", Review: "day 3"},
		{Topic: "g", Action: "Withdraw"},
		{Topic: "h", Text: "Rest.", Patient: "bob"},
		{Topic: "i", Text: "Rest."},
		{Topic: "i", Text: "Walk.", From: "2 Jan 2027"},
		{Topic: "i", Text: "Run.", From: "1 Jan 2027", Tell: "now"},
		{Topic: "j", Text: "Rest."},
		{Topic: "j", Text: "…", From: "2 Jan 2027"},
	}, "1 until", "1 text wording", "2 topic", "3 text", "4 version", "4 audience", "4 tell", "4 action", "5 from", "6 until", "7 from", "7 text blank",
		"8 review no_start", "9 topic", "10 patient", "13 tell", "13 from", "15 text")
	if !strings.Contains(faults[0].Detail, "3 April 2026 or 4 March 2026") {
		t.Error(faults[0].Detail)
	}
}

func TestALateStartFoldsThePastStages(t *testing.T) {
	w := newWard(t)
	w.Now = now.AddDate(0, 0, 8)
	c := w.rows(taper...)["steroid"]
	if words(c.Claims) != "Take two. Take one." || !c.Claims.StaleAfter.IsZero() || !warned(c, "row_passed") {
		t.Errorf("%+v", c)
	}
}

func TestAStartStillToComeIsPointedOut(t *testing.T) {
	for start, want := range map[string]bool{"1 Sep 2026": false, "2 Sep 2026": true} {
		if c := newWard(t).apply(wire.SetDraft{Rows: taper, Start: start})["steroid"]; warned(c, "starts_later") != want {
			t.Errorf("%s: %+v", start, c.Findings)
		}
	}
}

func TestATableAppliedAgainWritesNothingOnAnyDay(t *testing.T) {
	w := newWard(t)
	rows := append([]row{{Topic: "Diet", Text: "Eat well.", Version: "0", Tell: "now"}}, taper...)
	w.rows(rows...)
	for range 25 {
		for topic, c := range w.rows(rows...) {
			if c.Skip != SkipSame {
				t.Fatalf("%s was written again on %v", topic, w.Now)
			}
		}
		w.Now = w.Now.AddDate(0, 0, 1)
	}
}

func TestARowsReviewLapsesWhenTheNextStageStarts(t *testing.T) {
	c := newWard(t).rows(row{Topic: "a", Text: "Rest.", Review: "day 10"}, row{Topic: "a", Text: "Walk.", From: "day 5"})["a"].Claims
	if c.StaleAt(nextMonth) {
		t.Errorf("%+v", c)
	}
}

func TestAnEmptyCellKeepsWhatTheTopicHasAndSaysSoOfAnEndDate(t *testing.T) {
	w := newWard(t)
	first := w.rows(row{Topic: "a", Title: "Tablets", Text: "Take one.", Until: "day 7", Review: "day 3", Also: "pills | caps"})["a"].Claims
	if c := w.rows(row{Topic: "tablets", Text: "Take one."})["a"]; c.Skip != SkipSame || !warned(c, "end_date_kept") {
		t.Errorf("the same words: %+v", c)
	}
	c := w.rows(row{Topic: "a", Text: "Take two."})["a"]
	if got := c.Claims; got.EndsAt != first.EndsAt || got.StaleAfter != first.StaleAfter || len(got.Also) != 2 || got.Title != "Tablets" || !warned(c, "end_date_kept") {
		t.Errorf("new words: %+v", c)
	}
	w.refuses([]row{{Topic: "a", Text: "Take two."}, {Topic: "a", Text: "Take one.", From: "1 Oct 2026"}}, "2 until")
	w.Now = nextMonth
	w.refuses([]row{{Topic: "a", Text: "Take three."}}, "1 until")
	if got := w.rows(row{Topic: "a", Title: "none", Text: "Take two.", Until: "None", Review: "none", Also: "none"})["a"].Claims; got.Version != 3 || !got.EndsAt.IsZero() || !got.StaleAfter.IsZero() || got.Also != nil || got.Title != "" {
		t.Errorf("none: %+v", got)
	}
}

func TestOneRowDropsStagesOnlyOnPurpose(t *testing.T) {
	w := newWard(t)
	w.rows(taper...)
	one := []row{{Topic: "steroid", Text: "Take three."}}
	w.refuses(one, "1 from drops_stages")
	if c := w.apply(wire.SetDraft{Rows: one, DropStages: true})["steroid"]; c.Claims.Version != 2 || !warned(c, "stages_dropped") {
		t.Errorf("%+v", c)
	}
}

func TestVersionRefusesAStaleEditAndIsNeededToReinstate(t *testing.T) {
	w := newWard(t)
	w.rows(row{Topic: "a", Text: "Take one."})
	w.refuses([]row{{Topic: "a", Text: "take one", Action: "withdraw"}}, "1 text")
	w.rows(row{Topic: "a", Action: "withdraw", Version: "1"})
	w.refuses([]row{{Topic: "a", Text: "Take one."}}, "1 version conflict")
	w.refuses([]row{{Topic: "a", Text: "Take one.", Version: "1"}}, "1 version conflict")
	if c := w.rows(row{Topic: "a", Text: "Take one.", Version: "2"})["a"].Claims; c.Version != 3 {
		t.Errorf("%+v", c)
	}
}

func TestAProtocolAltersNoTopicThatThePatientHasOrHad(t *testing.T) {
	w := newWard(t)
	w.rows(row{Topic: "weight_bearing", Text: "Rest."}, row{Topic: "dvt", Title: "Blood thinner", Text: "Take one."}, row{Topic: "ibuprofen", Text: "Take one."})
	w.rows(row{Topic: "ibuprofen", Action: "withdraw"})
	got := w.apply(wire.SetDraft{Protocol: true, Rows: []row{
		{Topic: "Weight-bearing", Text: "Walk."}, {Topic: "Blood thinner", Text: "Take [DOSE]."}, {Topic: "Ibuprofen", Text: "Take two."}, {Topic: "Diet", Text: "Eat well."},
	}})
	for _, topic := range []string{"weight_bearing", "dvt", "ibuprofen"} {
		if got[topic].Skip != SkipProtocol {
			t.Errorf("%s: %+v", topic, got[topic])
		}
	}
	if len(w.Heads) != 4 {
		t.Errorf("%+v", w.Heads)
	}
	w.refuses([]row{{Topic: "Weight-bearing", Text: "Walk."}}, "1 topic")
}

func TestASetThatStopsOneThingAnnouncesWhatItStarts(t *testing.T) {
	for want, rows := range map[string][]row{
		"asked":         {{Topic: "apixaban", Text: "Take one."}},
		" asked":        {{Topic: "warfarin", Text: "Take one.", Review: "day 3"}, {Topic: "apixaban", Text: "Take one."}},
		"":              {{Topic: "warfarin", Text: "Take two."}},
		"next next":     {{Topic: "warfarin", Action: "withdraw"}, {Topic: "apixaban", Text: "Take one."}},
		"next next ":    {{Topic: "warfarin", Action: "withdraw", ReplacedBy: "New thinner"}, {Topic: "apixaban", Title: "New thinner", Text: "Take one."}, {Topic: "note", Text: "Anxious.", Audience: "Assistant"}},
		"now now asked": {{Topic: "warfarin", Action: "withdraw", ReplacedBy: "apixaban", Tell: "NOW"}, {Topic: "apixaban", Text: "Take one."}, {Topic: "diet", Text: "Eat well.", Tell: "asked"}},
	} {
		w := newWard(t)
		w.rows(row{Topic: "warfarin", Text: "Take one."})
		got, tells := w.rows(rows...), []string{}
		for _, r := range rows {
			tells = append(tells, string(got[r.Topic].Claims.Tell))
		}
		if strings.Join(tells, " ") != want {
			t.Errorf("got %q, want %q", tells, want)
		}
	}
}

func TestAReplacementCannotBeWithdrawnInTheSameSet(t *testing.T) {
	w := newWard(t)
	w.rows(row{Topic: "a", Text: "Rest."}, row{Topic: "b", Text: "Walk."})
	w.refuses([]row{{Topic: "a", Action: "withdraw", ReplacedBy: "b"}, {Topic: "b", Action: "withdraw"}}, "1 replaced by")
}

func TestOnlyTheTopicsThatNeedItCarryAnOverride(t *testing.T) {
	got := newWard(t).apply(wire.SetDraft{AcceptWording: true, Rows: []row{{Topic: "a", Text: "Take 1.0 mg."}, {Topic: "b", Text: "Rest."}}})
	if !got["a"].Claims.AcceptWording || got["b"].Claims.AcceptWording {
		t.Errorf("%+v", got)
	}
}

func TestATableTooLargeForOneSetIsAFault(t *testing.T) {
	topics := func(n, stages int) (rows []row) {
		for i := range n {
			for day := range stages {
				rows = append(rows, row{Topic: fmt.Sprint("topic ", i), Text: strings.Repeat("Rest. ", 1+100*(stages-1)), From: now.AddDate(0, 0, day).Format(time.DateOnly)})
			}
		}
		return rows
	}
	w := newWard(t)
	w.refuses(topics(wire.MaxSetRevisions+1, 1), "0")
	w.refuses(topics(wire.MaxTableRows, 1), "0")
	w.refuses(topics(wire.MaxSetRevisions, 6), "0")
	w.rows(topics(wire.MaxSetRevisions, 1)...)
	w.rows(topics(2*wire.MaxSetRevisions, 1)...) // unchanged rows do not count
}

func TestAProtocolIsCheckedWhenItIsAdded(t *testing.T) {
	rows, topics, faults := Protocol(append([]row{{Topic: "call", Text: "Ring [WARD].", Patient: "ada", Version: "3"}}, taper...), false)
	if len(faults) > 0 || topics != 2 || rows[0] != (row{Line: 1, Topic: "call", Text: "Ring [WARD]."}) {
		t.Errorf("%+v, %d, %+v", rows, topics, faults)
	}
	if _, _, faults := Protocol([]row{{Topic: "a", Text: "Rest.", Until: "1 Jan 2190"}, {Topic: "b", Text: "Take 1.0 mg."}, {Topic: "c", Action: "withdraw"}}, false); len(faults) != 3 {
		t.Errorf("%+v", faults)
	}
}

func TestAnEditToAnExportIsRefusedOnceAStageHasOvertakenIt(t *testing.T) {
	w := newWard(t)
	w.Now = time.Date(2026, 9, 2, 12, 0, 0, 0, time.UTC)
	w.rows(taper...)
	exported := Rows(w.Heads[0], w.Now, w.Zone)
	w.Now = w.Now.AddDate(0, 0, 7)
	w.refuses(exported)
	exported[0].Text = "Take ten."
	w.refuses(exported, "1 text conflict")
}

func TestOtherNamesThatPointAtTwoDrugsAreWarnedOf(t *testing.T) {
	w := newWard(t)
	w.rows(row{Topic: "Clots", Text: "Take one rivaroxaban tablet.", Also: "blood thinner|Rivaroxaban"})
	if c := w.rows(row{Topic: "Clots", Text: "Take two rivaroxaban tablets."})["clots"]; len(c.Findings) > 0 {
		t.Errorf("a new dose got %+v", c.Findings)
	}
	if c := w.rows(row{Topic: "Clots", Text: "Take one apixaban tablet."})["clots"]; !warned(c, "outdated_name") || len(c.Findings) > 1 {
		t.Errorf("another drug under the old one's name got %+v", c.Findings)
	}
	if c := w.rows(row{Topic: "Warfarin", Text: "Take one.", Also: "Blood thinner"})["warfarin"]; !warned(c, "similar_topic") {
		t.Errorf("a second blood thinner got %+v", c.Findings)
	}
}
