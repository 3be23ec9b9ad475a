package dialogue

import (
	"cmp"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/speech"
)

// Repeat asks again for the topics of the listener's last reply. Their present words
// are given, so one that is out of date gets its correction instead.
func Repeat(v device.View) Question {
	var last []replica.Topic
	reply := v.Heard.LastReply()
	for _, id := range reply.Topics {
		if t := v.Plan.Topic(id); t.Spoken() {
			last = append(last, t)
		}
	}
	if len(last) == 0 {
		return Question{All: true, Otherwise: cmp.Or(reply.Otherwise, speech.NothingToRepeat.Say())}
	}
	return Question{All: true, Topic: last[len(last)-1], Before: last[:len(last)-1], Otherwise: reply.Otherwise, Unasked: reply.Unasked}
}

// remember keeps what Repeat needs, unless the reply says nothing. "Again" after
// a miss must not bring the dose that was asked about before it.
func (r *Reply) remember(carried []replica.Topic) {
	last := heard.Reply{Otherwise: r.otherwise, Unasked: r.unasked || len(r.Corrections) > 0}
	for _, t := range carried {
		last.Topics = append(last.Topics, t.ID)
	}
	if len(carried) > 0 || r.otherwise.Text != "" {
		r.Heard.Replied(last)
	}
}

// before returns the answers that precede the asked topic's, each under its name.
func (r *Reply) before() (said []speech.Line) {
	for _, t := range r.earlier {
		if r.Serving != "" && r.Correction(t.ID) == nil {
			said = append(said, speech.NowAbout.With(speech.Verbatim(Name(t)), r.answerOn(t)))
		}
	}
	return said
}
