package draft

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var (
	secondStep = time.Date(2026, 9, 5, 0, 0, 0, 0, time.UTC)
	steps      = []wire.DraftStage{{From: "5 Sep 2026", Text: "Take two.", StaleAfter: "8 Sep 2026"}, {From: "10 Sep 2026", Text: "Take one."}}
)

func tapered(t *testing.T) Base {
	return after(t, empty, wire.Draft{Text: "Take three.", StaleAfter: "3 Sep 2026", Stages: steps})
}

func words(c record.Claims) string {
	var all []string
	for _, s := range timeline(c) {
		all = append(all, s.Text)
	}
	return strings.Join(all, " ")
}

func TestFutureStagesAreLostOnlyOnPurpose(t *testing.T) {
	b := tapered(t)
	if _, err := Claims(wire.Draft{Text: "Take four."}, b); !errors.Is(err, ErrDropsStages) {
		t.Errorf("saying nothing: %v", err)
	}
	for want, test := range map[string]struct {
		draft wire.Draft
		lost  int
	}{
		"Take four. Take two. Take one.":  {wire.Draft{Text: "Take four.", KeepStages: true}, 0},
		"Take four.":                      {wire.Draft{Text: "Take four.", DropStages: true}, 2},
		"Take four. Take one.":            {wire.Draft{Text: "Take four.", Stages: steps[1:]}, 1},
		"Take three. Take two. Take one.": {wire.Draft{Confirm: true}, 0},
		"Rest.":                           {wire.Draft{Action: record.Withdraw, Text: "Rest."}, 2},
	} {
		c := after(t, b, test.draft).Current.Claims
		if words(c) != want || len(Warnings(c, b)) != test.lost || (c.Needs == nil) != (c.Stages == nil) {
			t.Errorf("%s: %+v, with the warnings %+v", want, c, Warnings(c, b))
		}
	}
}

func TestConfirmKeepsTheStageInForceFromItsFirstSecond(t *testing.T) {
	b := tapered(t)
	b.Now = secondStep
	if c := after(t, b, wire.Draft{Confirm: true}).Current.Claims; words(c) != "Take two. Take one." || !c.StaleAfter.Equal(nextWeek) {
		t.Errorf("%+v", c)
	}
	b.Now = nextMonth
	if c := after(t, b, wire.Draft{Text: "Take half a tablet."}).Current.Claims; c.Needs != nil || !c.StaleAfter.IsZero() {
		t.Errorf("after the last stage: %+v", c)
	}
}

func TestAnEditOfWordsThatAStageHasJustReplacedIsRefused(t *testing.T) {
	b := tapered(t)
	b.Now = secondStep
	if _, err := Claims(wire.Draft{Text: "Take three, with food.", KeepStages: true, ExpectStage: new(0)}, b); !errors.Is(err, ErrStageStarted) {
		t.Error(err)
	}
	if field := refusedField(wire.Draft{Text: "Take three, with food.", Stages: steps}, b); field != "stages[0].from" {
		t.Errorf("refused for %q", field)
	}
	after(t, b, wire.Draft{Action: record.Withdraw, ExpectStage: new(0)})
}

func TestStagesThatCouldNotApplyAreRefused(t *testing.T) {
	var long []wire.DraftStage
	for day := range 10 {
		long = append(long, wire.DraftStage{From: nextWeek.AddDate(0, 0, day).Format(time.DateOnly), Text: strings.Repeat("Rest. ", 600)})
	}
	for field, d := range map[string]wire.Draft{
		"endsAt":         {Confirm: true, EndsAt: "8 Sep 2026"},
		"keepStages":     {Action: record.Withdraw, KeepStages: true},
		"stages[1].from": {Text: "Rest.", Stages: []wire.DraftStage{steps[1], steps[0]}},
		"stages[0].text": {Text: "Rest.", Stages: []wire.DraftStage{{From: "5 Sep 2026"}}},
		"stages":         {Text: "Rest.", Stages: long},
	} {
		if got := refusedField(d, tapered(t)); got != field {
			t.Errorf("refused for %q, want %q", got, field)
		}
	}
}

func TestAFindingSaysWhichStageItIsIn(t *testing.T) {
	c := after(t, empty, wire.Draft{Text: "Rest.", Stages: []wire.DraftStage{steps[0], {From: "10 Sep 2026", Text: "Take 1.0 mg."}}}).Current.Claims
	f, blocked := Blocking(Wording(c, record.Claims{}), false)
	if !blocked || f.Stage != 2 || !strings.HasPrefix(f.Risk, "In stage 2: ") {
		t.Errorf("%+v", f)
	}
	if f, blocked := Blocking(Wording(c, c), false); blocked {
		t.Errorf("a stage that is kept is held up by %+v", f)
	}
}

func TestAReplacementMustBeSpokenAndInForce(t *testing.T) {
	b := dated(t)
	b.Add(record.Claims{Topic: "apixaban", Title: "New thinner", Audience: record.User})
	b.Add(record.Claims{Topic: "note", Audience: record.Assistant})
	b.Add(record.Claims{Topic: "aspirin", Audience: record.User, Action: record.Withdraw})
	for _, name := range []string{"Apixaban", "new thinner", "note", "aspirin", "nothing", "pain relief"} {
		c, err := Claims(wire.Draft{Action: record.Withdraw, ReplacedBy: name}, b)
		if good := slices.Contains([]string{"Apixaban", "new thinner"}, name); good != (err == nil) || good != (c.ReplacedBy == "apixaban") {
			t.Errorf("%s: %q, %v", name, c.ReplacedBy, err)
		}
	}
}
