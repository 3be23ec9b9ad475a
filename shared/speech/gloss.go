package speech

import (
	"cmp"

	"github.com/unsay/unsay/shared/record"
)

// Gloss restates an instruction, or one of its terms, in plain words.
type Gloss struct {
	Kind  string `json:"kind"`  // "weight_bearing" or "definition"
	Label string `json:"label"` // the term
	Gloss string `json:"gloss"` // whole sentences, spoken after the words
}

// Glosses returns what can be said with certainty about active words. It is
// empty for ended and withdrawn ones, and never nil.
func Glosses(w Words) []Gloss {
	if w.State != record.Active {
		return []Gloss{}
	}
	if b, ok := parseBearing(w.Text); ok {
		return []Gloss{{Kind: "weight_bearing", Label: string(b.status), Gloss: b.gloss()}}
	}
	return define(w.Text)
}

// spokenGlosses is each gloss of w, after a space.
func spokenGlosses(w Words) string {
	var said string
	for _, g := range Glosses(w) {
		said += " " + g.Gloss
	}
	return said
}

// grantsWeight reports whether w is, in full, leave to bear some weight. Only
// then is "don’t do that" safe: after a restriction it invites the harm.
func grantsWeight(w Words) bool {
	b, ok := parseBearing(w.Text)
	restricts := b.status == nonBearing || b.status == toeTouch || b.status == touchDown || b.amount.ceiling || b.amount.slight
	return w.State == record.Active && ok && !restricts
}

func (b bearing) gloss() string {
	said := "In plain terms, " + b.permission() + "."
	if b.aid != "" {
		said += " Use " + b.aid + "."
	}
	return said
}

func (b bearing) permission() string {
	limb := cmp.Or(b.leg, "the affected limb") // the terms are used of arms too
	switch b.status {
	case nonBearing:
		return "you are not allowed to put any weight on " + limb
	case toeTouch:
		return "you may let the toes of " + cmp.Or(b.leg, "the affected leg") + " touch the floor, for balance only"
	case touchDown:
		return "you may let the foot of " + cmp.Or(b.leg, "the affected leg") + " touch the floor, for balance only"
	case asTolerated, fullAsTolerated:
		return "you may put as much weight on " + limb + " as is comfortable"
	case full, unrestricted:
		return "you may put your full weight on " + limb
	}
	switch {
	case b.amount.phrase == "":
		return "you may put some of your weight on " + limb + ", but not all of it"
	case b.amount.ceiling:
		return "you may put up to " + b.amount.phrase + " on " + limb + ", but no more"
	}
	return "you may put " + b.amount.phrase + " on " + limb + ", but no more"
}
