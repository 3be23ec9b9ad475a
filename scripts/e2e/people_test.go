package e2e

import (
	"slices"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func TestCompatTheReleasesMembersAndInvitesCanBeNamedReviewedAndCancelled(t *testing.T) {
	t.Parallel()
	s, ctx := newCompatScene(t, compatRelease, rig.RelayConfig{}), t.Context()
	admin := s.Clinic.Admin
	browser := rigtest.Must(s.Clinic.NewAuthor("Your nurse", s.ID))(t)
	device := rigtest.Must(s.Clinic.NewDevice("Bedroom", s.ID, false))(t)
	kept, spare := s.run("invite", "device", "--label", "Hall", "--patient", s.ID), s.run("invite", "admin", "--label", "Clerk")
	s.write(weight, noWeight)
	s.relay.Binary, s.ctl.Binary = nil, nil
	rigtest.Check(t, s.relay.Restart())

	rigtest.Check(t, rig.Join(t.TempDir(), kept))
	s.run("invites", "cancel", spare)
	out, _ := rig.Ctl{Home: t.TempDir(), Binary: rig.ReleasedCtl}.Run("join", spare)
	wantInOrder(t, out.Stderr, "was cancelled")
	s.run("members", "rename", "Your surgeon", "Priya Shah")
	wantEqual(t, "the author", rigtest.Must(admin.Plan(ctx, s.ID))(t).Topics[0].AuthorName, "Priya Shah")

	review := rigtest.Must(admin.Review(ctx, admin.ID))(t)
	if len(review.Devices) != 1 || review.Devices[0].ID != device.ID || !slices.Contains(review.LikelyOwn, browser.ID) {
		t.Errorf("the review is %s", asJSON(t, review))
	}
	rigtest.Must(admin.ChangeMember(ctx, wire.MemberChange{Member: browser.ID, Action: wire.Own, Token: browser.Token}))(t)
	s.run("revoke", admin.ID)
	wantProblem(t, errorOf(browser.Me(ctx)), 403)
	rigtest.Must(s.Author.Me(ctx))(t)
}

func TestHomeThatJoinsAgainLeavesNoMembershipBehindAndStillCorrects(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(weight, noWeight)
	rigtest.Check(t, rig.Join(s.home, s.Invite(s.link)))
	s.Publish(weight, fullWeight)
	s.wantChange(s.ask(weight), weight, noWeight, fullWeight)
	rigtest.Check(t, rig.Until("the change to be delivered", func() bool {
		return rigtest.Must(s.Author.Receipts(t.Context(), s.ID))(t)[0].Status == wire.StatusDelivered
	}))
}

func TestUnsayctlSaysWhatARemovalANewZoneAndASearchLeaveOut(t *testing.T) {
	t.Parallel()
	s := newCompatScene(t, compatRelease, rig.RelayConfig{})
	s.relay.Binary, s.ctl.Binary = nil, nil
	rigtest.Check(t, s.relay.Restart())
	s.run("invite", "author", "--label", "Your physio", "--patient", s.ID)
	ctlExits(t, s.ctl, 0, []string{"revoke", s.Author.ID, "--patient", s.ID}, "would let them in again", "invites cancel")
	ctlExits(t, s.ctl, 0, []string{"patient", "edit", s.ID, "--timezone", "Asia/Tokyo"}, "another day or hour")
	ctlExits(t, s.ctl, 0, []string{"find", "warfarin"}, "Discharged patients are not searched")
	ctlExits(t, s.ctl, 0, []string{"audit"}, "invited by ")
}
