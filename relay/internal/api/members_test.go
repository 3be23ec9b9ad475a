package api

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var kitchen = wire.InviteRequest{Role: wire.Device, Label: "Kitchen", Patients: forMargaret}

// member invites and enrols someone through the API.
func (r *relay) member(by storetest.Person, req wire.InviteRequest) storetest.Person {
	r.T.Helper()
	public, key, _ := ed25519.GenerateKey(nil)
	join := r.invited(by, req)
	join.PublicKey = record.KeyOf(public)
	self, err := r.joins(join)
	must(r.T, err)
	m, err := r.Store.Member(r.T.Context(), self.ID)
	must(r.T, err)
	return storetest.Person{Member: m, Token: join.Token, Key: key}
}

func (r *relay) revoke(who storetest.Person) {
	r.T.Helper()
	must(r.T, errOf(r.as(r.Admin).ChangeMember(r.T.Context(), wire.MemberChange{Member: who.ID, Action: wire.Revoke})))
}

func (r *relay) refusalCount() (n int) {
	for _, patient := range []string{"", storetest.Patient} {
		events, _, err := r.Store.Trail(r.T.Context(), patient, "")
		must(r.T, err)
		n += len(slices.DeleteFunc(events, func(e wire.AuditEvent) bool { return e.Refused == "" }))
	}
	return n
}

func TestRevokingAnAdminEndsTheirBrowserAndOffersTheirDevicesForReview(t *testing.T) {
	r, ctx := start(t), t.Context()
	admin := r.member(r.Admin, wire.InviteRequest{Role: wire.Admin, Label: "Clerk", Name: " Tom  Reed "})
	own := r.member(admin, wire.InviteRequest{Role: wire.Author, Label: "Your nurse", Own: true, Patients: forMargaret})
	colleague := r.member(admin, wire.InviteRequest{Role: wire.Author, Label: "Your doctor"})
	devices := []storetest.Person{r.member(admin, kitchen), r.member(own, kitchen)}
	r.member(r.Author, kitchen)
	pending := r.invited(own, kitchen)
	must(t, errOf(r.post(own, r.Next("dose", "Take one tablet.")))) // which caches the author
	if own.Name != "Tom Reed" || own.Owner != admin.ID {
		t.Fatalf("their own author is %+v", own.Member)
	}
	r.rename(own, "Tom Read")

	r.revoke(admin)
	refusedWith(t, errOf(r.post(own, r.Next("dose", "Take ten tablets."))), wire.CodeRevoked, "")
	refusedWith(t, errOf(r.as(own).Invite(ctx, kitchen)), wire.CodeRevoked, "")
	refusedWith(t, errOf(r.joins(pending)), codeInviteVoid, "secret")
	review, err := r.as(r.Admin).Review(ctx, admin.ID)
	must(t, err)
	var got []string
	for _, m := range slices.Concat(review.Own, review.Devices, review.Staff) {
		got = append(got, m.ID)
	}
	if !slices.Equal(got, []string{own.ID, devices[0].ID, devices[1].ID, colleague.ID}) || review.Member.Name != "Tom Read" || review.LastAdmin || review.LikelyOwn != nil {
		t.Errorf("the review is %+v", review)
	}
	if last, err := r.as(r.Admin).Review(ctx, r.Admin.ID); err != nil || !last.LastAdmin {
		t.Errorf("the last admin's is %+v, %v", last, err)
	}
	refusedWith(t, errOf(r.as(r.Author).Review(ctx, admin.ID)), wire.CodeNotFound, "")
	refusedWith(t, errOf(r.as(colleague).Review(ctx, devices[0].ID)), wire.CodeNotFound, "")
}

