package server

import (
	"fmt"
	"strings"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// listing describes a topic without its words.
type listing struct {
	Topic     string          `json:"topic"`
	Title     string          `json:"title,omitempty"`
	URI       string          `json:"uri"`
	Version   record.Version  `json:"version"`
	State     record.State    `json:"state"`
	Stale     bool            `json:"stale"`
	Audience  record.Audience `json:"audience"`
	Author    string          `json:"author"`
	ChangedAt time.Time       `json:"changedAt"`
	Age       string          `json:"age"`
	// Reconfirmed means that the latest revision kept the words of the one before.
	Reconfirmed bool `json:"reconfirmed"`
	// Stage is how many of its stages have started. ChangedAt is then when the last did.
	Stage      int    `json:"stage,omitempty"`
	ReplacedBy string `json:"replacedBy,omitempty"`
}

// list describes topics, as fields and as lines of text.
func list(v device.View, topics []replica.Topic) ([]listing, string) {
	listings, lines := []listing{}, []string{}
	for _, t := range topics {
		if !t.Held() {
			continue // its note names it
		}
		l := listing{
			Topic: t.ID, Title: t.Head.Title, URI: dialogue.URI(v, t), Version: t.Head.Version, State: t.Words().State, Stale: t.StaleAt(v.Now), Audience: t.Head.Audience,
			Author: t.Head.Author, ChangedAt: t.Head.WrittenAt, Age: speech.Age(v.Now.Sub(t.Head.WrittenAt)), Reconfirmed: t.Origin.Version != t.Head.Version,
		}
		l.Stage, l.ReplacedBy = t.Head.Stage, t.Head.ReplacedBy
		verb := "written"
		if l.Reconfirmed {
			verb = "re-confirmed in the same words"
		} else if t.Origin.Stage > 0 {
			verb, l.ChangedAt, l.Age = "changed as planned", t.Origin.At, speech.Age(v.Now.Sub(t.Origin.At))
		}
		name := l.Topic
		if l.Title != "" {
			name += " (" + l.Title + ")"
		}
		line := fmt.Sprintf("- %s: version %d, %s by %s %s", name, l.Version, verb, l.Author, speech.Ago(l.ChangedAt, v.Now, v.Zone))
		if l.Stale {
			line += " [STALE]"
		}
		if l.State != record.Active {
			line += " [" + strings.ToUpper(string(l.State)) + "]"
		}
		if !t.Spoken() {
			line += " [INTERNAL]"
		}
		listings, lines = append(listings, l), append(lines, line)
	}
	return listings, strings.Join(lines, "\n")
}

func listTopics(c *Call, v device.View, _ map[string]any) toolResult {
	r := c.compose(v, dialogue.Question{All: true})
	topics, text := list(v, v.Plan.Topics())
	switch {
	case len(topics) > 0:
		text = "Topics in the care plan:\n" + text
	case v.Confirmed:
		text = "The care plan has no instructions yet."
	}
	return r.result(toolResult{text: text, fields: map[string]any{"topics": topics, "confirmed": r.NoteDoubts()}})
}

func getInstruction(c *Call, v device.View, arguments map[string]any) toolResult {
	typed, _ := arguments["topic"].(string)
	found := dialogue.Find(v, typed)
	t, q := found.Topic, dialogue.Question{Topic: found.Topic, All: true}
	if t.ID == "" && strings.TrimSpace(typed) != "" {
		q.Otherwise = found.Miss()
	}
	r := c.compose(v, q)
	own := toolResult{fields: map[string]any{}}
	if t.ID == "" {
		nearest, _ := list(v, found.Nearest)
		own.fields["nearest"] = nearest
		return r.result(own.fail(dialogue.Join("\n", q.Otherwise.Text, noSuchTopic(v, typed, found))))
	}
	own.fields["topic"], own.fields["uri"], own.fields["confirmed"] = t.ID, dialogue.URI(v, t), v.Confirmed && t.Sound()
	if !r.Gives() {
		return r.result(own.fail(dialogue.Join(" ", "No instruction is available.", r.Answer())))
	}
	own.fields["version"], own.fields["author"], own.fields["audience"] = t.Head.Version, t.Head.Author, t.Head.Audience
	own.fields["state"], own.fields["stale"] = t.Words().State, t.StaleAt(v.Now)
	own.fields["instruction"], own.fields["gloss"] = dialogue.Audible(t.Words()), r.Glosses(t)
	own.text = r.Instruction()
	if len(r.Corrections) > 0 {
		own.text = "Current instruction about " + dialogue.Name(t) + ":\n" + own.text
	}
	return r.result(own)
}

// noSuchTopic does not echo what was asked, which could be made to sound like an instruction.
func noSuchTopic(v device.View, typed string, found dialogue.Found) string {
	const ask = "Ask the listener which they mean before you fetch one."
	if found.Several {
		return "That name fits several topics. " + ask
	}
	problem := "The care plan has no such topic."
	if strings.TrimSpace(typed) == "" {
		problem = "get_instruction needs a topic, as text."
	} else if !v.Confirmed {
		problem = "This device’s copy of the care plan has no such topic."
	}
	if len(found.Nearest) > 0 {
		problem += " The nearest are only guesses. " + ask
	}
	var ids []string
	for _, t := range v.Plan.Topics() {
		if t.Head.Audience != record.Assistant {
			ids = append(ids, t.ID)
		}
	}
	if len(ids) == 0 {
		return problem + " Send the listener to their care team."
	}
	return problem + " The topics are: " + strings.Join(ids, ", ") + ". If none fits, send the listener to their care team."
}
