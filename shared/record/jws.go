package record

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519/extra/cache"
)

const (
	jwsAlgorithm = "EdDSA"
	jwsType      = "unsay-revision+jwt"
)

// A signature check is the largest cost of a write, on the relay and on the device.
// This library takes half the time of crypto/ed25519, and with these options
// accepts exactly the same signatures.
var asStandardLibrary = &voi.Options{Verify: voi.VerifyOptionsStdLib}

// verifier keeps the keys of recent authors expanded, which saves a third of each check.
var verifier = cache.NewVerifier(cache.NewLRUCache(1024))

// ErrSignature means that a JWS was not signed by the key it was checked against.
var ErrSignature = errors.New("the signature does not match the author's key")

// Strict, so that one signature has one spelling.
var segment = base64.RawURLEncoding.Strict()

// Sign returns the claims as a compact JWS from the author with this member id.
func Sign(c Claims, authorID string, key ed25519.PrivateKey) (string, error) {
	header, _ := json.Marshal(map[string]string{"alg": jwsAlgorithm, "typ": jwsType, "kid": authorID})
	var payload strings.Builder
	enc := json.NewEncoder(&payload)
	enc.SetEscapeHTML(false) // escaping could grow a text sixfold
	if err := enc.Encode(c); err != nil {
		return "", fmt.Errorf("encode claims: %w", err)
	}
	input := segment.EncodeToString(header) + "." + segment.EncodeToString([]byte(strings.TrimSpace(payload.String())))
	if len(key) != ed25519.PrivateKeySize {
		return "", errors.New("sign revision: the key is not an Ed25519 private key")
	}
	return input + "." + segment.EncodeToString(voi.Sign(voi.PrivateKey(key), []byte(input))), nil
}

// Signed is a well-formed JWS. Its signature is unchecked until Verify.
type Signed struct {
	Claims
	AuthorID string
	JWS      string
	// The header's other spellings, which the first release cannot read.
	AlgEd25519     bool // alg is Ed25519 (RFC 9864), and not EdDSA
	TypApplication bool // typ has its application/ prefix
	// LaterClaims means that it has claims which this release does not know, and has passed over.
	LaterClaims bool
}

// Parse reads and validates a compact JWS that is being written, so it refuses a
// claim that it does not know. Its errors are *FieldError.
func Parse(jws string) (Signed, error) { return parse(jws, refuseUnknown) }

func parse(jws string, unknown unknowns) (Signed, error) {
	parts := strings.SplitN(jws, ".", 4)
	if len(parts) != 3 || strings.Contains(jws, "\r") || strings.Contains(jws, "\n") {
		return Signed{}, &FieldError{"body", "must be a compact JWS: three base64url parts joined by dots"}
	}
	s := Signed{JWS: jws}
	var alg, typ string
	if err := decodeObject("header", parts[0], []field{{"alg", &alg}, {"typ", &typ}, {"kid", &s.AuthorID}}, nil); err != nil {
		return Signed{}, err
	}
	s.AlgEd25519, s.TypApplication = alg == "Ed25519", typ == "application/"+jwsType
	switch {
	case alg != jwsAlgorithm && !s.AlgEd25519:
		return Signed{}, &FieldError{"alg", `must be "EdDSA" or "Ed25519"`}
	case typ != jwsType && !s.TypApplication:
		return Signed{}, &FieldError{"typ", `must be "` + jwsType + `"`}
	case s.AuthorID == "":
		return Signed{}, &FieldError{"kid", "must be the author's member id"}
	}
	var passedOver *bool
	if unknown == ignoreUnknown {
		passedOver = &s.LaterClaims
	}
	claims := []field{
		{"patient", &s.Patient}, {"topic", &s.Topic}, {"audience", &s.Audience}, {"version", &s.Version},
		{"prev", &s.Prev}, {"action", &s.Action}, {"text", &s.Text}, {"iat", &s.IssuedAt},
		{"staleAfter", &s.StaleAfter}, {"endsAt", &s.EndsAt}, {"acceptWording", &s.AcceptWording}, {"resolves", &s.Resolves},
		{"title", nonEmpty{&s.Title}}, {"also", nonEmpty{&s.Also}}, {"tell", nonEmpty{&s.Tell}}, {"needs", nonEmpty{&s.Needs}},
		{ClaimStages, stageList{&s.Stages, passedOver}}, {"replacedBy", nonEmpty{&s.ReplacedBy}},
	}
	if err := decodeObject("payload", parts[1], claims, passedOver); err != nil {
		return Signed{}, err
	}
	for _, name := range s.Needs {
		if !slices.ContainsFunc(claims, func(f field) bool { return f.name == name }) {
			return Signed{}, &FieldError{"needs", fmt.Sprintf("lists the claim %.40q, which this release does not know; upgrade it", name)}
		}
	}
	if err := s.Validate(); err != nil {
		return Signed{}, err
	}
	return s, nil
}

// Verify returns ErrSignature unless key signed s.
func (s Signed) Verify(key ed25519.PublicKey) error {
	dot := strings.LastIndexByte(s.JWS, '.')
	signature, err := segment.DecodeString(s.JWS[dot+1:])
	if dot < 0 || err != nil || len(key) != ed25519.PublicKeySize ||
		!verifier.VerifyWithOptions(voi.PublicKey(key), []byte(s.JWS[:dot]), signature, asStandardLibrary) {
		return ErrSignature
	}
	return nil
}
