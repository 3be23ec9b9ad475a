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

func sayGlosses(w Words) (said Line) {
	for _, g := range Glosses(w) {
		said = Join(said, Line{g.Gloss, g.Gloss}) // a gloss is written for the ear already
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
	if b.aid == "" {
		return b.permission()
	}
	return b.permission() + " " + plainAid.fill(b.aid)
}

func (b bearing) permission() string {
	limb := cmp.Or(b.leg, someLimb) // the terms are used of arms too
	switch b.status {
	case nonBearing:
		return plainNone.fill(limb)
	case toeTouch:
		return plainToes.fill(cmp.Or(b.leg, someLeg))
	case touchDown:
		return plainFoot.fill(cmp.Or(b.leg, someLeg))
	case asTolerated, fullAsTolerated:
		return plainComfortable.fill(limb)
	case full, unrestricted:
		return plainFull.fill(limb)
	}
	switch {
	case b.amount.phrase == "":
		return plainSome.fill(limb)
	case b.amount.ceiling:
		return plainCeiling.fill(b.amount.phrase, limb)
	}
	return plainAmount.fill(b.amount.phrase, limb)
}
