package api

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func TestDischargeIsRefusedWhileAnythingIsOwed(t *testing.T) {
	r, ctx := start(t), t.Context()
	admin, device := r.as(r.Admin), r.Device(false)
	owed := func(want wire.Reason) wire.WorklistItem {
		t.Helper()
		p := refusedWith(t, errOf(admin.Discharge(ctx, storetest.Patient)), wire.CodeStillOwed, "")
		if len(p.Owed) != 1 || p.Owed[0].Reason != want {
			t.Fatalf("owed %+v, want %s", p.Owed, want)
		}
		return p.Owed[0]
	}
	report := func(receipt wire.Receipt) {
		must(t, r.Store.PutReceipts(ctx, r.Store.Feed(device.Member, storetest.Patient), []wire.Receipt{receipt}))
	}
	report(storetest.Receipt(r.Publish("weight", "No weight."), 1, wire.Given))
	r.Publish("weight", "Full weight.")
	if item := owed(wire.ReasonOwed); item.Text != "Full weight." || item.Held[0].Text != "No weight." { // long before it is overdue
		t.Errorf("owed %+v", item)
	}
	must(t, errOf(admin.Handled(ctx, storetest.Patient, "weight", wire.HandledRequest{})))
	must(t, errOf(r.as(device).RequestCallback(ctx, storetest.Patient, "")))
	must(t, errOf(admin.AnswerCallback(ctx, storetest.Patient, wire.CallbackAnswer{ID: owed(wire.ReasonCallback).Callback.ID})))

	stream := r.connect(device, wire.Profile{})
	must(t, errOf(admin.Discharge(ctx, storetest.Patient)))
	for err := error(nil); err == nil; {
		_, err = stream.Read()
	}
	refusedWith(t, errOf(r.as(device).Me(ctx)), wire.CodeRevoked, "")
}

func TestDischargedPatientIsKeptButOutOfCare(t *testing.T) {
	r, ctx := start(t), t.Context()
	admin, head := r.as(r.Admin), r.Publish("weight", "No weight.")
	r.AddPatient("arthur")
	must(t, r.Store.Grant(ctx, r.Admin.ID, r.Author.Member, "arthur"))
	pending := r.invited(r.Admin, kitchen)
	refusedWith(t, errOf(r.as(r.Author).Discharge(ctx, storetest.Patient)), codeForbidden, "")
	first, err := admin.Discharge(ctx, storetest.Patient)
	must(t, err)
	if again, err := admin.Discharge(ctx, storetest.Patient); err != nil || first.DischargedAt.IsZero() || again != first {
		t.Fatalf("discharged %+v, then %+v, %v", first, again, err)
	}
	refusedWith(t, errOf(r.post(r.Author, r.Next("weight", "Run."))), wire.CodeDischarged, "")
	refusedWith(t, errOf(admin.Handled(ctx, storetest.Patient, "weight", wire.HandledRequest{})), wire.CodeDischarged, "")
	refusedWith(t, errOf(admin.Invite(ctx, kitchen)), wire.CodeDischarged, "")
	refusedWith(t, errOf(r.joins(pending)), codeInviteCancelled, "secret")
	if edited, err := admin.EditPatient(ctx, storetest.Patient, wire.PatientEdit{Name: new("Margaret Corrected")}); err != nil || edited.DischargedAt.IsZero() {
		t.Errorf("edited %+v, %v", edited, err)
	}
	if plan, err := r.as(r.Author).Plan(ctx, storetest.Patient); err != nil || plan.Topics[0].Hash != head.Hash || plan.Patient.DischargedAt.IsZero() {
		t.Errorf("the plan is %+v, %v", plan, err)
	}
	listed := func(query, want string) {
		t.Helper()
		for _, route := range []string{"patients", "directory"} {
			var got []string
			for _, p := range getPage[wire.Patient](r, r.Author, "/v1/"+route+query).Items {
				got = append(got, p.ID)
			}
			if fmt.Sprint(got) != want {
				t.Errorf("%s%s lists %v, want %s", route, query, got, want)
			}
		}
	}
	listed("", "[arthur]")
	listed("?show=discharged", "[margaret]")
	listed("?show=all", "[arthur margaret]")
	listed("?id=margaret,nobody,margaret", "[margaret]")
	cover := r.Enrol(store.Member{Role: wire.Author, Label: "Cover"})
	if m, err := admin.ChangeMember(ctx, wire.MemberChange{Member: cover.ID, Action: wire.Grant, Like: r.Author.ID}); err != nil || fmt.Sprint(m.Patients) != "[arthur]" {
		t.Errorf("the cover is %+v, %v", m, err)
	}

	// Damage would put anyone in care on the worklist.
	key := "unsay:{" + r.Store.Key(storetest.Patient) + "}:devices"
	r.Do("HSET", key, "device", "damaged")
	if list, err := admin.Worklist(ctx); err != nil || len(list.Items) != 0 {
		t.Errorf("the worklist is %+v, %v", list, err)
	}
	must(t, errOf(admin.Readmit(ctx, storetest.Patient)))
	if list, err := admin.Worklist(ctx); err != nil || len(list.Items) != 1 {
		t.Errorf("after readmission the worklist is %+v, %v", list, err)
	}
	r.Do("DEL", key)
	listed("", "[arthur margaret]")
	must(t, errOf(r.post(r.Author, r.Next("weight", "Run."))))
}

func TestRetryOfAnAddOrEraseThatTookEffectSucceeds(t *testing.T) {
	r := start(t)
	const arthur = `{"id":"arthur","name":"Arthur Fictional","timezone":"UTC","born":"4 Mar 1948"}`
	for _, tt := range []struct {
		line, body string
		status     int
		says       string
	}{
		{"POST /v1/patients", arthur, 201, ""},
		{"POST /v1/patients?retry=true", arthur, 201, "1948-03-04"},
		{"POST /v1/patients", arthur, 409, "exactly these details"},
		{"POST /v1/patients?retry=true", strings.Replace(arthur, "1948", "1949", 1), 409, "already exists."},
		{"DELETE /v1/patients/arthur", "", 204, ""},
		{"DELETE /v1/patients/arthur?retry=true", "", 204, ""},
		{"DELETE /v1/patients/arthur", "", 404, "already been erased"},
		{"DELETE /v1/patients/nobody?retry=true", "", 404, "no such patient"},
	} {
		if got := r.request(r.Admin, tt.line, tt.body); got.status != tt.status || !strings.Contains(got.body, tt.says) {
			t.Errorf("%s: %d %s", tt.line, got.status, got.body)
		}
	}
}

func TestVerifyNamesDamageThatStopsOtherReads(t *testing.T) {
	r := start(t)
	r.Publish("weight", "No weight.")
	sound := r.Dump()
	for field, says := range map[string]string{"patient": "details", "all": "log"} {
		r.Do("HSET", "unsay:{"+r.Store.Key(storetest.Patient)+"}:state", field, "damaged")
		if got, err := r.as(r.Admin).Verify(t.Context(), storetest.Patient); err != nil || got.OK || !strings.Contains(got.Faults[0].Reason, says) {
			t.Errorf("%s: %+v, %v", field, got, err)
		}
		r.Restore(sound)
	}
}
