package api

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func (r *relay) askForCall(device storetest.Person, topic string) wire.Callback {
	r.T.Helper()
	receipt, err := r.as(device).RequestCallback(r.T.Context(), storetest.Patient, topic)
	must(r.T, err)
	waiting := r.callbacks()[0]
	if waiting.Handled != nil || !waiting.Since.Equal(receipt.Since) {
		r.T.Fatalf("the device was answered %+v, and staff see %+v", receipt, waiting)
	}
	return waiting
}

func (r *relay) callbacks() []wire.Callback {
	r.T.Helper()
	all, err := r.as(r.Author).Callbacks(r.T.Context(), storetest.Patient)
	must(r.T, err)
	return all
}

func (r *relay) waitingItems() (items []wire.WorklistItem) {
	r.T.Helper()
	list, err := r.as(r.Author).Worklist(r.T.Context())
	must(r.T, err)
	for _, row := range list.Items {
		items = append(items, row.Items...)
	}
	return items
}

func (r *relay) callBack(who storetest.Person, id, note string) error {
	return errOf(r.as(who).AnswerCallback(r.T.Context(), storetest.Patient, wire.CallbackAnswer{ID: id, Note: note}))
}

func TestAskingAgainAddsToOneRequestAndKeepsItsWait(t *testing.T) {
	r := start(t)
	r.Publish("weight", "No weight.")
	r.Publish("wound", "Keep it dry.")
	r.PublishInternal("note", "Anxious.")
	hers := r.Device(true)
	carers := r.Enrol(store.Member{Role: wire.Device, Label: "Her son's", Patient: storetest.Patient, For: wire.ForCarer}, storetest.Patient)
	first := r.askForCall(hers, "weight")
	for _, topic := range []string{"", "note", "missing", "Not an id!", "weight"} {
		r.askForCall(hers, topic)
	}
	last := r.askForCall(carers, "wound")
	if len(r.callbacks()) != 1 || !last.Since.Equal(first.Since) || !last.AskedAt.After(first.AskedAt) ||
		!slices.Equal(last.Topics, []string{"weight", "wound"}) || len(last.By) != 2 || last.By[1] != (wire.Asker{Device: carers.ID, Label: "Her son's", For: wire.ForCarer}) {
		t.Errorf("first %+v, and then %+v", first, r.callbacks())
	}
	items := r.waitingItems()
	if len(items) != 1 || items[0].Reason != wire.ReasonCallback || !items[0].Since.Equal(first.Since) ||
		items[0].Topic != "wound" || items[0].Text != "Keep it dry." || !reflect.DeepEqual(*items[0].Callback, last) {
		t.Errorf("the worklist has %+v", items)
	}
	if must(t, r.callBack(r.Author, last.ID, "")); len(r.waitingItems()) > 0 {
		t.Error("the call left the patient on the worklist")
	}

	trail, err := r.as(r.Admin).Audit(t.Context(), storetest.Patient, "")
	must(t, err)
	var got []string
	for _, e := range trail.Items {
		if strings.Contains(e.Action, "call") {
			got = append(got, fmt.Sprint(e.Action, " ", e.Actor, " ", e.Topic))
		}
	}
	if want := []string{"called_back " + r.Author.ID + " ", "request_callback " + carers.ID + " wound", "request_callback " + hers.ID + " weight"}; !slices.Equal(got, want) {
		t.Errorf("the trail has %q, want %q", got, want)
	}
}

func TestACallClearsOnlyTheRequestThatWasSeenAndTellsNothing(t *testing.T) {
	r := start(t)
	r.Publish("weight", "No weight.")
	r.Publish("weight", "Full weight.")
	device := r.Device(false)
	before, err := r.as(r.Author).Receipts(t.Context(), storetest.Patient)
	must(t, err)

	seen := r.askForCall(device, "weight")
	newer := r.askForCall(device, "weight")
	refusedWith(t, r.callBack(r.Author, seen.ID, "Rang."), codeAskedAgain, "id")
	refusedWith(t, r.callBack(r.Author, "", "Rang."), codeAskedAgain, "id")
	refusedWith(t, r.callBack(device, newer.ID, "Rang."), codeForbidden, "")
	refusedWith(t, r.callBack(r.Author, newer.ID, "Rang\a"), codeInvalid, "note")
	must(t, r.callBack(r.Author, newer.ID, "Rang."))
	refusedWith(t, r.callBack(r.Admin, newer.ID, "So did I."), codeNoCallback, "id")

	next := r.askForCall(device, "")
	must(t, r.callBack(r.Author, newer.ID, "Rang.")) // sent again
	all := r.callbacks()
	if len(all) != 2 || all[0].Handled != nil || !next.Since.After(seen.Since) || next.Topics != nil || all[1].Handled.Note != "Rang." || all[1].Handled.By != r.Author.Label {
		t.Errorf("the callbacks are %+v", all)
	}
	after, err := r.as(r.Author).Receipts(t.Context(), storetest.Patient)
	if must(t, err); !reflect.DeepEqual(before, after) {
		t.Errorf("the call changed %+v to %+v", before, after)
	}
}

func TestCallbacksAreSealedAndGoWithThePatient(t *testing.T) {
	r := start(t)
	r.Publish("weight", "No weight.")
	device := r.Device(false)
	for i := range 101 {
		waiting, err := r.Store.RequestCallback(t.Context(), device.Member, "weight")
		must(t, err)
		must(t, r.callBack(r.Author, waiting.ID, fmt.Sprint("Rang ", i)))
	}
	r.askForCall(device, "weight")
	if all := r.callbacks(); len(all) != 102 || all[1].Handled.Note != "Rang 100" || all[101].Handled.Note != "Rang 0" {
		t.Fatalf("there are %d callbacks", len(all))
	}
	if dump := fmt.Sprint(r.Dump()); strings.Contains(dump, "weight") || strings.Contains(dump, "Rang ") {
		t.Error("a callback is stored in the clear")
	}
	must(t, r.as(r.Admin).ErasePatient(t.Context(), storetest.Patient))
	refusedWith(t, errOf(r.as(device).RequestCallback(t.Context(), storetest.Patient, "")), wire.CodeRevoked, "")
	if strings.Contains(fmt.Sprint(r.Dump()), "callback") {
		t.Error("a callback outlived its patient")
	}
}

func TestADamagedRequestStillWaitsAndCanBeAnswered(t *testing.T) {
	r := start(t)
	r.askForCall(r.Device(false), "")
	for key := range r.Dump() {
		if strings.HasSuffix(key, ":state") {
			r.Do("HSET", key, "callback", "rot")
		}
	}
	must(t, r.callBack(r.Author, r.waitingItems()[0].Callback.ID, "Rang."))
	if all := r.callbacks(); len(all) != 1 || all[0].Handled == nil {
		t.Errorf("the callbacks are %+v", all)
	}
}
