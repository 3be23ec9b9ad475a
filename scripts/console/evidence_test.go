package console

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

const (
	headline = ".standing"
	reports  = "--playback-reports"
)

func hearOut(host *rigtest.Host) {
	host.Sync()
	host.Report(host.Ask(weight).PlaybackID, "finished")
}

func (b *tab) recordCall(note string) {
	b.t.Helper()
	b.click("I told them myself")
	b.fill("Note", note)
	b.click("Mark as handled")
	b.seeIn(".receipts", note)
}

func TestGivenIsNeverHeadedDelivered(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	kitchen, _ := c.device("Kitchen speaker", wire.ForPatient)
	kitchen.Ask(weight)
	b := c.physio()
	b.seeIn(headline, "Given to the assistant")
	c.publish(weight, partial)
	b.see("Already had these words: given to the assistant")
	b.lacks("Delivered")

	c.publish(weight, full)
	kitchen.Sync()
	bedroom, _ := c.speaker("Bedroom speaker", reports)
	hearOut(bedroom)
	b.see("Bedroom speaker Played to the end", "does not report whether it spoke")
	b.lacks("Delivered")
	b.inspect("plan-given")
	b.click("History")
	b.seeIn(`li[data-key="3"] `+headline, "Given to the assistant")
	b.lacks("Delivered")

	b.click("Care plan")
	kitchen.Kill()
	c.publish(weight, full, rig.EndsAt(time.Now().Add(time.Hour)))
	b.seeIn(headline, "Not received", "or their latest dates")
}

func TestACarerAndAPartAreNotThePatientAndTheWhole(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	kitchen, _ := c.device("Kitchen speaker", wire.ForPatient, reports)
	phone, _ := c.device("Son’s phone", wire.ForCarer, reports)
	hearOut(phone)
	b := c.physio()
	b.see("Patient not told Only a carer’s device", "Son’s phone Carer’s device Played to the end")
	b.inspect("plan-carer")
	reply := kitchen.Ask(weight)
	b.see("Playing now The device has yet", "Kitchen speaker Playing now")
	kitchen.Report(reply.PlaybackID, "interrupted")
	b.see("Heard in part", "Kitchen speaker Cut short")
	b.lacks("asked")
	c.publish(weight, full)
	b.seeIn(headline, "Not corrected yet")
	kitchen.Report(kitchen.Ask(weight).PlaybackID, "finished")
	b.seeIn(headline, "Carer not corrected yet")
}

func TestRevokingWarnsOfWhatIsOwedAndACallPutsItRight(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	kitchen, _ := c.speaker("Kitchen speaker", reports)
	hearOut(kitchen)
	b := c.physio()
	b.seeIn(headline, "Delivered: played to the end")
	kitchen.Kill()
	c.publish(weight, full)
	c.publish("wound_care", "Keep the dressing dry.")
	bedroom, _ := c.speaker("Bedroom speaker", reports)
	hearOut(bedroom)

	b.click("Devices")
	b.click("Revoke Kitchen speaker")
	b.seeIn("dialog", "It still owes a correction on: Weight bearing Once", "latest version of: Wound care", "can no longer take back")
	b.inspect("revoke-owing")
	b.click("Revoke access")
	b.see("Revoked on")
	b.click("Care plan")
	b.seeIn(card(weight), "Not corrected yet", "Kitchen speaker (revoked) Gave other words", "Tell the patient yourself")
	b.inspect("plan-revoked")
	b.recordCall("Spoke to her.")
	b.seeIn(card(weight), "Corrected by the care team")
	b.lacks("Delivered", "Not corrected")
}

func TestEveryCallIsKeptAndOneThatLapsedSaysWhy(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	kitchen, link := c.device("Kitchen speaker", wire.ForPatient)
	link.Refuse()
	c.publish(weight, full)
	rigtest.Must(c.surgeon.Handled(t.Context(), patientID, weight, wire.HandledRequest{Note: "Left a <b>message</b>."}))(t)
	b := c.physio()
	b.recordCall("Spoke to her.")
	kitchen.Ask(weight)
	link.Heal()
	b.seeIn(card(weight), "Not corrected yet", "Spoke to her.", "No longer counts: a device has since reported giving other words")
	b.lacks("Handled")
	c.publish(weight, "No weight on the operated leg.")
	b.see("Telephone call The care team told the patient other words")
	b.click("History")
	b.seeIn(`li[data-key="2"]`, "Your surgeon Told the patient directly: “Left a <b>message</b>.”",
		"Your physio Told the patient directly: “Spoke to her.”", "No longer counts: the words have changed since")
	b.inspect("history-calls")
}

