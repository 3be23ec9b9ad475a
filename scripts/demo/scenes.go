package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	weightURI = "care://" + patientID + "/" + weightTopic

	fullWeight     = "Full weight-bearing as tolerated."
	laterExercises = "Do five heel slides, twice a day."
	recall         = "Stop taking ibuprofen today."
)

func play(ctx context.Context, w *ward, t *transcript, pace time.Duration) error {
	kitchen, err := w.addDevice("Kitchen speaker", rig.Modern, "--playback-reports")
	if err != nil {
		return err
	}
	if err := errors.Join(kitchen.Subscribe(rig.Corrections), kitchen.Subscribe(weightURI)); err != nil {
		return err
	}
	bedroom, err := w.addDevice("Bedroom speaker", rig.Legacy)
	if err != nil {
		return err
	}
	subscribing, polling := &assistant{kitchen, t, pace}, &assistant{bedroom, t, pace}

	fmt.Fprintln(t.out, "Ada is home after a hip replacement. She, her clinicians and her plan are fictional.")
	t.heading("1. The plan changes while the assistant is speaking.")
	if err := changeMidSentence(ctx, w, subscribing); err != nil {
		return err
	}
	t.heading("2. The same words, confirmed again, interrupt nothing.")
	if err := confirmMidSentence(ctx, w, subscribing); err != nil {
		return err
	}
	t.heading("3. A host that only calls tools is corrected at its next call.")
	if err := changeBetweenCalls(ctx, w, polling); err != nil {
		return err
	}
	t.heading("4. Nobody asked, and it cannot wait.")
	return announceUnasked(ctx, w, t, pace)
}

// A sent is the outcome of a publish made while the assistant speaks.
type sent struct {
	at  time.Time
	err error
}

func (w *ward) cueToPublish(text string, options ...rig.Option) (cue func(), outcome <-chan sent) {
	done := make(chan sent, 1)
	return func() {
		at := time.Now()
		_, err := w.physio.Publish(patientID, weightTopic, text, options...)
		done <- sent{at, err}
	}, done
}

func changeMidSentence(ctx context.Context, w *ward, a *assistant) error {
	answer, err := a.answer("How much weight can I put on my leg?", weightTopic)
	if err != nil {
		return err
	}
	cue, outcome := w.cueToPublish(fullWeight)
	cutAt, err := a.say(ctx, answer, cue)
	if err != nil {
		return err
	}
	correction, err := a.Read(rig.Corrections)
	readyAt := time.Now()
	change := <-outcome
	if err := errors.Join(change.err, err); err != nil {
		return err
	}
	if cutAt.IsZero() {
		return errors.New("the assistant finished an answer that was out of date")
	}
	a.transcript.turn("Physio", "(publishes “%s”)", fullWeight)
	if err := errors.Join(retracts(correction, partialWeight, fullWeight), a.sayAll(ctx, correction, nil)); err != nil {
		return err
	}
	a.transcript.turn("Measured", "From signing the change: %s to the stop, %s to the retraction.",
		milliseconds(cutAt.Sub(change.at)), milliseconds(readyAt.Sub(change.at)))
	return errors.Join(nothingOwed(a.Read(rig.Corrections)), w.showEvidence(ctx, a.transcript, weightTopic))
}

// showEvidence prints what the physio is shown, once no correction is owed.
func (w *ward) showEvidence(ctx context.Context, t *transcript, topic string) error {
	return rig.Until("the receipt for "+topic, func() bool {
		all, err := w.physio.TopicReceipts(ctx, patientID, topic)
		if err != nil || all[0].Status != wire.StatusDelivered {
			return false
		}
		t.turn("Receipt", "%s", map[wire.Evidence]string{
			wire.EvidencePlayed: "Delivered: played to the end.",
			wire.EvidenceGiven:  "Given to the assistant, which does not report whether it spoke.",
		}[all[0].Evidence])
		return true
	})
}

