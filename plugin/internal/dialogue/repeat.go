package dialogue

import (
	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/speech"
)

// Repeat asks again for the topics of the listener's last reply. Their present words
// are given, so one that is out of date gets its correction instead.
func Repeat(v device.View) Question {
	var last []replica.Topic
	for _, id := range v.Heard.LastReply() {
		if t := v.Plan.Topic(id); t.Spoken() {
			last = append(last, t)
		}
	}
	if len(last) == 0 {
		return Question{All: true, Otherwise: speech.NothingToRepeat.Say()}
	}
	return Question{All: true, Topic: last[len(last)-1], Before: last[:len(last)-1]}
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
