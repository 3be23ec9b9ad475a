package record

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Hash is a SHA-256 in lower-case hex. A revision's hash is that of its envelope.
type Hash string

// HashOf hashes the exact bytes of data.
func HashOf(data string) Hash {
	sum := sha256.Sum256([]byte(data))
	return Hash(hex.EncodeToString(sum[:]))
}

// Valid reports whether h has the form that HashOf returns.
func (h Hash) Valid() bool {
	return len(h) == 2*sha256.Size && strings.Trim(string(h), "0123456789abcdef") == ""
}

// Key is an author's Ed25519 public key in unpadded base64url, like a JWK's "x".
type Key string

// KeyOf encodes a public key.
func KeyOf(public ed25519.PublicKey) Key {
	return Key(base64.RawURLEncoding.EncodeToString(public))
}

// Public decodes the key.
func (k Key) Public() (ed25519.PublicKey, error) {
	public, err := segment.DecodeString(string(k))
	if err != nil || len(public) != ed25519.PublicKeySize {
		return nil, errors.New("an author's key must be 32 bytes of Ed25519 in unpadded base64url")
	}
	return public, nil
}

// Envelope is a JWS with what the relay vouches for.
type Envelope struct {
	JWS       string    `json:"jws"`
	WrittenAt time.Time `json:"writtenAt"`
	Author    string    `json:"author"` // the label from the enrolment
	AuthorKey Key       `json:"authorKey"`
	// Set is the same in all revisions of one change set, and absent from any other.
	Set string `json:"set,omitempty"`
}

// Encode returns the bytes that are hashed, stored and sent. It is called once
// per revision, by the relay; everyone else passes the result on unchanged.
func (e Envelope) Encode() string {
	e.WrittenAt = e.WrittenAt.UTC()
	data, _ := json.Marshal(e) // strings and a clock reading cannot fail
	return string(data)
}

// Revision is an opened envelope.
type Revision struct {
	Signed
	WrittenAt time.Time
	Author    string
	AuthorKey Key
	Set       string
	Hash      Hash
	Raw       string // the envelope's exact bytes
}

// Decode reads an envelope without checking its signature, for one that comes
// from the reader's own authenticated storage. It ignores a claim that it does
// not know, unless the revision needs it.
func Decode(raw string) (Revision, error) {
	var e Envelope
	if err := json.Unmarshal([]byte(raw), &e); err != nil || e.WrittenAt.IsZero() {
		return Revision{}, errors.New("the envelope is malformed")
	}
	signed, err := parse(e.JWS, ignoreUnknown)
	if err != nil {
		return Revision{}, err
	}
	return Revision{Signed: signed, WrittenAt: e.WrittenAt, Author: e.Author, AuthorKey: e.AuthorKey, Set: e.Set, Hash: HashOf(raw), Raw: raw}, nil
}

// Open reads an envelope and checks its signature.
func Open(raw string) (Revision, error) {
	r, err := Decode(raw)
	if err != nil {
		return Revision{}, err
	}
	key, err := r.AuthorKey.Public()
	if err == nil {
		err = r.Verify(key)
	}
	if err != nil {
		return Revision{}, err
	}
	return r, nil
}

// Follows returns an error unless r is the next link after prev. The zero
// Revision stands before version 1.
func (r Revision) Follows(prev Revision) error {
	switch {
	case r.Version != prev.Version+1:
		return fmt.Errorf("version %d comes after version %d", r.Version, prev.Version)
	case r.Prev != prev.Hash:
		return fmt.Errorf("version %d does not name the hash of version %d", r.Version, prev.Version)
	case prev.Version == 0:
		return nil
	case r.Patient != prev.Patient || r.Topic != prev.Topic || r.Audience != prev.Audience:
		return fmt.Errorf("version %d changes the patient, topic or audience", r.Version)
	case !r.WrittenAt.After(prev.WrittenAt):
		return fmt.Errorf("version %d is not dated after version %d", r.Version, prev.Version)
	}
	return nil
}

// URI names the revision's topic.
func (r Revision) URI() URI {
	return URI{Patient: r.Patient, Topic: r.Topic, Audience: r.Audience}
}
