package console

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestThePrintedPlanLeavesOutInternalNotesAndMarksWhatNoLongerApplies(t *testing.T) {
	const secret, ended, withdrawn = "She is anxious about falling.", "Wear the stockings day and night.", "Take ibuprofen with food."
	c := newClinic(t)
	c.publish(weight, partial, rig.StaleAfter(time.Now().Add(-time.Hour)))
	c.publish("mood", secret, rig.Internal)
	c.publish("stockings", ended, rig.EndsAt(time.Now().Add(-time.Hour)))
	c.publish("pain_relief", withdrawn)
	rigtest.Must(c.surgeon.Withdraw(patientID, "pain_relief", "Take only paracetamol."))(t)
	b := c.physio()
	b.see(secret, "Internal: never spoken", "Withdrawn", "Ended", "Review due")
	b.inspect("plan")
	b.until("the patient's name to stay in view", `scrollTo(0, 1e6); return scrollY > 0 && doc.querySelector(".name").getBoundingClientRect().top >= 0`)

	onPaper := func(unwanted ...string) {
		t.Helper()
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"})
		b.see(rig.PatientName, "4 March 1948", partial)
		b.lacks(unwanted...)
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{})
	}
	onPaper(secret)
	b.click("Print")
	b.seeIn(`section[data-key="Follow these"]`, partial, "past its review date")
	b.seeIn(`section[data-key="Withdrawn or ended"]`, "Stockings This ENDED on", "WITHDRAWN. In the meantime, follow this: Take only paracetamol.")
	b.inspect("print")
	onPaper(secret, "Mood", ended, withdrawn, "Print this plan")
}

func TestTheBrowserFindsAnAlteredRevisionThatTheRelayVouchesFor(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, "No weight on the operated leg.")
	c.publish(weight, partial)
	b := c.physio()
	b.rewrite(full + " Go gently — “little and often” 𠮷")
	b.open(c.url + "/verify")
	b.see("Each revision is signed")
	b.inspect("verify-choose")
	b.click(rig.PatientName)
	b.see("This browser found nothing altered It checked 3 revisions of 1 topic.", "The relay found nothing altered")
	b.inspect("verify")

	resealed := func(edit func(*record.Envelope)) func([]wire.Revision) []wire.Revision {
		return func(history []wire.Revision) []wire.Revision {
			var envelope record.Envelope
			_ = json.Unmarshal([]byte(history[1].Envelope), &envelope)
			edit(&envelope)
			history[1].Envelope, history[1].Hash, history[1].Author = envelope.Encode(), record.HashOf(envelope.Encode()), envelope.Author
			return history
		}
	}
	for fault, alter := range map[string]func([]wire.Revision) []wire.Revision{
		"version 2: what the relay shows is not what was signed": func(h []wire.Revision) []wire.Revision { h[1].Text = full; return h },
		"version 2: it is missing":                               func(h []wire.Revision) []wire.Revision { return slices.Delete(h, 1, 2) },
		"version 2: it is damaged":                               func(h []wire.Revision) []wire.Revision { h[1].Envelope = ""; return h },
		"version 3: the plan shows something that is not in":     func(h []wire.Revision) []wire.Revision { return h[1:] },
		"version 3: it does not name the hash":                   resealed(func(e *record.Envelope) { e.Author = "Someone else" }),
		"version 2: the signature does not match": resealed(func(e *record.Envelope) {
			parts := strings.Split(e.JWS, ".")
			claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
			parts[1] = base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(string(claims), "Partial", "Full", 1)))
			e.JWS = strings.Join(parts, ".")
		}),
	} {
		c.meddle(rewriting("/topics/"+weight, func(body string) string {
			var page wire.Page[wire.Revision]
			_ = json.Unmarshal([]byte(body), &page)
			altered, _ := json.Marshal(wire.Page[wire.Revision]{Items: alter(page.Items)})
			return string(altered)
		}))
		b.click("Check again")
		b.see("This browser found 1 fault", "Weight bearing, "+fault, "The relay found nothing altered")
	}
	b.inspect("verify-fault")
}
