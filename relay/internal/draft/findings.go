package draft

import (
	"fmt"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

const (
	block = "block"
	warn  = "warn"

	inTitle = "In the title: "
)

// Wording checks c's text, stages and title. The words of current that are in force
// or to come can be kept, whatever newer checks say of them.
func Wording(c, current record.Claims) []wire.Finding {
	kept := timeline(current.At(time.Unix(c.IssuedAt, 0)))
	found := []wire.Finding{}
	for n, stage := range timeline(c) {
		old := c.Action == current.Action && slices.ContainsFunc(kept, func(s record.Stage) bool { return s.Text == stage.Text })
		for _, f := range speech.Check(stage.Text) {
			// Wording that had to be accepted is accepted each time. A blank never can be.
			if old && (!current.AcceptWording || f.Rule == speech.RuleBlank) {
				f.Level = warn
			}
			if f.Stage = n; n > 0 {
				f.Risk = fmt.Sprintf("In stage %d: %s", n, f.Risk)
			}
			if n == len(c.Stages) || f.Rule != speech.RuleRelativeDay { // the next stage is an end date
				found = append(found, f)
			}
		}
	}
	if c.Title != "" {
		titled := speech.Check(c.Title)
		for i := range titled {
			titled[i].Risk = inTitle + titled[i].Risk
			if c.Title == current.Title { // or it could hold up a stop
				titled[i].Level = warn
			}
		}
		found = append(found, titled...)
	}
	return slices.DeleteFunc(found, func(f wire.Finding) bool {
		return f.Rule == speech.RuleRelativeDay && c.Action == record.Set && !c.EndsAt.IsZero()
	})
}

// Blocking returns the finding for which a write is refused, if any. An author can
// accept any wording but a blank.
func Blocking(found []wire.Finding, accepted bool) (wire.Finding, bool) {
	i := slices.IndexFunc(found, func(f wire.Finding) bool { return f.Level == block && f.Rule == speech.RuleBlank })
	if i < 0 && !accepted {
		i = slices.IndexFunc(found, func(f wire.Finding) bool { return f.Level == block })
	}
	if i < 0 {
		return wire.Finding{}, false
	}
	return found[i], true
}

// Warnings names what is allowed in c but is more often a slip than meant.
func Warnings(c record.Claims, b Base) []wire.Finding {
	var found []wire.Finding
	add := func(rule, words, risk, fix string) {
		found = append(found, wire.Finding{Rule: rule, Level: warn, Words: words, Risk: risk, Fix: fix})
	}
	if c.StateAt(b.Now) == record.Ended {
		add("end_date_passed", dayOf(c.EndsAt, b.Zone), "This end date has passed, so the patient will be told that the instruction has ended.", "Give a later end date, or none.")
	}
	if c.StaleAt(b.Now) {
		add("review_date_passed", dayOf(c.StaleAfter, b.Zone), "This review date has passed, so the patient will be told that the instruction is due for review.", "Give a later review date, or none.")
	}
	for _, lost := range b.Current.Dropped(c, b.Now) {
		if day := dayOf(lost.From, b.Zone); c.Action == record.Set && speech.SameWords(lost.Text, c.Text) {
			add("stages_dropped", lost.Text, "These words were to start on "+day+", and will apply from now instead.", "Check that they are not early.")
		} else {
			add("stages_dropped", lost.Text, "These words were to start on "+day+", and now will not.", "If they still apply, publish them again.")
		}
	}
	for _, name := range outdatedNames(c, b.Current.Claims) {
		add("outdated_name", name, "The new words no longer have this name, but a patient who asks by it will hear them.", "Say in the words what became of it, or take it from the topic's other names.")
	}
	if !Names(c, b.Current.Claims) {
		return found
	}
	for _, other := range b.Others {
		if name := sharedName(c, other, b); name != "" {
			add("similar_topic", name, "This name also belongs to "+other+", so a patient who asks by it hears only one of the two.", "Change "+other+" instead, or take the name from one of them.")
		} else if name := commonName(c, other, b); name != "" && c.Version == 1 {
			add("similar_topic", name, "The patient also calls "+other+" this, and its words stay in force.", "Check that both are meant to apply.")
		}
	}
	if c.Version > 1 && c.Title == b.Current.Title {
		return found
	}
	for _, other := range matching(speech.SimilarTopic, c.Title, b) {
		if c.Version == 1 {
			add("similar_topic", c.Topic, "This is a new topic, so the words of "+other+" stay in force.", "Change "+other+" instead, or withdraw it.")
		} else {
			add("similar_topic", speech.Name(c.Topic, c.Title), "It could be taken for "+other+", whose words stay in force.", "Give it another title, or withdraw "+other+".")
		}
	}
	return found
}

// Names reports whether c brings a name into force, which may then be like another.
func Names(c, current record.Claims) bool {
	return c.Action == record.Set && (c.Version == 1 || c.Title != "" && c.Title != current.Title || len(c.Also) > 0 && !slices.Equal(c.Also, current.Also))
}
