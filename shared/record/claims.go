// Package record defines a revision: what an author signs (Claims), what the
// relay wraps around it (Envelope), and how revisions chain by hash.
//
// Authors call Sign. The relay calls Parse, Signed.Verify and Envelope.Encode.
// Readers call Open, then Revision.Follows.
package record

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// MaxTextLength is the most characters an instruction may have.
const MaxTextLength = 4000

const (
	maxResolves    = 64
	maxTitleLength = 80
	maxAlso        = 10
)

// Version counts a topic's revisions from 1.
type Version int

// Audience says who a topic is for. Its first revision fixes it.
type Audience string

// The audiences.
const (
	User      Audience = "user"      // spoken to the listener
	Assistant Audience = "assistant" // context for the model, never spoken
)

// Action is what a revision does to its topic.
type Action string

// The actions.
const (
	Set      Action = "set"
	Withdraw Action = "withdraw"
)

// State says whether an instruction's words apply.
type State string

// The states.
const (
	Active    State = "active"
	Ended     State = "ended"
	Withdrawn State = "withdrawn"
)

// Claims is the payload that an author signs.
type Claims struct {
	Patient       string    `json:"patient"`
	Topic         string    `json:"topic"`
	Audience      Audience  `json:"audience" enum:"user,assistant"`
	Version       Version   `json:"version"`
	Prev          Hash      `json:"prev,omitempty"`
	Action        Action    `json:"action" enum:"set,withdraw"`
	Text          string    `json:"text,omitempty"`
	IssuedAt      int64     `json:"iat"`
	StaleAfter    time.Time `json:"staleAfter,omitzero"`
	EndsAt        time.Time `json:"endsAt,omitzero"`
	AcceptWording bool      `json:"acceptWording,omitempty"`
	// Resolves names revisions that devices hold and the relay has lost.
	Resolves []Hash `json:"resolves,omitempty"`

	// The first release cannot read a revision that has any of the claims below.

	// Title is the topic's name as people write and hear it. Without one, the id is.
	Title string `json:"title,omitempty"`
	// Also is what else the patient may call the topic. It is never spoken.
	Also []string `json:"also,omitempty"`
	// Tell says when the patient is to be told.
	Tell Tell `json:"tell,omitempty" enum:"now,next,asked"`
	// Stages are later wordings, in order. Needs must list them.
	Stages []Stage `json:"stages,omitempty"`
	// ReplacedBy is the spoken topic that takes over from a withdrawn one.
	ReplacedBy string `json:"replacedBy,omitempty"`
	// Needs lists the claims that a reader must understand, and may not ignore.
	Needs []string `json:"needs,omitempty"`
}

// StateAt returns the state at now, which must come from the relay's clock.
func (c Claims) StateAt(now time.Time) State {
	switch {
	case c.Action == Withdraw:
		return Withdrawn
	case !c.EndsAt.IsZero() && !now.Before(c.EndsAt):
		return Ended
	}
	return Active
}

// StaleAt reports whether an active instruction is past its review date.
func (c Claims) StaleAt(now time.Time) bool {
	c = c.At(now)
	return c.StateAt(now) == Active && !c.StaleAfter.IsZero() && !now.Before(c.StaleAfter)
}

// FieldError names the claim or header at fault. It never quotes instruction text.
type FieldError struct {
	Field  string
	Reason string
}

func (e *FieldError) Error() string { return e.Field + " " + e.Reason }

// Validate returns a *FieldError for the first claim that breaks the format.
func (c Claims) Validate() error {
	const idRule = "must match [a-z0-9][a-z0-9_-]{0,63}"
	switch {
	case !ValidID(c.Patient):
		return &FieldError{"patient", idRule}
	case !ValidID(c.Topic):
		return &FieldError{"topic", idRule}
	case c.Audience != User && c.Audience != Assistant:
		return &FieldError{"audience", fmt.Sprintf(`must be exactly "user" or "assistant", not %.20q`, c.Audience)}
	case c.Version < 1:
		return &FieldError{"version", "must be 1 or more"}
	case c.Version == 1 && c.Prev != "":
		return &FieldError{"prev", "must be absent on version 1"}
	case c.Version > 1 && !c.Prev.Valid():
		return &FieldError{"prev", "must be the hash of the revision this one replaces: 64 lower-case hex digits"}
	case c.Action != Set && c.Action != Withdraw:
		return &FieldError{"action", `must be "set" or "withdraw"`}
	case (c.Action == Set || c.Text != "") && !strings.ContainsFunc(c.Text, audible):
		return &FieldError{"text", "has no words; to end an instruction, withdraw it"}
	case c.IssuedAt <= 0:
		return &FieldError{"iat", "must be the time of signing, in whole seconds since 1970"}
	case len(c.Resolves) > maxResolves:
		return &FieldError{"resolves", fmt.Sprintf("may name %d revisions at most", maxResolves)}
	}
	for _, h := range c.Resolves {
		if !h.Valid() {
			return &FieldError{"resolves", "must list revision hashes: 64 lower-case hex digits each"}
		}
	}
	if err := c.Tell.Check(c.Audience); err != nil {
		return err
	}
	if err := cmp.Or(c.checkStages(), c.checkReplacement()); err != nil {
		return err
	}
	if len(c.Also) > maxAlso {
		return &FieldError{"also", fmt.Sprintf("has %d names; keep the %d that the patient is likeliest to use", len(c.Also), maxAlso)}
	}
	for _, name := range c.Also {
		if err := checkName("also", name); err != nil {
			return err
		}
	}
	if c.Title != "" {
		if err := checkName("title", c.Title); err != nil {
			return err
		}
	}
	return CheckText("text", c.Text, MaxTextLength)
}

func (c Claims) checkReplacement() error {
	switch {
	case c.ReplacedBy == "":
	case c.Action != Withdraw || c.Audience != User:
		return &FieldError{"replacedBy", "goes only with the withdrawal of a spoken instruction; leave it out"}
	case !ValidID(c.ReplacedBy) || c.ReplacedBy == c.Topic:
		return &FieldError{"replacedBy", "must be the id of another topic"}
	}
	return nil
}

func checkName(field, name string) error {
	switch {
	case !strings.ContainsFunc(name, audible):
		return &FieldError{field, "has no words; give a name that the patient would ask by"}
	case strings.ContainsAny(name, "\n\t\u2028\u2029"):
		return &FieldError{field, "must be one line"}
	}
	return CheckText(field, name, maxTitleLength)
}

func audible(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }

// CheckText returns a *FieldError if text is over limit characters, or holds
// one that could make it read differently from how it is spoken.
func CheckText(field, text string, limit int) error {
	if n := utf8.RuneCountInString(text); n > limit {
		return &FieldError{field, fmt.Sprintf("has %d characters; shorten it to %d or fewer", n, limit)}
	}
	position := 0
	for _, r := range text {
		position++
		switch {
		case r == utf8.RuneError:
			return &FieldError{field, fmt.Sprintf("has a damaged character at position %d; retype it and send it as UTF-8", position)}
		case unicode.IsControl(r) && r != '\n' && r != '\t', r >= 0x202A && r <= 0x202E, r >= 0x2066 && r <= 0x2069:
			return &FieldError{field, fmt.Sprintf("has the control character %U at position %d; remove it", r, position)}
		}
	}
	return nil
}
