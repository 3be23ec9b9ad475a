package heard

import (
	"slices"
	"time"

	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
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
	ID      string         `json:"id"`  // the reply's playback id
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
