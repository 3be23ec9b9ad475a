package e2e

import (
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// ctlAuthor enrols unsayctl as another of the patient's authors.
func (s *scene) ctlAuthor() rig.Ctl {
	s.t.Helper()
	ctl := rig.Ctl{Home: s.t.TempDir()}
	rigtest.Must(ctl.Run("join", rigtest.Must(s.Clinic.AuthorInvite("Your surgeon", s.ID))(s.t)))(s.t)
	return ctl
}

// wantDiverged checks that the listener is warned once, and that the device keeps its own words and never says the relay's.
func (s *scene) wantDiverged(topic, held, relays string) {
	s.t.Helper()
	from := len(everythingSent(s.host.Plugin))
	wantRetraction(s.t, s.call("whats_changed", nil), s.URI(topic), "can no longer confirm", "ask your care team")
	for range 2 {
		reply := s.host.Ask(topic)
		wantWords(s.t, reply, held)
		wantInOrder(s.t, reply.Text, "[UNCONFIRMED", "can no longer confirm")
		wantEqual(s.t, "confirmed", reply.Confirmed, false)
		wantNoCorrection(s.t, s.host.Read(rig.Corrections))
		wantAbsent(s.t, everythingSent(s.host.Plugin)[from:], relays)
		s.host.Restart()
		from = 0
	}
}

func (s *scene) overdueDivergences() []wire.Delivery {
	s.t.Helper()
	overdue := rigtest.Must(s.Author.Overdue(s.t.Context()))(s.t)
	return slices.DeleteFunc(overdue, func(d wire.Delivery) bool { return d.Status != wire.StatusDiverged })
}

// wantResolved checks that the clinician is shown a divergence, cannot write past it, and can put it right.
func (s *scene) wantResolved(ctl rig.Ctl, topic, held, relays, right string) {
	t := s.t
	t.Helper()
	rigtest.Until(t, "the divergence to be overdue", func() bool { return len(s.overdueDivergences()) > 0 })
	wantEqual(t, "the words that the device reports", s.overdueDivergences()[0].Diverged[0].Held.Text, held)
	listed, _ := ctl.Run("overdue") // its exit code says that something is
	wantInOrder(t, listed.Stdout, s.ID)

	problem := wantProblem(t, errorOf(s.Author.Publish(s.ID, topic, right)), http.StatusConflict)
	wantEqual(t, "the code", problem.Code, wire.CodeDiverged)
	wantEqual(t, "the relay's wording", problem.Current.Text, relays)
	wantEqual(t, "the device's wording", problem.Diverged[0].Held.Text, held)
	refused, err := ctl.Run("publish", s.ID, topic, right)
	if err == nil {
		t.Fatal("unsayctl published past a divergence without --resolve")
	}
	for _, part := range []string{held, relays, "--resolve"} {
		wantInOrder(t, refused.Stderr, part)
	}

	rigtest.Must(ctl.Run("publish", s.ID, topic, right, "--resolve"))(t)
	wantAbsent(t, s.wantChange(s.ask(topic), topic, held, right), "no longer confirm")
	wantWords(t, s.ask(topic), right)
	s.nothingOwed()
	wantEqual(t, "the divergences still overdue", len(s.overdueDivergences()), 0)
}

// backUp takes a backup of the running relay, and returns a function that restores
// it while the device is away.
func (s *scene) backUp() (restore func()) {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "backup")
	rigtest.Must(s.relay.Run("backup", file))(s.t)
	return func() {
		s.t.Helper()
		s.link.Refuse()
		s.relay.Kill()
		rigtest.Must(s.relay.Run("restore", "--replace", file))(s.t)
		rigtest.Check(s.t, s.relay.Start())
		rigtest.Check(s.t, s.Author.Refresh(s.ID))
	}
}

func TestNeverBackwardsWhenOldWordsAreReconfirmedAfterARestore(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, _ *rig.Redis) {
		s := ownScene(t, rig.Modern, config)
		ctl := s.ctlAuthor()
		s.tell(weight, fullWeight)
		restore := s.backUp()
		s.tell(weight, noWeight)

		restore()
		for _, date := range []string{"1 Mar 2099", "2 Mar 2099"} { // to the lost version, and past it
			rigtest.Must(ctl.Run("confirm", s.ID, weight, "--stale-after", date))(t)
		}
		rigtest.Check(t, s.Author.Refresh(s.ID))
		s.link.Heal()
		s.wantDiverged(weight, noWeight, fullWeight)
		s.wantResolved(ctl, weight, noWeight, fullWeight, partialWeight)
	})
}

func TestNeverBackwardsWhenARequestIsReplayedAfterARestore(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, _ *rig.Redis) {
		s := ownScene(t, rig.Legacy, config)
		ctl := s.ctlAuthor()
		s.Publish(weight, partialWeight)
		restore := s.backUp()
		captured := s.Publish(weight, fullWeight)
		s.tell(weight, noWeight)

		restore()
		rigtest.Must(s.Author.Post(captured))(t) // its prev is current again, so the relay cannot tell
		s.link.Heal()
		s.wantDiverged(weight, noWeight, fullWeight)
		s.wantResolved(ctl, weight, noWeight, fullWeight, toeTouch)
	})
}

// Here the restore alone changes no words, so the device follows it, and must still know what came after.
func TestNeverBackwardsWhenAnUndoneChangeIsReplayedAfterARestore(t *testing.T) {
	t.Parallel()
	s := ownScene(t, rig.Modern, rig.RelayConfig{})
	ctl := s.ctlAuthor()
	s.Publish(weight, noWeight)
	restore := s.backUp()
	mistake := s.Publish(weight, fullWeight)
	s.tell(weight, noWeight)

	restore()
	s.link.Heal()
	wantWords(t, s.ask(weight), noWeight)
	rigtest.Must(s.Author.Post(mistake))(t)
	s.wantDiverged(weight, noWeight, fullWeight)
	s.wantResolved(ctl, weight, noWeight, fullWeight, toeTouch)
}
