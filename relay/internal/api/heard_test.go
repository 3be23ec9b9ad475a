package api

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func firstVersion(topic, text string) record.Claims {
	return record.Claims{Patient: storetest.Patient, Topic: topic, Audience: record.User, Version: 1, Action: record.Set, Text: text, IssuedAt: time.Now().Unix()}
}

func rulesOf(findings []wire.Finding) (rules []string) {
	for _, f := range findings {
		rules = append(rules, f.Rule)
	}
	return rules
}

func TestHeardAsWrittenByTheSignedWriteAsByThePreview(t *testing.T) {
	r := start(t)
	for _, topic := range []string{"weight_bearing", "wound_care"} {
		if _, err := r.post(r.Author, firstVersion(topic, "Rest.")); err != nil {
			t.Fatal(err)
		}
	}
	for _, tc := range []struct {
		draft wire.Draft
		want  []string
	}{
		{wire.Draft{Topic: "weight-bearing", Text: "Walk."}, []string{"similar_topic"}},
		{wire.Draft{Topic: "wound", Text: "Keep it dry."}, []string{"similar_topic"}},
		{wire.Draft{Topic: "ice", Text: "Use ice.", EndsAt: "1 Jan 2020"}, []string{"end_date_passed"}},
		{wire.Draft{Topic: "sling", Text: "Wear it.", StaleAfter: "1 Jan 2020"}, []string{"review_date_passed"}},
		{wire.Draft{Topic: "warfarin", Text: "Take 3 mg tonight."}, []string{"relative_day"}},
		{wire.Draft{Topic: "fasting", Text: "Eat nothing tonight.", EndsAt: "1 Jan 2099"}, nil},
		{wire.Draft{Topic: "senna", Title: "Senna nocte", Text: "Take one."}, []string{"jargon"}},
	} {
		tc.draft.Expect = new(record.Version(0))
		preview, err := r.as(r.Author).Preview(t.Context(), storetest.Patient, tc.draft)
		if err != nil {
			t.Fatal(err)
		}
		published, err := r.post(r.Author, preview.Claims)
		if err != nil || !slices.Equal(rulesOf(preview.Findings), tc.want) || !slices.Equal(published.Warnings, preview.Findings) {
			t.Errorf("%s: want %v; the preview has %+v, and the write %+v, %v", tc.draft.Topic, tc.want, preview.Findings, published.Warnings, err)
		}
	}
}

func TestHeardAsWrittenRefusesBlanksAndSilentTitles(t *testing.T) {
	r := start(t)
	blank, titled := firstVersion("weight", "Ring us if you gain ___ pounds."), firstVersion("legs", "Cross your legs.")
	blank.AcceptWording, titled.Title = true, "✗ Legs"
	for rule, claims := range map[string]record.Claims{"blank": blank, "character": titled} {
		if p := refusedWith(t, errOf(r.post(r.Author, claims)), wire.CodeWording, "text"); !slices.Equal(rulesOf(p.Findings), []string{rule}) {
			t.Errorf("want %s, got %+v", rule, p.Findings)
		}
	}
	preview, err := r.as(r.Author).Preview(t.Context(), storetest.Patient, wire.Draft{Topic: "weight", Text: blank.Text, AcceptWording: true})
	if err != nil || !preview.Blocked {
		t.Errorf("the preview lets a blank be accepted: %v", err)
	}
}

func TestWordsInForceCanBeReconfirmedWhateverNewerChecksSay(t *testing.T) {
	r := start(t)
	old := firstVersion("weight", "Ring us if you gain ___ pounds.")
	if _, err := storetest.Append(t.Context(), r.Store, r.Author.Member, r.Author.Sign(old), nil); err != nil { // as an older relay would have
		t.Fatal(err)
	}
	preview, err := r.as(r.Author).Preview(t.Context(), storetest.Patient, wire.Draft{Topic: "weight", Confirm: true})
	if err != nil || preview.Blocked || !strings.Contains(preview.Spoken, "gain (blank) pounds") {
		t.Fatalf("got %+v, %v", preview, err)
	}
	changed := preview.Claims
	changed.Text += " Rest."
	refusedWith(t, errOf(r.post(r.Author, changed)), wire.CodeWording, "text")
	if published, err := r.post(r.Author, preview.Claims); err != nil || len(published.Warnings) != 1 {
		t.Errorf("got %+v, %v", published, err)
	}
}
