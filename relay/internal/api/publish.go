package api

import (
	"cmp"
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
		{Name: "dropStages", In: "query", Description: "The topic's future stages are meant to go, unless the revision has them.", Schema: &huma.Schema{Type: huma.TypeBoolean}},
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
	a.rawRoute(e, op, a.signedWrite(a.publish))
}

// signedWrite admits an author's write with no read of the store.
func (a *API) signedWrite(write func(ctx context.Context, w http.ResponseWriter, c *caller, patient string) error) func(http.ResponseWriter, *caller) error {
	return func(w http.ResponseWriter, c *caller) error {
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
		err = write(turn.Meter(ctx), w, c, patient)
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

func (a *API) publish(ctx context.Context, w http.ResponseWriter, c *caller, patient string) error {
	body, err := readSigned(w, c, wire.MaxRequestBytes)
	if err != nil {
		return err
	}
	var write store.Write
	if write.Signed, err = c.verify(string(body), patient); err != nil {
		return err
	}
	if c.request.URL.RawQuery != "" {
		query := c.request.URL.Query()
		write.Beside = record.Tell(query.Get("tell"))
		if err := checkBeside(write); err != nil {
			return err
		}
		if write.DropStages, err = strconv.ParseBool(cmp.Or(query.Get("dropStages"), "false")); err != nil {
			return invalid("dropStages", "must be true or false")
		}
	}
	published, replayedAt, err := a.Care.Publish(ctx, c.Member, []store.Write{write}, false)
	if err != nil {
		return err
	}
	writeStored(w, published[0], replayedAt)
	return nil
}

func writeStored(w http.ResponseWriter, body any, replayedAt []record.Version) {
	if len(replayedAt) > 0 {
		var versions []string
		for _, version := range replayedAt {
			versions = append(versions, strconv.Itoa(int(version)))
		}
		w.Header().Set(wire.ReplayedHeader, strings.Join(versions, ","))
	}
	writeJSON(w, http.StatusCreated, "application/json", body)
}

// checkBeside checks the tell that came beside a write, if any did.
func checkBeside(w store.Write) error {
	if err := w.Beside.Check(w.Audience); err != nil {
		return refuse(codeInvalidRevision, "tell", err.Error()+".")
	}
	if w.Beside != "" && w.Tell != "" && w.Beside != w.Tell {
		return refuse(codeInvalidRevision, "tell", "The tell beside the revision is not the one that was signed; send only one.")
	}
	return nil
}

// readSigned returns the body of a signed write.
func readSigned(w http.ResponseWriter, c *caller, limit int64) ([]byte, error) {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, c.request.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(codeTooLarge, "", "")
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, refuse(codeTimeout, "", "")
	} else if err != nil {
		return nil, refuse(codeMalformed, "", "The request's body was cut short.")
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, nil
}

// verify returns a revision that the caller has signed for this patient.
func (c *caller) verify(jws, patient string) (record.Signed, error) {
	signed, err := record.Parse(strings.TrimSpace(jws))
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
