package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var receipt = storetest.Receipt

func report(w *world, device storetest.Person, receipts ...wire.Receipt) {
	w.T.Helper()
	must(w.T, w.Store.PutReceipts(w.T.Context(), w.Store.Feed(device.Member, patient), receipts))
}

func present(w *world, device storetest.Person) map[string][]store.Receipt {
	w.T.Helper()
	reports, err := w.Store.Reports(w.T.Context(), patient)
	must(w.T, err)
	receipts := map[string][]store.Receipt{}
	for topic, all := range reports.Receipts {
		for _, r := range all {
			if r.Device == device.ID {
				receipts[topic] = append(receipts[topic], r)
			}
		}
	}
	return receipts
}

func diverged(w *world, topic string) []wire.Divergence {
	w.T.Helper()
	all, err := w.Store.Divergences(w.T.Context(), patient)
	must(w.T, err)
	return all[topic]
}

// lose publishes a revision and restores the store to before it.
func lose(w *world, topic, text string) store.Head {
	backup := w.Dump()
	defer w.Restore(backup)
	return w.Publish(topic, text)
}

func TestHighestReceiptStandsAndARepeatWritesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device := w.Device(false)
		v1, v2 := w.Publish("weight", "No weight."), w.Publish("weight", "Full weight.")
		receipts := []wire.Receipt{receipt(v2, 4, wire.Played), receipt(v1, 2, wire.Given), receipt(v2, 3, wire.Received), receipt(v1, 1, wire.NotTold)}
		report(w, device, receipts...)
		before := w.Backend.Writes.Load()
		if report(w, device, receipts...); w.Backend.Writes.Load() != before {
			t.Error("a repeat was written")
		}
		if got := present(w, device)["weight"]; len(got) != 1 || got[0].State != wire.Played {
			t.Errorf("present = %+v", got)
		}
		past, err := w.Store.RevisionReceipts(t.Context(), patient, []store.Member{device.Member}, v1.Hash, v2.Hash)
		if err != nil || past[v1.Hash][0].State != wire.Given || past[v2.Hash][0].State != wire.Played {
			t.Errorf("by revision = %+v, %v", past, err)
		}
	})
}

func TestAReceiptNumberedByAFastClockDoesNotSilenceAWipedHome(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, now := w.Device(false), time.Now()
		v1, v2 := w.Publish("weight", "No weight."), w.Publish("weight", "Full weight.")
		leapt := receipt(v1, now.Add(24*time.Hour).UnixMilli(), wire.Given)
		past, wiped := receipt(v1, now.UnixMilli(), wire.NotTold), receipt(v2, now.UnixMilli()+1, wire.Received)
		leapt.Ledger, wiped.Ledger = &wire.Ledger{}, &wire.Ledger{}
		if report(w, device, leapt, past); present(w, device)["weight"][0].State != wire.Given {
			t.Error("a past receipt took the place of the present one")
		}
		if report(w, device, wiped); present(w, device)["weight"][0].Hash != v2.Hash {
			t.Errorf("present = %+v, want version 2", present(w, device)["weight"])
		}
	})
}

func TestADeviceCannotBloatTheStore(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, head := w.Device(false), w.Publish("weight", "No weight.")
		owed := receipt(head, 1, wire.Received)
		owed.Owed = true
		report(w, device, owed, receipt(w.PublishInternal("note", "Anxious."), 2, wire.Given), receipt(head, 3, wire.Pending))
		var flood []wire.Receipt
		for i := range 2 * store.MaxTopics {
			listener := receipt(head, int64(10+i), wire.Given)
			listener.Listener = fmt.Sprint("l", i)
			for range 40 {
				listener.Told = append(listener.Told, wire.Told{Hash: head.Hash, State: record.Active})
			}
			listener.Evidence = "a long story"
			topic := receipt(head, int64(10+i), wire.Given)
			topic.Topic, topic.Hash = fmt.Sprint("t", i), record.HashOf(fmt.Sprint(i))
			flood = append(flood, listener, topic)
		}
		report(w, device, flood...)
		got := present(w, device)
		if len(got) != 1 || got["weight"][1].Evidence != "" || len(got["weight"]) != store.MaxListeners || len(got["weight"][1].Told) != ledger.MaxTold {
			t.Errorf("stored %d topics and %d listeners", len(got), len(got["weight"]))
		}
		if first := got["weight"][0]; first.Listener != "default" || !first.Owed {
			t.Errorf("the listener who is owed a correction gave way to %+v", first)
		}
		if report(w, device, receipt(w.Publish("wound", "Keep it dry."), 999, wire.Given)); len(present(w, device)["wound"]) != 1 {
			t.Error("a real topic's receipt was crowded out")
		}
	})
}

