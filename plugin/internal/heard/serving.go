package heard

import (
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// Outcome is what became of a reply.
type Outcome string

// The outcomes. A serving with none may or may not have been heard.
const (
	Finished    Outcome = "finished"
	Interrupted Outcome = "interrupted"
	NotStarted  Outcome = "not_started"
)

// maxAlike bounds the servings of one wording, for a host that never reports.
const maxAlike = 8

// Serving is one topic's words in one reply.
type Serving struct {
	ID      string         `json:"id"`  // the reply's playback id; empty if it was learnt from the relay
	Seq     int64          `json:"seq"` // orders a listener's replies
	Version record.Version `json:"version"`
	Hash    record.Hash    `json:"hash"`
	Text    string         `json:"text"`
	State   record.State   `json:"state"`
	// Doubted means that the reply said these words could no longer be confirmed.
	Doubted bool      `json:"doubted,omitempty"`
	At      time.Time `json:"at"`

	Outcome Outcome `json:"outcome,omitempty"`
	// Reported means that the host gave the outcome; otherwise it was assumed.
	Reported bool `json:"reported,omitempty"`
	// Pinned means that it stands in for servings dropped by maxAlike, and so
	// stays even if its own reply never started.
	Pinned bool `json:"pinned,omitempty"`

	// The rest is as in wire.Telling. A released plugin drops it from the rows that it writes.
	Stage    int           `json:"stage,omitempty"`
	Run      string        `json:"run,omitempty"`
	N        int           `json:"n,omitempty"`
	Edit     int           `json:"edit,omitempty"`
	Evidence wire.Evidence `json:"evidence,omitempty"` // if Reported does not say
	Corrects bool          `json:"corrects,omitempty"`
	Call     bool          `json:"call,omitempty"`
	Device   string        `json:"device,omitempty"`
	Aside    bool          `json:"aside,omitempty"`
	// Knew is what had been learnt when the reply was composed: all that it can settle of that.
	Knew telling.Seen `json:"knew,omitempty"`
	// Overlaps names those of them that another room may then still have been saying.
	// They can end after this reply, so it takes them back but does not settle them.
	Overlaps []wire.Mark `json:"overlaps,omitempty"`
}

// longestReply is how long another room's reply may go on when no word comes of its end.
const longestReply = 15 * time.Minute

// mayBePlaying does not go by Outcome: the relay takes a lost link for an interruption.
func (s Serving) mayBePlaying(now time.Time) bool {
	return s.Device != "" && s.Outcome != Finished && s.Edit == 0 && now.Sub(s.At) < longestReply
}

func (s Serving) told() wire.Told {
	return wire.Told{Version: s.Version, Hash: s.Hash, Stage: s.Stage, State: s.State, At: s.At}
}

func (s Serving) fromThisHome() bool { return s.Device == "" && !s.Call }

func (s Serving) evidence() wire.Evidence {
	switch {
	case s.Outcome != Finished:
		return ""
	case s.Evidence != "":
		return s.Evidence
	case s.Reported:
		return wire.EvidencePlayed
	}
	return wire.EvidenceGiven
}

func (s Serving) strength() int { return telling.Strength(s.evidence()) }

// settlesOtherRooms is false for words that a model may never have said.
func (s Serving) settlesOtherRooms() bool {
	return s.strength() >= telling.Strength(wire.EvidencePlayed)
}

// outlasts reports whether s tells the clinician something that a plain repeat of
// its words does not: better evidence, or that a correction was only given.
func (s Serving) outlasts(repeat Serving) bool {
	if repeat.Corrects || s.Outcome != Finished || !s.Words().Same(repeat.Words()) {
		return false
	}
	mended := repeat.evidence() == wire.EvidenceAcknowledged || s.Device == "" && repeat.strength() > s.strength()
	return s.strength() > repeat.strength() || s.Corrects && s.evidence() == wire.EvidenceGiven && !mended
}

// Words returns what the serving stands for.
func (s Serving) Words() speech.Words { return speech.Words{Text: s.Text, State: s.State} }

// outdated is the one rule behind every correction, on every path.
func (s Serving) outdated(t replica.Topic) bool {
	return !s.Words().Same(t.Words()) || (t.Diverged && (!s.Doubted || s.Hash != t.Head.Hash))
}

// withServing returns servings plus s, dropping the oldest repeat beyond maxAlike.
func withServing(servings []Serving, s Serving) []Serving {
	servings = append(slices.Clone(servings), s)
	var alike []int
	for i, o := range servings {
		if o.Outcome != Finished && o.Doubted == s.Doubted && o.Words().Same(s.Words()) {
			alike = append(alike, i)
		}
	}
	if len(alike) <= maxAlike {
		return servings
	}
	servings[alike[1]].Pinned = true
	return slices.Delete(servings, alike[0], alike[0]+1)
}
