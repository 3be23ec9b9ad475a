package api

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// signEdited signs claims after replacing some text in the header's or the payload's JSON.
func signEdited(who storetest.Person, claims record.Claims, old, with string) string {
	payload, _ := json.Marshal(claims)
	encode := func(part string) string {
		return base64.RawURLEncoding.EncodeToString([]byte(strings.Replace(part, old, with, 1)))
	}
	input := encode(fmt.Sprintf(`{"alg":"EdDSA","typ":"unsay-revision+jwt","kid":%q}`, who.ID)) + "." + encode(string(payload))
	return input + "." + base64.RawURLEncoding.EncodeToString(ed25519.Sign(who.Key, []byte(input)))
}

func TestAWriteThatADeviceCouldNotReadIsRefusedByName(t *testing.T) {
	for _, tt := range []struct {
		field, old, with string
		feature          wire.Feature
	}{
		{"title", `"iat"`, `"title":"Crohn's","iat"`, wire.FeatureTitle},
		{"needs", `"iat"`, `"needs":["text"],"iat"`, wire.FeatureNeeds},
		{"alg", "EdDSA", "Ed25519", wire.FeatureEd25519},
		{"typ", "unsay-", "application/unsay-", wire.FeatureMediaType},
	} {
		t.Run(tt.field, func(t *testing.T) {
			r := start(t)
			post := func(claims record.Claims) error {
				return errOf(r.as(r.Author).Publish(t.Context(), storetest.Patient, signEdited(r.Author, claims, tt.old, tt.with)))
			}
			before := r.Next("diet", "No nuts.")
			must(t, post(before))
			must(t, errOf(r.Store.Revoke(t.Context(), r.Admin.ID, r.Device(true).Member)))
			device := r.Device(false)
			must(t, post(before)) // a retry gets its first answer

			next := r.Next("diet", "No seeds.")
			if p := refusedWith(t, post(next), codeDeviceTooOld, tt.field); p.Status != 409 || !strings.Contains(p.Detail, "Kitchen speaker ("+device.ID+") is") {
				t.Errorf("got %+v", p)
			}
			note := r.Next("mood", "Anxious.")
			note.Audience = record.Assistant
			must(t, post(note)) // which this device is never sent

			must(t, r.Store.PutProfile(t.Context(), device.Member, wire.Profile{Features: wire.FeaturesOf(tt.feature)}))
			must(t, post(next))
			if got, err := r.as(r.Admin).Verify(t.Context(), storetest.Patient); err != nil || !got.OK || got.Revisions != 3 {
				t.Errorf("verify = %+v, %v", got, err)
			}
		})
	}
}

func TestTheRelayRefusesUnknownClaimsAndLargeRevisionsButServesThoseItHas(t *testing.T) {
	r := start(t)
	claims := r.Next("diet", "No nuts.")
	post := func(jws string) error { return errOf(r.as(r.Author).Publish(t.Context(), storetest.Patient, jws)) }
	refusedWith(t, post(signEdited(r.Author, claims, `"iat"`, `"colour":1,"iat"`)), codeInvalidRevision, "colour")
	refusedWith(t, post(signEdited(r.Author, claims, `"iat"`, `"needs":["colour"],"iat"`)), codeInvalidRevision, "needs")

	large := signEdited(r.Author, claims, `"iat"`, strings.Repeat(" ", 25<<10)+`"iat"`)
	if p := refusedWith(t, post(large), codeTooLarge, ""); !strings.Contains(p.Detail, "32 KiB") {
		t.Errorf("got %+v", p)
	}
	// As the first release would have stored it.
	must(t, errOf(storetest.Append(t.Context(), r.Store, r.Author.Member, record.Signed{Claims: claims, AuthorID: r.Author.ID, JWS: large}, nil)))
	must(t, post(large))
	if got, err := r.as(r.Author).Revision(t.Context(), storetest.Patient, "diet", 1); err != nil || got.Text != "No nuts." {
		t.Errorf("read %q, %v", got.Text, err)
	}
}
