package e2e

import (
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func titled(title string) rig.Option { return func(c *record.Claims) { c.Title = title } }

// awaitTitles waits until the relay knows whether the device reads titles.
func (s *compatScene) awaitTitles(read bool) {
	s.t.Helper()
	rigtest.Until(s.t, "the device's features to be known", func() bool {
		preview := rigtest.Must(s.Author.Preview(s.t.Context(), s.ID, wire.Draft{Topic: "Q&A", Text: "Rest."}))(s.t)
		return (preview.Claims.Title != "") == read
	})
}

func TestEveryCommandTakesATopicsTypedName(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatBuild{}, rig.RelayConfig{})
	for name, id := range map[string]string{"DVT prevention": "dvt_prevention", "Pain & swelling": "pain_and_swelling", "Crohn's": "crohns"} {
		s.write(name, toTheGate)
		wantWords(t, s.ask(id), toTheGate)
		s.run("confirm", s.ID, name, "--stale-after", "2099-01-01")
		s.run("withdraw", s.ID, name)
		s.run("handled", s.ID, name)
		wantInOrder(t, s.run("receipts", s.ID, name), "version 3")
		wantEqual(t, "revisions with the title", strings.Count(s.run("history", s.ID, name), "Title: "+name), 3)
		s.host.Sync()
		wantEqual(t, "the delivery's title", s.become(id, wire.StatusDelivered).Title, name)
	}

	s.run("publish", s.ID, "furosemide", toTheGate, "--title", "Water tablets")
	wantInOrder(t, s.run("publish", s.ID, "water tablets", toTheShop), "furosemide version 2", "Title: Water tablets")
	wantInOrder(t, s.run("withdraw", s.ID, "Water tablets", "--expect", "2"), "furosemide version 3")
	wantAbsent(t, s.run("publish", s.ID, "furosemide", toThePark, "--title", "none"), "Title")
	s.run("verify", s.ID)
}

func TestAnOldDeviceNeverBlocksAStop(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatBuild{plugin: rig.ReleasedPlugin}, rig.RelayConfig{})
	out := rigtest.Must(s.ctl.Run("publish", s.ID, "Crohn's", toTheGate))(t)
	wantInOrder(t, out.Stderr, "Warning", "title", rigtest.DeviceLabel, "too old")
	wantWords(t, s.ask("crohns"), toTheGate)

	rigtest.Check(t, s.Author.Refresh(s.ID))
	_, err := s.Author.Publish(s.ID, "crohns", toTheShop, titled("Crohn's"))
	if !client.HasCode(err, "device_too_old") {
		t.Fatalf("a signed title got %v", err)
	}
	wantInOrder(t, wantProblem(t, err, 409).Detail, rigtest.DeviceLabel)
	s.run("withdraw", s.ID, "Crohn's", "--title", "Crohn's disease")
	wantRetraction(t, s.call("whats_changed", nil), s.URI("crohns"), quoted(toTheGate), "withdrawn")

	s.swap(nil)
	s.awaitTitles(true)
	wantInOrder(t, s.run("publish", s.ID, "Crohn's", toTheShop), "Title: Crohn's")
}

func TestATopicThatAnOldDeviceCannotReadIsNeverDelivered(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatBuild{}, rig.RelayConfig{})
	s.write(walking, toThePark)
	s.run("publish", s.ID, walking, toTheGate, "--title", "Walks & stairs")
	wantWords(t, s.ask(walking), toTheGate)
	s.become(walking, wire.StatusDelivered)

	// It goes neither back to the words that it can read, nor on past those that it cannot.
	s.swap(rig.ReleasedPlugin)
	s.awaitTitles(false)
	s.nothingOwed()
	s.become(walking, wire.StatusNotReceived)
	s.write(walking, toTheShop) // which leaves the title out
	rigtest.Until(t, "a warning", func() bool { return strings.Contains(s.host.Call("list_topics", nil).Text, "newer instruction") })
	s.become(walking, wire.StatusNotReceived)
	s.swap(rig.ReleasedPlugin)
	wantInOrder(t, s.host.Call("list_topics", nil).Text, "UNCONFIRMED")
	wantAbsent(t, everythingSent(s.host.Plugin), "damaged", toThePark)

	s.swap(nil)
	rigtest.Until(t, "the correction", func() bool { return strings.Contains(s.host.Ask(walking).Text, quoted(toTheShop)) })
	s.become(walking, wire.StatusDelivered)
}

func TestUnsayctlInvitesAndListsWhoseADeviceIs(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatBuild{}, rig.RelayConfig{})
	invite := []string{"invite", "device", "--label", "Her daughter's phone", "--patient", s.ID, "--for"}
	rigtest.Check(t, rig.Join(t.TempDir(), s.run(append(invite, "carer")...)))
	members := s.run("members")
	wantInOrder(t, members, rigtest.DeviceLabel, "device for carer", "Her daughter's phone")
	wantEqual(t, "devices that say whose they are", strings.Count(members, "device for"), 1)
	out, _ := s.ctl.Run(append(invite, "daughter")...)
	wantInOrder(t, out.Stderr, "--for", "patient", "carer")
}
