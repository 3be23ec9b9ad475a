package console

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestCheckNamesAllDamageThatTheRelayNames(t *testing.T) {
	server := rigtest.Redis(t, rig.RedisConfig{})
	c := newClinicOn(t, rig.RelayConfig{Redis: server.URL})
	db := redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { _ = db.Close() })
	c.publish(weight, partial)
	c.publish(weight, full)
	b := c.admin()
	b.visit("verify/" + patientID)
	space := strings.TrimSuffix(rigtest.Must(db.Keys(t.Context(), "*:heads").Result())(t)[0], "heads")

	for _, damaged := range []string{"topics", "heads", "revisions", "topics heads", "topics revisions", "topics heads revisions", "state:patient", "state:all"} {
		b.see("This browser found nothing altered", "The relay found nothing altered")
		sound := map[string]map[string]string{}
		for part := range strings.FieldsSeq(damaged) {
			key, only, _ := strings.Cut(part, ":")
			sound[key] = rigtest.Must(db.HGetAll(t.Context(), space+key).Result())(t)
			for field := range sound[key] {
				if only == "" || field == only {
					rigtest.Check(t, db.HSet(t.Context(), space+key, field, "damaged").Err())
				}
			}
		}
		b.click("Check again")
		b.see("These records did not pass", "ID "+patientID)
		named, _ := c.Admin.Verify(t.Context(), patientID)
		for _, fault := range named.Faults {
			b.see(fault.Reason)
		}
		b.lacks("The relay found nothing altered", "version 0")
		if damaged == "topics revisions" {
			b.inspect("verify-damaged")
		}
		for key, fields := range sound {
			rigtest.Check(t, db.HSet(t.Context(), space+key, fields).Err())
		}
		b.click("Check again")
	}
}

func TestCheckHoldsStagesAndSetsToWhatWasSigned(t *testing.T) {
	const first, second, third = "Take 20 mg each morning.", "Take 10 mg each morning.", "Take 5 mg each morning."
	c := newClinic(t)
	c.publish("warfarin", "Take 3 mg at six.")
	soon := time.Now().Add(time.Second)
	taper := c.surgeon.Draft(patientID, "steroid", first, func(claims *record.Claims) {
		claims.Needs = []string{record.ClaimStages}
		claims.Stages = []record.Stage{{From: soon, Text: second}, {From: soon.AddDate(0, 0, 7), Text: third}}
	})
	stop := c.surgeon.Draft(patientID, "warfarin", "", func(claims *record.Claims) { claims.Action, claims.ReplacedBy = record.Withdraw, "steroid" })
	set := wire.ChangeSet{Revisions: []string{rigtest.Must(c.surgeon.Sign(taper))(t).JWS, rigtest.Must(c.surgeon.Sign(stop))(t).JWS}}
	rigtest.Must(c.surgeon.PublishSet(t.Context(), patientID, set))(t)
	b := c.physio()
	rigtest.Until(t, "the stage to start", func() bool { return c.history("steroid")[0].Stage == 1 })
	b.visit("verify/" + patientID)
	b.see("This browser found nothing altered It checked 3 revisions of 2 topics.")

	const unsigned = "version 1: what the relay shows is not what was signed"
	for _, lie := range [][4]string{
		{"/topics/steroid", third, "Take 50 mg each morning.", "Steroid, " + unsigned},
		{"/plan", `"stage":1`, `"stage":2`, "Steroid, version 1: the plan shows something that is not in its history"},
		{"/topics/steroid", `"set":"`, `"set":"other`, "Steroid, " + unsigned},
		{"/plan", `"time":"2`, `"time":"3`, "Steroid, version 1: the plan shows a stage other than the one in force"},
		{"/topics/warfarin", `"replacedBy":"steroid"`, `"replacedBy":"aspirin"`, "Warfarin, version 2: the instruction that replaces it is missing"},
	} {
		c.meddle(rewriting(lie[0], strings.NewReplacer(lie[1], lie[2]).Replace))
		b.click("Check again")
		b.see("These records did not pass", lie[3])
	}
}
