package speech

import (
	"time"

	"github.com/unsay/unsay/shared/record"
)

// SayAnswer is what is said to a plain question about the topic of that [Name]:
// the words verbatim and then their glosses, or that the instruction has ended or
// been withdrawn. Ended words are left unsaid, since half heard they would sound
// like an order.
func SayAnswer(name string, w Words, endsAt, now time.Time, zone *time.Location) Line {
	switch {
	case w.State == record.Ended:
		return Join(answerEnded.Say(name, ending(endsAt, now, zone)), askCareTeam.Say())
	case w.State == record.Withdrawn && w.Text == "":
		return Join(answerWithdrawn.Say(name), askCareTeam.Say())
	case w.State == record.Withdrawn:
		return answerNote.Say(name, w.Text)
	}
	words, glosses := Verbatim(w.Text), sayGlosses(w)
	if glosses.Text == "" {
		return words
	}
	stop := missingStop(w.Text)
	return Join(Line{words.Text + stop, words.Spoken + stop}, glosses)
}

// Answer is the text of [SayAnswer], for a topic with no title.
func Answer(topic string, w Words, endsAt, now time.Time, zone *time.Location) string {
	return SayAnswer(TopicName(topic), w, endsAt, now, zone).Text
}

// SayReviewDue is said before the words of an instruction whose review date has passed.
func SayReviewDue(name string, due, now time.Time, zone *time.Location) Line {
	return reviewDue.Say(name, Date(due, zone), Age(now.Sub(due)))
}

// ReviewDue is the text of [SayReviewDue], for a topic with no title.
func ReviewDue(topic string, due, now time.Time, zone *time.Location) string {
	return SayReviewDue(TopicName(topic), due, now, zone).Text
}

// ending leaves out a date that is unknown, or that has not come yet by now.
func ending(endsAt, now time.Time, zone *time.Location) string {
	if endsAt.IsZero() || endsAt.Sub(now) > clockNoise {
		return hasEnded
	}
	return endedOn.fill(Date(endsAt, zone))
}
