package record_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/unsay/unsay/shared/record"
)

var (
	key    = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	public = key.Public().(ed25519.PublicKey)
	noon   = time.Date(2026, 9, 25, 12, 0, 0, 0, time.UTC)
)

const (
	header  = `{"alg":"EdDSA","typ":"unsay-revision+jwt","kid":"m1"}`
	payload = `{"patient":"ann","topic":"walk","audience":"user","version":1,"action":"set","text":"Walk <5 m & rest.","iat":1}`
)

func signRaw(header, payload string) string {
	encode := base64.RawURLEncoding.EncodeToString
	input := encode([]byte(header)) + "." + encode([]byte(payload))
	return input + "." + encode(ed25519.Sign(key, []byte(input)))
}

func next(t *testing.T, prev record.Revision, change func(*record.Claims, *record.Envelope)) record.Revision {
	t.Helper()
	claims := record.Claims{Patient: "ann", Topic: "walk", Audience: record.User, Version: prev.Version + 1, Prev: prev.Hash, Action: record.Set, Text: "Walk.", IssuedAt: 1}
	envelope := record.Envelope{WrittenAt: noon.Add(time.Duration(claims.Version)), Author: "Physio", AuthorKey: record.KeyOf(public)}
	if change != nil {
		change(&claims, &envelope)
	}
	envelope.JWS, _ = record.Sign(claims, "m1", key)
	r, err := record.Open(envelope.Encode())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAJOSELibraryCanPublishAndVerify(t *testing.T) {
	token := jwt.NewWithClaims(jwt.SigningMethodEdDSA, jwt.MapClaims{
		"patient": "ann", "topic": "walk", "audience": "user", "version": 1, "action": "set", "text": "Walk.", "iat": 1, "endsAt": "2026-09-25T13:00:00+01:00",
	})
	token.Header["typ"], token.Header["kid"] = "unsay-revision+jwt", "m1"
	jws, _ := token.SignedString(key)
	signed, err := record.Parse(jws)
	if err != nil || signed.Verify(public) != nil || signed.AuthorID != "m1" || !signed.EndsAt.Equal(noon) {
		t.Fatalf("theirs: %+v, %v", signed, err)
	}
	if _, err := jwt.Parse(next(t, record.Revision{}, nil).JWS, func(*jwt.Token) (any, error) { return public, nil }); err != nil {
		t.Fatalf("ours: %v", err)
	}
}

func TestParseNamesTheFieldAtFault(t *testing.T) {
	for _, c := range []struct{ field, old, new string }{
		{"alg", `"EdDSA"`, `"none"`},
		{"typ", `unsay-revision+jwt`, `JWT`},
		{"kid", `"m1"`, `""`},
		{"crit", `"kid"`, `"crit":[],"kid"`},
		{"audience", `"user"`, `"Assistant"`},
		{"patient", `"ann"`, `"Ann"`},
		{"topic", `"walk"`, `"../walk"`},
		{"version", `"version":1`, `"version":0`},
		{"version", `"version":1`, `"version":"1"`},
		{"prev", `"version":1`, `"version":2`},
		{"prev", `"version":1`, `"version":1,"prev":"` + strings.Repeat("a", 64) + `"`},
		{"action", `"set"`, `"delete"`},
		{"text", `Walk <5 m & rest.`, ` . `},
		{"text", `Walk`, `\u202eWalk`},
		{"text", `Walk`, `\u001bWalk`},
		{"text", `Walk`, `\ud800Walk`},
		{"text", `Walk`, strings.Repeat("é", record.MaxTextLength)},
		{"text", `"iat"`, `"text":"Run.","iat"`},
		{"Text", `"text"`, `"Text"`},
		{"exp", `"iat"`, `"exp":1,"iat"`},
		{"iat", `,"iat":1`, ``},
		{"endsAt", `"iat"`, `"endsAt":"25 Sep 2026","iat"`},
		{"resolves", `"iat"`, `"resolves":["x"],"iat"`},
		{"payload", `"iat":1}`, `"iat":1}{}`},
	} {
		_, err := record.Parse(signRaw(strings.Replace(header, c.old, c.new, 1), strings.Replace(payload, c.old, c.new, 1)))
		if fault, ok := errors.AsType[*record.FieldError](err); !ok || fault.Field != c.field {
			t.Errorf("%.40s: got %v, want a fault in %s", c.new, err, c.field)
		}
	}
}

func TestOpenRefusesAlteredWords(t *testing.T) {
	sound, forged := strings.Split(signRaw(header, payload), "."), strings.Split(signRaw(header, strings.Replace(payload, "5", "50", 1)), ".")
	envelope := record.Envelope{JWS: forged[0] + "." + forged[1] + "." + sound[2], WrittenAt: noon, AuthorKey: record.KeyOf(public)}
	if _, err := record.Open(envelope.Encode()); !errors.Is(err, record.ErrSignature) {
		t.Fatalf("got %v", err)
	}
}

func TestOnlyTheNextLinkFollows(t *testing.T) {
	first := next(t, record.Revision{}, nil)
	if err := errors.Join(first.Follows(record.Revision{}), next(t, first, nil).Follows(first)); err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string]func(*record.Claims, *record.Envelope){
		"a gap":            func(c *record.Claims, _ *record.Envelope) { c.Version++ },
		"another parent":   func(c *record.Claims, _ *record.Envelope) { c.Prev = record.HashOf("") },
		"another audience": func(c *record.Claims, _ *record.Envelope) { c.Audience = record.Assistant },
		"another patient":  func(c *record.Claims, _ *record.Envelope) { c.Patient = "bob" },
		"the same instant": func(_ *record.Claims, e *record.Envelope) { e.WrittenAt = first.WrittenAt },
	} {
		if next(t, first, change).Follows(first) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestIDsAreReadAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{" Weight  bearing\n": "weight_bearing", "X-ray": "x-ray", "": "", "_x": "", "a/b": "", "café": "", strings.Repeat("a", 65): ""} {
		if got, err := record.ParseID(typed); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", typed, got, err)
		}
	}
}

