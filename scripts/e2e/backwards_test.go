package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestNeverBackwardsOnARefusedOrReplayedWrite(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, _ *rig.Redis) {
		s := ownScene(t, rig.Modern, config)
		first := s.Publish(weight, fullWeight)
		late := rigtest.Must(s.Author.Sign(s.Author.Draft(s.ID, weight, toeTouch)))(t)
		s.tell(weight, noWeight)
		s.follow(weight)
		before := rigtest.Must(s.Author.Plan(t.Context(), s.ID))(t).Cursor
		answers := map[wire.Code]bool{}
		refused := func(problem wire.Problem) {
			t.Helper()
			if answers[problem.Code] {
				t.Errorf("the code %q answers two different faults: %s", problem.Code, problem.Detail)
			}
			answers[problem.Code] = true
			wantEqual(t, "the cursor", rigtest.Must(s.Author.Plan(t.Context(), s.ID))(t).Cursor, before)
		}

		replayed := rigtest.Must(s.Author.Post(first))(t)
		wantEqual(t, "a replay's answer", asJSON(t, replayed.Published), asJSON(t, first.Published))

		conflict := wantProblem(t, errorOf(s.Author.Post(late)), http.StatusConflict)
		if conflict.Code != wire.CodeConflict || conflict.Current == nil || conflict.Current.Text != noWeight {
			t.Errorf("a stale prev should get the current revision, got %+v", conflict)
		}
		refused(conflict)

		capitalised := func(c *record.Claims) { c.Audience = "Assistant" }
		misspelt := wantInvalid(t, errorOf(s.Author.Publish(s.ID, "note", toTheGate, capitalised)), "audience")
		wantInOrder(t, misspelt.Detail, "assistant")
		refused(misspelt)
		refused(wantInvalid(t, errorOf(s.Author.Publish(s.ID, weight, fullWeight, rig.Internal)), "audience"))

		locum := rigtest.Must(s.Clinic.NewAuthor("A locum", s.ID))(t)
		impostor := *s.Author
		impostor.Key = locum.Key
		refused(wantProblem(t, errorOf(impostor.Publish(s.ID, weight, fullWeight)), 400, 401, 403, 422))

		rigtest.Check(t, s.Clinic.Revoke(locum.ID))
		revoked := wantProblem(t, errorOf(locum.Publish(s.ID, weight, fullWeight)), http.StatusForbidden)
		wantEqual(t, "the code", revoked.Code, wire.CodeRevoked)
		refused(revoked)

		wantWords(t, s.ask(weight), noWeight)
		wantEqual(t, "the number of updates", len(s.host.Updates()), 0)
	})
}

func TestNeverBackwardsWhenAuthorsWriteAtOnce(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, _ *rig.Redis) {
		s := ownScene(t, rig.Legacy, config)
		s.tell(walking, toTheGate)
		var drafts []rig.Written
		for i := range 8 {
			drafts = append(drafts, rigtest.Must(s.Author.Sign(s.Author.Draft(s.ID, walking, fmt.Sprintf("Walk for %d minutes.", i+2))))(t))
		}
		winners := make(chan string, len(drafts))
		var posts sync.WaitGroup
		for _, draft := range drafts {
			posts.Go(func() {
				if _, err := s.Author.Post(draft); err == nil {
					winners <- draft.Claims.Text
				} else if !client.HasCode(err, wire.CodeConflict) {
					t.Error(err)
				}
			})
		}
		posts.Wait()
		if len(winners) != 1 {
			t.Fatalf("%d writes were accepted as version 2", len(winners))
		}
		s.wantChange(s.ask(walking), walking, toTheGate, <-winners)
	})
}

// snapshot copies the relay's folder, and returns a function that puts the copy back.
func (s *scene) snapshot() (rollBack func()) {
	s.t.Helper()
	s.relay.Kill()
	copied := s.t.TempDir()
	rigtest.Check(s.t, os.CopyFS(copied, os.DirFS(s.relay.Dir)))
	rigtest.Check(s.t, s.relay.Start())
	return func() {
		s.t.Helper()
		s.relay.Kill()
		journal := rigtest.Must(os.ReadFile(filepath.Join(copied, "journal")))(s.t)
		rigtest.Check(s.t, os.WriteFile(journalOf(s.relay), journal, 0o600))
		rigtest.Check(s.t, s.relay.Start())
		rigtest.Check(s.t, s.Author.Refresh(s.ID))
	}
}

