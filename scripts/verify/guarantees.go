package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// A fictional plan. No wording contains another.
const (
	weight        = "weight_bearing"
	noWeight      = "Non-weight-bearing on the operated leg."
	toeTouch      = "Toe-touch weight-bearing on the operated leg."
	partialWeight = "Partial weight-bearing on the operated leg."
	fullWeight    = "Full weight-bearing as tolerated."

	walking   = "walking"
	toTheGate = "Walk to the gate and back."
	toTheShop = "Walk as far as the shop."
	toThePark = "Walk once round the park."

	stairs   = "stairs"
	handover = "handover"
	note     = "Anxious about falling; be unhurried."
)

type assertion struct {
	name  string
	check func(*trial)
}

// guarantees run in order, each going on from what the last one left.
var guarantees = []struct {
	name       string
	assertions []assertion
}{
	{"Only what was told", onlyWhatWasTold},
	{"Never missed", neverMissed},
	{"Once", once},
	{"Same words never interrupt", sameWords},
	{"Stop first, verbatim", stopFirst},
	{"Never backwards", neverBackwards},
	{"Honest freshness", honestFreshness},
	{"Acknowledged is stored", acknowledgedIsStored},
	{"Together or not at all", together},
	{"Need to know", needToKnow},
	{"Someone is called", someoneIsCalled},
}

var onlyWhatWasTold = []assertion{
	{"a first read of a topic at version 2 retracts nothing", func(t *trial) {
		t.publish(weight, fullWeight)
		t.first = t.latest
		t.tell(weight, noWeight)
		t.retractsNothing()
	}},
	{"after missed versions, the retraction quotes the words that were told", func(t *trial) {
		t.offline(func() { t.publish(weight, toeTouch); t.publish(weight, partialWeight) })
		t.ask(weight)
		t.retracts(noWeight, partialWeight)
	}},
	{"words that were never told appear nowhere in it", func(t *trial) { t.says(noWeight); t.omits(toeTouch) }},
	{"an old version is marked superseded and retracts nothing", func(t *trial) {
		t.read(t.host, t.uri(weight)+"/v1")
		t.says("[SUPERSEDED", fullWeight)
		t.retractsNothing()
	}},
	{"reading an old version does not count as telling", func(t *trial) { t.poll(); t.retractsNothing() }},
	{"a topic that was only listed is never retracted", func(t *trial) {
		t.publish(stairs, "Use the handrail.")
		t.call(t.host, "list_topics", nil)
		t.says(stairs)
		t.publish(stairs, "Lead with your good leg.")
		t.poll()
		t.retractsNothing()
	}},
	{"another device is not corrected for what this one said", func(t *trial) {
		t.call(t.reporter, "whats_changed", nil)
		t.retractsNothing()
	}},
	{"a reply that never played is not retracted", func(t *trial) {
		t.askOn(t.reporter, stairs)
		t.report("not_started")
		t.publish(stairs, "Take one step at a time.")
		t.askOn(t.reporter, stairs)
		t.retractsNothing()
		t.report("finished")
	}},
}

