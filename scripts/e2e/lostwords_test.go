package e2e

import (
	"os"
	"path/filepath"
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
