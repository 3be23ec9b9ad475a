package api

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func (r *relay) rename(who storetest.Person, name string) {
	r.T.Helper()
	must(r.T, errOf(r.as(r.Admin).ChangeMember(r.T.Context(), wire.MemberChange{Member: who.ID, Action: wire.Rename, Name: name})))
}

// namedWard has a change, a call and an answered callback, by staff who are all called Fictional-Staff.
func namedWard(t *testing.T) (r *relay, device storetest.Person) {
	r = start(t, func(c *Config) { c.Care.OverdueAfter = 0 })
	ctx := t.Context()
	r.rename(r.Author, "Priya Fictional-Staff")
	r.rename(r.Admin, "Tom Fictional-Staff")
	device = r.member(r.Author, wire.InviteRequest{Role: wire.Device, Label: "Kitchen", Patients: forMargaret, For: wire.ForPatient, Internal: true})
	for _, topic := range []string{"weight", "walking"} {
		r.Publish(topic, "Rest.")
		r.Publish(topic, "Walk.")
	}
	must(t, errOf(r.as(r.Admin).Handled(ctx, storetest.Patient, "weight", wire.HandledRequest{})))
	must(t, errOf(r.as(device).RequestCallback(ctx, storetest.Patient, "weight")))
	waiting, err := r.as(r.Admin).Callbacks(ctx, storetest.Patient)
	must(t, err)
	must(t, errOf(r.as(r.Admin).AnswerCallback(ctx, storetest.Patient, wire.CallbackAnswer{ID: waiting[0].ID})))
	return r, device
}

func TestStaffSeeWhoDidWhatAlsoAfterARevocation(t *testing.T) {
	r, _ := namedWard(t)
	const author, caller = `"authorName":"Priya Fictional-Staff"`, `"byName":"Tom Fictional-Staff"`
	want := func(got reply, part string) {
		t.Helper()
		if !strings.Contains(got.body, part) {
			t.Errorf("no %s in %s", part, got.body)
		}
	}
	want(r.request(r.Author, "POST /v1/patients/margaret/preview", `{"topic":"weight","text":"Run."}`), author)
	want(r.request(r.Author, "POST /v1/patients/margaret/revisions", r.Author.Sign(firstVersion("weight", "Run.")).JWS), author)
	r.revoke(r.Author)
	for path, part := range map[string]string{
		"patients/margaret/plan": author, "patients/margaret/topics/weight": author, "patients/margaret/topics/weight/versions/1": author,
		"patients/margaret/receipts": author, "patients/margaret/receipts?topic=weight": caller, "patients/margaret/callbacks": caller,
		"worklist": author, "overdue": author, "members": `"name":"Priya Fictional-Staff"`,
		"audit?patient=margaret": `"by":{"role":"author","label":"Your physio","name":"Priya Fictional-Staff"}`,
	} {
		want(r.request(r.Admin, "GET /v1/"+path, ""), part)
	}
	r.rename(r.Author, "Priya Corrected")
	want(r.request(r.Admin, "GET /v1/worklist", ""), "Priya Corrected")
	if due, err := r.api.Care.Due(t.Context()); err != nil || len(due.Rows) != 1 || strings.Contains(fmt.Sprint(due), "Priya") {
		t.Errorf("the rows that alerts share are %+v, %v", due, err)
	}
}

func TestNoNameReachesADeviceByAnyRouteOrFrame(t *testing.T) {
	r, device := namedWard(t)
	var all string
	for _, route := range r.routes() {
		line := strings.NewReplacer("{id}", storetest.Patient, "{topic}", "weight", "{n}", "1", "{member}", r.Author.ID).Replace(route)
		all += r.request(device, line, "{}").body
	}
	stream := r.connect(device, wire.Profile{Features: wire.FeaturesOf(wire.FeatureTellings)})
	var ledgers int
	for pushed := false; !pushed; {
		frame, err := stream.Read()
		must(t, err)
		data, _ := json.Marshal(frame)
		all, ledgers, pushed = all+string(data), ledgers+len(frame.Ledgers), len(frame.Revisions) == 1
		if len(frame.Revisions) > 1 {
			r.Publish("weight", "Run.")
		}
	}
	if strings.Contains(all, "Fictional-Staff") || !strings.Contains(all, "Your physio") || ledgers == 0 {
		t.Errorf("with %d ledgers, the device read %s", ledgers, all)
	}
}

func TestHistoryMarksOverridesAndReconfirmationsAndEndsNothingThatWasExtended(t *testing.T) {
	r := start(t)
	write := func(text string, ends time.Time, accept bool) {
		c := r.Next("dose", text)
		c.EndsAt, c.AcceptWording = ends, accept
		r.Append(c)
	}
	write("Take one tablet.", time.Now().Add(-time.Hour), true)
	write("Take .5 mg.", time.Now().Add(time.Hour), true)
	write("Take .5 mg.", time.Now().Add(48*time.Hour), true)
	history, err := r.as(r.Admin).History(t.Context(), storetest.Patient, "dose")
	must(t, err)
	var got []string
	for _, v := range history {
		got = append(got, fmt.Sprint(v.State, " ", v.Overridden, v.Reconfirms, v.ReplacedAt.IsZero()))
	}
	if want := "[active true true true active true false false ended false false false]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if one, err := r.as(r.Admin).Revision(t.Context(), storetest.Patient, "dose", 2); err != nil || !one.ReplacedAt.Equal(history[0].WrittenAt) {
		t.Errorf("version 2 is %+v, %v", one, err)
	}
	stored, err := r.Store.Revisions(t.Context(), storetest.Patient, "dose", 2, 3)
	must(t, err)
	if later := describe(stored[0], stored[1], time.Now().Add(2*time.Hour)); later.State != record.Active {
		t.Errorf("once its first end date has passed, the extended version is %s", later.State)
	}
}
