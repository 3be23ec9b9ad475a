package api

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const postChangeSet = "POST /v1/patients/margaret/changesets"

func (r *relay) changeSet(claims ...record.Claims) (set wire.ChangeSet) {
	for _, c := range claims {
		set.Revisions = append(set.Revisions, r.Author.Sign(c).JWS)
	}
	return set
}

func (r *relay) postSet(set wire.ChangeSet) (wire.PublishedSet, error) {
	return r.as(r.Author).PublishSet(r.T.Context(), storetest.Patient, set)
}

func TestASetCountsAsOneWriteAndARetryGetsItsFirstAnswer(t *testing.T) {
	r := start(t, func(c *Config) { c.WriteRate, c.WriteBurst = 0.001, 3 })
	r.Publish("warfarin", fourTablets)
	set := r.changeSet(r.withdrawing("warfarin", "apixaban"), r.Next("apixaban", twoTablets), r.Next("diet", "No spinach."), r.Next("rest", "Rest."))
	body, _ := json.Marshal(set)
	first := r.request(r.Author, postChangeSet, string(body))
	plan, err := r.as(r.Author).Plan(t.Context(), storetest.Patient)
	must(t, err)
	r.Publish("diet", "No kale.")
	again := r.request(r.Author, postChangeSet, string(body))
	if first.status != 201 || again.status != 201 || again.body != first.body || first.header.Get(wire.ReplayedHeader) != "" || again.header.Get(wire.ReplayedHeader) != "2,1,2,1" {
		t.Errorf("first %+v, again %+v", first, again)
	}
	got, err := r.postSet(set)
	if err != nil || !got.Replayed || got.Cursor != plan.Cursor || got.Revisions[0].Cursor != plan.Cursor || got.Revisions[1].Topic != "apixaban" || got.Revisions[1].Hash != plan.Topics[0].Hash {
		t.Errorf("got %+v, %v", got, err)
	}
	refusedWith(t, errOf(r.postSet(set)), wire.CodeRateLimited, "")
	trail, err := r.as(r.Admin).Audit(t.Context(), storetest.Patient, "")
	if published := slices.DeleteFunc(trail.Items, func(e wire.AuditEvent) bool { return e.Action != store.ActionPublish || e.Refused != "" }); err != nil || len(published) != 6 {
		t.Errorf("the audit trail has %+v, %v", published, err)
	}
}

func TestTogetherOrNotAtAllNamesTheRevisionAtFault(t *testing.T) {
	r := start(t)
	stale := r.Next("weight", "Some weight.")
	r.Publish("weight", "No weight.")
	r.Append(withStages(r.Next("steroid", fourTablets), stageIn(time.Hour, threeTablets)))
	r.Device(false)
	good, next := r.Next("rest", "Rest."), r.Next("weight", "Full weight.")
	edited := func(edit func(*record.Claims)) record.Claims {
		claims := next
		edit(&claims)
		return claims
	}
	for _, tt := range []struct {
		bad          record.Claims
		code         wire.Code
		field, topic string
	}{
		{stale, wire.CodeConflict, "prev", "weight"},
		{r.Next("steroid", twoTablets), wire.CodeDropsStages, "stages", "steroid"},
		{r.Next("insulin", "Take 10U at night."), wire.CodeWording, "text", "insulin"},
		{r.Next("rest", "Walk."), codeInvalidRevision, "topic", "rest"},
		{edited(func(c *record.Claims) { c.Title = "Crohn's" }), codeDeviceTooOld, "title", "weight"},
		{edited(func(c *record.Claims) { c.IssuedAt -= 3600 }), codeClockSkew, "iat", "weight"},
		{edited(func(c *record.Claims) { c.Patient = "arthur" }), codeInvalidRevision, "patient", "weight"},
		{edited(func(c *record.Claims) { c.Text = "" }), codeInvalidRevision, "text", ""},
	} {
		if p := refusedWith(t, errOf(r.postSet(r.changeSet(good, tt.bad))), tt.code, tt.field); p.Topic != tt.topic || !strings.Contains(p.Detail, "revision 2") {
			t.Errorf("got %+v", p)
		}
	}
	forged, forger := r.changeSet(good), r.Enrol(store.Member{Role: wire.Author, Label: "Nurse"})
	refusedWith(t, errOf(r.as(forger).PublishSet(t.Context(), storetest.Patient, wire.ChangeSet{Revisions: []string{forger.Sign(stale).JWS}})), wire.CodeNotFound, "")
	refusedWith(t, errOf(r.as(r.Admin).PublishSet(t.Context(), storetest.Patient, forged)), codeForbidden, "")
	forger.ID = r.Author.ID
	forged.Revisions = append(forged.Revisions, forger.Sign(next).JWS)
	refusedWith(t, errOf(r.postSet(forged)), codeBadSignature, "")

	if got, err := r.as(r.Admin).Verify(t.Context(), storetest.Patient); err != nil || !got.OK || got.Revisions != 2 {
		t.Errorf("verify = %+v, %v", got, err)
	}
	trail, err := r.as(r.Admin).Audit(t.Context(), storetest.Patient, "")
	if !slices.ContainsFunc(trail.Items, func(e wire.AuditEvent) bool {
		return e.Refused == wire.CodeDropsStages && e.Topic == "steroid" && e.Version == 2
	}) {
		t.Errorf("the refusal is not in %+v, %v", trail.Items, err)
	}
}