func TestAURIHasOneSpelling(t *testing.T) {
	for _, s := range []string{"care://ann/walk", "care://ann/v2", "care://ann/v2/v3", "care-internal://ann/notes/v12"} {
		if u, err := record.ParseURI(s); err != nil || u.String() != s {
			t.Errorf("%s: got %v, %v", s, u, err)
		}
	}
	for _, s := range []string{"care://ann/walk/", "CARE://ann/walk", "care://ann", "ann/walk", "care://ann/walk/v0", "care://ann/walk/v02", "care://ann/walk/v+2", "care://ann/a%2Fb", "care://ann/walk?v=1", "care://ann/walk/v99999999999"} {
		if u, err := record.ParseURI(s); err == nil {
			t.Errorf("%s: accepted as %v", s, u)
		}
	}
}

func FuzzParseURI(f *testing.F) {
	f.Add("care://ann/walk/v2")
	f.Add("care-internal://ann/notes")
	f.Fuzz(func(t *testing.T, s string) {
		if u, err := record.ParseURI(s); err == nil && (u.String() != s || !record.ValidID(u.Patient) || !record.ValidID(u.Topic) || u.Version < 0) {
			t.Fatalf("%q read as %+v", s, u)
		}
	})
}

// Whatever is accepted means the same to encoding/json, and once signed again.
func FuzzParse(f *testing.F) {
	f.Add(header, payload)
	f.Add(" "+header, strings.Replace(payload, `"text":"`, `"resolves" : [ ] , "text" : "\"}],:\\`, 1))
	f.Fuzz(func(t *testing.T, header, payload string) {
		first, err := record.Parse(signRaw(header, payload))
		if err != nil {
			return
		}
		var plain record.Claims
		if err := json.Unmarshal([]byte(payload), &plain); err != nil || !reflect.DeepEqual(plain, first.Claims) {
			t.Fatalf("read as %+v, but encoding/json has %+v, %v", first.Claims, plain, err)
		}
		jws, err := record.Sign(first.Claims, first.AuthorID, key)
		if err != nil {
			return // Go reads some zone offsets that it will not write
		}
		second, err := record.Parse(jws)
		if err != nil || second.Text != first.Text || second.Version != first.Version || !second.EndsAt.Equal(first.EndsAt) {
			t.Fatalf("%+v became %+v, %v", first.Claims, second.Claims, err)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	jws := signRaw(header, payload)
	for b.Loop() {
		if _, err := record.Parse(jws); err != nil {
			b.Fatal(err)
		}
	}
}
