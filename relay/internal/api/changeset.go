package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/unsay/unsay/relay/internal/share"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

func (a *API) addChangeSetRoute() {
	e := endpoint{pattern: "POST /v1/patients/{id}/changesets", id: "publishSet", summary: "Publish signed revisions, all or none", roles: authors, action: store.ActionPublish}
	text := &huma.Schema{Type: huma.TypeString}
	op := e.operation()
	op.Parameters = []*huma.Param{{Name: "id", In: "path", Required: true, Description: "The patient's id.", Schema: text}}
	op.RequestBody = &huma.RequestBody{Required: true, Content: a.content("application/json", wire.ChangeSet{}), Description: "Up to 50 revisions and 1 MiB."}
	op.Responses = map[string]*huma.Response{"201": {
		Description: "Stored, now or by an earlier request with the same JWSs.",
		Content:     a.content("application/json", wire.PublishedSet{}),
		Headers:     map[string]*huma.Param{wire.ReplayedHeader: {Description: "Only if it was stored before: each topic's version now, with commas between.", Schema: text}},
	}}
	a.rawRoute(e, op, a.signedWrite(a.publishSet))
}

func (a *API) publishSet(ctx context.Context, w http.ResponseWriter, c *caller, patient string) error {
	set, err := readSet(ctx, w, c)
	if err != nil {
		return err
	}
	writes, err := c.verifySet(set, patient)
	if err != nil {
		return err
	}
	published, replayedAt, err := a.Care.Publish(ctx, c.Member, writes, true)
	if e, ok := errors.AsType[*store.TopicError](err); ok {
		c.event.Topic, c.event.Version = e.Topic, e.Version
		return inSet(err, e.Topic, slices.IndexFunc(writes, func(w store.Write) bool { return w.Topic == e.Topic }))
	} else if err != nil {
		return err
	}
	out := wire.PublishedSet{Cursor: published[0].Cursor}
	for i, p := range published {
		out.Revisions = append(out.Revisions, wire.PublishedTopic{Topic: writes[i].Topic, Published: p})
	}
	writeStored(w, out, replayedAt)
	return nil
}

func readSet(ctx context.Context, w http.ResponseWriter, c *caller) (set wire.ChangeSet, err error) {
	body, err := readSigned(w, c, wire.MaxSetBytes)
	if err != nil {
		return set, err
	}
	// It counts as one write, so it is the author's share that bounds the work.
	share.Count(ctx, func() int { return len(body) })
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	switch {
	case !json.Valid(body):
		return set, refuse(codeMalformed, "", "The request's body is missing, or is not one JSON object.")
	case decoder.Decode(&set) != nil:
		return set, invalid("body", `must be {"revisions": [JWS, …]}, with nothing else but tell and dropStages`)
	case len(set.Revisions) == 0:
		return set, invalid("revisions", "must list at least one JWS")
	case len(set.Revisions) > wire.MaxSetRevisions:
		return set, refuse(codeTooLarge, "revisions", fmt.Sprintf("The change set has %d revisions, and the limit is %d.", len(set.Revisions), wire.MaxSetRevisions))
	}
	return set, nil
}

// verifySet returns the writes of a set that the caller has signed for this patient.
func (c *caller) verifySet(set wire.ChangeSet, patient string) ([]store.Write, error) {
	writes, topics := make([]store.Write, len(set.Revisions)), map[string]bool{}
	for i, jws := range set.Revisions {
		c.event.Topic, c.event.Version = "", 0
		signed, err := c.verify(jws, patient)
		writes[i] = store.Write{Signed: signed, Beside: set.Tell[signed.Topic], DropStages: slices.Contains(set.DropStages, signed.Topic)}
		if err == nil && topics[signed.Topic] {
			err = refuse(codeInvalidRevision, "topic", "A change set takes one revision of each topic, and this is the second.")
		} else if err == nil {
			err = checkBeside(writes[i])
		}
		if err != nil {
			return nil, inSet(err, signed.Topic, i)
		}
		topics[signed.Topic] = true
	}
	c.event.Topic, c.event.Version = "", 0
	// A misspelt topic would lose its urgency in silence.
	stray := func(topic string) bool { return !topics[topic] }
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Keys(set.Tell)), stray):
		return nil, invalid("tell", "names a topic that is not in the change set")
	case slices.ContainsFunc(set.DropStages, stray):
		return nil, invalid("dropStages", "names a topic that is not in the change set")
	}
	return writes, nil
}

// inSet says which revision a refusal is about. One that cannot be read has a place, but no topic.
func inSet(err error, topic string, i int) *wire.Problem {
	p, which := problemFor(err), fmt.Sprintf("revision %d", i+1)
	if p.Topic = topic; topic != "" {
		which += " (" + topic + ")"
	}
	p.Detail = "The whole change set is refused, because of " + which + ". " + p.Detail
	return p
}
