package record

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxStages is the most later wordings that a revision may have.
const MaxStages = 24

// ClaimStages is what Needs must list in a revision with stages.
const ClaimStages = "stages"

// Stage is a later wording, which applies from a time until the next stage starts.
type Stage struct {
	From time.Time `json:"from"`
	Text string    `json:"text"`
	// StaleAfter is the review date of these words. Without one, an earlier one stands if it is after From.
	StaleAfter time.Time `json:"staleAfter,omitzero" required:"false"`
}

// StageAt returns how many stages have started at now, which must come from the relay's clock.
func (c Claims) StageAt(now time.Time) int {
	if i := slices.IndexFunc(c.Stages, func(s Stage) bool { return now.Before(s.From) }); i >= 0 {
		return i
	}
	return len(c.Stages)
}

// AtStage returns the claims as they stand once n stages have started: those words
// and their review date, and the stages still to come.
func (c Claims) AtStage(n int) Claims {
	n = min(max(n, 0), len(c.Stages))
	for _, s := range c.Stages[:n] {
		if c.Text = s.Text; !s.StaleAfter.IsZero() || !c.StaleAfter.After(s.From) {
			c.StaleAfter = s.StaleAfter
		}
	}
	c.Stages = c.Stages[n:]
	return c
}

// At returns what is in force at now. Plugin and relay both go by it.
func (c Claims) At(now time.Time) Claims { return c.AtStage(c.StageAt(now)) }

// Dropped returns the stages still to come at now that next, written in c's place, does not keep.
func (c Claims) Dropped(next Claims, now time.Time) []Stage {
	return slices.DeleteFunc(slices.Clone(c.At(now).Stages), func(s Stage) bool {
		return slices.ContainsFunc(next.Stages, func(o Stage) bool { return o.From.Equal(s.From) && o.Text == s.Text })
	})
}

func (c Claims) checkStages() error {
	switch {
	case len(c.Stages) == 0:
		return nil
	case len(c.Stages) > MaxStages:
		return &FieldError{"stages", fmt.Sprintf("has %d wordings; keep to %d, and publish the rest later", len(c.Stages), MaxStages)}
	case c.Action != Set:
		return &FieldError{"stages", "cannot go with a withdrawal; leave them out"}
	case !slices.Contains(c.Needs, ClaimStages):
		return &FieldError{"needs", `must list "stages", so that no reader ignores them`}
	}
	var before time.Time
	for i, s := range c.Stages {
		name := fmt.Sprintf("stages[%d]", i)
		switch {
		case !s.From.After(before):
			return &FieldError{name + ".from", "must be an RFC 3339 time, later than that of the stage before"}
		case !c.EndsAt.IsZero() && !c.EndsAt.After(s.From):
			return &FieldError{name + ".from", "is not before the end date, so these words would never apply; move one of the two"}
		case !strings.ContainsFunc(s.Text, audible):
			return &FieldError{name + ".text", "has no words; to end an instruction, give it an end date"}
		}
		if err := CheckText(name+".text", s.Text, MaxTextLength); err != nil {
			return err
		}
		before = s.From
	}
	return nil
}

// stageList reads stages as strictly as the claims around them.
type stageList struct {
	into       *[]Stage
	passedOver *bool
}

func (l stageList) decode(value []byte) error {
	var objects []json.RawMessage
	if json.Unmarshal(value, &objects) != nil || len(objects) == 0 {
		return &FieldError{"stages", `must be a list of {"from", "text"}, or be left out`}
	}
	*l.into = make([]Stage, len(objects))
	for i, object := range objects {
		s := &(*l.into)[i]
		if err := decodeMembers("stage", object, []field{{"from", &s.From}, {"text", &s.Text}, {"staleAfter", &s.StaleAfter}}, l.passedOver); err != nil {
			return err
		}
	}
	return nil
}
