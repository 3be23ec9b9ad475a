package record_test

import (
	"strings"
	"testing"

	"github.com/unsay/unsay/shared/record"
)

func TestAReaderIgnoresAnUnknownClaimUnlessItIsNeededAndAWriteNeverDoes(t *testing.T) {
	for _, c := range []struct {
		claims            string
		written, readable bool
	}{
		{`"title":"Crohn's","needs":["title"]`, true, true},
		{`"colour":{"text":"Run."}`, false, true},
		{`"colour":1,"needs":["title"]`, false, true},
		{`"colour":1,"needs":["colour"]`, false, false},
		{`"needs":"colour"`, false, false},
		{`"text":"Run."`, false, false},
		{`"Text":"Run."`, false, false},
		{`"te\u0078t":"Run."`, false, false},
		{`"title":""`, false, false},
		{`"title":null`, false, false},
		{`"needs":[]`, false, false},
		{`"title":"Two\nlines"`, false, false},
		{`"title":"` + strings.Repeat("a", 81) + `"`, false, false},
	} {
		jws := signRaw(header, strings.Replace(payload, `"iat"`, c.claims+`,"iat"`, 1))
		_, writeErr := record.Parse(jws)
		r, readErr := record.Open(record.Envelope{JWS: jws, WrittenAt: noon, AuthorKey: record.KeyOf(public)}.Encode())
		if (writeErr == nil) != c.written || (readErr == nil) != c.readable || c.readable && r.Text != "Walk <5 m & rest." {
			t.Errorf("%s: writing: %v; reading: %q, %v", c.claims, writeErr, r.Text, readErr)
		}
	}
}

func TestATopicsIDIsMadeFromAnyName(t *testing.T) {
	for typed, want := range map[string]string{
		"Weight-bearing": "weight-bearing", "DVT prevention": "dvt_prevention", " Pain  &\u00a0swelling": "pain_and_swelling",
		"Crohn's": "crohns", "Crohn’s follow-up": "crohns_follow-up", "Ménière's": "menieres", "Me\u0301nie\u0300re's": "menieres",
		"Warfarin (2.5 mg)": "warfarin_2_point_5_mg", "Bath/shower": "bath_shower", "Calcium + D3": "calcium_plus_d3",
		"": "", "&?": "", "Pain\u202e": "", strings.Repeat("a", 81): "",
	} {
		if got, err := record.TopicID(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
	long, seen := strings.Repeat("a", 70), map[string]bool{}
	for _, typed := range []string{"痛み", "薬", "Pain < 3", "Pain > 3", "Pain 3", "α blocker", "β blocker", long + "b", long + "c"} {
		id, err := record.TopicID(typed)
		if err != nil || !record.ValidID(id) || seen[id] {
			t.Errorf("%q has no id of its own: %q, %v", typed, id, err)
		}
		seen[id] = true
	}
}
