package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func TestATablesSwapIsHeardAsItsDryRunSaid(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	ada.Publish("warfarin", "Take one warfarin tablet each evening.")
	ctl, host := ctlAuthor(t, ada, nil), rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil)})
	host.Ask("warfarin")
	rigtest.Until(t, "the relay to learn what was told", func() bool {
		all, err := ada.Clinic.Admin.Receipts(t.Context(), ada.ID)
		return err == nil && all[0].Status == wire.StatusDelivered
	})
	table := filepath.Join(t.TempDir(), "swap.csv")
	rigtest.Check(t, os.WriteFile(table, []byte("Topic,Text,Action,Replaced by\nApixaban,Take one apixaban tablet twice a day.,,\nWarfarin,,withdraw,Apixaban\n"), 0o600))

	var dry struct {
		Patients []struct{ Preview wire.SetPreview }
	}
	rigtest.Check(t, json.Unmarshal([]byte(ctlExits(t, ctl, 0, []string{"apply", table, "--patient", ada.ID, "--dry-run", "--json"}).Stdout), &dry))
	ctlExits(t, ctl, 0, []string{"apply", table, "--patient", ada.ID}, "Published 2 changes")
	var said []string
	for _, c := range host.Sync() {
		said = append(said, c.Retraction)
	}
	got, want := strings.Join(said, " "), dry.Patients[0].Preview.Listeners[0].Speech
	if !strings.Contains(got, "Instead") || !strings.Contains(got, "twice a day") || previewAge.ReplaceAllString(got, "AGE") != previewAge.ReplaceAllString(want, "AGE") {
		t.Errorf("the preview: %s\nthe plugin:  %s", want, got)
	}
}