func TestMemberChangesAreRefusedWithTheFieldAtFault(t *testing.T) {
	r := start(t)
	other, device := r.Enrol(store.Member{Role: wire.Admin, Label: "Other"}), r.Device(false)
	for _, tt := range []struct {
		by     storetest.Person
		change wire.MemberChange
		code   wire.Code
		field  string
	}{
		{r.Author, wire.MemberChange{Member: r.Author.ID, Action: wire.Rename, Name: "A"}, codeForbidden, "action"},
		{r.Admin, wire.MemberChange{Member: r.Author.ID, Action: wire.Rename}, codeInvalid, "name"},
		{r.Admin, wire.MemberChange{Member: device.ID, Action: wire.Rename, Name: "A"}, codeInvalid, "member"},
		{r.Admin, wire.MemberChange{Member: r.Author.ID, Action: wire.Revoke, Like: r.Author.ID}, codeInvalid, "like"},
		{r.Admin, wire.MemberChange{Member: r.Author.ID, Action: wire.Grant, Like: other.ID}, codeInvalid, "like"},
		{r.Admin, wire.MemberChange{Member: r.Author.ID, Action: wire.Own, Token: r.Admin.Token}, codeInvalid, "token"},
		{other, wire.MemberChange{Member: r.Author.ID, Action: wire.Own, Token: r.Author.Token}, codeInvalid, "member"},
		{r.Admin, wire.MemberChange{Member: device.ID, Action: wire.Own, Token: device.Token}, codeInvalid, "member"},
	} {
		refusedWith(t, errOf(r.as(tt.by).ChangeMember(t.Context(), tt.change)), tt.code, tt.field)
	}
	refusedWith(t, errOf(r.as(r.Admin).Invite(t.Context(), wire.InviteRequest{Role: wire.Device, Label: "A", Name: "B", Patients: forMargaret})), codeInvalid, "name")
	refusedWith(t, errOf(r.as(r.Admin).Invite(t.Context(), wire.InviteRequest{Role: wire.Admin, Label: "A", Own: true})), codeInvalid, "own")
}

func TestInvitesAreListedLookedAtAndCancelled(t *testing.T) {
	r, ctx := start(t), t.Context()
	r.AddPatient("arthur")
	admin, look := r.as(r.Admin), func(j wire.Join) error { return errOf(r.as(nobody).LookAtInvite(ctx, j.Secret)) }
	nurse := wire.InviteRequest{Role: wire.Author, Label: "Your nurse", Name: "Priya", Patients: forMargaret}
	priya, spare := r.member(r.Admin, nurse), r.invited(r.Admin, nurse)
	nurse.Name = "Sam"
	r.invited(r.Admin, nurse)
	hers, his := r.invited(r.Admin, kitchen), r.invited(r.Admin, wire.InviteRequest{Role: wire.Device, Label: "His", Patients: []string{"arthur"}})
	all, err := admin.Invites(ctx)
	if body := r.request(r.Admin, "GET /v1/invites", "").body; err != nil || len(all) != 4 || strings.Contains(body, spare.Secret[:20]) {
		t.Fatalf("listed %s, %v", body, err)
	}
	for _, got := range []wire.Page[wire.OpenInvite]{getPage[wire.OpenInvite](r, r.Author, "/v1/invites"), getPage[wire.OpenInvite](r, r.Admin, "/v1/invites?patient=margaret")} {
		if len(got.Items) != 1 || got.Items[0].ID != all[2].ID || got.Items[0].Inviter.Label != "Ward admin" {
			t.Errorf("margaret's are %+v", got)
		}
	}
	refusedWith(t, r.as(r.Author).CancelInvite(ctx, wire.InviteCancel{ID: all[0].ID}), wire.CodeNotFound, "id")
	refusedWith(t, r.as(r.Author).CancelInvite(ctx, wire.InviteCancel{Secret: his.Secret}), wire.CodeNotFound, "id")
	refusedWith(t, r.as(r.Author).CancelInvite(ctx, wire.InviteCancel{Secret: spare.Secret}), codeForbidden, "")

	r.revoke(priya)
	review, err := admin.Review(ctx, priya.ID)
	if err != nil || len(review.Spares) != 1 || review.Spares[0].ID != all[0].ID {
		t.Fatalf("the spares are %+v, %v", review.Spares, err)
	}
	for range 2 {
		must(t, look(hers))
		must(t, admin.CancelInvite(ctx, wire.InviteCancel{ID: strings.ToLower(all[0].ID)}))
	}
	must(t, errOf(r.joins(hers)))
	refusedWith(t, admin.CancelInvite(ctx, wire.InviteCancel{ID: all[2].ID}), codeInviteUsed, "id")
	spare.PublicKey = priya.PublicKey
	refusedWith(t, errOf(r.joins(spare)), codeInviteCancelled, "secret")

	expired, err := access.Invite{Role: wire.Admin, Label: "Late"}.Secret(r.Keys)
	must(t, err)
	must(t, admin.ErasePatient(ctx, "arthur"))
	before := r.refusalCount()
	for code, join := range map[wire.Code]wire.Join{codeInviteUsed: hers, codeInviteCancelled: spare, codeInviteVoid: his, codeInviteExpired: {Secret: expired}, codeInvalidInvite: {Secret: "x"}} {
		refusedWith(t, look(join), code, "secret")
	}
	if left, err := admin.Invites(ctx); err != nil || len(left) != 1 || left[0].Name != "Sam" || r.refusalCount() != before {
		t.Errorf("left %+v, %v; looking added %d refusals", left, err, r.refusalCount()-before)
	}
}

