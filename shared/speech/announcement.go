package speech

import (
	"cmp"
	"strings"

	"github.com/unsay/unsay/shared/record"
)

// Announce gives Current to a listener who holds no other words. It takes nothing
// back, and ignores Told. It is empty for ended words, which are never spoken.
func (c Correction) Announce() Line { return Join(c.announce(), c.handOver()) }

// announce is Announce up to any replacement.
func (c Correction) announce() Line {
	from := midSentence(cmp.Or(c.Author, someAuthor))
	switch {
	case c.Current.State == record.Ended:
		return Line{}
	case c.Withheld:
		return Join(messageUnsaid.Say(from, c.name()), CannotRecord.Say())
	case c.Current.State == record.Active && c.Planned:
		return Join(messagePlanned.Say(from, c.name(), c.Current.Text), sayGlosses(c.Current))
	case c.Current.State == record.Active:
		return Join(messageWords.Say(from, c.name(), c.Current.Text), sayGlosses(c.Current))
	case c.Current.Text == "" && c.Replacement != "":
		return messageReplaced.Say(from, c.name())
	case c.Current.Text == "" && c.ReplacedBy != "":
		return Join(messageReplaced.Say(from, c.name()), askCareTeam.Say())
	case c.Current.Text == "":
		return Join(messageWithdrawn.Say(from, c.name()), askCareTeam.Say())
	}
	return messageNote.Say(from, c.name(), c.Current.Text)
}

// midSentence lowers the first letter of "Your doctor", and not of a name.
func midSentence(label string) string {
	if strings.HasPrefix(label, "Your ") || strings.HasPrefix(label, "The ") {
		return strings.ToLower(label[:1]) + label[1:]
	}
	return label
}
