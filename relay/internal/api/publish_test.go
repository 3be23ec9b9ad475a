package api

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const postRevision = "POST /v1/patients/margaret/revisions"

func TestPublishedRevisionReachesEveryReadAndTheStream(t *testing.T) {
	r := start(t)
	device := r.as(r.Device(false))
	stream, err := device.Stream(t.Context(), "")
	must(t, err)
	defer stream.Close()
	defer time.AfterFunc(30*time.Second, func() { _ = stream.Close() }).Stop()

	published, err := r.post(r.Author, r.Next("weight", "No weight."))
	must(t, err)
	var frame wire.Frame
	for len(frame.Revisions) == 0 {
		frame, err = stream.Read()
		must(t, err)
	}
	plan, err := device.Plan(t.Context(), storetest.Patient)
	must(t, err)
	history, err := device.History(t.Context(), storetest.Patient, "weight")
	must(t, err)
	v1, err := device.Revision(t.Context(), storetest.Patient, "weight", 1)
	must(t, err)
	changes, err := device.Changes(t.Context(), storetest.Patient, "")
	must(t, err)
	for i, envelope := range []string{frame.Revisions[0].Envelope, plan.Topics[0].Envelope, history[0].Envelope, v1.Envelope, changes.Revisions[0].Envelope} {
		if got, err := record.Open(envelope); err != nil || got.Hash != published.Hash || !got.WrittenAt.Equal(published.WrittenAt) {
			t.Errorf("read %d has %+v, %v", i, got, err)
		}
	}
	if plan.Cursor != frame.Cursor || changes.Cursor != frame.Cursor {
		t.Error("the plan, the changes and the stream give different cursors")
	}
	if rest, err := r.as(r.Author).Changes(t.Context(), storetest.Patient, published.Cursor); err != nil || rest.Reset || len(rest.Revisions) != 0 {
		t.Errorf("after the write's own cursor: %+v, %v", rest, err)
	}
}

func TestEachBadRevisionGetsItsOwnAnswerAndChangesNothing(t *testing.T) {
	r := start(t)
	v1 := r.Publish("weight", "No weight.")
	r.Publish("weight", "Some weight.")
	for _, tt := range []struct {
		edit          func(*record.Claims)
		code          wire.Code
		field, detail string
	}{
		{func(c *record.Claims) { c.Audience = "Assistant" }, codeInvalidAudience, "audience", `not "Assistant"`},
		{func(c *record.Claims) { c.Audience = record.Assistant }, codeAudienceFixed, "audience", "first revision"},
		{func(c *record.Claims) { c.Version, c.Prev = 2, v1.Hash }, wire.CodeConflict, "prev", "at version 2"},
		{func(c *record.Claims) { c.Version, c.Prev = 1, "" }, wire.CodeConflict, "prev", "at version 2"},
		{func(c *record.Claims) { c.Topic = "wound" }, wire.CodeConflict, "prev", "no revision"},
		{func(c *record.Claims) { c.Version = math.MaxInt }, codeWrongVersion, "version", "one more"},
		{func(c *record.Claims) { c.IssuedAt -= 3*3600 + 60 }, codeClockSkew, "iat", "3 hours behind"},
		{func(c *record.Claims) { c.IssuedAt += 20*60 + 45 }, codeClockSkew, "iat", "20 minutes ahead"},
		{func(c *record.Claims) { c.IssuedAt *= 1000 }, codeClockSkew, "iat", "milliseconds"},
		{func(c *record.Claims) { c.Patient = "arthur" }, codeInvalidRevision, "patient", "another patient"},
		{func(c *record.Claims) { c.Text = strings.Repeat("a", 4001) }, codeInvalidRevision, "text", "4001"},
		{func(c *record.Claims) { c.Text = "Rest\u202e." }, codeInvalidRevision, "text", "U+202E"},
		{func(c *record.Claims) { c.Text = strings.Repeat("a", wire.MaxRequestBytes) }, codeTooLarge, "", "64 KiB"},
	} {
		claims := r.Next("weight", "Full weight.")
		tt.edit(&claims)
		p := refusedWith(t, errOf(r.post(r.Author, claims)), tt.code, tt.field)
		if !strings.Contains(p.Detail, tt.detail) || strings.Contains(p.Detail, "at version") != (p.Current != nil && p.Current.Text == "Some weight.") {
			t.Errorf("%s: %q, with %+v", tt.code, p.Detail, p.Current)
		}
	}

	next, colleague := r.Next("weight", "Full weight."), r.Enrol(store.Member{Role: wire.Author, Label: "Nurse"}, storetest.Patient)
	refusedWith(t, r.request(r.Author, postRevision, colleague.Sign(next).JWS).problem(), codeBadSignature, "kid")
	colleague.Key = r.Author.Key
	refusedWith(t, errOf(r.post(colleague, next)), codeBadSignature, "")
	refusedWith(t, r.request(r.Author, postRevision, `{"text":"Run."}`).problem(), codeInvalidRevision, "body")
	refusedWith(t, errOf(r.post(r.Admin, next)), codeForbidden, "")
	refusedWith(t, errOf(r.post(r.Device(true), next)), codeForbidden, "")

	if got, err := r.as(r.Admin).Verify(t.Context(), storetest.Patient); err != nil || !got.OK || got.Revisions != 2 {
		t.Errorf("verify = %+v, %v", got, err)
	}
	trail, err := r.as(r.Admin).Audit(t.Context(), storetest.Patient, "")
	must(t, err)
	if !slices.ContainsFunc(trail.Items, func(e wire.AuditEvent) bool {
		return e.Refused == codeAudienceFixed && e.Actor == r.Author.ID && e.Topic == "weight" && e.Version == 3
	}) {
		t.Errorf("the refusal is not in %+v", trail.Items)
	}
}

