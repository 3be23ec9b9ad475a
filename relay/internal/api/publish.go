package api

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// The route handles HTTP itself: its body is not JSON, and it is the path that a
// correction waits on.
func (a *API) addPublishRoute() {
	e := endpoint{pattern: "POST /v1/patients/{id}/revisions", id: "publish", summary: "Publish a signed revision", roles: authors, action: store.ActionPublish}
	text := &huma.Schema{Type: huma.TypeString}
	op := e.operation()
	op.Parameters = []*huma.Param{
		{Name: "id", In: "path", Required: true, Description: "The patient's id.", Schema: text},
		{Name: "tell", In: "query", Description: "The preview's tellBeside, if it has one. It decides when the change is overdue, and no device sees it.", Schema: text},
	}
	op.RequestBody = &huma.RequestBody{
		Required: true, Content: map[string]*huma.MediaType{"application/jose": {Schema: text}},
		Description: "A compact JWS with alg EdDSA, typ unsay-revision+jwt and the author's member id as kid. Its payload is the Claims schema.",
	}
	a.content("", record.Claims{})
	a.content("", record.Envelope{})
	op.Responses = map[string]*huma.Response{"201": {
		Description: "Stored, now or by an earlier request with the same JWS.",
		Content:     a.content("application/json", wire.Published{}),
		Headers:     map[string]*huma.Param{wire.ReplayedHeader: {Description: "Only if it was stored before: the topic's version now.", Schema: text}},
	}}
	a.rawRoute(e, op, a.publish)
}

func (a *API) publish(w http.ResponseWriter, c *caller) error {
	ctx, patient := c.request.Context(), c.request.PathValue("id")
	if record.ValidID(patient) {
		c.event.Patient = patient
	}
	if err := a.recogniseAuthor(ctx, c); err != nil {
		return err
	}
	if err := a.countWrite(c); err != nil {
		return err
	}
	turn, err := a.takeTurn(ctx, c)
	if err != nil {
		return err
	}
	defer turn.End()
	err = a.append(turn.Meter(ctx), w, c, patient)
	if err == nil || problemFor(err).Status >= http.StatusInternalServerError {
		return err
	}
	// The author came from a cache. If they have no business here, that is all they are told.
	if err := a.authenticate(ctx, c, authors); err != nil {
		return err
	}
	if _, err := a.patient(ctx, c, patient); err != nil {
		return err
	}
	return err
}

func (a *API) recogniseAuthor(ctx context.Context, c *caller) error {
	hash := a.Store.TokenHash(c.token())
	var cached bool
	if c.Member, cached = a.authors.Get(hash); cached {
		return nil
	}
	err := a.authenticate(ctx, c, authors)
	if err == nil {
		a.authors.Put(hash, c.Member)
	}
	return err
}

func (a *API) append(ctx context.Context, w http.ResponseWriter, c *caller, patient string) error {
	signed, err := readRevision(w, c, patient)
	if err != nil {
		return err
	}
	beside, err := tellBeside(c.request, signed.Claims)
	if err != nil {
		return err
	}
	published, replayedAt, err := a.Care.Publish(ctx, c.Member, signed, beside)
	if err != nil {
		return err
	}
	if replayedAt != 0 {
		w.Header().Set(wire.ReplayedHeader, strconv.Itoa(int(replayedAt)))
	}
	writeJSON(w, http.StatusCreated, "application/json", published)
	return nil
}

// tellBeside returns the tell that came beside a write, if any did.
func tellBeside(r *http.Request, claims record.Claims) (record.Tell, error) {
	if r.URL.RawQuery == "" {
		return "", nil
	}
	tell := record.Tell(r.URL.Query().Get("tell"))
	if err := tell.Check(claims.Audience); err != nil {
		return "", refuse(codeInvalidRevision, "tell", err.Error()+".")
	}
	if tell != "" && claims.Tell != "" && tell != claims.Tell {
		return "", refuse(codeInvalidRevision, "tell", "The query's tell is not the one that was signed; send only one.")
	}
	return tell, nil
}

// readRevision returns a revision that the caller has signed for this patient.
func readRevision(w http.ResponseWriter, c *caller, patient string) (record.Signed, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, c.request.Body, wire.MaxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return record.Signed{}, refuse(codeTooLarge, "", "")
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return record.Signed{}, refuse(codeTimeout, "", "")
	} else if err != nil {
		return record.Signed{}, refuse(codeMalformed, "", "The request's body was cut short.")
	}
	_ = control.SetReadDeadline(time.Time{})

	signed, err := record.Parse(strings.TrimSpace(string(body)))
	if field, ok := errors.AsType[*record.FieldError](err); ok {
		code := codeInvalidRevision
		if field.Field == "audience" {
			code = codeInvalidAudience
		}
		return signed, refuse(code, field.Field, field.Error()+".")
	}
	switch {
	case signed.Patient != patient:
		return signed, refuse(codeInvalidRevision, "patient", "The revision is signed for another patient than the one in the path.")
	case signed.AuthorID != c.ID:
		return signed, refuse(codeBadSignature, "kid", "The revision's kid is not your member id.")
	}
	c.event.Topic, c.event.Version = signed.Topic, signed.Version
	key, err := c.PublicKey.Public()
	if err != nil {
		return signed, record.ErrSignature
	}
	return signed, signed.Verify(key)
}
