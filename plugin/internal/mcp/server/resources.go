package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

const plainText = "text/plain"

// locate finds the topic that a URI names. A patient or audience that was not
// granted is simply missing. A near miss gets the right spelling.
func locate(v device.View, raw string) (record.URI, replica.Topic, error) {
	tidy := strings.TrimRight(strings.ToLower(strings.TrimSpace(raw)), "/")
	if tidy == dialogue.CorrectionsURI {
		return record.URI{}, replica.Topic{}, fmt.Errorf("no resource is spelled that way; use %s", dialogue.CorrectionsURI)
	}
	uri, _ := record.ParseURI(tidy)
	t := v.Plan.Topic(uri.Topic)
	if t.ID == "" || uri.Patient != v.Patient {
		if !v.Confirmed {
			return uri, t, errors.New("no such resource in this device's copy of the plan, which is UNCONFIRMED: the relay could not be asked")
		}
		return uri, t, errors.New("no such resource; resources/list and list_topics name the ones there are")
	}
	if t.Held() {
		uri.Audience = t.Head.Audience
	}
	if uri.String() != raw {
		return uri, t, fmt.Errorf("no resource is spelled that way; use %s", uri)
	}
	return uri, t, nil
}

// subscribable returns an error unless a subscription to raw would fire.
func subscribable(d *device.Device, raw string) (refusal error) {
	if raw == dialogue.CorrectionsURI {
		return nil
	}
	err := d.View(func(v device.View) {
		var uri record.URI
		var t replica.Topic
		uri, t, refusal = locate(v, raw)
		if uri.Version != 0 && uri.Patient == v.Patient && t.ID != "" {
			refusal = fmt.Errorf("a version never changes, so that subscription would never fire; use %s", dialogue.URI(v, t))
		}
	})
	if err != nil {
		return errors.New(dialogue.Unavailable(err))
	}
	return refusal
}

func (c *Call) readResource(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
	item := mcp.TextResourceContents{URI: request.Params.URI, MIMEType: plainText}
	var refusal error
	err := c.session.server.device.View(func(v device.View) {
		if item.URI == dialogue.CorrectionsURI {
			item.Text, item.Meta = c.readCorrections(v)
		} else {
			item.Text, item.Meta, refusal = c.readTopic(v, item.URI)
		}
	})
	code := mcp.RESOURCE_NOT_FOUND
	if server.IsModernRequest(ctx) {
		code = mcp.INVALID_PARAMS
	}
	switch {
	case err != nil && item.URI == dialogue.CorrectionsURI:
		item.Text = dialogue.UnavailableNote(err)
		item.Meta = map[string]any{"unsay/confirmed": false, "unsay/corrections": []dialogue.Correction{}}
	case dialogue.HasNoPlan(err):
		return nil, server.NewHandlerError(rpcError{code, dialogue.Unavailable(err)})
	case err != nil:
		return nil, server.NewHandlerError(rpcError{mcp.INTERNAL_ERROR, dialogue.Unavailable(err)})
	case refusal != nil:
		return nil, server.NewHandlerError(rpcError{code, refusal.Error()})
	}
	return []mcp.ResourceContents{item}, nil
}

func (c *Call) readCorrections(v device.View) (string, map[string]any) {
	r := c.compose(v, dialogue.Question{All: true})
	meta := map[string]any{}
	if len(r.Corrections) == 1 && r.Corrections[0].Topic.Held() && c.serving != "" {
		meta = r.topicMeta(r.Corrections[0].Topic)
	}
	meta["unsay/confirmed"], meta["unsay/corrections"] = r.NoteDoubts(), r.Corrections
	return r.Text(""), r.withSpeech(meta)
}

func (c *Call) readTopic(v device.View, raw string) (string, map[string]any, error) {
	uri, t, err := locate(v, raw)
	switch {
	case err != nil:
		return "", nil, err
	case uri.Version > t.Head.Version:
		return "", nil, fmt.Errorf("this device has no version %d; the current one is at %s", uri.Version, dialogue.URI(v, t))
	case uri.Version != 0 && uri.Version != t.Head.Version:
		return c.readSuperseded(v, t, uri.Version)
	}
	r := c.compose(v, dialogue.Question{Topic: t})
	meta := map[string]any{"unsay/confirmed": false}
	if r.Gives() {
		meta = r.topicMeta(t)
	}
	if slices.ContainsFunc(r.Corrections, func(o dialogue.Correction) bool { return o.Topic.ID != t.ID }) { // the rest of its set
		meta["unsay/corrections"] = r.Corrections
	}
	return r.Text(r.Instruction()), r.withSpeech(meta), nil
}

// readSuperseded gives an old version as history. It neither reads nor writes the ledger.
func (c *Call) readSuperseded(v device.View, t replica.Topic, version record.Version) (string, map[string]any, error) {
	old, kept := v.Plan.Replaced(t.ID, version)
	if !kept {
		if old = c.fetched; old.Version != version {
			return "", nil, fmt.Errorf("version %d is SUPERSEDED, and its words cannot be fetched from the relay now; the current one is at %s", version, dialogue.URI(v, t))
		}
	}
	c.session.server.dialogue.Mention(t.ID)
	lines := []string{fmt.Sprintf("[SUPERSEDED: this is version %d, of %s, and is not to be followed. Version %d replaced it. The current one is version %d, at %s]",
		version, speech.Date(old.WrittenAt, v.Zone), version+1, t.Head.Version, dialogue.URI(v, t))}
	if old.Audience == record.Assistant {
		lines = []string{dialogue.InternalNote, lines[0]}
	}
	if old.Action == record.Withdraw {
		lines = append(lines, "[WITHDRAWN: this version withdrew the instruction.]")
	}
	meta := revisionMeta(old)
	meta["unsay/stale"], meta["unsay/confirmed"], meta["unsay/gloss"] = true, v.Confirmed && t.Sound(), []speech.Gloss{}
	return dialogue.Join("\n", append(lines, old.Text)...), meta, nil
}

func revisionMeta(r record.Revision) map[string]any {
	return map[string]any{
		"unsay/version": r.Version, "unsay/versionHash": r.Hash, "unsay/prevHash": r.Prev,
		"unsay/audience": r.Audience, "unsay/lastModified": r.WrittenAt.Format(time.RFC3339Nano),
	}
}

func (r reply) topicMeta(t replica.Topic) map[string]any {
	meta := revisionMeta(t.Head.Revision)
	meta["unsay/state"], meta["unsay/stale"] = t.Words().State, t.StaleAt(r.Now)
	meta["unsay/confirmed"], meta["unsay/gloss"] = r.Confirmed && t.Sound(), r.Glosses(t)
	if t.Head.Stage > 0 {
		meta["unsay/stage"] = t.Head.Stage
	}
	if c := r.Correction(t.ID); c != nil && c.Kind != dialogue.KindAnnouncement {
		meta["unsay/previousVersion"], meta["unsay/previousValue"] = c.Previous.Version, dialogue.Audible(c.Previous.Words())
	}
	return meta
}

func (r reply) withSpeech(meta map[string]any) map[string]any {
	said := r.Say()
	for key, value := range map[string]string{"unsay/retraction": r.Retractions(" "), "unsay/speech": said.Text, "unsay/spoken": said.Spoken, "unsay/playbackId": r.playbackID} {
		if value != "" {
			meta[key] = value
		}
	}
	return meta
}
