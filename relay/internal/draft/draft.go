// Package draft is the one reader of what people type. It turns a wire.Draft
// into the canonical claims that an author signs, so that the command line and
// the console cannot come to read a date or carry one forward differently.
//
// Start at Claims for one topic, and at Table for a plan table.
package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// The refusals that have a code of their own. Any other is a *record.FieldError.
var (
	ErrConflict     = errors.New("the topic is not at the version that was expected")
	ErrStageStarted = errors.New("a stage has started since the author looked")
	ErrDropsStages  = errors.New("the draft would lose stages that are still to come")
	ErrAudience     = errors.New("a topic's audience cannot change")
	ErrNoTopic      = errors.New("there is no such topic to confirm or withdraw")
)

// Base is what a draft is read against.
type Base struct {
	Patient  string
	Topic    string              // canonical
	Current  record.Revision     // the zero Revision for a new topic
	Others   []string            // the patient's topics in force; needed only for a new name or a replacement
	Titles   map[string]string   // of Others, by id
	Also     map[string][]string // likewise
	Internal map[string]bool     // likewise
	Diverged []wire.Divergence
	Zone     *time.Location // the patient's
	Now      time.Time
}

// Add puts c among the other topics, if it is in force.
func (b *Base) Add(c record.Claims) {
	if b.Titles == nil {
		b.Titles, b.Also, b.Internal = map[string]string{}, map[string][]string{}, map[string]bool{}
	}
	if c.StateAt(b.Now) == record.Active {
		b.Others = append(b.Others, c.Topic)
		b.Titles[c.Topic], b.Also[c.Topic], b.Internal[c.Topic] = c.Title, c.Also, c.Audience != record.User
	}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Text undoes what an editor adds to an instruction. It changes no word.
func Text(typed string) string {
	return lineEnds.Replace(strings.TrimPrefix(typed, "\ufeff"))
}

// Claims returns the valid claims that d stands for, next in line after b.Current.
func Claims(d wire.Draft, b Base) (record.Claims, error) {
	c, err := alone(d, b)
	if err == nil {
		err = checkBeside(c, d, b)
	}
	if err != nil {
		return record.Claims{}, err
	}
	return c, nil
}

// alone is Claims without the checks that concern other topics.
func alone(d wire.Draft, b Base) (c record.Claims, err error) {
	current := b.Current
	c = record.Claims{
		Patient: b.Patient, Topic: b.Topic, Version: current.Version + 1, Prev: current.Hash, IssuedAt: b.Now.Unix(),
		Audience: cmp.Or(d.Audience, current.Audience, record.User),
		Action:   cmp.Or(d.Action, record.Set),
		Text:     Text(d.Text), Title: titleFor(d, current.Title), Also: Also(d.Also, current.Also), Tell: d.Tell, AcceptWording: d.AcceptWording,
	}
	if d.Expect != nil && *d.Expect != current.Version {
		return record.Claims{}, ErrConflict
	}
	if d.ExpectStage != nil && *d.ExpectStage != current.StageAt(b.Now) && c.Action != record.Withdraw {
		return record.Claims{}, ErrStageStarted
	}
	// A topic that the relay has lost, and a device still holds, can be withdrawn.
	if current.Version == 0 && (d.Confirm || d.Action == record.Withdraw && len(b.Diverged) == 0) {
		return record.Claims{}, ErrNoTopic
	}
	if d.ReplacedBy != "" {
		if c.ReplacedBy, err = newNames(b.Others, b.Titles).find(d.ReplacedBy); err != nil {
			return record.Claims{}, invalid("replacedBy", "must name a topic")
		}
	}
	if d.Confirm {
		switch {
		case c.Text != "" || c.Action != record.Set:
			return record.Claims{}, invalid("confirm", "keeps the current words, so it cannot go with text or a withdrawal; send one or the other")
		case current.Action != record.Set:
			return record.Claims{}, invalid("confirm", "does not apply to a withdrawn or unreadable instruction; to reinstate it, publish its words again")
		}
		// Whoever accepted this wording accepted these very words.
		c.Text, c.AcceptWording = current.At(b.Now).Text, d.AcceptWording || current.AcceptWording
	}
	if d.Resolve {
		for _, lost := range b.Diverged {
			c.Resolves = append(c.Resolves, lost.Held.Hash)
		}
		slices.Sort(c.Resolves)
		c.Resolves = slices.Compact(c.Resolves)
	}
	if err := c.Validate(); err != nil {
		return record.Claims{}, err
	}
	if current.Version > 0 && c.Audience != current.Audience {
		return record.Claims{}, ErrAudience
	}
	if c, err = withDates(c, d, b); err != nil {
		return record.Claims{}, err
	}
	return withStages(c, d, b)
}

// checkBeside refuses "Weight-bearing" beside weight_bearing, which would leave the
// old words in force and correct nobody, and a replacement that could not be spoken.
func checkBeside(c record.Claims, d wire.Draft, b Base) error {
	if c.ReplacedBy != "" && (!slices.Contains(b.Others, c.ReplacedBy) || b.Internal[c.ReplacedBy]) {
		return invalid("replacedBy", "names %s, which is not a spoken instruction in force; give both in one plan table, or publish that one first", c.ReplacedBy)
	}
	if c.Version > 1 || d.Expect != nil {
		return nil
	}
	if twins := matching(speech.SameTopic, c.Title, b); len(twins) > 0 {
		return invalid("topic", "%s would be a new topic beside %s, whose words would stay in force; use %[2]s, or expect version 0 to keep both", b.Topic, twins[0])
	}
	return nil
}

// withDates carries dates through a withdrawal too, so that a course of tablets
// that is paused and reinstated does not lose its last day.
func withDates(c record.Claims, d wire.Draft, b Base) (record.Claims, error) {
	var err error
	if c.StaleAfter, err = dateOr(d.StaleAfter, b.Current.At(b.Now).StaleAfter, b.Zone); err != nil {
		return record.Claims{}, invalid("staleAfter", "%v", err)
	}
	if c.EndsAt, err = dateOr(d.EndsAt, b.Current.EndsAt, b.Zone); err != nil {
		return record.Claims{}, invalid("endsAt", "%v", err)
	}
	switch {
	case c.Action == record.Withdraw && !c.EndsAt.IsZero() && !c.EndsAt.Equal(b.Current.EndsAt):
		return record.Claims{}, invalid("endsAt", "cannot delay a withdrawal, which takes effect at once; to end an instruction later, publish it with that end date")
	case d.EndsAt == "" && c.StateAt(b.Now) == record.Ended:
		return record.Claims{}, invalid("endsAt", "of this topic passed on %s, so these words would never apply; give a new end date, or none", dayOf(c.EndsAt, b.Zone))
	case d.Confirm && d.StaleAfter == "" && c.StaleAt(b.Now):
		return record.Claims{}, invalid("staleAfter", "of this topic passed on %s; give a new review date, or none", dayOf(c.StaleAfter, b.Zone))
	}
	return c, nil
}

func dateOr(typed string, carried time.Time, zone *time.Location) (time.Time, error) {
	if typed == "" {
		return carried, nil
	}
	return ParseDeadline(typed, zone)
}

func dayOf(t time.Time, zone *time.Location) string { return t.In(zone).Format(dayLayout) }

func invalid(field, format string, args ...any) error {
	return &record.FieldError{Field: field, Reason: fmt.Sprintf(format, args...)}
}