func TestASetPastItsLimitsOrOutOfShapeIsRefused(t *testing.T) {
	r := start(t)
	sized := func(count int, text string) wire.ChangeSet {
		var claims []record.Claims
		for i := range count {
			claims = append(claims, r.Next(fmt.Sprint("t", i), text))
		}
		return r.changeSet(claims...)
	}
	refusedWith(t, errOf(r.postSet(sized(0, ""))), codeInvalid, "revisions")
	refusedWith(t, errOf(r.postSet(sized(51, "Rest."))), codeTooLarge, "revisions")
	refusedWith(t, errOf(r.postSet(sized(50, strings.Repeat("𠜎", 4000)))), codeTooLarge, "")
	refusedWith(t, r.request(r.Author, postChangeSet, `{"revisions": [`).problem(), codeMalformed, "")
	refusedWith(t, r.request(r.Author, postChangeSet, `{"revisions": ["a.b.c"], "tel": {}}`).problem(), codeInvalid, "body")
	one := sized(1, "Rest.").Revisions
	refusedWith(t, errOf(r.postSet(wire.ChangeSet{Revisions: one, Tell: map[string]record.Tell{"t1": record.TellNow}})), codeInvalid, "tell")
	refusedWith(t, errOf(r.postSet(wire.ChangeSet{Revisions: one, Tell: map[string]record.Tell{"t0": "soon"}})), codeInvalidRevision, "tell")
	refusedWith(t, errOf(r.postSet(wire.ChangeSet{Revisions: one, DropStages: []string{"t1"}})), codeInvalid, "dropStages")
	must(t, errOf(r.postSet(sized(50, "Rest."))))
}

func TestWhatComesBesideASetAppliesToItsOwnTopic(t *testing.T) {
	r := start(t)
	for _, topic := range []string{"steroid", "painkiller"} {
		r.Append(withStages(r.Next(topic, fourTablets), stageIn(time.Hour, threeTablets)))
	}
	set := r.changeSet(r.Next("steroid", twoTablets), r.Next("painkiller", twoTablets))
	set.DropStages, set.Tell = []string{"steroid"}, map[string]record.Tell{"steroid": record.TellNow}
	if p := refusedWith(t, errOf(r.postSet(set)), wire.CodeDropsStages, "stages"); p.Topic != "painkiller" {
		t.Errorf("got %+v", p)
	}
	set.DropStages = append(set.DropStages, "painkiller")
	must(t, errOf(r.postSet(set)))
	got, err := r.as(r.Author).Receipts(t.Context(), storetest.Patient)
	if err != nil || got[0].Tell != "" || got[1].Tell != record.TellNow {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestNamesAreCheckedAgainstThePlanThatASetLeaves(t *testing.T) {
	r := start(t)
	r.Publish("wound_care", "Keep it dry.")
	got, err := r.postSet(r.changeSet(r.withdrawing("wound_care", ""), r.Next("woundcare", "Wash it."), r.Next("weight_bearing", "No weight."), r.Next("weightbearing", "Full weight.")))
	must(t, err)
	for i, want := range []bool{false, false, true, true} {
		if slices.ContainsFunc(got.Revisions[i].Warnings, func(f wire.Finding) bool { return f.Rule == "similar_topic" }) != want {
			t.Errorf("got %+v", got.Revisions[i])
		}
	}
}
