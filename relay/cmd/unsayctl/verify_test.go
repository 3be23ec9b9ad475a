package main

import (
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// chainOf returns a sound history, oldest first.
func chainOf(t *testing.T, patient string, texts ...string) (history []wire.Revision) {
	t.Helper()
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	var r record.Revision
	for i, text := range texts {
		jws, _ := record.Sign(record.Claims{
			Patient: patient, Topic: "walking", Audience: record.User, Version: r.Version + 1, Prev: r.Hash, Action: record.Set, Text: text, IssuedAt: 1,
		}, "m_author", key)
		var err error
		r, err = record.Open(record.Envelope{JWS: jws, WrittenAt: writtenAt.Add(time.Duration(i) * time.Hour), Author: "Your physio", AuthorKey: record.KeyOf(key.Public().(ed25519.PublicKey))}.Encode())
		if err != nil {
			t.Fatal(err)
		}
		history = append(history, wire.Describe(r, writtenAt))
	}
	return history
}

func TestVerifyLocatesAFaultThatTheRelayDenies(t *testing.T) {
	sound, other := chainOf(t, "ada", "One.", "Two.", "Three."), chainOf(t, "ada", "One.", "Run.")
	reworded, forged := sound[1], sound[1]
	reworded.Text = "Run."
	forged.Envelope = strings.Replace(forged.Envelope, `","writtenAt`, `AA","writtenAt`, 1)
	for want, history := range map[string][]wire.Revision{
		"Verified":                           sound,
		"walking version 2: the relay shows": {sound[0], reworded, sound[2]},
		"walking version 2: the signature":   {sound[0], forged, sound[2]},
		"version 3 does not name the hash":   {sound[0], other[1], sound[2]},
		"version 3 comes after version 1":    {sound[0], sound[2]},
		"version 2 comes after version 0":    sound[1:],
		"walking version 3: the current":     sound[:2],
		"signed for another patient":         chainOf(t, "bob", "One.", "Two.", "Three."),
	} {
		history = slices.Clone(history)
		slices.Reverse(history)
		answers := map[string]any{
			"/v1/patients/ada/verify":         wire.Verification{OK: true},
			"/v1/patients/ada/plan":           wire.Plan{Topics: sound[2:]},
			"/v1/patients/ada/topics/walking": wire.Page[wire.Revision]{Items: history},
		}
		h := joinedTo(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = json.NewEncoder(w).Encode(answers[r.URL.Path]) }))
		if got := ctl(t, h, "", "verify", "ada"); !strings.Contains(got.out, want) || (got.code == 0) != (want == "Verified") {
			t.Errorf("want %q, got %+v", want, got)
		}
	}
}
