package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestUnsayctlShowsALostCourseAndResolvesNoneOfItUnasked(t *testing.T) {
	t.Parallel()
	const topic, dose, later = "antibiotic", "Take 500 mg twice a day.", "Take 250 mg once a day."
	older := t.TempDir()
	relay := rigtest.Relay(t, rig.RelayConfig{})
	ada := rigtest.NewPatient(t, rigtest.Clinic(t, relay))
	ctl, home := ctlAuthor(t, ada, nil), ada.Enrol(nil)
	ada.Publish(topic, "Take 250 mg twice a day.")
	rigtest.Check(t, os.CopyFS(older, os.DirFS(relay.Dir)))
	host := rigtest.StartHost(t, rig.HostConfig{Home: home})
	host.Sync()
	host.Ask(topic)
	noon := time.Date(2099, 1, 4, 12, 0, 0, 0, time.UTC)
	ada.Publish(topic, dose, rig.EndsAt(noon), rig.Stage(noon.Add(-48*time.Hour), later))
	host.Sync()
	relay.Dir = older
	rigtest.Check(t, relay.Restart())
	receiptsBecome(t, ada, "diverged: diverged")

	publish := func(flags ...string) []string { return append([]string{"publish", ada.ID, topic, dose}, flags...) }
	ctlExits(t, ctl, 1, publish(), "Ends 4 Jan 2099", later, "--resolve")
	ctlExits(t, ctl, 1, publish("--resolve"), "Ends 4 Jan 2099", "--ends", "Nothing was published.")
	ctlExits(t, ctl, 1, publish("--resolve", "--ends", "4 Jan 2099"), later, "--drop-stages", "Nothing was published.")
	ctlExits(t, ctl, 0, publish("--resolve", "--ends", "4 Jan 2099", "--drop-stages"), "Published antibiotic version 2", "Ends 4 Jan 2099")
}
