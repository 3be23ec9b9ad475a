package api

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"image/png"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

var (
	nobody      storetest.Person
	forMargaret = []string{storetest.Patient}
)

func (r *relay) invited(by storetest.Person, req wire.InviteRequest) wire.Join {
	r.T.Helper()
	invitation, err := r.as(by).Invite(r.T.Context(), req)
	must(r.T, err)
	invite, err := wire.ParseInvite(invitation.URL)
	must(r.T, err)
	return wire.Join{Secret: invite.Secret, Token: rand.Text()}
}

func (r *relay) joins(join wire.Join) (wire.Self, error) {
	return r.as(nobody).Join(r.T.Context(), join)
}

func TestInviteSurvivesMistakesAndThenWorksOnce(t *testing.T) {
	r := start(t)
	join := r.invited(r.Author, wire.InviteRequest{Role: wire.Device, Label: " Kitchen\n speaker ", Patients: forMargaret})
	for _, tt := range []struct {
		edit  func(*wire.Join)
		code  wire.Code
		field string
	}{
		{func(j *wire.Join) { j.Roles = []wire.Role{wire.Admin, wire.Author} }, codeWrongRole, "roles"},
		{func(j *wire.Join) { j.Patient = "arthur" }, codeWrongPatient, "patient"},
		{func(j *wire.Join) { j.Token = "short" }, codeInvalid, "token"},
		{func(j *wire.Join) { j.Token = r.Admin.Token }, codeTokenInUse, "token"},
		{func(j *wire.Join) { j.Secret = j.Secret[:len(j.Secret)-4] }, codeInvalidInvite, "secret"},
	} {
		mistaken := join
		tt.edit(&mistaken)
		refusedWith(t, errOf(r.joins(mistaken)), tt.code, tt.field)
	}
	self, err := r.joins(join)
	if err != nil || self.Label != "Kitchen speaker" || self.Timezone != "Europe/London" || fmt.Sprint(self.Patients) != "[margaret]" {
		t.Fatalf("joined as %+v, %v", self, err)
	}
	if again, err := r.joins(join); err != nil || again.ID != self.ID {
		t.Errorf("again: %+v, %v", again, err)
	}
	must(t, errOf(r.as(r.Author).ChangeMember(t.Context(), wire.MemberChange{Member: self.ID, Action: wire.Revoke})))
	refusedWith(t, errOf(r.joins(join)), wire.CodeRevoked, "")
	refusedWith(t, errOf(r.as(storetest.Person{Token: join.Token}).Stream(t.Context(), "")), wire.CodeRevoked, "")
	refusedWith(t, errOf(r.joins(wire.Join{Secret: join.Secret, Token: rand.Text()})), codeInviteUsed, "secret")
}

func TestAuthorJoinsWithOneKeyForGood(t *testing.T) {
	r := start(t)
	join := r.invited(r.Admin, wire.InviteRequest{Role: wire.Author, Label: "Nurse"})
	refusedWith(t, errOf(r.joins(join)), codeInvalid, "publicKey")
	join.PublicKey = r.Author.PublicKey
	must(t, errOf(r.joins(join)))
	another, _ := r.Invite(r.Author.Member)
	join.PublicKey = another.Member.PublicKey
	refusedWith(t, errOf(r.joins(join)), codeInvalid, "publicKey")
}

func TestKeyRecoversARelayWithNoAdmin(t *testing.T) {
	r := start(t)
	pending := r.invited(r.Admin, wire.InviteRequest{Role: wire.Admin, Label: "Second"})
	must(t, errOf(r.as(r.Admin).ChangeMember(t.Context(), wire.MemberChange{Member: r.Admin.ID, Action: wire.Revoke})))
	refusedWith(t, errOf(r.joins(pending)), codeInviteVoid, "secret")
	fromKey := func(lifetime time.Duration) wire.Join {
		secret, err := access.Invite{Role: wire.Admin, Label: "Admin", ExpiresAt: access.Expiry(lifetime)}.Secret(r.Keys)
		must(t, err)
		return wire.Join{Secret: secret, Token: rand.Text()}
	}
	refusedWith(t, errOf(r.joins(fromKey(-time.Minute))), codeInviteExpired, "secret")
	join := fromKey(time.Hour)
	must(t, errOf(r.joins(join)))
	if members, err := r.as(storetest.Person{Token: join.Token}).Members(t.Context()); err != nil || len(members) != 3 || members[0].RevokedAt.IsZero() {
		t.Errorf("members = %+v, %v", members, err)
	}
}