func TestAuditSaysWhomEachRowConcernsUntilTheyAreErased(t *testing.T) {
	r, ctx := start(t), t.Context()
	used := r.invited(r.Author, wire.InviteRequest{Role: wire.Device, Label: "Margaret's kitchen", Patients: forMargaret})
	self, err := r.joins(used)
	must(t, err)
	used.Token += "thief"
	refusedWith(t, errOf(r.joins(used)), codeInviteUsed, "secret")
	pending := r.invited(r.Author, wire.InviteRequest{Role: wire.Device, Label: "Margaret's phone", Patients: forMargaret})
	pending.Roles = admins
	refusedWith(t, errOf(r.joins(pending)), codeWrongRole, "roles")
	r.revoke(storetest.Person{Member: store.Member{ID: self.ID}})
	rows := func(patient string) (all string) {
		page, err := r.as(r.Admin).Audit(ctx, patient, "")
		must(t, err)
		for _, e := range page.Items {
			all += fmt.Sprintln(e.By.Label, e.Action, e.Subject.Role, e.Subject.Label, e.Patient, e.PatientName, e.Refused)
		}
		return all
	}
	const subject = " device Margaret's kitchen margaret Margaret Fictional "
	for row, trail := range map[string]string{
		"Your physio invite" + subject: rows(storetest.Patient), "Your physio join" + subject: rows(""),
		" join" + subject + "invite_used": rows(""), "Ward admin revoke" + subject: rows(""),
	} {
		if !strings.Contains(trail, row+"\n") {
			t.Errorf("no %q in\n%s", row, trail)
		}
	}
	must(t, r.as(r.Admin).ErasePatient(ctx, storetest.Patient))
	if got := rows(""); strings.Contains(strings.ToLower(got), "margaret") || !strings.Contains(got, "revoke device") {
		t.Errorf("after the erasure:\n%s", got)
	}
}

func TestAnOpenPageThatLosesItsPatientAddsNoRefusal(t *testing.T) {
	r := start(t)
	stranger := r.Enrol(store.Member{Role: wire.Author, Label: "Another"})
	refresh := func(who storetest.Person) {
		refusedWith(t, r.request(who, "GET /v1/patients/margaret/plan", "", wire.RefreshHeader, "1").problem(), wire.CodeNotFound, "")
		if seen := getPage[wire.Patient](r, who, "/v1/directory?id=margaret,nobody"); len(seen.Items) != 0 {
			t.Errorf("the directory has %+v", seen)
		}
	}
	must(t, r.Store.Ungrant(t.Context(), r.Admin.ID, r.Author.Member, storetest.Patient))
	refresh(r.Author)
	if refresh(stranger); r.refusalCount() != 1 {
		t.Errorf("%d refusals, and only the stranger's should be there", r.refusalCount())
	}
	must(t, r.as(r.Admin).ErasePatient(t.Context(), storetest.Patient))
	if refresh(r.Admin); r.refusalCount() != 0 {
		t.Error("refreshing an erased patient's page was audited")
	}
}