func confirmMidSentence(ctx context.Context, w *ward, a *assistant) error {
	if _, err := a.NextUpdate(weightURI); err != nil { // the first scene's
		return err
	}
	answer, err := a.answer("Sorry, how much was that?", weightTopic)
	if err := nothingOwed(answer, err); err != nil {
		return err
	}
	cue, outcome := w.cueToPublish(fullWeight, rig.StaleAfter(time.Now().AddDate(0, 0, 14)))
	if err := a.sayAll(ctx, answer, cue); err != nil {
		return err
	}
	if change := <-outcome; change.err != nil {
		return change.err
	}
	if _, err := a.NextUpdate(weightURI); err != nil {
		return err
	}
	a.transcript.turn("Physio", "(meanwhile, publishes the same words with a new review date)")
	return nothingOwed(a.Read(rig.Corrections))
}

func changeBetweenCalls(ctx context.Context, w *ward, a *assistant) error {
	answer, err := a.answer("What exercises should I do?", exercisesTopic)
	if err := nothingOwed(answer, err); err != nil {
		return err
	}
	if err := a.sayAll(ctx, answer, nil); err != nil {
		return err
	}
	if answer, err = a.answer("Can I have a shower?", woundTopic); err != nil {
		return err
	}
	if err := a.sayAll(ctx, answer, nil); err != nil {
		return err
	}
	if _, err := w.physio.Publish(patientID, exercisesTopic, laterExercises); err != nil {
		return err
	}
	a.transcript.turn("Physio", "(publishes “%s”)", laterExercises)
	a.transcript.turn("Ada", "Is there anything else I should know?")
	news, err := a.Call("whats_changed", nil)
	if err != nil {
		return err
	}
	if err := errors.Join(retracts(news, firstExercises, laterExercises), a.sayAll(ctx, news, nil)); err != nil {
		return err
	}
	return errors.Join(nothingOwed(a.Call("whats_changed", nil)), w.showEvidence(ctx, a.transcript, exercisesTopic))
}

func announceUnasked(ctx context.Context, w *ward, t *transcript, pace time.Duration) error {
	doctor, err := w.clinic.NewAuthor("Your doctor", patientID)
	if err != nil {
		return err
	}
	hall, err := w.addDevice("Hall speaker", rig.Modern, "--playback-reports")
	if err != nil {
		return err
	}
	if err := hall.Subscribe(rig.Corrections); err != nil {
		return err
	}
	if _, err := doctor.Publish(patientID, "ibuprofen", recall, rig.Tell(record.TellNow)); err != nil {
		return err
	}
	t.turn("Doctor", "(publishes “%s”, to be told now)", recall)
	if _, err := hall.NextUpdate(rig.Corrections); err != nil {
		return err
	}
	news, err := hall.Read(rig.Corrections)
	if err != nil {
		return err
	}
	if err := (&assistant{hall, t, pace}).sayAll(ctx, news, nil); err != nil {
		return err
	}
	return errors.Join(nothingOwed(hall.Read(rig.Corrections)), w.showEvidence(ctx, t, "ibuprofen"))
}

// retracts checks that a reply opens with one retraction, from the old words to the new.
func retracts(reply rig.Reply, from, to string) error {
	if len(reply.Corrections) == 1 {
		r := reply.Corrections[0].Retraction
		if _, rest, ok := strings.Cut(r, from); ok && strings.Contains(rest, to) && strings.HasPrefix(reply.Text, r) {
			return nil
		}
	}
	return fmt.Errorf("expected a retraction of %q in favour of %q, and got %q", from, to, reply.Text)
}

func nothingOwed(reply rig.Reply, err error) error {
	if err == nil && (reply.IsError || len(reply.Corrections) > 0) {
		return fmt.Errorf("expected nothing to be taken back, and got %q", reply.Text)
	}
	return err
}

func milliseconds(d time.Duration) string {
	return fmt.Sprintf("%.1f ms", float64(d)/float64(time.Millisecond))
}