func TestInviteIsShortHidesItsPatientAndHasAQRCode(t *testing.T) {
	r := start(t, func(c *Config) { c.PublicURL = "https://relay.example/unsay" })
	got, err := r.as(r.Author).Invite(t.Context(), wire.InviteRequest{Role: wire.Device, Label: "Kitchen speaker", Patients: forMargaret, QR: true})
	must(t, err)
	must(t, errOf(png.Decode(bytes.NewReader(got.QR))))
	if !strings.HasPrefix(got.URL, "https://relay.example/unsay/join#") || len(got.URL) > 220 || strings.Contains(got.URL, storetest.Patient) {
		t.Errorf("the link is %s", got.URL)
	}
}

func TestMembersCannotReachPastTheirRole(t *testing.T) {
	r := start(t)
	r.AddPatient("arthur")
	device, foreign := r.Device(true), r.Enrol(store.Member{Role: wire.Device, Label: "His", Patient: "arthur"}, "arthur")
	gone := r.Enrol(store.Member{Role: wire.Author, Label: "Locum"})
	must(t, errOf(r.Store.Revoke(t.Context(), r.Admin.ID, gone.Member)))
	change := func(m storetest.Person, action, patient string) string {
		return fmt.Sprintf(`{"member":%q,"action":%q,"patient":%q}`, m.ID, action, patient)
	}
	for _, tt := range []struct {
		who        storetest.Person
		line, body string
		code       wire.Code
		field      string
	}{
		{r.Author, "POST /v1/invites", `{"role":"admin","label":"Me"}`, codeForbidden, "role"},
		{r.Author, "POST /v1/invites", `{"role":"author","label":"Me","patients":["margaret"]}`, codeForbidden, "role"},
		{r.Author, "POST /v1/invites", `{"role":"device","label":"Mine","patients":["arthur"]}`, wire.CodeNotFound, ""},
		{r.Author, "POST /v1/members", change(r.Author, "grant", "arthur"), codeForbidden, "action"},
		{r.Author, "POST /v1/members", change(r.Admin, "revoke", ""), wire.CodeNotFound, ""},
		{r.Author, "POST /v1/members", change(foreign, "revoke", "margaret"), wire.CodeNotFound, ""},
		{r.Author, "POST /v1/patients", `{}`, codeForbidden, ""},
		{r.Author, "DELETE /v1/patients/margaret", "", codeForbidden, ""},
		{r.Author, "GET /v1/audit", "", codeForbidden, ""},
		{r.Author, "GET /v1/stream", "", codeForbidden, ""},
		{device, "POST /v1/invites", `{}`, codeForbidden, ""},
		{device, "GET /v1/members", "", codeForbidden, ""},
		{device, "GET /v1/patients", "", codeForbidden, ""},
		{device, "GET /v1/patients/margaret/verify", "", codeForbidden, ""},
		{r.Admin, "POST /v1/members", change(device, "grant", "arthur"), codeInvalid, "member"},
		{r.Admin, "POST /v1/members", change(device, "revoke", "arthur"), codeInvalid, "patient"},
		{r.Admin, "POST /v1/members", change(gone, "grant", "arthur"), codeMemberRevoked, "member"},
	} {
		refusedWith(t, r.request(tt.who, tt.line, tt.body).problem(), tt.code, tt.field)
	}
	if members, err := r.as(r.Author).Members(t.Context()); err != nil || len(members) != 1 || members[0].ID != device.ID {
		t.Errorf("an author sees %+v, %v", members, err)
	}
}

func TestFailedJoinsAreCappedForEachAddress(t *testing.T) {
	r := start(t, func(c *Config) { c.Proxies = access.Proxies{netip.MustParsePrefix("127.0.0.0/8")} })
	r.api.failedJoins = access.NewLimiter(0.001, 3)
	from := func(address string, join wire.Join) reply {
		body, _ := json.Marshal(join)
		return r.request(nobody, "POST /v1/join", string(body), "X-Forwarded-For", address)
	}
	for range 3 {
		refusedWith(t, from("192.0.2.1", wire.Join{Secret: "guess"}).problem(), codeInvalidInvite, "secret")
	}
	join := r.invited(r.Admin, wire.InviteRequest{Role: wire.Admin, Label: "Second"})
	refusedWith(t, from("192.0.2.1", join).problem(), wire.CodeRateLimited, "")
	for range 5 {
		if got := from("192.0.2.2", join); got.status != 200 {
			t.Fatalf("from another address: %s", got.body)
		}
	}
}
