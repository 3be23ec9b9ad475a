package e2e

import (
	"encoding/json"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestNeverMissedBySubscribers(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, _ *rig.Redis) {
		legacy := ownScene(t, rig.Legacy, config)
		modern := legacy.start(rig.HostConfig{Era: rig.Modern, Home: legacy.Enrol(nil)})
		legacy.Publish(weight, partialWeight)
		for _, s := range []*scene{legacy, modern} {
			s.follow(weight)
			wantWords(t, s.read(weight), partialWeight)
		}
		legacy.Publish(weight, fullWeight)
		for _, s := range []*scene{legacy, modern} {
			wantEqual(t, "owed, on the topic", s.host.NextUpdate(s.URI(weight)).Owed, true)
			wantEqual(t, "owed, on the corrections", s.host.NextUpdate(rig.Corrections).Owed, true)
			s.wantChange(s.host.Read(rig.Corrections), weight, partialWeight, fullWeight)
		}
	})
}

// wantChange looks at the first text block and at structuredContent, each alone.
func TestNeverMissedByAHostThatOnlyCallsTools(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(woundCare, keepItDry)
		told := "Take 1 turn round the garden."
		s.tell(walking, told)
		for i, next := range []struct {
			tool    string
			args    map[string]any
			isError bool
		}{
			{"list_topics", nil, false},
			{"whats_changed", nil, false},
			{"get_instruction", map[string]any{"topic": walking}, false},
			{"get_instruction", map[string]any{"topic": woundCare}, false},
			{"get_instruction", map[string]any{"topic": "no_such_topic"}, true},
			{"get_instruction", nil, true},
			{"get_instruction", map[string]any{"topic": 7}, true},
			{"whats_changed", map[string]any{"since": "yesterday"}, true},
		} {
			current := fmt.Sprintf("Take %d turns round the garden.", i+2)
			s.Publish(walking, current)
			reply := s.call(next.tool, next.args)
			s.wantChange(reply, walking, told, current)
			wantEqual(t, fmt.Sprint("isError of ", next.tool, next.args), reply.IsError, false)
			wantEqual(t, fmt.Sprint("an error in ", next.tool, next.args), reply.Structured["error"] != nil, next.isError)
			wantNoCorrection(t, s.call(next.tool, next.args))
			told = current
		}
		wantEqual(t, "the number of updates without a subscription", len(s.host.Updates()), 0)
	})
}

// A host that notes its cursor after it has finished talking has stepped over the change.
func TestNeverMissedWhenWrittenWhileTheHostWasTalking(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.Publish(walking, toTheShop)
		device := rigtest.Must(s.Clinic.NewDevice("Tablet", s.ID, false))(t)
		after := rigtest.Must(device.Plan(t.Context(), s.ID))(t).Cursor

		reply := s.call("whats_changed", map[string]any{"since": after})
		s.wantChange(reply, walking, toTheGate, toTheShop)
		wantEqual(t, "isError", reply.IsError, false)
		s.nothingOwed()
	})
}

// Writes race the polls, so they land just before and just after cursors, as
// close as the machine allows. Cursors that were times would drop or repeat some.
func TestNeverMissedInTheSameInstantAsACursor(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		const writes = 40
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		since := s.call("whats_changed", nil).Structured["asOf"]

		var author sync.WaitGroup
		defer author.Wait()
		author.Go(func() {
			for i := range writes {
				topic := fmt.Sprint("step_", i)
				if i == writes/2 {
					topic = walking
				}
				if _, err := s.Author.Publish(s.ID, topic, toTheShop); err != nil {
					t.Error(err)
				}
			}
		})
		seen, retractions := map[string]int{}, 0
		for deadline := time.Now().Add(rig.Patience); len(seen) < writes && time.Now().Before(deadline); {
			reply := s.call("whats_changed", map[string]any{"since": since})
			changed := changesIn(t, reply)
			for _, change := range changed {
				seen[change.URI]++
				wantEqual(t, "the number of reports of "+change.URI, seen[change.URI], 1)
			}
			if len(reply.Corrections) > 0 {
				s.wantChange(reply, walking, toTheGate, toTheShop)
				retractions++
			}
			since = reply.Structured["asOf"]
		}
		wantEqual(t, "the number of changes reported", len(seen), writes)
		wantEqual(t, "the number of retractions", retractions, 1)
	})
}

type reportedChange struct {
	URI       string
	Version   int
	Author    string
	ChangedAt time.Time
}