func TestReplayGetsTheFirstAnswerEvenWhenOld(t *testing.T) {
	r := start(t)
	jws := r.Author.Sign(r.Next("weight", "No weight.")).JWS
	first := r.request(r.Author, postRevision, jws)
	old := r.Next("weight", "Some weight.")
	old.IssuedAt -= 86400
	r.Append(old)
	again := r.request(r.Author, postRevision, jws+"\n")
	if again.status != 201 || again.body != first.body || again.header.Get(wire.ReplayedHeader) != "2" || first.header.Get(wire.ReplayedHeader) != "" {
		t.Errorf("first %+v, again %+v", first, again)
	}
	if got, err := r.post(r.Author, old); err != nil || got.Version != 2 {
		t.Errorf("a day later: %+v, %v", got, err)
	}
}

func TestRevocationStopsWritesAtOnceOnEveryNode(t *testing.T) {
	r := start(t)
	other := startNode(r.World)
	stale := r.Next("weight", "Full weight.")
	must(t, errOf(other.post(r.Author, r.Next("weight", "No weight."))))
	change := func(action wire.MemberAction, patient string) {
		must(t, errOf(r.as(r.Admin).ChangeMember(t.Context(), wire.MemberChange{Member: r.Author.ID, Action: action, Patient: patient})))
	}
	shutOut := func(code wire.Code) {
		for _, claims := range []record.Claims{r.Next("weight", "Run."), stale, {}} {
			if p := refusedWith(t, errOf(other.post(r.Author, claims)), code, ""); p.Current != nil {
				t.Errorf("%s shows the current words", code)
			}
		}
	}
	change(wire.Revoke, storetest.Patient)
	shutOut(wire.CodeNotFound)
	change(wire.Grant, storetest.Patient)
	must(t, errOf(other.post(r.Author, r.Next("weight", "Some weight."))))
	change(wire.Revoke, "")
	shutOut(wire.CodeRevoked)
}

func TestDangerousWordingNeedsAcceptWordingEveryTime(t *testing.T) {
	r := start(t)
	for range 2 {
		claims := r.Next("insulin", "Take 10U at night.")
		if p := refusedWith(t, errOf(r.post(r.Author, claims)), wire.CodeWording, "text"); len(p.Findings) == 0 || p.Findings[0].Fix == "" {
			t.Errorf("findings = %+v", p.Findings)
		}
		claims.AcceptWording = true
		if got, err := r.post(r.Author, claims); err != nil || len(got.Warnings) == 0 {
			t.Errorf("accepted: %+v, %v", got, err)
		}
	}
	if got := r.request(r.Author, postRevision, r.Author.Sign(r.Next("rest", "Rest.")).JWS); !strings.Contains(got.body, `"warnings":[]`) {
		t.Errorf("with nothing to warn of: %s", got.body)
	}
}

func TestDivergedWriteShowsBothWordings(t *testing.T) {
	r := start(t)
	device := r.Device(false)
	r.Publish("weight", "Full weight.")
	backup := r.Dump()
	lost := r.Publish("weight", "No weight.")
	r.Restore(backup)
	must(t, r.Store.PutReceipts(t.Context(), r.Store.Feed(device.Member, storetest.Patient), []wire.Receipt{storetest.Receipt(lost, 1, wire.Diverged)}))
	claims := r.Next("weight", "Some weight.")
	p := refusedWith(t, errOf(r.post(r.Author, claims)), wire.CodeDiverged, "resolves")
	if p.Current.Text != "Full weight." || p.Diverged[0].Held.Text != "No weight." || p.Diverged[0].Label != device.Label {
		t.Fatalf("got %+v", p)
	}
	claims.Resolves = []record.Hash{p.Diverged[0].Held.Hash}
	must(t, errOf(r.post(r.Author, claims)))
}

func TestWriteRateIsForEachMember(t *testing.T) {
	r := start(t, func(c *Config) { c.WriteRate, c.WriteBurst = 0.001, 2 })
	for range 2 {
		must(t, errOf(r.post(r.Author, r.Next("weight", "No weight."))))
	}
	got := r.request(r.Author, postRevision, r.Author.Sign(r.Next("weight", "Run.")).JWS)
	if refusedWith(t, got.problem(), wire.CodeRateLimited, ""); got.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	must(t, errOf(r.as(r.Author).Plan(t.Context(), storetest.Patient)))
	must(t, errOf(r.post(r.Enrol(store.Member{Role: wire.Author, Label: "Nurse"}, storetest.Patient), r.Next("weight", "Walk."))))
}
