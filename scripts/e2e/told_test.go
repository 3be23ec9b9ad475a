package e2e

import (
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestOnlyWhatWasToldFirstReadRetractsNothing(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(weight, noWeight)
		s.Publish(weight, partialWeight)
		s.Publish(walking, toTheGate)
		s.Publish(walking, toTheShop)
		s.nothingOwed()

		wantWords(t, s.read(weight), partialWeight)
		wantWords(t, s.ask(walking), toTheShop)
		wantAbsent(t, everythingSent(s.host.Plugin), noWeight, toTheGate)
	})
}

func TestOnlyWhatWasToldSkipsVersionsNeverHeard(t *testing.T) {
	t.Parallel()
	for name, mishap := range map[string]func(*scene){
		"link drops": func(*scene) {},
		"plugin killed": func(s *scene) {
			s.host.Restart()
			s.host.Subscribe(s.URI(weight))
		},
		"relay killed": func(s *scene) { rigtest.Check(s.t, s.relay.Restart()) },
	} {
		t.Run(name, func(t *testing.T) {
			rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
				s := ownScene(t, era, rig.RelayConfig{})
				s.Publish(weight, noWeight)
				s.tell(weight, partialWeight)
				s.follow(weight)

				s.link.Refuse()
				s.Publish(weight, toeTouch)
				s.Publish(weight, fullWeight)
				mishap(s)
				s.link.Heal()

				wantEqual(t, "owed", s.host.NextUpdate(s.URI(weight)).Owed, true)
				reply := s.read(weight)
				s.wantChange(reply, weight, partialWeight, fullWeight)
				wantEqual(t, "the version", reply.Version, 4)
				wantEqual(t, "the version told", reply.Meta["unsay/previousVersion"], any(2.0))
				wantEqual(t, "the words told", reply.Meta["unsay/previousValue"], any(partialWeight))
				s.nothingOwed()
				wantEqual(t, "the number of updates", s.notified(s.URI(weight)), 1)
				wantAbsent(t, everythingSent(s.host.Plugin), toeTouch, noWeight)
			})
		})
	}
}

func TestOnlyWhatWasToldOldVersionLeavesTheLedgerAlone(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(weight, noWeight)
		s.tell(weight, partialWeight)
		s.Publish(walking, toTheGate)
		s.Publish(walking, toTheShop)
		s.follow(weight, walking)
		readOld := func(topic, version, words string) {
			t.Helper()
			reply := s.read(topic + version)
			wantPrefix(t, reply.Text, "[SUPERSEDED")
			wantInOrder(t, reply.Text, s.URI(topic))
			wantInOrder(t, reply.Text, words)
			wantNoCorrection(t, reply)
		}

		// It makes nothing owed, whether the topic was told or not.
		readOld(weight, "/v1", noWeight)
		readOld(walking, "/v1", toTheGate)
		wantEqual(t, "owed for a topic never told", s.push(walking, toThePark).Owed, false)
		s.nothingOwed()

		// And it settles nothing that is.
		s.push(weight, fullWeight)
		readOld(weight, "/v1", noWeight)
		readOld(weight, "/v2", partialWeight)
		wantAbsent(t, s.wantChange(s.read(weight), weight, partialWeight, fullWeight), noWeight)
	})
}

func TestOnlyWhatWasToldCurrentVersionByNumberCounts(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.Publish(walking, toTheGate)
	s.follow(walking)
	wantWords(t, s.read(walking+"/v1"), toTheGate)
	s.push(walking, toTheShop)
	s.wantChange(s.read(walking), walking, toTheGate, toTheShop)
}

func TestOnlyWhatWasToldListingATopicTellsNothing(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(walking, toTheGate)
		s.follow(walking)
		wantInOrder(t, s.call("list_topics", nil).Text, walking)
		wantInOrder(t, asJSON(t, s.call("whats_changed", nil).Structured["changed"]), s.URI(walking))
		wantInOrder(t, asJSON(t, rigtest.Must(s.host.Session.ListResources(t.Context(), nil))(t)), s.URI(walking))

		wantEqual(t, "owed", s.push(walking, toTheShop).Owed, false)
		s.nothingOwed()
		wantEqual(t, "the number of calls to stop", s.notified(rig.Corrections), 0)
		wantAbsent(t, everythingSent(s.host.Plugin), toTheGate, toTheShop)
	})
}

func TestOnlyWhatWasToldToThisListener(t *testing.T) {
	t.Parallel()
	ada := newScene(t, rig.Legacy)
	carer := ada.start(rig.HostConfig{Era: rig.Modern, Flags: []string{"--listener", "carer"}})
	visitor := ada.start(rig.HostConfig{Env: []string{"UNSAY_LISTENER=visitor"}})
	otherDevice := ada.start(rig.HostConfig{Home: ada.Enrol(nil)})

	ada.tell(walking, toTheGate)
	wantNoCorrection(t, carer.tell(walking, toTheShop))
	ada.Publish(walking, toThePark)

	wantWords(t, visitor.ask(walking), toThePark)
	wantWords(t, otherDevice.ask(walking), toThePark)
	wantAbsent(t, carer.wantChange(carer.ask(walking), walking, toTheShop, toThePark), toTheGate)
	wantAbsent(t, ada.wantChange(ada.ask(walking), walking, toTheGate, toThePark), toTheShop)
}
