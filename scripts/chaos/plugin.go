package main

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
	"github.com/unsay/unsay/scripts/internal/rig"
)

type pendingCall struct {
	id    int
	event history.Event
}

// launch starts the plugin and subscribes. It reads nothing, so whatever is owed
// from before must be notified.
func (h *host) launch() error {
	plugin, err := rig.StartRawHost(h.config)
	if err != nil {
		return err
	}
	h.plugin, h.doomed = plugin, false
	if err := errors.Join(limitFileSize(plugin.PID(), h.fileLimit), plugin.Handshake()); err != nil {
		return err
	}
	var uris []string
	switch h.kind {
	case subscribing:
		for _, topic := range spokenTopics {
			uris = append(uris, h.uri(topic))
		}
	case reporting:
		uris = []string{rig.Corrections}
	case polling:
		return nil
	}
	if h.revoked.Load() { // it may know that, and refuse
		_ = plugin.Subscribe(uris...)
		return nil
	}
	return persist("subscribe", func() error { return plugin.Subscribe(uris...) }) // a new home must fetch its plan first
}

// bury returns once all that the plugin wrote is in the history.
func (h *host) bury() {
	h.plugin.Kill()
	_, _ = h.log.Write([]byte(h.plugin.Log.String()))
}

func (h *host) crash() {
	h.bury()
	now := h.world.recorder.now()
	h.record(history.Event{Kind: history.Crash, Invoked: now, Returned: now})
	h.mu.Lock()
	defer h.mu.Unlock()
	clear(h.owed)
}

func (h *host) relaunch() error {
	if h.crash(); !h.doomed {
		return errors.Join(errors.New("the plugin exited by itself"), h.plugin.Wait())
	}
	return h.launch()
}

func (h *host) record(e history.Event) {
	h.edit(func(now *history.Host) { now.Events = append(now.Events, e) })
}

// call returns the zero Reply if the plugin died first.
func (h *host) call(e history.Event, id int, line string) rig.Reply {
	e.Invoked = h.world.recorder.now()
	h.mu.Lock()
	h.pending = &pendingCall{id, e}
	h.mu.Unlock()
	_ = h.plugin.Send(line) // it fails only when the plugin has gone
	select {
	case reply := <-h.answered:
		return reply
	case <-h.plugin.Done():
	case <-time.After(rig.Patience):
		h.world.fail(fmt.Errorf("%s: no answer to a %s in %v", h.name, e.Kind, rig.Patience))
	}
	h.plugin.Kill()
	select {
	case reply := <-h.answered:
		return reply
	default:
	}
	h.mu.Lock()
	h.pending = nil
	h.mu.Unlock()
	e.Unanswered, e.Returned = true, h.world.recorder.now()
	h.record(e)
	return rig.Reply{}
}

// hear records the plugin's output, in its order.
func (h *host) hear(line rig.Line) {
	if !line.FromPlugin {
		return
	}
	m, now := line.Message(), h.world.recorder.now()
	if update, ok := m.Update(); ok {
		e := history.Event{Kind: history.Notified, Invoked: now, Returned: now, Topic: topicOf(update.URI), Text: update.URI, Owed: update.Owed}
		if h.record(e); e.Owed {
			h.note(e.Topic)
		}
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pending == nil || !m.Answers(h.pending.id) {
		return
	}
	e := h.pending.event
	reply, err := m.Reply()
	if m.Error != nil && e.Kind == history.Read && h.mayLackPlan.Load() {
		reply.Text, err = m.Error.Message, nil
	}
	if err != nil {
		h.world.fail(fmt.Errorf("%s: %s %s: %w", h.name, e.Kind, e.Topic, err))
	}
	if e.Returned = now; e.Kind != history.Report {
		h.describe(&e, reply)
	}
	h.record(e)
	h.pending = nil
	h.answered <- reply
}

func (h *host) describe(e *history.Event, reply rig.Reply) {
	e.Text, e.Speech, e.Confirmed = reply.Text, reply.Speech, reply.Confirmed
	spoken, _ := reply.Meta["unsay/spoken"].(string)
	e.Spoken = &spoken
	for _, c := range reply.Corrections {
		e.Corrections = append(e.Corrections, history.Correction{Topic: topicOf(c.URI), Retraction: c.Retraction})
	}
	if e.Topic != "" && reply.Version > 0 {
		state := reply.Structured["state"]
		text, _ := reply.Structured["instruction"].(string)
		if e.Kind == history.Read {
			state, text = reply.Meta["unsay/state"], wordsOf(reply.Text)
		}
		e.Answer = &history.Answer{Words: history.Words{Text: text, Withdrawn: state == "withdrawn"}, Version: reply.Version, Ended: state == "ended"}
		h.told.Add(1)
	}
	for _, field := range []string{"topics", "changed"} {
		listings, _ := reply.Structured[field].([]any)
		for _, listing := range listings {
			if e.Listed == nil {
				e.Listed = map[string]int{}
			}
			fields, _ := listing.(map[string]any)
			version, _ := fields["version"].(float64)
			e.Listed[fmt.Sprint(fields["topic"])] = int(version)
		}
	}
	if _, full := h.faulty.Load(history.LedgerFull); e.Confirmed && !full && !h.revoked.Load() {
		h.mayLackPlan.Store(false)
	}
	if !e.Confirmed && strings.Contains(e.Text, "couldn’t check") {
		h.unconfirmed.Add(1)
	}
	if strings.Contains(e.Text, "this device cannot save") || strings.Contains(e.Text, "this device can’t save") {
		h.withheld.Add(1)
	}
}

func topicOf(uri string) string {
	if uri == rig.Corrections {
		return ""
	}
	return path.Base(uri)
}

// wordsOf takes the clinician's words from a topic's text, where they are the line before the source.
func wordsOf(text string) string {
	text, _, _ = strings.Cut(text, "\n[Version ")
	words := text[strings.LastIndex(text, "\n")+1:]
	if strings.Contains(words, "has been withdrawn") {
		words, _, _ = strings.Cut(words, "Instead, ")
		_, words, _ = strings.Cut(words, "“")
		words, _, _ = strings.Cut(words, "”")
	}
	return words
}