func TestHistoryKeepsTheWordsApartFromTheirEnd(t *testing.T) {
	c := newClinic(t)
	kitchen, _ := c.device("Kitchen speaker", wire.ForPatient, reports)
	b := c.physio()
	c.publish(weight, partial)
	hearOut(kitchen)
	c.publish(weight, partial, rig.EndsAt(time.Now().Add(time.Second)))
	b.click("History")
	b.see("News that it has ended: received, not said yet. A correction is owed", "Kitchen speaker Played to the end")
}

func TestACopiedHomeAndARestoreAreWarnedOf(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	kitchen, _ := c.device("Kitchen speaker", wire.ForPatient, reports)
	hearOut(kitchen)
	b := c.physio()
	b.seeIn(headline, "Delivered")
	home := t.TempDir()
	rigtest.Check(t, os.CopyFS(home, os.DirFS(kitchen.Home)))
	copied := rigtest.StartHost(t, rig.HostConfig{Home: home})
	copied.Sync()
	warning := []string{"Two copies of one device were found running Kitchen speaker, on", "Revoke it, then"}
	b.see(warning...)
	b.inspect("plan-copied")
	b.click("Open their devices")
	b.see(append(warning, "Kitchen speaker Patient’s device")...)

	kitchen.Kill()
	copied.Kill()
	c.relay.Kill()
	file := filepath.Join(t.TempDir(), "backup")
	rigtest.Must(c.relay.Run("backup", file))(t)
	rigtest.Must(c.relay.Run("restore", file, "--replace"))(t)
	rigtest.Check(t, c.relay.Start())
	b.click("Care plan")
	b.seeIn(headline, "Unconfirmed", "restored from a backup", "Have it switched on")
	b.lacks("Delivered")
}

// These answers are put in the relay's mouth, since no host in the rig leads to them.
func TestTheRarerAnswersAreWorded(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	c.device("Kitchen speaker", wire.ForPatient)
	hash := c.history(weight)[0].Hash
	answer := func(reply http.HandlerFunc) {
		c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/receipts") {
				relay = reply
			}
			relay.ServeHTTP(w, r)
		})
	}
	b := c.physio()
	row := func(state wire.ReceiptState, evidence wire.Evidence) []wire.DeviceState {
		return []wire.DeviceState{{Device: "d", Label: "Hall", State: state, Evidence: evidence}}
	}
	for want, d := range map[string]wire.Delivery{
		"Announced It was sent to a loudspeaker": {Status: wire.StatusDelivered, Evidence: wire.EvidenceAnnounced, Receipts: row(wire.Given, wire.EvidenceAnnounced)},
		"Delivered: acknowledged":                {Status: wire.StatusDelivered, Evidence: wire.EvidenceAcknowledged, Receipts: row(wire.Played, wire.EvidenceAcknowledged)},
		"but the correction was only given":      {Status: wire.StatusDelivered, Evidence: wire.EvidenceGiven, Receipts: row(wire.Played, wire.EvidenceGiven)},
		"incomplete The patient may hold":        {Status: wire.StatusOwed, Receipts: []wire.DeviceState{{Label: "The relay's record is incomplete", State: wire.Pending, Owed: true}}},
		"end date has changed since the call":    {Status: wire.StatusNotReceived, Overdue: true, Handled: &wire.Handled{At: time.Now()}, Receipts: row(wire.Pending, "")},
	} {
		d.Topic, d.Hash = weight, hash
		answer(func(w http.ResponseWriter, _ *http.Request) {
			_ = json.NewEncoder(w).Encode(wire.Page[wire.Delivery]{Items: []wire.Delivery{d}})
		})
		b.seeIn(card(weight), want)
	}

	answer(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	b.click("Devices")
	b.see("Could not check for copied devices")
	b.click("Revoke Kitchen speaker")
	b.seeIn("dialog", "Could not check what it still owes")
	b.click("Revoke access")
	b.see("Revoked on")
}