func TestNothingIsStoredAboutATopicThatNeverExisted(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, head := w.Device(false), w.Publish("weight", "No weight.")
		feed, imaginary := w.Store.Feed(device.Member, patient), receipt(head, 1, wire.Played)
		_, sent, err := w.Store.Changes(t.Context(), feed, "")
		must(t, err)
		feed.Sent, imaginary.Topic = func() wire.Position { return sent }, "imaginary"
		must(t, w.Store.MarkRestored(t.Context()))
		before := w.Backend.Writes.Load()
		if must(t, w.Store.PutReceipts(t.Context(), feed, []wire.Receipt{imaginary})); w.Backend.Writes.Load() != before || feed.Dropped.Load() != 1 {
			t.Errorf("stored %+v, and dropped %d", present(w, device), feed.Dropped.Load())
		}
	})
}

func TestDeliveredMeansToldWhenTheRelayLosesAWholeTopic(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		synced, unaware, backup := w.Device(false), w.Device(false), w.Dump()
		lost, feed := w.Publish("weight", "No weight."), w.Store.Feed(unaware.Member, patient)
		_, sent, err := w.Store.Changes(t.Context(), feed, "")
		must(t, err)
		feed.Sent = func() wire.Position { return sent }
		w.Restore(backup)

		must(t, w.Store.PutReceipts(t.Context(), feed, []wire.Receipt{receipt(lost, 1, wire.Played)}))
		report(w, synced, receipt(lost, 1, wire.Diverged))
		other := receipt(lost, 2, wire.Played)
		other.Listener = "carer"
		report(w, synced, other)
		reports, err := w.Store.Reports(t.Context(), patient)
		if must(t, err); len(reports.Ledger("weight").Open) != 2 {
			t.Errorf("the tellings are %+v", reports.Ledger("weight").Open)
		}
	})
}

func TestOnlyARestoreMakesRoomForManyTopicsOfAnUnknownAuthor(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device, enrolled, backup := w.Device(false), w.Author, w.Dump()
		lostBy := func(author storetest.Person, prefix string) (all []wire.Receipt) {
			w.Author = author
			for i := range store.MaxUnvouched + 2 {
				all = append(all, receipt(w.Publish(fmt.Sprint(prefix, i), "Rest."), 1, wire.Diverged))
			}
			return all
		}
		signed, unknown := lostBy(enrolled, "a"), lostBy(w.Enrol(enrolled.Member, patient), "b")
		w.Restore(backup)
		kept := func(want int, receipts []wire.Receipt) {
			t.Helper()
			report(w, device, receipts...)
			if all, err := w.Store.Divergences(t.Context(), patient); err != nil || len(all) != want {
				t.Errorf("%d topics are diverged, want %d: %v", len(all), want, err)
			}
		}
		kept(store.MaxUnvouched, unknown)
		kept(store.MaxUnvouched+len(signed), signed)
		must(t, w.Store.MarkRestored(t.Context()))
		kept(len(unknown)+len(signed), unknown)
	})
}

