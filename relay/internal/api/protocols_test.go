package api

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backup"
	"github.com/unsay/unsay/relay/internal/store/rotate"
	"github.com/unsay/unsay/relay/internal/store/stamp"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func protocolOf(text string) wire.ProtocolDraft {
	return wire.ProtocolDraft{Rows: []wire.Row{{Topic: "diet", Text: text, Until: "day 3"}}}
}

func TestEveryExampleIsMarkedAndAppliesWithNoFinding(t *testing.T) {
	r := start(t)
	all, err := r.as(r.Author).Protocols(t.Context())
	if err != nil || len(all) != 3 {
		t.Fatalf("%+v, %v", all, err)
	}
	for _, listed := range all {
		p, err := r.as(r.Author).Protocol(t.Context(), listed.Name)
		must(t, err)
		got, err := r.as(r.Author).PreviewSet(t.Context(), storetest.Patient, wire.SetDraft{Rows: p.Rows, Protocol: true, Start: time.Now().UTC().Format(time.DateOnly)})
		if err != nil || !p.Example || !strings.Contains(p.Title, "not clinical advice") || len(got.Faults) > 0 || len(got.Changes) != p.Topics || p.Topics < 4 {
			t.Errorf("%s: %+v, %v", p.Name, got.Faults, err)
		}
		for _, c := range got.Changes {
			if len(c.Findings) > 0 {
				t.Errorf("%s: %+v", p.Name, c.Findings)
			}
		}
	}
}

func TestAProtocolIsReplacedOnlyOnPurposeAndEachChangeIsAudited(t *testing.T) {
	r := start(t)
	add := func(name string, d wire.ProtocolDraft) error {
		return errOf(r.as(r.Author).AddProtocol(t.Context(), name, d))
	}
	must(t, add("hip", protocolOf("Eat well.")))
	must(t, add("hip", protocolOf("Eat well."))) // its answer was lost
	next := protocolOf("Eat less.")
	refusedWith(t, add("hip", next), wire.CodeConflict, "name")
	next.Replace = true
	must(t, add("hip", next))
	refusedWith(t, add("example-knee", next), codeInvalid, "name")
	refusedWith(t, add("knee", protocolOf(strings.Repeat("a", wire.MaxProtocolBytes))), codeTooLarge, "")
	refusedWith(t, errOf(r.as(r.Device(true)).Protocol(t.Context(), "hip")), codeForbidden, "")
	if p := refusedWith(t, add("knee", protocolOf("Take 1.0 mg.")), codeInvalid, "rows"); len(p.Faults) != 1 {
		t.Errorf("%+v", p)
	}
	must(t, r.as(r.Admin).RemoveProtocol(t.Context(), "hip"))
	refusedWith(t, errOf(r.as(r.Author).Protocol(t.Context(), "hip")), wire.CodeNotFound, "name")

	events, _, err := r.Store.Trail(t.Context(), "", "")
	events = slices.DeleteFunc(events, func(e wire.AuditEvent) bool { return e.Topic != "hip" || e.Refused != "" })
	if err != nil || len(events) != 3 || events[0].Action != store.ActionRemoveProtocol || events[0].Actor != r.Admin.ID || events[1].Actor != r.Author.ID {
		t.Errorf("%+v, %v", events, err)
	}
	for i := range wire.MaxProtocols {
		must(t, errOf(r.Store.PutProtocol(t.Context(), wire.Protocol{Name: fmt.Sprint("p", i)}, false)))
	}
	refusedWith(t, add("knee", next), codeInvalid, "name")
	must(t, add("p0", next))
}

func TestAProtocolIsSealedAndSurvivesRotationAndRestore(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		r := startNode(w)
		must(t, stamp.New(w.Keys).Write(t.Context(), w.Backend))
		must(t, errOf(r.as(r.Author).AddProtocol(t.Context(), "gallbladder", protocolOf("Eat porridge."))))
		if result, err := rotate.Run(t.Context(), w.Backend, w.Keys, 0); err != nil || result.Damaged > 0 {
			t.Fatalf("%+v, %v", result, err)
		}
		if dump := fmt.Sprint(w.Dump()); strings.Contains(dump, "gallbladder") || strings.Contains(dump, "porridge") {
			t.Error("it is stored in the clear")
		}
		var file bytes.Buffer
		must(t, backup.Write(t.Context(), w.Backend, &file))
		must(t, r.as(r.Author).RemoveProtocol(t.Context(), "gallbladder"))
		checked, err := backup.Check(bytes.NewReader(file.Bytes()), w.Keys)
		must(t, err)
		must(t, checked.Restore(t.Context(), w.Backend, backup.Options{Replace: true}))
		if p, err := r.as(r.Author).Protocol(t.Context(), "gallbladder"); err != nil || p.Rows[0].Text != "Eat porridge." {
			t.Errorf("%+v, %v", p, err)
		}
	})
}
