package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// Revision is a stored revision, spelled out for readers. Envelope is the proof.
type Revision struct {
	Topic      string          `json:"topic"`
	Title      string          `json:"title,omitempty" doc:"The topic's name, if its id does not say it."`
	Also       []string        `json:"also,omitempty" doc:"What else the patient may call it."`
	Version    record.Version  `json:"version"`
	Hash       record.Hash     `json:"hash"`
	Prev       record.Hash     `json:"prev,omitempty"`
	Audience   record.Audience `json:"audience" enum:"user,assistant,"`
	Action     record.Action   `json:"action" enum:"set,withdraw,"`
	Text       string          `json:"text" doc:"The words in force. For a replaced revision, those that it began with."`
	Stages     []record.Stage  `json:"stages,omitempty" doc:"All the later wordings that were signed, started or not."`
	Stage      int             `json:"stage,omitempty" doc:"How many of them have started."`
	FirstText  string          `json:"firstText,omitempty" doc:"The words before the first stage, once that has started."`
	ReplacedBy string          `json:"replacedBy,omitempty" doc:"The topic that takes over from a withdrawn one."`
	Set        string          `json:"set,omitempty" doc:"The same for all revisions of one change set."`
	State      record.State    `json:"state" enum:"active,ended,withdrawn," doc:"By the relay's clock."`
	Stale      bool            `json:"stale" doc:"Past its review date."`
	StaleAfter time.Time       `json:"staleAfter,omitzero" required:"false"`
	EndsAt     time.Time       `json:"endsAt,omitzero" required:"false"`
	Author     string          `json:"author"`
	AuthorID   string          `json:"authorId"`
	AuthorName string          `json:"authorName,omitempty" nameOf:"AuthorID" doc:"For staff only."`
	Overridden bool            `json:"overridden,omitempty" doc:"The author kept wording that the checks block."`
	Reconfirms bool            `json:"reconfirms,omitempty" doc:"It keeps the words of the version before."`
	ReplacedAt time.Time       `json:"replacedAt,omitzero" required:"false" doc:"In a history: when the next version was written. State, stale and stage are then as they stood at that time."`
	WrittenAt  time.Time       `json:"writtenAt"`
	Envelope   string          `json:"envelope"`
	Unreadable bool            `json:"unreadable,omitempty" doc:"The stored revision is damaged: only topic and version are known, and the rest may be empty."`
}

// Describe spells out r as it stands at now.
func Describe(r record.Revision, now time.Time) Revision {
	inForce := r.At(now)
	d := Revision{
		Topic: r.Topic, Title: r.Title, Also: r.Also, Version: r.Version, Hash: r.Hash, Prev: r.Prev, Audience: r.Audience, Action: r.Action,
		Text: inForce.Text, State: r.StateAt(now), Stale: r.StaleAt(now), StaleAfter: inForce.StaleAfter, EndsAt: r.EndsAt,
		Stages: r.Stages, Stage: r.StageAt(now), ReplacedBy: r.ReplacedBy, Set: r.Set,
		Author: r.Author, AuthorID: r.AuthorID, WrittenAt: r.WrittenAt, Envelope: r.Raw, Overridden: r.AcceptWording,
	}
	if d.Stage > 0 {
		d.FirstText = r.Text
	}
	return d
}

// Plan is each topic's current revision, by topic id.
type Plan struct {
	Patient Patient    `json:"patient"`
	Topics  []Revision `json:"topics"`
	Cursor  Cursor     `json:"cursor"`
	Time    time.Time  `json:"time" doc:"The relay's clock."`
}

// Published answers an accepted revision.
type Published struct {
	Version   record.Version `json:"version"`
	Hash      record.Hash    `json:"hash"`
	WrittenAt time.Time      `json:"writtenAt"`
	Cursor    Cursor         `json:"cursor"`
	Warnings  []Finding      `json:"warnings"`
}

// ReplayedHeader is on the answer to a JWS that was already stored. The body is
// the first answer, and the header's value is the topic's version now.
const ReplayedHeader = "Unsay-Replayed"

// Verification is the result of rechecking a patient's chains and signatures.
type Verification struct {
	OK        bool    `json:"ok"`
	Topics    int     `json:"topics"`
	Revisions int     `json:"revisions"`
	Faults    []Fault `json:"faults"`
}

// Fault locates a revision that does not verify.
type Fault struct {
	Topic   string         `json:"topic"`
	Version record.Version `json:"version"`
	Reason  string         `json:"reason"`
}
