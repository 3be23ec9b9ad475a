package wire

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// Draft is a change as a person types it: the body of POST /v1/patients/{id}/preview.
// What it leaves out is carried forward from the current revision.
type Draft struct {
	Topic         string          `json:"topic" doc:"weight_bearing, or Weight bearing. A name that an id cannot say, such as Crohn's, is also the title if there is none."`
	Title         string          `json:"title,omitempty" doc:"The topic's name as people write and hear it, or none."`
	Also          []string        `json:"also,omitempty" doc:"What else the patient may call it: up to 10 names, in place of the present ones, or just none."`
	Action        record.Action   `json:"action,omitempty" doc:"set (the default) or withdraw."`
	Text          string          `json:"text,omitempty"`
	Confirm       bool            `json:"confirm,omitempty" doc:"Keep the current words, in place of text."`
	Audience      record.Audience `json:"audience,omitempty"`
	Tell          record.Tell     `json:"tell,omitempty" doc:"When the patient is to be told: now, next or asked. It is not carried forward."`
	StaleAfter    string          `json:"staleAfter,omitempty" doc:"RFC 3339, a date (its end, in the patient's zone), or none."`
	EndsAt        string          `json:"endsAt,omitempty" doc:"As staleAfter."`
	Stages        []DraftStage    `json:"stages,omitempty" doc:"Later wordings, in place of any still to come."`
	KeepStages    bool            `json:"keepStages,omitempty" doc:"Keep the stages still to come, as confirm does."`
	DropStages    bool            `json:"dropStages,omitempty" doc:"Drop them. A draft that would lose them and says none of this gets 409, unless it is a withdrawal."`
	ReplacedBy    string          `json:"replacedBy,omitempty" doc:"With a withdrawal: the spoken topic that takes over."`
	Expect        *record.Version `json:"expect,omitempty" doc:"The version the author was looking at, 0 for a new topic. Any other gets 409."`
	ExpectStage   *int            `json:"expectStage,omitempty" doc:"How many stages had started when the author looked. Any other number gets 409."`
	AcceptWording bool            `json:"acceptWording,omitempty"`
	Resolve       bool            `json:"resolve,omitempty" doc:"Name in resolves every lost revision that a device holds."`
}

// DraftStage is a later wording as a person types it.
type DraftStage struct {
	From       string `json:"from" doc:"RFC 3339, or a date: its start, in the patient's zone."`
	Text       string `json:"text"`
	StaleAfter string `json:"staleAfter,omitempty"`
}

// Preview is what publishing a draft would do.
type Preview struct {
	Claims    record.Claims    `json:"claims" doc:"The canonical claims, ready to sign."`
	Patient   Patient          `json:"patient"`
	Current   *Revision        `json:"current,omitempty"`
	SameWords bool             `json:"sameWords" doc:"A re-confirmation: it interrupts nobody."`
	Findings  []Finding        `json:"findings"`
	Blocked   bool             `json:"blocked" doc:"Publishing would get 422 for its wording."`
	Diverged  []Divergence     `json:"diverged,omitempty" doc:"Publishing needs resolve."`
	Answer    string           `json:"answer" doc:"What someone asking for the first time would hear. Empty for an internal note."`
	Spoken    string           `json:"spoken" doc:"The answer as a voice gets it."`
	Listeners []ListenerSpeech `json:"listeners"`

	TellBeside record.Tell `json:"tellBeside,omitempty" enum:"now,next,asked" doc:"A device is too old for the tell claim, so it is left out. Publish with this as the query parameter tell."`
	DropStages bool        `json:"dropStages,omitempty" doc:"Future stages are dropped, as the draft asked. Publish with the query parameter dropStages=true."`

	Stages      []StageSpeech `json:"stages,omitempty" doc:"What will be said as each stage starts."`
	Replacement *Revision     `json:"replacement,omitempty" doc:"The topic that replacedBy names, if the patient has it already."`
}

// StageSpeech is what a listener who had the words before will hear when a stage starts.
type StageSpeech struct {
	From   time.Time `json:"from"`
	Text   string    `json:"text"`
	Speech string    `json:"speech"`
	Spoken string    `json:"spoken"`
}

// ListenerSpeech is what one listener would hear, going by their device's last receipt.
type ListenerSpeech struct {
	Device     string `json:"device"`
	Label      string `json:"label"`
	Listener   string `json:"listener,omitempty" doc:"Absent if the device has reported nothing on this topic."`
	Retraction string `json:"retraction,omitempty" doc:"Absent if they would not be interrupted."`
	Speech     string `json:"speech,omitempty" doc:"All that they would hear: the retraction, then any review note."`
	Spoken     string `json:"spoken,omitempty" doc:"The speech as a voice gets it."`
	Kind       string `json:"kind,omitempty" enum:"announcement" doc:"Present if the retraction takes nothing back: they were never told."`
}

// Finding is wording that could be misread or misheard.
type Finding struct {
	Rule  string `json:"rule"`
	Level string `json:"level" enum:"block,warn"`
	Words string `json:"words" doc:"The words at fault, as written."`
	Risk  string `json:"risk"`
	Fix   string `json:"fix"`
	Stage int    `json:"stage,omitempty" doc:"Which of the claims' stages it is in, from 1."`
	Line  int    `json:"line,omitempty" doc:"The row of a plan table that it is in."`
}

// The codes that only a RowFault has.
const (
	CodeBlank   Code = "blank"    // it must be filled in
	CodeNoStart Code = "no_start" // a day number needs a start date
)

// Divergence is a revision that a device holds and the relay's history does not lead on from.
type Divergence struct {
	Device string   `json:"device"`
	Label  string   `json:"label"`
	Held   Revision `json:"held"`
}
