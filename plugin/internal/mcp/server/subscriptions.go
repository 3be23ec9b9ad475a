package server

import (
	"maps"
	"slices"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
)

// listen is an open subscriptions/listen.
type listen struct {
	id     mcp.RequestId
	filter mcp.SubscriptionFilter
	out    Writer
	result mcp.JSONRPCMessage // sent if the server ends it
}

// sighting is what a host knows of a topic. The revision decides whether the topic's
// subscribers are told. Those of the corrections are told of other words, or of a
// later serving to take back, which another session, process or room may have made.
type sighting struct {
	uri      string
	hash     record.Hash
	stage    int
	sound    bool
	words    speech.Words
	diverged bool
	owedOn   int64       // rises when there is more to take back; 0 if there is nothing
	tell     record.Tell // what binds the listener
}

func sight(v device.View, t replica.Topic) sighting {
	m := sighting{uri: dialogue.URI(v, t), hash: t.Head.Hash, stage: t.Head.Stage, sound: t.Sound() && !v.Plan.Sync().Suspect, words: t.Words(), diverged: t.Diverged}
	if dialogue.IsDue(v, t) {
		m.tell = v.Heard.Binding(t)
	}
	if dialogue.Owes(v, t) {
		m.owedOn = v.Heard.OwedSince(t)
	}
	return m
}

// subscribe answers a subscribe or acknowledges a listen, and only then starts it.
func (c *Call) subscribe() error {
	s := c.session
	// It starts from one look at the present. A later change is notifyChanges's to tell, and twice would cut off the retraction.
	var owed map[string]bool
	s.notifyChangesAnd(func(v device.View) { owed = owedIn(v) })
	reply := c.handle()
	if _, ok := reply.(mcp.JSONRPCResponse); !ok {
		return c.write(reply)
	}
	slices.Sort(c.accepted)
	l := &listen{out: s.push, filter: mcp.SubscriptionFilter{ResourceSubscriptions: slices.Compact(c.accepted)}}
	if c.Method == mcp.MethodResourcesSubscribe {
		if err := c.write(reply); err != nil {
			return err
		}
		s.subscribed[c.Params.URI] = true
	} else {
		l.id, l.out, l.result = c.ID, c.out, reply
		l.filter.ResourcesListChanged = c.Params.Notifications.ResourcesListChanged
		if err := l.notify(mcp.MethodNotificationSubscriptionsAcknowledged, map[string]any{"notifications": l.filter}, nil); err != nil {
			return err
		}
		if l.filter.IsEmpty() {
			return c.write(reply)
		}
		s.listens[c.ID.String()] = l
	}
	for _, uri := range l.filter.ResourceSubscriptions {
		if owed[uri] {
			l.updated(uri, true)
		}
	}
	return nil
}

func (s *Session) endListens() {
	for _, l := range s.listens {
		_ = l.out.send(l.result) // the host may be gone
	}
	clear(s.listens)
}

func (l *listen) notify(method string, params, meta map[string]any) error {
	all := map[string]any{}
	maps.Copy(all, meta)
	if !l.id.IsNil() {
		all[mcp.MetaKeySubscriptionID] = l.id
	}
	if len(all) > 0 {
		params["_meta"] = all
	}
	return l.out.notify(method, params)
}

// updated ignores a failed write: the transport ends the session, and what is owed stays owed.
func (l *listen) updated(uri string, owed bool) {
	_ = l.notify(mcp.MethodNotificationResourceUpdated, map[string]any{"uri": uri}, map[string]any{"unsay/owed": owed})
}

// audience returns the open listens, and the legacy subscriptions as one more.
func (s *Session) audience() []*listen {
	legacy := &listen{out: s.push, filter: mcp.SubscriptionFilter{
		ResourceSubscriptions: slices.Collect(maps.Keys(s.subscribed)),
		ResourcesListChanged:  s.initialized.Load(),
	}}
	return append(slices.Collect(maps.Values(s.listens)), legacy)
}

func (s *Session) updated(uri string, owed bool) {
	for _, l := range s.audience() {
		if slices.Contains(l.filter.ResourceSubscriptions, uri) {
			l.updated(uri, owed)
		}
	}
}

func owedIn(v device.View) map[string]bool {
	owed := map[string]bool{dialogue.CorrectionsURI: v.Heard.Gap()}
	for _, t := range dialogue.Due(v) {
		owed[dialogue.URI(v, t)], owed[dialogue.CorrectionsURI] = true, true
	}
	return owed
}

func (s *Session) owedURIs() (owed map[string]bool) {
	_ = s.server.device.View(func(v device.View) { owed = owedIn(v) }) // with no plan, nothing is owed
	return owed
}

// notifyCorrections tells subscribers again, if anything is owed. That is in every
// session, because over HTTP a host may report in one and listen in another.
func (s *Session) notifyCorrections() {
	if !s.owedURIs()[dialogue.CorrectionsURI] {
		return
	}
	s.updated(dialogue.CorrectionsURI, true)
	for other := range s.server.running {
		if other != s {
			other.updated(dialogue.CorrectionsURI, true)
		}
	}
}

// learn notes that the host has been handed these words, so that news of them
// does not cut short the very reply that carries them.
func (s *Session) learn(served []sighting) {
	for _, m := range served {
		if known := s.seen[m.uri]; s.seen != nil { // a new topic has no uri here yet, and so is still news to the list
			known.words, known.diverged, known.owedOn, known.tell = m.words, m.diverged, m.owedOn, m.tell
			s.seen[m.uri] = known
		}
	}
}

// notifyChanges notifies the host of what has changed since it last did.
func (s *Session) notifyChanges() { s.notifyChangesAnd(func(device.View) {}) }

// notifyChangesAnd also shows look the very state that it went by.
func (s *Session) notifyChangesAnd(look func(device.View)) {
	before, present := s.seen, map[string]sighting{}
	revised, correction := map[string]bool{}, false
	err := s.server.device.View(func(v device.View) {
		look(v)
		correction, s.gap = v.Heard.Gap() && !s.gap, v.Heard.Gap()
		for _, t := range v.Plan.Topics() {
			m := sight(v, t)
			old := before[m.uri]
			toldElsewhere := m.owedOn > old.owedOn && m.words.Same(old.words)
			started := m.stage != old.stage && !dialogue.Resting(v, t)
			if m.hash == old.hash && m.sound == old.sound && m.diverged == old.diverged && !toldElsewhere && !started {
				present[m.uri] = old // an end date that passes notifies nobody
				continue
			}
			present[m.uri] = m
			revised[m.uri] = dialogue.IsDue(v, t)
			correction = correction || (revised[m.uri] && (!m.words.Same(old.words) || m.diverged && !old.diverged || m.owedOn > old.owedOn || m.tell != "" && m.tell != old.tell))
		}
	})
	if err != nil && !dialogue.HasNoPlan(err) {
		if before == nil {
			s.seen = present // a host that subscribes now learns nothing, so all will be news
		}
		return
	}
	if s.seen = present; before == nil {
		return
	}
	if correction {
		s.updated(dialogue.CorrectionsURI, true)
	}
	for uri := range before {
		if _, still := present[uri]; !still {
			revised[uri] = false
		}
	}
	listChanged := len(before) != len(present)
	for _, uri := range slices.Sorted(maps.Keys(revised)) {
		s.updated(uri, revised[uri])
		listChanged = listChanged || before[uri].uri == ""
	}
	for _, l := range s.audience() {
		if listChanged && l.filter.ResourcesListChanged {
			_ = l.notify(mcp.MethodNotificationResourcesListChanged, map[string]any{}, nil)
		}
	}
}
