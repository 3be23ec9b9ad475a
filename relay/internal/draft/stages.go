package draft

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// MaxRevisionBytes bounds a new JWS.
const MaxRevisionBytes = 32 << 10

var anyKey = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))

// Size returns no less than the length of c once it is signed.
func Size(c record.Claims) int {
	jws, _ := record.Sign(c, strings.Repeat("m", 64), anyKey) // valid claims encode
	return len(jws)
}

// withStages gives c the stages that d asks for. A withdrawal drops them unasked:
// nothing may stand in the way of a stop.
func withStages(c record.Claims, d wire.Draft, b Base) (record.Claims, error) {
	toCome := b.Current.At(b.Now).Stages
	switch {
	case d.KeepStages && (d.DropStages || len(d.Stages) > 0):
		return c, invalid("keepStages", "cannot go with dropping or replacing the stages; choose one")
	case d.KeepStages && c.Action == record.Withdraw:
		return c, invalid("keepStages", "cannot go with a withdrawal, which ends every stage; to pause until the next, publish words that say so and keep the stages")
	case len(d.Stages) > 0:
		if err := readStages(&c, d.Stages, b); err != nil {
			return c, err
		}
	case d.DropStages || c.Action == record.Withdraw:
	case d.KeepStages || d.Confirm:
		c.Stages = append(c.Stages, toCome...)
	case len(toCome) > 0:
		return c, ErrDropsStages
	}
	if len(c.Stages) == 0 {
		return c, nil
	}
	c.Needs = []string{record.ClaimStages}
	if last := c.Stages[len(c.Stages)-1]; c.Action == record.Set && !c.EndsAt.IsZero() && !c.EndsAt.After(last.From) {
		return c, invalid("endsAt", "is %s, so the stage of %s would never start; give a later end date or none, or drop that stage", dayOf(c.EndsAt, b.Zone), dayOf(last.From, b.Zone))
	}
	if err := c.Validate(); err != nil {
		return c, err
	}
	if Size(c) > MaxRevisionBytes {
		return c, invalid("stages", "make the revision over 32 KiB; shorten them, or publish the later ones nearer the time")
	}
	return c, nil
}

func readStages(c *record.Claims, typed []wire.DraftStage, b Base) (err error) {
	if len(typed) > record.MaxStages {
		return invalid("stages", "has %d wordings; keep to %d, and publish the rest later", len(typed), record.MaxStages)
	}
	c.Stages = make([]record.Stage, len(typed))
	reviews := []*time.Time{&c.StaleAfter}
	for i, t := range typed {
		s, name := &c.Stages[i], fmt.Sprintf("stages[%d].", i)
		s.Text = Text(t.Text)
		if s.From, err = ParseStart(t.From, b.Zone); err != nil {
			return invalid(name+"from", "%v", err)
		}
		if !s.From.After(b.Now) {
			return invalid(name+"from", "has passed, so the words before it would never apply; give a later date, or make these the present words")
		}
		if s.StaleAfter, err = dateOr(t.StaleAfter, time.Time{}, b.Zone); err != nil {
			return invalid(name+"staleAfter", "%v", err)
		}
		// Under "none", an earlier review date that is still ahead must not stand in.
		for _, earlier := range reviews {
			if t.StaleAfter != "" && s.StaleAfter.IsZero() && earlier.After(s.From) {
				*earlier = time.Time{}
			}
		}
		reviews = append(reviews, &s.StaleAfter)
	}
	return nil
}

// timeline returns c's first words and then its stages, each with the review date that it goes by.
func timeline(c record.Claims) []record.Stage {
	all := []record.Stage{{Text: c.Text, StaleAfter: c.StaleAfter}}
	for n, s := range c.Stages {
		s.StaleAfter = c.AtStage(n + 1).StaleAfter
		all = append(all, s)
	}
	return all
}

// Same reports whether writing c after current would change nothing from now on.
func Same(c, current record.Claims, now time.Time) bool {
	if current.Version == 0 || c.Action != current.Action || c.Title != current.Title || !slices.Equal(c.Also, current.Also) || c.ReplacedBy != current.ReplacedBy {
		return false
	}
	ahead := func(c record.Claims) []record.Stage {
		all := timeline(c.At(now))
		for i := range all {
			// A review that the next stage overtakes never comes due.
			if c.Action == record.Withdraw || i+1 < len(all) && !all[i].StaleAfter.Before(all[i+1].From) {
				all[i].StaleAfter = time.Time{}
			}
		}
		return all
	}
	return c.EndsAt.Equal(current.EndsAt) && slices.EqualFunc(ahead(c), ahead(current), func(a, b record.Stage) bool {
		return strings.TrimSpace(a.Text) == strings.TrimSpace(b.Text) && a.From.Equal(b.From) && a.StaleAfter.Equal(b.StaleAfter)
	})
}

// corrects reports whether c takes back spoken words that are in force.
func corrects(c, current record.Claims, now time.Time) bool {
	return c.Audience == record.User && current.Version > 0 && current.StateAt(now) == record.Active &&
		(c.StateAt(now) != record.Active || !speech.SameWords(c.Text, current.At(now).Text))
}
