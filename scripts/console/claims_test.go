package console

import (
	"cmp"
	"encoding/json"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const notAsTyped = "does not match what you typed"

// altering changes the claims in each preview.
func altering(change func(claims map[string]any)) meddler {
	return rewriting("/preview", func(body string) string {
		var preview map[string]any
		if json.Unmarshal([]byte(body), &preview) != nil || preview["claims"] == nil {
			return body
		}
		change(preview["claims"].(map[string]any))
		altered, _ := json.Marshal(preview)
		return string(altered)
	})
}

func TestNoClaimIsSignedThatWasNotTypedOrShown(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	c.publish(ramipril, fiveMg, rig.StaleAfter(endOfMarch(1)), func(c *record.Claims) { c.Title, c.Also = "Ramipril (BP)", []string{"pressure pill"} })
	b := c.editing(ramipril, "edit")
	b.fill("End date", "9 Mar 2099")
	refuses := func(claim string, value any) {
		t.Helper()
		c.meddle(altering(func(claims map[string]any) {
			if claims[claim] = value; value == nil {
				delete(claims, claim)
			}
		}))
		eval[bool](b, `return doc.querySelector("form").dispatchEvent(new Event("input"))`) // sooner than the next refresh
		names := map[string]string{"endsAt": "end date", "staleAfter": "review date", "acceptWording": "override", "also": "other names", "replacedBy": "replacement"}
		b.seeIn(".sign", notAsTyped+" ("+cmp.Or(names[claim], claim)+")")
	}
	refuses("endsAt", endOfMarch(10))
	refuses("endsAt", endOfMarch(9).Add(-time.Hour))
	refuses("endsAt", nil)
	refuses("staleAfter", nil)
	refuses("acceptWording", true)
	refuses("title", nil)
	refuses("also", nil)
	refuses("prev", c.history(weight)[0].Hash)
	refuses("unheardOf", "anything")
	refuses("stages", []record.Stage{{From: march(5), Text: halfDose}})

	b.addStage(1, "5 Mar 2099", halfDose)
	refuses("stages", []record.Stage{{From: march(4), Text: halfDose}})
	refuses("stages", []record.Stage{{From: march(5), Text: fiveMg}})
	refuses("stages", []record.Stage{{From: march(5), Text: halfDose, StaleAfter: endOfMarch(6)}})
	refuses("stages", nil)
	refuses("needs", nil)
	b.press("Sign and publish")

	b.edit(ramipril, "withdraw")
	refuses("replacedBy", weight)
	b.press("Sign and withdraw")
	b.seeIn(".sign", "Not published")
	c.wantHistory(ramipril, fiveMg)
}

// The check must take every date that the relay does, and no time but the one that it means.
func TestTheBrowserAndTheRelayReadDatesAlike(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	for _, zone := range []string{"Europe/London", "America/Santiago", "Asia/Kathmandu"} {
		rigtest.Must(c.Admin.EditPatient(t.Context(), patientID, wire.PatientEdit{Timezone: &zone}))(t)
		for _, typed := range []string{
			"25 Sep 2030", "sept 25th, 2030", "Wednesday the 25th of September 2030", "2030-09-25", "2030/Sep/5", "25/09/2030", "9/25/2030", "5.5.2030",
			"２５\u00a0Sep\u200e 2030", "Mon 4 Mar 2030", "25 Sep 2030 at 14:00", "2030-09-25T00:00", "25 Sep 2030, 14:00:30", "2030-10-27 01:30:00+01:00",
			"2030-10-27t01:30:00z", "2030-09-25T14:00:00.5Z", "31 Mar 2030", "27 Oct 2030", "6 Apr 2030", "7 Apr 2030", "7 Sep 2030", "8 Sep 2030",
		} {
			read := func(deadline, start string) record.Claims {
				draft := wire.Draft{Topic: ramipril, Text: fiveMg, StaleAfter: deadline, Stages: []wire.DraftStage{{From: start, Text: halfDose}}}
				return rigtest.Must(c.surgeon.Preview(t.Context(), patientID, draft))(t).Claims
			}
			claims := read(typed, typed)
			spelled := eval[[2]string](b, `const { means, spell } = await import("./console/typed-date.js");
				const [typed, zone, ...times] = args;
				return ["end", "start"].map((edge, i) => {
					const near = [-86400, -3600, -1, 1, 3600, 86400].map((s) => new Date(Date.parse(times[i]) + s * 1000).toISOString());
					if (!means(typed, times[i], zone, edge) || near.some((time) => means(typed, time, zone, edge))) throw new Error(args.join(" ") + " " + edge);
					return spell(times[i], zone, edge);
				})`, typed, zone, claims.StaleAfter, claims.Stages[0].From)
			if again := read(spelled[0], spelled[1]); !again.StaleAfter.Equal(claims.StaleAfter) || !again.Stages[0].From.Equal(claims.Stages[0].From) {
				t.Errorf("%q in %s is spelled %q, which the relay reads as %v and %v", typed, zone, spelled, again.StaleAfter, again.Stages[0].From)
			}
		}
	}
}
