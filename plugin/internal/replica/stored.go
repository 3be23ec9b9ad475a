package replica

import (
	"encoding/base64"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/unsay/unsay/shared/record"
)

// Revision is a verified revision. It is stored as its envelope or, if the first
// release could not read that, inside a standIn.
type Revision struct {
	record.Revision
	// Stage is how many of its stages have certainly started. Like Topic.Ended, it never goes back.
	Stage int
}

// InForce returns the claims as they stand at r's stage.
func (r Revision) InForce() record.Claims { return r.AtStage(r.Stage) }

// standIn is an unsigned envelope with only the claims that the first release knows.
// That release may share the home. It would take the real one for damage, fall back on
// older words, and take back the newer. With this it keeps the words, and says of any
// later revision that it cannot read it. The words end as the next stage starts, so that it
// sends the listener to the care team instead of giving last week's dose.
type standIn struct {
	record.Envelope
	Real  string `json:"real"`
	Stage int    `json:"stage,omitempty"`
}

// MarshalText returns the envelope, or its stand-in.
func (r Revision) MarshalText() ([]byte, error) {
	c := r.InForce()
	if len(c.Stages) > 0 {
		c.EndsAt = c.Stages[0].From
	}
	first := record.Claims{
		Patient: r.Patient, Topic: r.Topic, Audience: r.Audience, Version: r.Version, Prev: r.Prev, Action: r.Action, Text: c.Text,
		IssuedAt: r.IssuedAt, StaleAfter: c.StaleAfter, EndsAt: c.EndsAt, AcceptWording: r.AcceptWording, Resolves: r.Resolves,
	}
	if r.Version == 0 || !r.LaterClaims && !r.AlgEd25519 && !r.TypApplication && reflect.DeepEqual(first, r.Claims) {
		return []byte(r.Raw), nil
	}
	var jws strings.Builder
	for _, part := range []any{map[string]string{"alg": "EdDSA", "typ": "unsay-revision+jwt", "kid": r.AuthorID}, first} {
		data, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		jws.WriteString(base64.RawURLEncoding.EncodeToString(data) + ".")
	}
	return json.Marshal(standIn{record.Envelope{JWS: jws.String(), WrittenAt: r.WrittenAt, Author: r.Author, AuthorKey: r.AuthorKey}, r.Raw, r.Stage})
}

// UnmarshalText reads an envelope that was verified before it was stored.
func (r *Revision) UnmarshalText(raw []byte) (err error) {
	if len(raw) == 0 {
		return nil
	}
	stored := standIn{Real: string(raw)}
	if err = json.Unmarshal(raw, &stored); err == nil {
		r.Revision, err = record.Decode(stored.Real)
		r.Stage = stored.Stage
	}
	return err
}
