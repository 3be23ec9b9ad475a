//go:build real

// Package homeassistant runs unsay announce against a real Home Assistant, by .ci/real.d/home-assistant.
package homeassistant

import (
	"slices"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
)

// The scenes run in order: until the last, the fictional patient has asked for nothing.
func TestHomeAssistant(t *testing.T) {
	h := newHouse(t)

	t.Log("A patient who never asked, and an empty room")
	h.replies("")
	h.Publish("driving", "Do not drive for six weeks.", rig.Tell(record.TellNow))
	h.heard(h.next("announcement ended"), "a message from", "do not drive")
	h.heard(h.next("question ended"), "did you hear that")
	h.shows("driving", "not_told/ interrupted")

	t.Log("They come back, and hear it at the second asking")
	h.replies("No, I did not.")
	h.heard(h.next("announcement ended"), "a message from", "do not drive")
	h.next("announcement began")
	h.replies("Yes, I did.")
	h.shows("driving", "delivered/acknowledged played")

	t.Log("Home Assistant dies in the middle of a correction")
	h.Publish("driving", "You may drive a short way.")
	h.next("announcement began")
	h.process.Kill()
	h.shows("driving", "owed/ interrupted")
	h.start()
	h.heard(h.next("announcement ended"), "out of date", "do not drive", "you may drive")
	h.shows("driving", "delivered/acknowledged played")

	t.Log("Changes in the middle of an answer")
	const rest = " Take your frame with you, and sit down for a rest whenever you are tired."
	places := []string{"gate", "shop", "park", "church", "station", "bridge"}
	h.Publish("walking", "Walk to the gate."+rest)
	var silence, sound []time.Duration
	for i, place := range places[1:] {
		h.order("say", "How far can I walk?")
		h.next("answer began")
		time.Sleep(2 * time.Second)
		written := time.Now()
		h.Publish("walking", "Walk to the "+place+"."+rest)
		answer, retraction := h.next("answer ended"), h.next("announcement began")
		if answer.Part > 0.9 {
			t.Errorf("the answer was not cut: %.0f%% of it played", 100*answer.Part)
		}
		silence, sound = append(silence, answer.since(written)), append(sound, retraction.since(written))
		h.heard(h.next("announcement ended"), "what i just told you is out of date", places[i], place)
		h.heard(answer, places[i])
		h.shows("walking", "delivered/announced given")
	}
	slices.Sort(silence)
	slices.Sort(sound)
	t.Logf("From the write to silence: %v", silence)
	t.Logf("From the write to the retraction's first sound: %v", sound)
}