func TestDivergenceBlocksWritesUntilOneResolvesIt(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device := w.Device(false)
		w.Publish("weight", "Full weight.")
		lost := lose(w, "weight", "No weight.")
		w.Publish("weight", "Full weight.")
		report(w, device, receipt(lost, 1, wire.Diverged))

		claims := w.Next("weight", "Some weight.")
		claims.Resolves = []record.Hash{record.HashOf("another")}
		refusal, ok := errors.AsType[*store.DivergedError](try(w, w.Author, claims))
		if !ok || refusal.Current.Text != "Full weight." || refusal.Diverged[0].Held.Text != "No weight." {
			t.Fatalf("got %+v", refusal)
		}
		w.Publish("wound", "Keep it dry.")
		claims.Resolves = append(claims.Resolves, lost.Hash)
		w.Append(claims)

		report(w, device, receipt(lost, 2, wire.Diverged))
		report(w, w.Device(false), receipt(lost, 1, wire.Diverged))
		if left := diverged(w, "weight"); len(left) != 0 {
			t.Errorf("a late report reopened it: %+v", left)
		}
		w.Publish("weight", "Full weight.")
	})
}

func TestDivergenceEndsWithALaterReceiptOrARevocation(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		one, other := w.Device(false), w.Device(false)
		lost := lose(w, "weight", "No weight.")
		report(w, one, receipt(lost, 5, wire.Diverged), receipt(lost, 4, wire.Given))
		report(w, other, receipt(lost, 1, wire.Diverged))
		if refusal, ok := errors.AsType[*store.DivergedError](try(w, w.Author, w.Next("weight", "Full weight."))); !ok || len(refusal.Diverged) != 2 {
			t.Fatalf("for a topic that was lost whole, got %+v", refusal)
		}
		report(w, one, receipt(lost, 6, wire.Given))
		_, err := w.Store.Revoke(t.Context(), w.Admin.ID, other.Member)
		must(t, err)
		if left := diverged(w, "weight"); len(left) != 0 {
			t.Errorf("still diverged: %+v", left)
		}
		w.Publish("weight", "Full weight.")
	})
}

func TestDivergenceNeedsTheSignedRevision(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		device := w.Device(false)
		held := func(signer storetest.Person, key record.Key, edit func(*record.Claims)) wire.Receipt {
			claims := w.Next("weight", "Made up.")
			edit(&claims)
			raw := record.Envelope{JWS: signer.Sign(claims).JWS, WrittenAt: time.Now(), Author: signer.Label, AuthorKey: key}.Encode()
			return wire.Receipt{Topic: "weight", Version: 1, Hash: record.HashOf(raw), Listener: "default", Seq: 1, State: wire.Diverged, Held: raw}
		}
		asIs := func(*record.Claims) {}
		enrolment, key := w.Invite(w.Author.Member)
		impostor := w.Author
		impostor.Key = key
		otherHash := held(w.Author, w.Author.PublicKey, asIs)
		otherHash.Hash = record.HashOf("another")
		for name, r := range map[string]wire.Receipt{
			"bad signature":   held(impostor, w.Author.PublicKey, asIs),
			"another key":     held(impostor, enrolment.Member.PublicKey, asIs),
			"another patient": held(w.Author, w.Author.PublicKey, func(c *record.Claims) { c.Patient = "arthur" }),
			"another topic":   held(w.Author, w.Author.PublicKey, func(c *record.Claims) { c.Topic = "wound" }),
			"internal":        held(w.Author, w.Author.PublicKey, func(c *record.Claims) { c.Audience = record.Assistant }),
			"another hash":    otherHash,
		} {
			if report(w, device, r); len(present(w, device)) != 0 {
				t.Fatalf("%s was believed", name)
			}
		}
		impostor.ID = "0123456789abcdef"
		report(w, device, held(impostor, enrolment.Member.PublicKey, asIs))
		if got := diverged(w, "weight"); len(got) != 1 || got[0].Held.Author != "Your physio (not enrolled at this relay)" {
			t.Errorf("an unknown author's revision shows as %+v", got)
		}
	})
}
