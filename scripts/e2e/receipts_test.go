package e2e

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

// receiptsRelay starts a relay on which whatever is not delivered is overdue.
func receiptsRelay(t *testing.T) (*rig.Relay, *rigtest.Patient) {
	relay := rigtest.Relay(t, rig.RelayConfig{Flags: []string{"--overdue-after", "1ms"}})
	return relay, rigtest.NewPatient(t, rigtest.Clinic(t, relay))
}

// receiptsBecome waits until the patient's first topic shows "status: receipt receipt...".
func receiptsBecome(t *testing.T, p *rigtest.Patient, want string) (d wire.Delivery) {
	t.Helper()
	var got string
	err := rig.Until("receipts of "+want, func() bool {
		d = rigtest.Must(p.Author.Receipts(t.Context(), p.ID))(t)[0]
		got = string(d.Status) + ":"
		for _, r := range d.Receipts {
			got += " " + string(r.State)
		}
		return got == want
	})
	if err != nil {
		t.Fatalf("%v; the last were %s", err, got)
	}
	return d
}

func TestReceiptsFollowAChangeFromPendingToPlayed(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	ada.Publish("walking", "Rest.")
	receiptsBecome(t, ada, "no_device:")
	home := ada.Enrol(nil)
	receiptsBecome(t, ada, "not_received: pending")
	host := rigtest.StartHost(t, rig.HostConfig{Home: home, Flags: []string{"--playback-reports"}})
	receiptsBecome(t, ada, "not_told: not_told")
	host.Report(host.Ask("walking").PlaybackID, "finished")
	receiptsBecome(t, ada, "delivered: played")

	ada.Publish("walking", "Walk to the gate.")
	receiptsBecome(t, ada, "owed: received")
	reply := host.Ask("walking")
	receiptsBecome(t, ada, "owed: playing")
	host.Report(reply.PlaybackID, "interrupted")
	receiptsBecome(t, ada, "owed: interrupted")
	host.Report(host.Ask("walking").PlaybackID, "finished")
	if d := receiptsBecome(t, ada, "delivered: played"); d.Overdue || d.Version != 2 || d.Receipts[0].Label != rigtest.DeviceLabel {
		t.Errorf("%+v", d)
	}

	ada.Publish("walking", "walk to the gate")
	receiptsBecome(t, ada, "delivered: not_needed")
	rigtest.Check(t, ada.Clinic.Revoke(rigtest.Must(ada.Clinic.FindDevice(rigtest.DeviceLabel, ada.ID))(t)))
	receiptsBecome(t, ada, "no_device:")
	for _, d := range rigtest.Must(ada.Author.TopicReceipts(t.Context(), ada.ID, "walking"))(t) {
		if len(d.Receipts) != 1 || d.Receipts[0].Label != rigtest.DeviceLabel+" (revoked)" || (d.Receipts[0].State == wire.Played) != (d.Version < 3) {
			t.Errorf("the history forgot who was told: %+v", d)
		}
	}
}

func TestAChangeIsOverdueWhileTheDeviceIsOffAndClearsOnceDelivered(t *testing.T) {
	t.Parallel()
	_, ada := receiptsRelay(t)
	ctl := ctlAuthor(t, ada, nil)
	ada.Publish("walking", "Rest.")
	host := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil)})
	host.Sync()
	host.Ask("walking")
	receiptsBecome(t, ada, "delivered: given")
	ctlExits(t, ctl, 0, []string{"overdue"}, "Nothing is overdue.")
	if out := ctlExits(t, ctl, 0, []string{"receipts", ada.ID}, "given (handed to the assistant"); strings.Contains(out.Stdout, "heard") {
		t.Errorf("given is not heard:\n%s", out.Stdout)
	}

	host.Kill()
	ada.Publish("walking", "Walk to the gate.")
	ctlExits(t, ctl, 0, []string{"overdue"}, "walking version 2: OVERDUE, not received", "pending (not received; a correction is owed)")
	if p := rigtest.Must(ada.Author.Patients(t.Context()))(t)[0]; p.Devices != 1 || p.Overdue != 1 {
		t.Errorf("%+v", p)
	}

	host.Restart()
	if d := receiptsBecome(t, ada, "owed: received"); !d.Overdue {
		t.Error("reaching the device is not reaching the listener")
	}
	host.Sync()
	receiptsBecome(t, ada, "delivered: given")
	ctlExits(t, ctl, 0, []string{"overdue"}, "Nothing is overdue.")
}

