package speech

import (
	"slices"

	"github.com/unsay/unsay/shared/record"
)

// Part is one topic's share of a speech.
type Part struct {
	Topic string
	Line
}

// SayTogether words all that a listener is to hear unasked, in the order to say it: what
// is taken back, then what is announced. A change set has one stop, and a withdrawal
// leads straight into its replacement where it can. Otherwise the order given is kept.
func SayTogether(all []Correction) []Part {
	all = inOrder(all)
	parts := make([]Part, len(all))
	leadsInto := func(i int) bool {
		return i >= 0 && i+1 < len(all) && all[i].handOver().Text != "" && all[i+1].Announces && all[i+1].Topic == all[i].ReplacedBy
	}
	for i, c := range all {
		var said Line
		switch {
		case leadsInto(i - 1):
			said = sayInstead(c.name(), c.Current.Text)
		case c.Announces:
			said = c.announce()
		default:
			said = c.say(i > 0 && c.Set != "" && all[i-1].Set == c.Set)
		}
		if !leadsInto(i) {
			said = Join(said, c.handOver())
		}
		parts[i] = Part{c.Topic, said}
	}
	return parts
}

func inOrder(all []Correction) []Correction {
	if len(all) < 2 {
		return all
	}
	var taken, announced []Correction
	for _, c := range all {
		switch {
		case c.Announces:
			announced = append(announced, c)
		case c.Last: // "What I just told you" must come while it still points at the last thing said.
			taken = slices.Insert(taken, 0, c)
		default:
			taken = append(taken, c)
		}
	}
	var ordered []Correction
	for len(taken) > 0 {
		first := taken[0]
		other := func(c Correction) bool { return c.Topic != first.Topic && (c.Set == "" || c.Set != first.Set) }
		ordered = append(ordered, slices.DeleteFunc(slices.Clone(taken), other)...)
		taken = slices.DeleteFunc(taken, func(c Correction) bool { return !other(c) })
	}
	// A withdrawal is announced before the words that replace it.
	replaces := func(c Correction) bool {
		return slices.ContainsFunc(all, func(o Correction) bool { return o.ReplacedBy == c.Topic })
	}
	for len(announced) > 0 {
		i := -1
		if n := len(ordered); n > 0 {
			i = slices.IndexFunc(announced, func(c Correction) bool { return c.Topic == ordered[n-1].ReplacedBy })
		}
		if i < 0 {
			i = max(0, slices.IndexFunc(announced, func(c Correction) bool { return !replaces(c) }))
		}
		ordered = append(ordered, announced[i])
		announced = slices.Delete(announced, i, i+1)
	}
	return ordered
}

// handOver names the topic that takes over from a withdrawal.
func (c Correction) handOver() Line {
	if c.Replacement == "" || c.Withheld || c.Diverged {
		return Line{}
	}
	return takesItsPlace.Say(c.Replacement)
}

func sayInstead(name, words string) Line {
	return Join(instead.Say(name, words), sayGlosses(Words{words, record.Active}))
}

// SayReplaced answers a question about a topic that was withdrawn in favour of another, whose
// [Name] is replacement. That is empty if it has no words in force; words is, if they have just been said.
func SayReplaced(name, note, replacement, words string) Line {
	withdrawn := answerReplaced.Say(name)
	if note != "" {
		withdrawn = answerNote.Say(name, note)
	}
	switch {
	case replacement == "":
		return Join(withdrawn, askCareTeam.Say())
	case words == "":
		return Join(withdrawn, takesItsPlace.Say(replacement))
	}
	return Join(withdrawn, sayInstead(replacement, words))
}
