package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// A desk is a household as its surgeon sees it from a terminal.
type desk struct {
	household
	ctl rig.Ctl
}

func newDesk(t *testing.T) desk {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	return desk{h, ctlAuthor(t, h.Patient, nil)}
}

// reads waits for the relay to reach a summary, and checks what receipts then prints.
func (d desk) reads(summary string, wants ...string) string {
	d.t.Helper()
	d.shows(summary)
	return ctlExits(d.t, d.ctl, 0, []string{"receipts", d.ID}, wants...).Stdout
}

func TestReceiptsNeverHeadGivenAsDelivered(t *testing.T) {
	d := newDesk(t)
	kitchen := d.room("Kitchen", wire.ForPatient)
	kitchen.hear()
	wantAbsent(t, d.reads("delivered/given: given", "version 1: given to the assistant"), "delivered")
	waited := ctlExits(t, d.ctl, 0, []string{"publish", d.ID, tablets, takeTwo, "--wait"}, "version 2: given to the assistant")
	d.reads("delivered/given: not_needed", "already had these words: handed to the assistant")
	wantAbsent(t, waited.Stdout+waited.Stderr, "delivered")
	wantAbsent(t, ctlExits(t, d.ctl, 0, []string{"receipts", d.ID, tablets}).Stdout, "delivered")
	ctlExits(t, d.ctl, 0, []string{"receipts", d.ID, "--json"}, `"status": "delivered"`, `"evidence": "given"`)

	kitchen.host.Kill()
	ctlExits(t, d.ctl, 3, []string{"publish", d.ID, tablets, takeTwo, "--ends", "1 Oct 2099", "--wait", "--wait-timeout", "1ms"}, "or their latest dates")
}

func TestReceiptsTellACarerAndAPartFromThePatientAndTheWhole(t *testing.T) {
	d := newDesk(t)
	kitchen, phone := d.room("Kitchen", wire.ForPatient, playbackReports), d.room("Phone", wire.ForCarer, playbackReports)
	phone.hear()
	d.reads("not_told overdue: not_told played", "patient not told (only a carer's device", "Phone (a carer's device): played", "Telephone the patient")
	reply := kitchen.ask(tablets)
	d.reads("not_told overdue: playing played", "playing (the device has yet to report", "Kitchen: playing")
	kitchen.host.Report(reply.PlaybackID, "interrupted")
	d.reads("not_told overdue: interrupted played", "heard in part", "Kitchen: interrupted")
	kitchen.hear()
	d.reads("delivered/played: played played", "version 1: delivered, played")
	d.Publish(tablets, takeOne)
	kitchen.hear()
	d.reads("owed overdue: played received!", "owed (a carer is still owed")
}

func TestRevokeWarnsOfWhatIsOwedAndACallPutsItRight(t *testing.T) {
	d := newDesk(t)
	d.strand()
	d.Publish(walking, toTheGate)
	out := ctlExits(t, d.ctl, 0, []string{"revoke", "Kitchen"})
	wantInOrder(t, out.Stderr, "Kitchen still owes a correction on: tablets.", "latest version of: walking.", "can no longer take back")
	wantAbsent(t, out.Stdout, "Warning")
	d.reads("owed overdue: played pending!", "Kitchen (revoked): gave other words, and can no longer take them back; tell the patient")
	wantAbsent(t, ctlExits(t, d.ctl, 0, []string{"handled", d.ID, tablets}, "corrected by the care team").Stdout, "owed", "delivered")
}

func TestReceiptsSendTheCallToTheCarerWhoHoldsOldWords(t *testing.T) {
	d := newDesk(t)
	kitchen, phone := d.room("Kitchen", wire.ForPatient, playbackReports), d.room("Son's phone", wire.ForCarer, playbackReports)
	phone.hear()
	d.Publish(tablets, takeOne)
	d.reads("owed overdue: not_told received!", "Telephone the patient and the carer, then")
	kitchen.hear()
	d.reads("owed overdue: played received!", "Telephone the carer, then")
	d.revoke("Son's phone")
	d.reads("owed overdue: played pending!", "Telephone the carer, then")
	ctlExits(t, d.ctl, 0, []string{"handled", d.ID, tablets}, "So was the carer who used Son's phone (revoked)")
}

