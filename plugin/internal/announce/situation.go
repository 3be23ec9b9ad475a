package announce

import (
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// situation is what there is to say, and whether this is the time.
type situation struct {
	debts    debts
	urgent   bool
	quiet    bool
	near     bool // the listener is in conversation with this device
	justTold bool // outdated words may be playing now

	unknown, noPlan bool // the state could not be read; and that is because the device has none
}

// debts are what is due, by topic.
type debts map[string]debt

type debt struct {
	words    speech.Words
	diverged bool
	hash     record.Hash
	owedOn   int64
}

func (a *Announcer) look() (s situation) {
	if err := a.Device.View(func(v device.View) { s = a.situation(v) }); err != nil {
		return situation{unknown: true, noPlan: dialogue.HasNoPlan(err)}
	}
	return s
}

func (a *Announcer) situation(v device.View) situation {
	v.Heard.Aloud = true
	// Two processes' estimates of the relay's clock differ a little, so a time just ahead is recent too.
	recent := func(t time.Time) bool { return v.Now.Sub(t) < conversation && t.Sub(v.Now) < 5*time.Second }
	s := situation{debts: debts{}, urgent: dialogue.Urgent(v), quiet: a.Quiet.covers(v.Now.In(v.Zone)), near: recent(v.Heard.AskedAt())}
	for _, t := range dialogue.Due(v) {
		s.debts[t.ID] = debt{words: t.Words(), diverged: t.Diverged, hash: t.Head.Hash, owedOn: v.Heard.OwedSince(t)}
		_, outdated := v.Heard.Correction(t, v.Now, v.Zone)
		s.justTold = s.justTold || recent(outdated.At)
	}
	if v.Heard.Gap() {
		s.debts[dialogue.CorrectionsURI] = debt{}
	}
	return s
}

// rewordedSince reports whether a speech that was made for old no longer says it all.
func (d debts) rewordedSince(old debts) bool {
	for topic, now := range d {
		if was, ok := old[topic]; !ok || !now.words.Same(was.words) || now.diverged != was.diverged {
			return true
		}
	}
	return false
}

// revisedSince is also true after a re-confirmation, or another telling of the wrong words.
func (d debts) revisedSince(old debts) bool {
	for topic, now := range d {
		if now.hash != old[topic].hash || now.owedOn > old[topic].owedOn {
			return true
		}
	}
	return d.rewordedSince(old)
}
