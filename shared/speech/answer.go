package speech

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/unsay/unsay/shared/record"
)

const askCareTeam = "Ask your care team what to do now."

// Answer is what is said to a plain question about a topic: the words verbatim
// and then their glosses, or that the instruction has ended or been withdrawn.
// Ended words are left unsaid, since half heard they would sound like an order.
func Answer(topic string, w Words, endsAt, now time.Time, zone *time.Location) string {
	subject := "The instruction about " + TopicName(topic)
	switch w.State {
	case record.Ended:
		return subject + " " + endedOn(endsAt, now, zone) + ". " + askCareTeam
	case record.Withdrawn:
		subject += " has been withdrawn and not replaced. "
		if w.Text == "" {
			return subject + askCareTeam
		}
		return subject + "The note with it says: " + quote(w.Text)
	}
	if glosses := spokenGlosses(w); glosses != "" {
		return w.Text + missingStop(w.Text) + glosses
	}
	return w.Text
}

// ReviewDue is said before the words of an instruction whose review date has passed.
func ReviewDue(topic string, due, now time.Time, zone *time.Location) string {
	return "The instruction about " + TopicName(topic) + " was due for review on " + Date(due, zone) + ", " + Age(now.Sub(due)) +
		" ago, so it may be out of date. Please check with your care team."
}

// TopicName is a topic's id as it is spoken: "weight_bearing" is "weight bearing".
func TopicName(id string) string {
	return strings.Join(strings.FieldsFunc(id, func(r rune) bool { return r == '_' || r == '-' }), " ")
}

// endedOn leaves out a date that is unknown, or that has not come yet by now.
func endedOn(endsAt, now time.Time, zone *time.Location) string {
	if endsAt.IsZero() || endsAt.Sub(now) > clockNoise {
		return "has ended"
	}
	return "ended on " + Date(endsAt, zone)
}

// quote ends a sentence with the clinician's words. A stop that they lack goes
// outside the quotation marks.
func quote(text string) string {
	return "“" + text + "”" + missingStop(text)
}

func missingStop(text string) string {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRightFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`"'”’)`, r)
	}))
	if strings.ContainsRune(".!?…。", last) {
		return ""
	}
	return "."
}

func capitalise(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if !unicode.IsLower(first) {
		return s
	}
	return string(unicode.ToTitle(first)) + s[size:]
}
