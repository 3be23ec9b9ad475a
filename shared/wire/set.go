package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// The limits of a change set.
const (
	MaxSetRevisions = 50
	MaxSetBytes     = 1 << 20
)

// ChangeSet is the body of POST /v1/patients/{id}/changesets. It is stored whole or not at all.
type ChangeSet struct {
	Revisions  []string               `json:"revisions" doc:"Compact JWSs, each of another topic."`
	Tell       map[string]record.Tell `json:"tell,omitempty" doc:"By topic, the preview's tellBeside."`
	DropStages []string               `json:"dropStages,omitempty" doc:"The topics whose future stages are meant to be dropped."`
}

// PublishedSet answers an accepted change set.
type PublishedSet struct {
	Revisions []PublishedTopic `json:"revisions" doc:"In the order sent."`
	Cursor    Cursor           `json:"cursor"`
	// Replayed means that an earlier request had stored it. It travels as ReplayedHeader,
	// so that the body is the first answer.
	Replayed bool `json:"-"`
}

// PublishedTopic is one revision of a stored set.
type PublishedTopic struct {
	Topic string `json:"topic"`
	Published
}

// SetDraft is the body of POST /v1/patients/{id}/changesets/preview: one patient's rows of a plan table.
type SetDraft struct {
	Rows          []Row  `json:"rows" required:"false"`
	Start         string `json:"start,omitempty" doc:"The date that is day 0."`
	Protocol      bool   `json:"protocol,omitempty" doc:"Leave alone every topic that the patient already has."`
	AcceptWording bool   `json:"acceptWording,omitempty"`
	DropStages    bool   `json:"dropStages,omitempty" doc:"A topic with one row is meant to lose its future stages."`
}

// SetPreview is what applying the rows would do. Sign each change's claims, and post them as one ChangeSet.
type SetPreview struct {
	Patient   Patient          `json:"patient"`
	Changes   []SetChange      `json:"changes"`
	Unchanged []SetSkip        `json:"unchanged"`
	Faults    []RowFault       `json:"faults" doc:"Every fault, blocking wording among them. With any, nothing may be signed."`
	Listeners []ListenerSpeech `json:"listeners" doc:"What each listener would hear of the whole set, unasked."`
	Time      time.Time        `json:"time" doc:"The relay's clock, by which the rows were read."`
}

// SetChange is one topic of a SetPreview.
type SetChange struct {
	Lines []int `json:"lines" doc:"The rows that it comes from."`
	Preview
}

// SetSkip is a topic for which nothing would be written.
type SetSkip struct {
	Topic  string `json:"topic"`
	Lines  []int  `json:"lines"`
	Reason string `json:"reason" enum:"same,protocol" doc:"It is as the rows say, or a protocol leaves it alone."`

	Current     *Revision `json:"current,omitempty" doc:"The topic as it stays."`
	Replacement *Revision `json:"replacement,omitempty" doc:"The topic that its replacedBy names."`
	Findings    []Finding `json:"findings,omitempty" doc:"What the rows may have been meant to change, and do not."`
}