var neverMissed = []assertion{
	{"a subscribed host is notified without asking", func(t *trial) {
		t.tell(walking, toTheGate)
		t.step(func() error { return t.host.Subscribe(t.uri(walking)) })
		t.notified(t.host, t.uri(walking), true, func() { t.publish(walking, toTheShop) })
	}},
	{"its next read takes back the old words", func(t *trial) { t.read(t.host, t.uri(walking)); t.retracts(toTheGate, toTheShop) }},
	{"a change made while the link was down is notified when it returns", func(t *trial) {
		t.notified(t.host, t.uri(walking), true, func() { t.offline(func() { t.publish(walking, toThePark) }) })
	}},
	{"a correction survives kill -9 of the plugin, and is notified on subscribing", func(t *trial) {
		t.step(t.host.Restart)
		t.notified(t.host, rig.Corrections, true, func() { t.step(func() error { return t.host.Subscribe(rig.Corrections) }) })
	}},
	{"it leads the next tool result, whatever was asked", func(t *trial) { t.ask(weight); t.retracts(toTheShop, toThePark) }},
	{"a tool call finds a write acknowledged just before it", func(t *trial) {
		t.publish(walking, toTheGate)
		t.poll()
		t.retracts(toThePark, toTheGate)
	}},
	{"a timestamp as since is an error, not an empty list", func(t *trial) {
		t.call(t.host, "whats_changed", map[string]any{"since": time.Now().UTC().Format(time.RFC3339)})
		t.want(t.reply.IsError, "it was accepted:\n%s", t.reply.Text)
	}},
	{"a withdrawal corrects", func(t *trial) {
		t.step(func() error { return errorOf(t.author.Withdraw(t.patient, walking, "")) })
		t.poll()
		t.retracts(toTheGate)
		t.says("withdrawn and not replaced")
	}},
	{"a reinstatement corrects", func(t *trial) { t.publish(walking, toTheGate); t.poll(); t.retracts(toTheGate) }},
	{"a host of the 2026-07-28 protocol is notified too", func(t *trial) {
		t.step(func() error { return t.reporter.Subscribe(rig.Corrections) })
		t.notified(t.reporter, rig.Corrections, true, func() { t.publish(stairs, "Go down backwards.") })
	}},
	{"an interrupted retraction stays owed", func(t *trial) {
		t.read(t.reporter, rig.Corrections)
		t.notified(t.reporter, rig.Corrections, true, func() { t.report("interrupted") })
		t.read(t.reporter, rig.Corrections)
		t.retracts("Take one step at a time.", "Go down backwards.")
	}},
	{"the clinician sees that it was played", func(t *trial) { t.report("finished"); t.delivered(stairs, "Reporter", wire.Played) }},
	{"words that a host only fetched are shown as given", func(t *trial) { t.delivered(walking, "Speaker", wire.Given) }},
	{"a device that has reported nothing is shown as pending", func(t *trial) { t.delivered(walking, "Bare device", wire.Pending) }},
}

var once = []assertion{
	{"a delivered correction is not in the next tool result", func(t *trial) {
		t.tell(walking, toTheShop)
		t.retracts(toTheGate, toTheShop)
		t.poll()
		t.retractsNothing()
	}},
	{"nor among the corrections", func(t *trial) { t.read(t.host, rig.Corrections); t.retractsNothing() }},
	{"nor given after a reconnect", func(t *trial) { t.link.Cut(); t.ask(walking); t.retractsNothing() }},
	{"nor after a restart", func(t *trial) { t.step(t.host.Restart); t.ask(walking); t.retractsNothing() }},
	{"a retraction that finished playing is not played again", func(t *trial) { t.read(t.reporter, rig.Corrections); t.retractsNothing() }},
}

var sameWords = []assertion{
	{"a re-confirmation is notified as owing nothing", func(t *trial) {
		t.step(func() error { return t.host.Subscribe(t.uri(walking)) })
		t.notified(t.host, t.uri(walking), false, func() { t.publish(walking, toTheShop) })
	}},
	{"and retracts nothing", func(t *trial) { t.poll(); t.retractsNothing() }},
	{"case, spacing and a final stop are not a change", func(t *trial) {
		t.publish(walking, "walk as far as  the SHOP")
		t.poll()
		t.retractsNothing()
	}},
	{"a change undone before it was heard retracts nothing", func(t *trial) {
		t.publish(walking, toThePark)
		t.tell(walking, toTheShop)
		t.retractsNothing()
	}},
	{"a dash between digits is a change", func(t *trial) {
		t.tell(walking, "Walk for 1-2 minutes.")
		t.tell(walking, "Walk for 12 minutes.")
		t.retracts("Walk for 1-2 minutes.", "Walk for 12 minutes.")
	}},
}

var stopFirst = []assertion{
	{"after a permission, the stop says don’t do that", func(t *trial) {
		t.ask(weight)
		t.tell(weight, noWeight)
		t.retracts(partialWeight, noWeight)
		t.says("Wait — don’t do that.")
	}},
	{"the retraction names who changed it", func(t *trial) { t.says(t.label("Your physio") + " changed it") }},
	{"a status that is recognised in full is glossed, after the words", func(t *trial) { t.says(noWeight, "In plain terms") }},
	{"after a prohibition, the stop does not say don’t do that", func(t *trial) {
		t.tell(weight, "Full weight-bearing as tolerated from 14 November.")
		t.retracts(noWeight)
		t.omits("don’t do that")
	}},
	{"a status with a condition gets no gloss", func(t *trial) { t.says("14 November"); t.omits("In plain terms") }},
	{"a correction to a topic that was not the last spoken names it", func(t *trial) {
		t.publish(walking, toTheGate)
		t.poll()
		t.says("Wait — ", "about walking")
	}},
	{"quotes, markup and accents pass through unchanged", func(t *trial) {
		const awkward = `Walk to "Café Zoë" &amp; rest; say $name if it's sore.`
		t.tell(walking, awkward, rig.AcceptWording)
		t.retracts(toTheGate, awkward)
	}},
	{"a dangerous way of writing a dose is refused", func(t *trial) {
		t.refused(wire.CodeWording, func() error { return errorOf(t.author.Publish(t.patient, "tablets", "Take .5 mg QD.")) })
	}},
}

