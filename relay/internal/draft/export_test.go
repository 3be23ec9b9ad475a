package draft_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/plantable"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func pick[T any](r *rand.Rand, of ...T) T { return of[r.IntN(len(of))] }

// anyClaims returns valid claims as any program might have signed them. With odd, they
// may have what no cell can say.
func anyClaims(r *rand.Rand, topic string, now time.Time, zone *time.Location, odd bool) record.Claims {
	text := func() string {
		return pick(r, "Rest.", "Take 1.0 mg.", " Do not:\n- drive\n- swim\n", "=SUM(A1)", "'+44 rest", "Say \"no\", then; wait.\tRest", "Ring [WARD].", "Zoë’s ½ tablet\u00a0", "none", "-5 degrees", "a\n\nb")
	}
	at := func(day int) time.Time {
		midnight := time.Date(now.Year(), now.Month(), now.Day()+day, 0, 0, 0, 0, zone)
		return midnight.Add(pick(r, 0, -time.Second, 90*time.Minute, 2*time.Hour+7*time.Second, 1234567890123)).UTC()
	}
	date := func(day int) time.Time { return pick(r, time.Time{}, at(day)) }
	c := record.Claims{
		Patient: "ada", Topic: topic, Version: 1, IssuedAt: 1, Action: record.Set, Text: text(), Audience: pick(r, record.User, record.User, record.Assistant),
		Title: pick(r, "", "", "DVT prevention", "Crohn's", "topic 1", "@home"), Also: pick(r, nil, []string{"pills", "my leg"}), AcceptWording: r.IntN(2) == 0, StaleAfter: date(r.IntN(30) - 10),
	}
	day := -8
	if r.IntN(5) == 0 {
		c.Action, c.Text = record.Withdraw, pick(r, "", c.Text)
		if c.Audience == record.User {
			c.ReplacedBy = pick(r, "", "long_gone")
		}
	} else {
		for range r.IntN(5) {
			day += 2 + r.IntN(5)
			c.Stages, c.Needs = append(c.Stages, record.Stage{From: at(day), Text: text(), StaleAfter: date(day + r.IntN(12))}), []string{record.ClaimStages}
		}
	}
	if c.EndsAt = date(day + 2 + r.IntN(9)); odd {
		c.Title, c.Also = pick(r, c.Title, "none", " Two  spaces "), pick(r, c.Also, []string{"a|b", "none"}, []string{"Pills", "pills"})
		c.EndsAt = pick(r, c.EndsAt, time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC))
	}
	return c
}

func TestAPlanExportedAndAppliedAgainWritesNothing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(400) {
		r := rand.New(rand.NewPCG(seed, 0))
		zone, _ := time.LoadLocation(pick(r, "Europe/London", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu"))
		// Each is a few days before some zone changes its clocks.
		plan := draft.Plan{Patient: "ada", Zone: zone, Now: time.Date(2026, pick[time.Month](r, 3, 8, 9, 10), 20+r.IntN(10), r.IntN(24), 0, 0, 0, time.UTC)}
		odd := seed%4 == 0
		var rows []wire.Row
		for i := range 8 {
			head := record.Revision{Signed: record.Signed{Claims: anyClaims(r, fmt.Sprint("topic_", i), plan.Now, zone, odd)}, Hash: record.HashOf("head")}
			if err := head.Validate(); err != nil {
				t.Fatal(err)
			}
			plan.Heads, rows = append(plan.Heads, head), append(rows, draft.Rows(head, plan.Now, zone)...)
		}
		table := plantable.Read(plantable.Write(rows), plantable.Options{})
		if !odd { // stages start while the file lies in a folder
			plan.Now = plan.Now.Add(time.Duration(r.IntN(20*24)) * time.Hour)
		}
		changes, faults := draft.Table(wire.SetDraft{Rows: table.Rows}, plan)
		if faults = append(faults, table.Faults...); len(faults) > 0 || len(changes) != len(plan.Heads) {
			t.Fatalf("seed %d: %+v\n%s", seed, faults, plantable.Write(rows))
		}
		for _, c := range changes {
			if c.Skip != draft.SkipSame {
				t.Fatalf("seed %d:\n%+v\nbecame\n%+v", seed, c.Base.Current.Claims, c.Claims)
			}
		}
	}
}