func TestReceiptsKeepEveryCallAndSayWhyOneLapsed(t *testing.T) {
	d := newDesk(t)
	kitchen := d.room("Kitchen", wire.ForPatient)
	d.shows("not_told overdue: not_told")
	kitchen.link.Refuse()
	d.Publish(tablets, takeOne)
	d.telephone("Left a message.")
	ctlExits(t, d.ctl, 0, []string{"handled", d.ID, tablets, "Spoke to her."})
	kitchen.host.Ask(tablets)
	kitchen.link.Heal()
	d.reads("owed overdue: received!", "(no longer counts: a device has since reported giving other words)\n  | Spoke to her.")
	d.Publish(tablets, takeSix)
	d.reads("owed overdue: received! pending!", "Telephone call: the care team told the patient other words")
	wantInOrder(t, ctlExits(t, d.ctl, 0, []string{"receipts", d.ID, tablets}).Stdout,
		"version 2: superseded", "Handled by Your physio", "the words have changed since", "Left a message.", "Handled by Your surgeon", "Spoke to her.", "version 1")
}

func TestReceiptsKeepTheWordsApartFromTheirEnd(t *testing.T) {
	d := newDesk(t)
	kitchen := d.room("Kitchen", wire.ForPatient, playbackReports)
	ends := soon()
	kitchen.tell(tablets, takeOne, rig.EndsAt(ends))
	waitPast(ends)
	d.shows("owed overdue: received!")
	kitchen.hear()
	d.shows("delivered/played: played")
	ctlExits(t, d.ctl, 0, []string{"receipts", d.ID, tablets}, "Kitchen: played (played to the end)", "Kitchen: played (news that it has ended: played to the end)")
}

func TestReceiptsWarnOfACopiedHome(t *testing.T) {
	d := newDesk(t)
	original := d.room("Kitchen", wire.ForPatient)
	d.shows("not_told overdue: not_told")
	original.start(rig.HostConfig{Home: original.copyHome()}).hear()
	rigtest.Until(t, "the warning", func() bool {
		out := rigtest.Must(d.ctl.Run("receipts", d.ID))(t).Stdout
		return strings.Contains(out, "WARNING: two copies of Kitchen") && strings.Contains(out, "Run unsayctl revoke")
	})
}

func TestReceiptsAreUnconfirmedAfterARestore(t *testing.T) {
	d := newDesk(t)
	kitchen := d.room("Kitchen", wire.ForPatient, playbackReports)
	kitchen.hear()
	d.shows("delivered/played: played")
	kitchen.host.Kill()
	d.relay.Kill()
	file := filepath.Join(t.TempDir(), "backup")
	rigtest.Must(d.relay.Run("backup", file))(t)
	rigtest.Must(d.relay.Run("restore", file, "--replace"))(t)
	rigtest.Check(t, d.relay.Start())
	wantAbsent(t, ctlExits(t, d.ctl, 0, []string{"receipts", d.ID}, "unconfirmed (a device has not reported since", "Have each device switched on").Stdout, "delivered")
}

// These answers are put in the relay's mouth, since no host in the rig leads to them.
func TestReceiptsWordTheRarerAnswers(t *testing.T) {
	d := newDesk(t)
	d.room("Kitchen", wire.ForPatient)
	var answer atomic.Pointer[wire.Delivery]
	relay := httputil.NewSingleHostReverseProxy(rigtest.Must(url.Parse(d.relay.URL))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/receipts") {
			relay.ServeHTTP(w, r)
		} else if a := answer.Load(); a != nil {
			_ = json.NewEncoder(w).Encode(wire.Page[*wire.Delivery]{Items: []*wire.Delivery{a}})
		} else {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(front.Close)
	ctl := ctlAuthor(t, d.Patient, rigtest.Proxy(t, front.Listener.Addr().String()))
	ctlExits(t, ctl, 0, []string{"revoke", "Kitchen"}, "could not check what Kitchen still owes", "Revoked the device")

	for want, delivery := range map[string]wire.Delivery{
		"0: announced (sent to a loudspeaker":   {Status: wire.StatusDelivered, Evidence: wire.EvidenceAnnounced},
		"0: delivered, acknowledged":            {Status: wire.StatusDelivered, Evidence: wire.EvidenceAcknowledged},
		"0: given out":                          {Status: wire.StatusDelivered},
		"incomplete: the patient may hold":      {Status: wire.StatusOwed, Receipts: []wire.DeviceState{{Label: "The relay's record is incomplete", State: wire.Pending, Owed: true}}},
		"end date has changed since the call":   {Status: wire.StatusNotReceived, Overdue: true, Handled: &wire.Handled{At: time.Now()}},
		"but the correction was only handed to": {Status: wire.StatusDelivered, Receipts: []wire.DeviceState{{Device: "d", State: wire.Played, Evidence: wire.EvidenceGiven}}},
	} {
		answer.Store(&delivery)
		ctlExits(t, ctl, 0, []string{"receipts", d.ID}, want)
	}
}
