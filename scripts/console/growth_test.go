package console

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
)

func TestTheBrowserAndTheRelayMakeTheSameIDOfAName(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	for _, name := range []string{
		"Weight-bearing", "Crohn’s follow-up", "Ménière's", "Warfarin (2.5 mg)", "Calcium + D3 100%", "Pain < 3", "痛み", "ΠΟΝΟΣ", "İlaç", "_x", strings.Repeat("ab ", 25),
	} {
		got := eval[string](b, `return (await import(args[1])).idOf(args[0])`, name, c.url+"/console/format.js")
		if want := rigtest.Must(record.TopicID(name))(t); got != want {
			t.Errorf("%q is %s in the browser, and %s on the relay", name, got, want)
		}
	}
	b.click("New instruction")
	b.fill("Topic", "Pain & swelling")
	b.fill("Instruction", "Rest.")
	b.click("At the next chance")
	b.see("Signed in this browser as Your physio")
	b.click("Sign and publish")
	b.seeIn(card("pain_and_swelling"), "Rest.")
	if got := c.history("pain_and_swelling")[0].Title; got != "Pain & swelling" {
		t.Errorf("the title is %q", got)
	}
}

func TestTheBrowserIgnoresAnUnknownClaimUnlessItIsNeeded(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.physio()
	b.open(c.url + "/verify")
	b.click(rig.PatientName)
	b.see("This browser found nothing altered")

	stored, encode := c.history(weight)[0], base64.RawURLEncoding.EncodeToString
	for _, step := range [][2]string{
		{`"colour":1,"needs":["colour"],`, "it needs a claim that this release does not know"},
		{`"colour":1,`, "This browser found nothing altered"},
		{`"title":"Another",`, "what the relay shows is not what was signed"},
	} {
		var envelope record.Envelope
		rigtest.Check(t, json.Unmarshal([]byte(stored.Envelope), &envelope))
		claims := rigtest.Must(base64.RawURLEncoding.DecodeString(strings.Split(envelope.JWS, ".")[1]))(t)
		input := encode([]byte(`{"alg":"Ed25519","typ":"application/unsay-revision+jwt","kid":"m"}`)) + "." + encode([]byte("{"+step[0]+string(claims[1:])))
		envelope.JWS = input + "." + encode(ed25519.Sign(c.surgeon.Key, []byte(input)))
		quote := func(s string) string { return string(rigtest.Must(json.Marshal(s))(t)) }
		c.meddle(rewriting("", strings.NewReplacer(
			quote(stored.Envelope), quote(envelope.Encode()), string(stored.Hash), string(record.HashOf(envelope.Encode())),
		).Replace))
		b.click("Check again")
		b.see(step[1])
	}
}
