package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func TestDeliveredMeansToldACallSettlesWordsThatRelayAndHomeHaveBothLost(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", wire.ForPatient)
	rollBack := kitchen.snapshot()
	h.Publish(tablets, takeOne)
	wantWords(t, kitchen.hear(), takeOne)
	rollBack()
	rigtest.Until(t, "the relay to hear of the lost words", func() bool { return h.history()[0].Status == wire.StatusDiverged })

	kitchen.host.Kill()
	rigtest.Check(t, os.Remove(filepath.Join(kitchen.home, "state.log")))
	kitchen.host.Restart()
	kitchen.host.Sync()
	h.shows("owed overdue: received!")
	h.telephone("Told her to take two.")
	kitchen.hear()
	h.Publish(tablets, takeSix)
	kitchen.wantChange(kitchen.hear(), tablets, takeTwo, takeSix)
	h.shows("delivered/given: given")
}

func TestNeverBackwardsInTheRoomThatMissedTheLostRevision(t *testing.T) {
	for _, ending := range []string{"resolved", "revoked"} {
		t.Run(ending, func(t *testing.T) {
			h := newHousehold(t)
			h.Publish(tablets, takeTwo)
			kitchen, bedroom := h.room("Kitchen", wire.ForPatient, playbackReports), h.room("Bedroom", wire.ForPatient, playbackReports)
			author := kitchen.ctlAuthor()
			kitchen.hear()
			h.shows("delivered/played: played not_needed")
			bedroom.host.Kill()
			h.Publish(tablets, takeOne)
			rollBack := kitchen.snapshot()
			h.Publish(tablets, takeTwo)
			kitchen.hear()
			rollBack()
			rigtest.Until(t, "the divergence", func() bool {
				return slices.ContainsFunc(h.history(), func(d wire.Delivery) bool { return d.Status == wire.StatusDiverged })
			})

			bedroom.host.Restart()
			for range 2 {
				reply := bedroom.finish(bedroom.host.Ask(tablets))
				wantEqual(t, "confirmed", reply.Confirmed, false)
				wantInOrder(t, strings.ToLower(reply.Speech), "no longer confirm", "ask your care team")
			}
			if ending == "resolved" {
				rigtest.Must(author.Run("publish", h.ID, tablets, takeSix, "--resolve"))(t)
			} else {
				h.revoke("Kitchen")
			}
			wantAbsent(t, bedroom.ask(tablets).Speech, "no longer confirm")
		})
	}
}