var neverBackwards = []assertion{
	{"an old request sent again gets its first answer", func(t *trial) {
		t.tell(weight, noWeight)
		var again rig.Written
		t.step(func() (err error) { again, err = t.author.Post(t.first); return err })
		t.want(again.Hash == t.first.Hash && again.Version == 1, "it was answered as version %d", again.Version)
	}},
	{"a write on a stale prev is refused, with the current words", func(t *trial) {
		stale := func(c *record.Claims) { c.Version, c.Prev = 2, t.first.Hash }
		p := t.refused(wire.CodeConflict, func() error { return errorOf(t.author.Publish(t.patient, weight, toeTouch, stale)) })
		t.want(p.Current != nil && p.Current.Text == noWeight, "the refusal does not show the current words")
	}},
	{"a write signed an hour ago is refused", func(t *trial) {
		old := func(c *record.Claims) { c.IssuedAt -= 3600 }
		t.refused("clock_skew", func() error { return errorOf(t.author.Publish(t.patient, weight, toeTouch, old)) })
	}},
	{"a write signed with another key is refused", func(t *trial) {
		mistaken := *t.author
		mistaken.Key = t.stranger.Key
		t.refused("bad_signature", func() error { return errorOf(mistaken.Publish(t.patient, weight, toeTouch)) })
	}},
	{"none of those moved the device", func(t *trial) { t.ask(weight); t.says(noWeight); t.retractsNothing() }},
	{"a cursor at the right position of another history resyncs everything", func(t *trial) {
		t.step(func() error {
			at, err := t.latest.Cursor.Position()
			at.Digest[0]++
			if err != nil {
				return err
			}
			changes, err := t.author.Changes(t.ctx, t.patient, at.Cursor())
			if err == nil && !changes.Reset {
				return fmt.Errorf("the relay went on from it, with %d revisions", len(changes.Revisions))
			}
			return err
		})
	}},
}

var honestFreshness = []assertion{
	{"with the relay in reach, an answer is confirmed", func(t *trial) { t.ask(weight); t.omits("UNCONFIRMED") }},
	{"out of reach, the words come marked unconfirmed, with their age", func(t *trial) {
		t.offline(func() { t.step(func() (err error) { t.reply, err = t.host.Ask(weight); return err }) })
		t.says("[UNCONFIRMED", " ago", noWeight)
		t.want(!t.reply.Confirmed, "its structured content says confirmed")
	}},
	{"the warning is also in what is said aloud", func(t *trial) {
		t.want(strings.Contains(t.reply.Speech, "couldn’t check"), "it says only: %s", t.reply.Speech)
	}},
	{"out of reach, whats_changed does not say that nothing changed", func(t *trial) {
		t.offline(func() { t.step(func() (err error) { t.reply, err = t.host.Call("whats_changed", nil); return err }) })
		t.says("[UNCONFIRMED", "not known")
	}},
	{"an instruction past its review date says so", func(t *trial) {
		t.tell(weight, noWeight, rig.StaleAfter(t.latest.WrittenAt.Add(-time.Hour)))
		t.says("[STALE")
	}},
	{"an end date passes by the relay's clock, and corrects", func(t *trial) {
		t.tell(walking, toThePark)
		t.publish(walking, toThePark, rig.EndsAt(t.latest.WrittenAt.Add(2*time.Second)))
		t.until("the end date", func() (bool, error) { t.poll(); return len(t.reply.Corrections) > 0, t.err })
		t.retracts(toThePark)
		t.says("ended", "[ENDED")
	}},
}
