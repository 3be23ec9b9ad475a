package api

import (
	"regexp"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

// routes returns "METHOD /path" for every route in the OpenAPI description.
func (r *relay) routes() (lines []string) {
	for path, item := range r.api.huma.OpenAPI().Paths {
		for method, present := range map[string]bool{"GET": item.Get != nil, "POST": item.Post != nil, "DELETE": item.Delete != nil} {
			if present {
				lines = append(lines, method+" "+path)
			}
		}
	}
	return lines
}

func TestEveryRouteNeedsATokenAndForbiddenLooksLikeMissing(t *testing.T) {
	r := start(t)
	r.Publish("weight", "No weight.")
	r.AddPatient("arthur")
	strangers := []storetest.Person{
		r.Enrol(store.Member{Role: wire.Author, Label: "Another"}, "arthur"),
		r.Enrol(store.Member{Role: wire.Device, Label: "His", Patient: "arthur", Internal: true}, "arthur"),
	}
	for _, route := range r.routes() {
		if !strings.Contains(route, "/v1/") || strings.HasPrefix(route, "POST /v1/join") {
			continue
		}
		line := func(patient string) string {
			return strings.NewReplacer("{id}", patient, "{topic}", "weight", "{n}", "1").Replace(route)
		}
		for _, token := range []string{"", strings.Repeat("a", 26)} {
			refusedWith(t, r.request(storetest.Person{Token: token}, line(storetest.Patient), "{").problem(), wire.CodeUnauthorized, "")
		}
		if !strings.Contains(route, "{id}") {
			continue
		}
		for _, stranger := range strangers {
			body := "{}"
			if strings.HasSuffix(route, "{id}/preview") {
				body = `{"topic":"weight","text":"Run."}`
			} else if strings.HasSuffix(route, "/callbacks/handled") {
				body = `{"id":"a"}`
			} else if strings.HasSuffix(route, "/revisions") {
				body = stranger.Sign(r.Next("weight", "Run.")).JWS
			}
			real, missing := r.request(stranger, line(storetest.Patient), body), r.request(stranger, line("nobody"), body)
			if real.body != missing.body || real.status != 404 && real.status != 403 {
				t.Errorf("%s by another patient's %s: %s, and for no patient: %s", route, stranger.Role, real.body, missing.body)
			}
		}
	}
}

func TestInternalTopicLooksMissingToAnOrdinaryDevice(t *testing.T) {
	r := start(t)
	ordinary, internal := r.Device(false), r.Device(true)
	undated := regexp.MustCompile(`"time":"[^"]*"`)
	read := func(who storetest.Person) (all string) {
		for _, path := range []string{"plan", "changes", "topics/note", "topics/note/versions/1", "topics/note?page=x"} {
			all += undated.ReplaceAllString(r.request(who, "GET /v1/patients/margaret/"+path, "").body, "")
		}
		return all
	}
	before := read(ordinary)
	r.PublishInternal("note", "Anxious.")
	if after := read(ordinary); after != before {
		t.Errorf("before: %s\nafter: %s", before, after)
	}
	if got := read(internal); strings.Count(got, "Anxious.") != 3 {
		t.Errorf("an internal device reads %s", got)
	}
}

func TestBadRequestsGetAProblemThatNamesTheField(t *testing.T) {
	r := start(t)
	r.Publish("weight", "No weight.")
	const add, invite = "POST /v1/patients", "POST /v1/invites"
	for _, tt := range []struct {
		line, body string
		code       wire.Code
		field      string
	}{
		{"GET /v2/plan", "", codeNoRoute, ""},
		{"PUT /v1/patients", "", codeWrongMethod, ""},
		{add, "", codeMalformed, ""},
		{add, "{", codeMalformed, ""},
		{add, "[]", codeInvalid, "body"},
		{add, `{"name":"` + strings.Repeat("a", wire.MaxRequestBytes) + `"}`, codeTooLarge, ""},
		{add, `{"id":"a","name":"A"}`, codeInvalid, "timezone"},
		{add, `{"id":"a","name":7,"timezone":"UTC"}`, codeInvalid, "name"},
		{add, `{"id":"a","name":"A","timezone":"UTC","ward":"3"}`, codeInvalid, "ward"},
		{add, `{"id":"a/b","name":"A","timezone":"UTC"}`, codeInvalid, "id"},
		{add, `{"id":"a","name":" ","timezone":"UTC"}`, codeInvalid, "name"},
		{add, `{"id":"a","name":"A","timezone":"Local"}`, codeInvalid, "timezone"},
		{add, `{"id":"a","name":"A","timezone":"London"}`, codeInvalid, "timezone"},
		{add, `{"id":"a","name":"A","timezone":"UTC","born":"03/04/1948"}`, codeInvalid, "born"},
		{add, `{"id":"a","name":"A","timezone":"UTC","born":"2099-01-01"}`, codeInvalid, "born"},
		{add, `{"id":"Margaret","name":"A","timezone":"UTC"}`, codePatientExists, "id"},
		{invite, `{"role":"nurse","label":"A"}`, codeInvalid, "role"},
		{invite, `{"role":"device","label":"A"}`, codeInvalid, "patients"},
		{invite, `{"role":"author","label":"A\u0007"}`, codeInvalid, "label"},
		{invite, `{"role":"author","label":"A","expiresIn":2592001}`, codeInvalid, "expiresIn"},
		{invite, `{"role":"author","label":"A","patients":["nobody"]}`, wire.CodeNotFound, ""},
		{"GET /v1/patients/margaret/changes?since=2026-01-01T00:00:00Z", "", codeInvalid, "since"},
		{"GET /v1/patients/margaret/topics/weight/versions/latest", "", codeInvalid, "n"},
		{"GET /v1/patients/margaret/topics/weight/versions/2", "", wire.CodeNotFound, ""},
		{"GET /v1/members?page=2", "", codeInvalid, "page"},
	} {
		refusedWith(t, r.request(r.Admin, tt.line, tt.body).problem(), tt.code, tt.field)
	}
	refusedWith(t, r.request(r.Admin, add, "id=a", "Content-Type", "text/plain").problem(), codeWrongMediaType, "")
	refusedWith(t, r.request(r.Device(false), "GET /v1/stream", "").problem(), codeBadHandshake, "")
}

func TestErasedPatientIsGoneAndTheirIDWithThem(t *testing.T) {
	r := start(t)
	admin, ctx := r.as(r.Admin), t.Context()
	arthur := wire.Patient{ID: "Arthur B", Name: "Arthur Fictional", Timezone: "America/Chicago", Born: "4 Mar 1948"}
	if got, err := admin.AddPatient(ctx, arthur); err != nil || got.ID != "arthur_b" || got.Born != "1948-03-04" {
		t.Fatalf("added %+v, %v", got, err)
	}
	invite := wire.InviteRequest{Role: wire.Device, Label: "His", Patients: []string{"arthur_b"}}
	joined, pending := r.invited(r.Admin, invite), r.invited(r.Admin, invite)
	must(t, errOf(r.joins(joined)))
	must(t, admin.ErasePatient(ctx, "arthur_b"))

	refusedWith(t, errOf(admin.Plan(ctx, "arthur_b")), wire.CodeNotFound, "")
	refusedWith(t, errOf(admin.AddPatient(ctx, arthur)), codePatientErased, "id")
	refusedWith(t, errOf(r.joins(pending)), codeInviteVoid, "secret")
	refusedWith(t, errOf(r.as(storetest.Person{Token: joined.Token}).Me(ctx)), wire.CodeRevoked, "")
	for _, path := range []string{"patients", "members", "audit"} {
		if got := r.request(r.Admin, "GET /v1/"+path, ""); got.status != 200 || strings.Contains(strings.ToLower(got.body), "arthur") {
			t.Errorf("%s: %s", path, got.body)
		}
	}
}

func TestReadinessFollowsRedisAndAnOutageIsNoRefusal(t *testing.T) {
	t.Parallel()
	server := redistest.StartServer(t, "--appendonly", "yes", "--appendfsync", "always")
	r := startNode(storetest.Redis(t, server.URL()))
	device, claims := r.Device(false), r.Next("weight", "No weight.")
	ready := func() bool { return r.request(nobody, "GET /readyz", "").status == 200 }
	if !ready() {
		t.Fatal("not ready")
	}
	server.Kill()
	if ready() || r.request(nobody, "GET /healthz", "").status != 200 {
		t.Error("with Redis down, it should be alive and not ready")
	}
	refusedWith(t, errOf(r.as(device).Stream(t.Context(), "")), wire.CodeUnavailable, "")
	refusedWith(t, errOf(r.post(r.Author, claims)), wire.CodeUnavailable, "")
	server.Restart()
	redistest.Eventually(t, "the relay is ready again", ready)
}
