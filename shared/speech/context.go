package speech

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// These lists decide whether words can be heard apart from their neighbours. A word
// that they lack makes a quotation longer, or leaves a lead-in unquestioned.
var (
	// orders are verbs that open an instruction, and are seldom nouns.
	orders = setOf(`take give use inject apply put keep continue carry start begin switch restart resume stop avoid finish walk sit stand lie go come get
		eat drink wear wash check change remove leave hold bend raise lift move try call ring phone tell ask see seek dial bring swallow
		chew repeat increase reduce wait stay make aim weigh do be remember return`)

	// openers are other words that start a sentence, and end no name.
	openers = setOf("if when then the your you we it this these they there never always please don no for after before once from rest")

	// links point back to what was said before.
	links = setOf(`it its them they their this that these those there then also too again instead otherwise so same another other others next
		afterwards thereafter later such both either else however meanwhile extra further remaining former latter he she him her`)

	// general words name no medicine, thing or part of the body.
	general = setOf(`a an the your you of to for from in on at by with without and or than more less most least up over under above below about is are be
		no not do never only each every per all once twice now today must should may can will need new usual maximum max total target
		before after until when if as needed required morning evening afternoon noon bedtime breakfast lunch dinner meal meals food water
		mouth whole apart am pm daily nightly weekly orally slowly gently between around was reads`)
)

// names reports whether t may name what an instruction is about.
func (t token) names() bool {
	return t.kind == word && len(t.key) > 1 && !general[t.key] && !orders[t.key] && !t.unit() && !t.quantity() && calendar[t.key] == ""
}

// surelyEnds reports whether the stop that closes s cannot be an abbreviation's.
func (s scan) surelyEnds(next token) bool {
	stop := s.lastSaid(len(s.tokens) - 1)
	last := s.at(stop - 1)
	first, _ := utf8.DecodeRuneInString(next.text)
	switch {
	case s.at(stop).key != ".":
		return true
	case last.key == "." || shortened[last.key] || !unicode.IsUpper(first) || len(next.key) == 1:
		return false
	case (orders[next.key] || openers[next.key]) && !isCapitals(next.text):
		return true
	}
	// No list has every abbreviation, so a negation is never cut off on a guess.
	written := general[last.key] || last.unit() && unitNames[last.key] == "" || last.kind != word
	return written || !s.forbids() && last.text == last.key && len(last.key) > 4
}

// inAside reports whether a bracket or a quotation is open after these sentences.
func inAside(sentences []string) bool {
	text := strings.Join(sentences, "")
	return strings.Count(text, "(") > strings.Count(text, ")") || strings.Count(text, "“") > strings.Count(text, "”") || strings.Count(text, `"`)%2 == 1
}

func read(text string) scan { return scan{text, tokenise(text)} }

// contextStart is the first of all that must be heard with s, which stands after all[:i].
func contextStart(all []string, i int, s scan) int {
	for limit := i; i > 0; i-- {
		before := read(all[i-1])
		ends := before.surelyEnds(s.at(0)) && !inAside(all[:i])
		if s.unnamedDose() && (ends || !before.mentions("take", "give")) {
			medicine := i - 1
			for medicine >= 0 && !read(all[medicine]).prescribes() {
				medicine--
			}
			if limit = min(limit, i-1); medicine >= 0 {
				limit = min(limit, medicine)
			}
		}
		if i <= limit && ends && !s.leansOn(before) {
			break
		}
		s = before
	}
	return i
}

// contextEnd is one past the last of all that must be heard with s, which stands before all[i:].
func contextEnd(all []string, i int, s scan) int {
	for ; i < len(all); i++ {
		next := read(all[i])
		if s.surelyEnds(next.at(0)) && !inAside(all[:i]) && !next.qualifies() {
			break
		}
		s = next
	}
	return i
}

// leansOn reports whether s may mean something else without the sentence before it.
func (s scan) leansOn(before scan) bool {
	opening, named := s.at(0), false
	for i, t := range s.tokens {
		if links[t.key] && (!t.is("this", "next") || !s.at(i+1).unit()) {
			return true
		}
		named = named || t.names()
	}
	conditional := before.at(0).is("if", "when", "whenever", "unless", "should", "once", "while", "during", "until", "after", "before", "on", "from", "for", "in") ||
		before.mentions("if", "unless") && s.hasDose()
	return !named || s.qualifies() || opening.is("now", "after", "once", "repeat", "continue") || opening.key == "if" && s.at(1).key == "not" ||
		conditional && opening.key != "if" && (s.hasDose() || !s.mentions("if"))
}

// qualifies reports whether s limits or carries on the sentence before it.
func (s scan) qualifies() bool {
	return s.at(0).is("but", "and", "or", "unless", "except", "only", "until", "however", "provided", "not", "(") || s.mentions("only") && s.mentions("this", "that", "so")
}

func (s scan) hasDose() bool {
	for _, t := range s.tokens {
		if t.doseUnit() || t.is("dose", "doses") {
			return true
		}
	}
	return false
}

// unnamedDose reports whether s gives a dose and does not say of what, as "senna 15 mg" and "15 mg of senna" do.
func (s scan) unnamedDose() bool {
	for i, t := range s.tokens {
		follows := i > 2 && s.at(i-1).quantity() && (s.at(i-2).names() || s.at(i-3).is("vit", "vitamin") || s.at(i-4).key == "vit")
		if (t.doseUnit() || t.key == "dose") && (follows || s.at(i+1).key == "of" && s.at(i+2).names()) {
			return false
		}
	}
	return s.hasDose()
}

// prescribes reports whether s may say what a later dose is of.
func (s scan) prescribes() bool {
	return !s.forbids() && (s.hasDose() || s.mentions("take", "give", "inject", "use", "apply", "start", "continue"))
}
