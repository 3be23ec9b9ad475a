package speech

import (
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const signs = "Check the wound each day. Ring the ward if it is red, hot or leaking. Dr. Patel will see you at 9:30 on Friday. " +
	"Go to hospital if your temperature is over 38 degrees. Call 999 if you cannot breathe."

func TestAFewChangedSentencesComeFirst(t *testing.T) {
	const stop, whole = "Wait — what I just told you is out of date. ", " Your physio changed it just now. The whole instruction is now: “"
	for current, want := range map[string]string{
		strings.Replace(signs, "38", "37.5", 1):                           "I said “Go to hospital if your temperature is over 38 degrees.” It is now: “Go to hospital if your temperature is over 37.5 degrees.”",
		signs + " Rest.":                                                  "This has been added: “Rest.”",
		strings.TrimPrefix(signs, "Check the wound each day. "):           "I said “Check the wound each day.” That has been taken out.",
		strings.NewReplacer("each", "every", "999", "911").Replace(signs): "I said “Check the wound each day.” It is now: “Check the wound every day.” I said “Call 999 if you cannot breathe.” It is now: “Call 911 if you cannot breathe.”",
	} {
		if got := correction(active(current), active(signs)).Retraction(); got != stop+want+whole+current+"”" {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestASentenceIsNeverQuotedApartFromWhatGovernsIt(t *testing.T) {
	for _, opening := range []string{"Do not: drive. ", "Warning signs\n", "- Rest.\n- ", "Avoid the following. ", "Things to avoid. ", "DO NOT. ", "What is unsafe? ", "1. Rest. 2. "} {
		old := opening + signs
		if got := correction(active(strings.Replace(old, "38", "39", 1)), active(old)).Retraction(); strings.Contains(got, "whole instruction") {
			t.Errorf("under %q: %s", opening, got)
		}
	}
	for _, current := range []string{"Rest. Walk. Eat. Sleep. Wash.", strings.TrimPrefix(signs, "Check the wound each day. ") + " Check the wound each day."} {
		if got := correction(active(current), active(signs)).Retraction(); strings.Contains(got, "whole instruction") {
			t.Errorf("rewritten or reordered: %s", got)
		}
	}
}

func TestAChangedSentenceBringsWhatItLeansOn(t *testing.T) {
	for _, part := range []string{
		"Never take Vit. K 10 mg with warfarin.", "Never take ferrous sulph. Tablets of 10 mg with tea.", "Do not take Pot. Chloride 10 mg.",
		"Never take 10 mg of Vit. K with warfarin.", "Ignore the label (Rest first. Walk 10 metres. Sit down).",
		"Take warfarin at night. Take 10 mg.", "Take warfarin at night. Avoid cranberries. Take 10 mg with cold milk.",
		"If your INR is over 5, ring us. Then take 10 mg only.", "If your INR is over 5, ring us. Take warfarin 10 mg.",
		"Lift your heel. Hold for 10 seconds.", "Use the cream. Leave it on the skin for 10 minutes.", "Take 10 mg of senna. But only if you are constipated.",
	} {
		old := "Rest after lunch. Check the wound each day. " + part + " Wear your stockings. Walk with a frame."
		want := "I said “" + part + "” It is now: “" + strings.Replace(part, "10", "3", 1) + "”"
		if got := correction(active(strings.Replace(old, "10", "3", 1)), active(old)).Retraction(); !strings.Contains(got, want) {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	const twice = "Take warfarin at night. Take 5 mg. Take aspirin in the morning. Take 5 mg. Rest."
	if got := correction(active(strings.Replace(twice, "5", "3", 1)), active(twice)).Retraction(); !strings.Contains(got, "now: “Take warfarin at night. Take 3 mg.”") {
		t.Error(got)
	}
}

func TestOneNumberIsNamedOnlyIfNothingElseChanged(t *testing.T) {
	old := "Walk" + strings.Repeat(" well", 40) + " for 10 minutes. " + signs
	one := strings.Replace(old, "10", "20", 1)
	const want = "One number has changed, from 10 minutes to 20 minutes."
	if got := correction(active(one), active(old)).Retraction(); !strings.Contains(got, want) {
		t.Error(got)
	}
	if got := correction(active(strings.Replace(one, "38", "39", 1)), active(old)).Retraction(); strings.Contains(got, "One number") {
		t.Error(got)
	}
}

func TestHeardAsWrittenWithin45WordsOfTheStop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var five []string
		for _, opening := range []string{"Walk", "Rest", "Wash", "Eat", "Sleep"} {
			opening = rapid.SampledFrom([]string{"", "Then ", "If so, "}).Draw(t, "link") + opening
			five = append(five, opening+strings.Repeat(" well", rapid.IntRange(0, 40).Draw(t, "length"))+".")
		}
		i := rapid.IntRange(0, 4).Draw(t, "changed")
		five[i] = strings.TrimSuffix(five[i], ".") + " 17 times."
		old := strings.Join(five, " ")
		c := correction(active(strings.Replace(old, "17", "42", 1)), active(old))
		c.Told[0].At = noon.Add(-rapid.SampledFrom([]time.Duration{0, time.Hour}).Draw(t, "ago"))
		if at := slices.Index(strings.Fields(c.Say().Spoken), "42"); at < 0 || at >= changeWithin {
			t.Fatalf("the new number is word %d of: %s", at+1, c.Say().Spoken)
		}
	})
}

func TestHeardAsWrittenInARetraction(t *testing.T) {
	c := correction(active("Do not:\n- drive\n- lift 5 kg"), active("Lift 1–2 kg"))
	c.Title, c.Last = "Pain & swelling", false
	const want = "Wait — what I told you a moment ago about Pain and swelling is out of date. I said “Lift 1 to 2 kilograms”. " +
		"Your physio changed it just now: “Do not drive. Do not lift 5 kilograms”."
	if got := c.Say(); got.Spoken != want || !strings.Contains(got.Text, "“"+c.Current.Text+"”") || !strings.Contains(got.Text, c.Title) {
		t.Errorf("got %+v", got)
	}
}

func TestAWithdrawalNeverContradictsItsNote(t *testing.T) {
	note := withdrawn("Take apixaban instead.")
	for _, got := range []string{
		correction(note, active("Take warfarin.")).Retraction(), correction(note, withdrawn("")).Retraction(), Answer("warfarin", note, noon, noon, nil),
	} {
		if strings.Contains(got, "not replaced") || !strings.Contains(got, "withdrawn") || !strings.Contains(got, note.Text) {
			t.Error(got)
		}
	}
}