func TestAReceiptMadeOfflineSurvivesRestartsAndCountsOnce(t *testing.T) {
	t.Parallel()
	relay, ada := receiptsRelay(t)
	link := rigtest.Proxy(t, relay.Addr)
	ada.Publish("walking", "Rest.")
	host := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(link), Flags: []string{"--playback-reports"}})
	receiptsBecome(t, ada, "not_told: not_told")

	link.Refuse()
	host.Report(host.Ask("walking").PlaybackID, "finished")
	playedBy := time.Now()
	host.Restart()
	receiptsBecome(t, ada, "not_told: not_told")
	link.Heal()
	first := receiptsBecome(t, ada, "delivered: played")
	if at := first.Receipts[0].At; at.After(playedBy.Add(time.Second)) {
		t.Errorf("played by %v, but the receipt says %v", playedBy, at)
	}

	// Each new connection sends every receipt again. The one for "water" shows that it has.
	rigtest.Check(t, relay.Restart())
	ada.Publish("water", "Drink plenty.")
	host.Restart()
	var all []wire.Delivery
	rigtest.Until(t, "the device to report again", func() bool {
		all = rigtest.Must(ada.Author.Receipts(t.Context(), ada.ID))(t)
		return all[1].Status == wire.StatusNotTold
	})
	if !reflect.DeepEqual(all[0], first) {
		t.Errorf("sending it again changed\n%+v to\n%+v", first, all[0])
	}
}

func TestEachListenerHasTheirOwnReceipt(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	ada.Publish("walking", "Rest.")
	home := ada.Enrol(nil)
	var hosts []*rigtest.Host
	for _, listener := range []string{"ada", "carer"} {
		host := rigtest.StartHost(t, rig.HostConfig{Home: home, Flags: []string{"--listener", listener}})
		host.Sync()
		host.Ask("walking")
		hosts = append(hosts, host)
	}
	ada.Publish("walking", "Walk to the gate.")
	hosts[0].Sync()
	receiptsBecome(t, ada, "owed: given received")
	hosts[1].Sync()
	receiptsBecome(t, ada, "delivered: given given")
}

func TestAnEndDateThatPassesMustBeDeliveredToo(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	ada.Publish("tablets", "Take one each morning.")
	host := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil)})
	host.Sync()
	host.Ask("tablets")
	receiptsBecome(t, ada, "delivered: given")
	ends := time.Now().Add(time.Second)
	ada.Publish("tablets", "Take one each morning.", rig.EndsAt(ends))
	if d := receiptsBecome(t, ada, "owed: received"); d.ChangedAt.Before(ends) {
		t.Errorf("the clock runs from %v, before the end at %v", d.ChangedAt, ends)
	}
	host.Sync()
	receiptsBecome(t, ada, "delivered: given")
}