func TestNeverBackwardsWhenTheRelayLosesARevision(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := ownScene(t, era, rig.RelayConfig{})
		s.Publish(weight, fullWeight)
		s.tell(walking, toTheGate)
		rollBack := s.snapshot()
		lost := s.Publish(weight, noWeight)
		wantWords(t, s.ask(weight), noWeight)
		s.follow(weight)

		// The old words come back with later dates, and with the lost version's number and a higher one.
		s.link.Refuse()
		rollBack()
		s.Publish(weight, fullWeight)
		s.Publish(weight, fullWeight)
		s.Publish(walking, toTheGate)
		s.link.Heal()

		s.host.NextUpdate(rig.Corrections)
		wantRetraction(t, s.host.Read(rig.Corrections), s.URI(weight), "can no longer confirm", "ask your care team")
		for range 2 {
			reply := s.host.Ask(weight)
			wantWords(t, reply, noWeight)
			wantInOrder(t, reply.Text, "[UNCONFIRMED")
			wantEqual(t, "confirmed", reply.Confirmed, false)
			wantWords(t, s.ask(walking), toTheGate)
			wantAbsent(t, everythingSent(s.host.Plugin), fullWeight)
			s.host.Restart()
		}

		rigtest.Until(t, "the relay to learn of the divergence", func() bool {
			preview := rigtest.Must(s.Author.Preview(t.Context(), s.ID, wire.Draft{Topic: weight, Text: partialWeight}))(t)
			return len(preview.Diverged) > 0
		})
		problem := wantProblem(t, errorOf(s.Author.Publish(s.ID, weight, partialWeight)), http.StatusConflict)
		wantEqual(t, "the code", problem.Code, wire.CodeDiverged)
		wantInOrder(t, asJSON(t, problem), fullWeight, noWeight)

		s.Publish(weight, partialWeight, func(c *record.Claims) { c.Resolves = []record.Hash{lost.Hash} })
		s.wantChange(s.ask(weight), weight, noWeight, partialWeight)
		wantWords(t, s.ask(weight), partialWeight)
	})
}

func TestNeverBackwardsRaisesNoAlarmWhenOnlyAReconfirmationIsLost(t *testing.T) {
	t.Parallel()
	s := ownScene(t, rig.Legacy, rig.RelayConfig{})
	s.Publish(walking, toTheGate)
	rollBack := s.snapshot()
	s.tell(walking, toTheGate)
	rollBack()
	wantWords(t, s.ask(walking), toTheGate)
	s.Publish(walking, toTheShop)
	wantAbsent(t, s.wantChange(s.ask(walking), walking, toTheGate, toTheShop), "no longer confirm")
}

func TestNeverBackwardsWhenTheRelayLosesAWithdrawalAndAWholeTopic(t *testing.T) {
	t.Parallel()
	s := ownScene(t, rig.Modern, rig.RelayConfig{})
	s.Publish(weight, fullWeight)
	rollBack := s.snapshot()
	s.Withdraw(weight, "")
	s.tell(walking, toTheGate)
	s.follow()
	rollBack()

	s.host.NextUpdate(rig.Corrections)
	wantRetraction(t, s.host.Read(rig.Corrections), s.URI(walking), "can no longer confirm")
	for topic, want := range map[string]string{walking: toTheGate, weight: "withdrawn"} {
		reply := s.host.Ask(topic)
		wantNoCorrection(t, reply)
		wantInOrder(t, reply.Text, "[UNCONFIRMED", want)
	}
	wantEqual(t, "whats_changed's confirmed", s.host.Call("whats_changed", nil).Confirmed, false)
	wantAbsent(t, everythingSent(s.host.Plugin), fullWeight)
}