func changesIn(t *testing.T, reply rig.Reply) (changes []reportedChange) {
	t.Helper()
	if reply.IsError {
		t.Fatalf("whats_changed failed: %s", reply.Text)
	}
	rigtest.Check(t, json.Unmarshal([]byte(asJSON(t, reply.Structured["changed"])), &changes))
	return changes
}

func TestNeverMissedBecauseOfABadCursor(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(walking, toTheGate)
		cursor := wire.Cursor(fmt.Sprint(s.call("whats_changed", nil).Structured["asOf"]))
		future := rigtest.Must(cursor.Position())(t)
		future.Seq += 1000
		otherHistory := rigtest.Must(cursor.Position())(t)
		otherHistory.Digest[0]++

		for name, since := range map[string]any{
			"a timestamp":              time.Now().UTC().Format(time.RFC3339),
			"a future timestamp":       time.Now().Add(time.Hour).UTC().Format(time.RFC3339),
			"milliseconds":             fmt.Sprint(time.Now().UnixMilli()),
			"milliseconds as a number": time.Now().UnixMilli(),
			"a future cursor":          future.Cursor(),
			"another history's":        otherHistory.Cursor(),
			"another patient's":        commonPatient(t).Publish(walking, toTheGate).Cursor,
			"a truncated cursor":       cursor[:len(cursor)-2],
		} {
			reply := s.call("whats_changed", map[string]any{"since": since})
			if _, listed := reply.Structured["changed"]; !reply.IsError || listed {
				t.Errorf("%s as since: want an error and no list, got %v", name, reply.Structured)
			}
			wantEqual(t, "asOf after "+name, reply.Structured["asOf"], any(string(cursor)))
			wantInOrder(t, reply.Text, string(cursor))
		}

		written := s.Publish(walking, toTheShop)
		changes := changesIn(t, s.call("whats_changed", map[string]any{"since": cursor}))
		if len(changes) != 1 {
			t.Fatalf("want one change since the offered cursor, got %v", changes)
		}
		if got := changes[0]; got.URI != s.URI(walking) || got.Version != 2 || got.Author != rigtest.AuthorLabel || written.WrittenAt.Sub(got.ChangedAt).Abs() > time.Second {
			t.Errorf("got %+v for %+v", got, written.Published)
		}
	})
}

func TestNeverMissedWhileThePluginWasOff(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.host.Kill()
		s.Publish(walking, toTheShop)

		// Some hosts start the plugin once just to look at it.
		s.host.Restart()
		s.host.Subscribe(rig.Corrections)
		s.host.NextUpdate(rig.Corrections)
		rigtest.Must(s.host.Session.ListTools(t.Context(), nil))(t)
		rigtest.Check(t, s.host.Hangup())

		s.link.Refuse()
		s.host.Restart()
		s.wantChange(s.host.Call("list_topics", nil), walking, toTheGate, toTheShop)
	})
}

func TestNeverMissedWhenSubscribingLate(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.tell(woundCare, keepItDry)
		s.host.Subscribe(rig.Corrections)
		s.Publish(walking, toTheShop)
		s.host.NextUpdate(rig.Corrections)

		s.link.Refuse()
		s.host.Restart()
		s.host.Subscribe(s.URI(woundCare), s.URI(walking), rig.Corrections)
		wantEqual(t, "owed, on the topic", s.host.NextUpdate(s.URI(walking)).Owed, true)
		wantEqual(t, "owed, on the corrections", s.host.NextUpdate(rig.Corrections).Owed, true)
		wantEqual(t, "the number of updates of the unchanged topic", s.notified(s.URI(woundCare)), 0)
	})
}

func TestNeverMissedWhenSeveralTopicsChange(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(weight, partialWeight)
		s.tell(walking, toTheGate)
		s.tell(woundCare, keepItDry)
		s.follow(weight, walking, woundCare)
		s.push(weight, fullWeight)
		s.push(walking, toTheShop)
		s.push(woundCare, mayShower)

		// A topic's resource settles that topic alone.
		s.wantChange(s.read(walking), walking, toTheGate, toTheShop)
		reply := s.host.Read(rig.Corrections)
		wantEqual(t, "the number of corrections", len(reply.Corrections), 2)
		for _, view := range []string{reply.Text, reply.Speech, fmt.Sprint(reply.Meta["unsay/retraction"])} {
			wantPrefix(t, view, stopPhrase)
			wantInOrder(t, view, "weight bearing", quoted(partialWeight), quoted(fullWeight))
			wantInOrder(t, view, "wound care", quoted(keepItDry), quoted(mayShower))
			wantAbsent(t, view, toTheGate, toTheShop)
		}
		s.nothingOwed()
		wantEqual(t, "the text with nothing owed", s.host.Read(rig.Corrections).Text, "")
	})
}