func TestWaitExitsZeroOnlyOnceTheCorrectionIsDelivered(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	ctl := ctlAuthor(t, ada, nil)
	ada.Publish("walking", "Rest.")
	host := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil)})
	host.Sync()
	host.Ask("walking")
	host.Subscribe(rig.Corrections)

	for _, args := range [][]string{{"publish", ada.ID, "walking", "Walk to the gate."}, {"withdraw", ada.ID, "walking"}} {
		done := make(chan rig.Output, 1)
		go func() {
			out, _ := ctl.Run(append(args, "--wait", "--json")...)
			done <- out
		}()
		host.NextUpdate(rig.Corrections)
		receiptsBecome(t, ada, "owed: received")
		if len(done) > 0 {
			t.Fatalf("it stopped waiting with the correction still owed: %+v", <-done)
		}
		host.Read(rig.Corrections)
		ctlCheck(t, <-done, 0, `"status": "delivered"`)
	}

	ctlExits(t, ctl, 3, []string{"publish", ada.ID, "walking", "Walk indoors.", "--wait", "--wait-timeout", "300ms"}, "version 4 was published, but not delivered", "telephone")
	ctlExits(t, ctl, 1, []string{"publish", ada.ID, "walking", "Walk anywhere.", "--wait", "--expect", "1"}, "Nothing was published.")
}

func TestDeliveryIsShownOnlyToThePatientsOwnTeam(t *testing.T) {
	t.Parallel()
	_, ada := receiptsRelay(t)
	bob := rigtest.NewPatient(t, ada.Clinic)
	ada.Publish("walking", "Rest.")
	ada.Publish("mood", "Anxious.", rig.Internal)
	device := rigtest.Must(ada.Clinic.NewDevice("Tablet", ada.ID, true))(t)
	ctx := t.Context()
	calls := func(c *client.Client, patient string) (errs [4]error) {
		_, errs[0] = c.Receipts(ctx, patient)
		_, errs[1] = c.TopicReceipts(ctx, patient, "walking")
		_, errs[2] = c.Handled(ctx, patient, "walking", wire.HandledRequest{})
		_, errs[3] = c.Preview(ctx, patient, wire.Draft{Topic: "walking", Confirm: true})
		return errs
	}
	if other, missing := calls(bob.Author.Client, ada.ID), calls(bob.Author.Client, "nobody"); !reflect.DeepEqual(other, missing) || !client.HasCode(other[0], wire.CodeNotFound) {
		t.Errorf("forbidden must look like missing:\n%v\n%v", other, missing)
	}
	if errs := calls(device.Client, ada.ID); slices.Contains(errs[:], nil) {
		t.Errorf("a device was let in: %v", errs)
	}
	if _, err := device.Overdue(ctx); err == nil {
		t.Error("a device read what is overdue")
	}
	if got := rigtest.Must(bob.Author.Overdue(ctx))(t); len(got) != 0 {
		t.Errorf("another patient's author sees %+v", got)
	}
	if got := rigtest.Must(ada.Clinic.Admin.Overdue(ctx))(t); len(got) != 1 || got[0].Topic != "walking" {
		t.Errorf("the admin sees %+v", got)
	}
	if _, err := ada.Author.Handled(ctx, ada.ID, "mood", wire.HandledRequest{}); err == nil {
		t.Error("an internal note was marked as told")
	}
}

func TestOverdueAndReceiptsRunOnPastOnePage(t *testing.T) {
	t.Parallel()
	const n = 105
	_, ada := receiptsRelay(t)
	for i := range n {
		ada.Publish("walking", "Rest"+strings.Repeat("!", i/2))
		rigtest.NewPatient(t, ada.Clinic).Publish("walking", "Rest.")
	}
	admin := ada.Clinic.Admin
	patients := rigtest.Must(admin.Patients(t.Context()))(t)
	if overdue := rigtest.Must(admin.Overdue(t.Context()))(t); len(overdue) != n+1 || len(patients) != n+1 {
		t.Errorf("%d overdue of %d patients", len(overdue), len(patients))
	}
	history := rigtest.Must(admin.TopicReceipts(t.Context(), ada.ID, "walking"))(t)
	if len(history) != n {
		t.Fatalf("%d revisions", len(history))
	}
	for i := 1; i < n; i += 2 {
		if again, first := history[i], history[i+1]; again.Status != wire.StatusSuperseded || again.ChangedAt.IsZero() || !again.ChangedAt.Equal(first.ChangedAt) {
			t.Fatalf("%+v re-confirms %+v", again, first)
		}
	}
}