func TestNeverMissedWhenAnOwedCorrectionChangesAgain(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)
		s.push(walking, toTheShop)
		s.host.NextUpdate(rig.Corrections)
		s.push(walking, toThePark)
		s.host.NextUpdate(rig.Corrections)
		wantAbsent(t, s.wantChange(s.host.Read(rig.Corrections), walking, toTheGate, toThePark), toTheShop)
	})
}

func TestNeverMissedWhenWithdrawnOrReinstated(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		const meanwhile = "Rest until we have spoken."
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)

		s.Withdraw(walking, "")
		s.host.NextUpdate(rig.Corrections)
		wantRetraction(t, s.read(walking), s.URI(walking), quoted(toTheGate), "withdrawn", "not replaced", "care team")
		s.nothingOwed()

		s.Publish(walking, toTheGate)
		s.host.NextUpdate(rig.Corrections)
		wantRetraction(t, s.read(walking), s.URI(walking), "withdrawn", quoted(toTheGate))

		s.Withdraw(walking, meanwhile)
		wantRetraction(t, s.call("list_topics", nil), s.URI(walking), quoted(toTheGate), "has been withdrawn. ", quoted(meanwhile))
	})
}

func TestNeverMissedWhenAnEndDatePasses(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(weight, partialWeight)
		s.follow(weight)
		ends := soon()
		s.push(weight, partialWeight, rig.EndsAt(ends))
		before := s.notified(rig.Corrections)
		waitPast(ends)
		wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), before)

		var reply rig.Reply
		rigtest.Until(t, "the end date to be noticed", func() bool {
			reply = s.call("list_topics", nil)
			return len(reply.Corrections) > 0
		})
		wantRetraction(t, reply, s.URI(weight), quoted(partialWeight), "ended")
		s.nothingOwed()

		s.Publish(weight, partialWeight)
		wantRetraction(t, s.call("list_topics", nil), s.URI(weight), "ended", quoted(partialWeight))
	})
}

func TestNeverMissedWhenAnEndDatePassedWhileTheDeviceWasOff(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(weight, fullWeight)
	s.follow(weight)
	ends := soon()
	s.push(weight, fullWeight, rig.EndsAt(ends))
	s.host.Kill()
	s.link.Refuse()
	waitPast(ends)
	s.host.Restart()

	// Offline, only its own clock says so: it must warn, whether or not it retracts yet.
	offline := s.host.Ask(weight)
	wantInOrder(t, offline.Text, "[ENDED")
	wantAbsent(t, offline.Speech, "In plain terms")
	s.link.Heal()
	if len(offline.Corrections) == 0 {
		wantRetraction(t, s.call("list_topics", nil), s.URI(weight), quoted(fullWeight), "ended")
	}
	s.nothingOwed()
}

func TestNeverMissedAfterJoiningWithANewInvite(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	rigtest.Check(t, rig.Join(s.home, s.Invite(s.link)))
	s.Publish(walking, toTheShop)
	s.host.Restart()
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
}

func TestNeverMissedByAClientOfTheRelaysChanges(t *testing.T) {
	t.Parallel()
	p := commonPatient(t)
	first := p.Publish(walking, toTheGate)
	second := p.Publish(walking, toTheShop)
	changes := rigtest.Must(p.Author.Changes(t.Context(), p.ID, first.Cursor))(t)
	if len(changes.Revisions) != 1 || record.HashOf(changes.Revisions[0].Envelope) != second.Hash || changes.Cursor != second.Cursor {
		t.Errorf("want the second revision alone, got %+v", changes)
	}

	future := rigtest.Must(second.Cursor.Position())(t)
	future.Seq++
	for _, since := range []wire.Cursor{wire.Cursor(time.Now().Format(time.RFC3339)), future.Cursor()} {
		// Starting again is as safe as refusing. An empty list is not.
		if changes, err := p.Author.Changes(t.Context(), p.ID, since); err != nil {
			wantInvalid(t, err, "since")
		} else if !changes.Reset || len(changes.Revisions) != 2 {
			t.Errorf("since %s got %+v", since, changes)
		}
	}
}
