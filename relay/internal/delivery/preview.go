package delivery

import (
	"cmp"
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// SameWords reports whether next, published at now, would be a re-confirmation.
func (t Topic) SameWords(next record.Claims, now time.Time) bool {
	return speech.Reconfirms(t.Current.Claims, next, now)
}

// Listeners is Together for one change.
func (t Topic) Listeners(next record.Claims, author string, now time.Time, zone *time.Location) []wire.ListenerSpeech {
	return Together([]Change{{t, next}}, author, now, zone)
}

// Change is a spoken topic, and what would be published on it. Next is zero for one
// that stays as it is, and takes over from a withdrawal.
type Change struct {
	Topic
	Next record.Claims
}

// pending is a Change, with all of its correction that is the same for every listener.
type pending struct {
	moment
	next record.Claims
	said speech.Correction
}

// Together returns what each listener would hear if author published the changes, all of one
// patient's, at now. It builds the speech as a device does, from the tellings that it knows of.
func Together(changes []Change, author string, now time.Time, zone *time.Location) []wire.ListenerSpeech {
	heard := []wire.ListenerSpeech{}
	if len(changes) == 0 {
		return heard
	}
	all := make([]pending, len(changes))
	for i, c := range changes {
		all[i] = c.pending(author, now, zone)
	}
	slices.SortFunc(all, func(a, b pending) int { return cmp.Compare(a.ID, b.ID) })
	for i, p := range all {
		if j := index(all, p.next.ReplacedBy); j >= 0 && all[j].said.Current.State == record.Active {
			all[i].said.Replacement = speech.Name(all[j].ID, all[j].next.Title)
		}
	}
	for _, d := range all[0].live() {
		var listeners []string
		for _, p := range all {
			for _, r := range p.device(d.ID).Receipts {
				listeners = append(listeners, r.Listener)
			}
		}
		if listeners = slices.Compact(slices.Sorted(slices.Values(listeners))); len(listeners) == 0 {
			listeners = []string{""}
		}
		for _, listener := range listeners {
			l := wire.ListenerSpeech{Device: d.ID, Label: d.Label, Listener: listener}
			told := toTell(all, d.ID, cmp.Or(listener, telling.DefaultListener))
			var said speech.Line
			for _, part := range speech.SayTogether(told) {
				said = speech.Join(said, part.Line)
			}
			if l.Retraction, l.Spoken = said.Text, said.Spoken; len(told) > 0 && told[0].Announces {
				l.Kind = "announcement"
			}
			heard = append(heard, l)
		}
	}
	return heard
}

func index(all []pending, topic string) int {
	return slices.IndexFunc(all, func(p pending) bool { return p.ID == topic })
}

func (c Change) pending(author string, now time.Time, zone *time.Location) pending {
	p := pending{moment: c.at(now), next: c.Next}
	if p.next.Action == "" {
		p.next = c.Current.Claims
		p.next.Tell, p.next.Resolves = "", nil
	}
	p.said = speech.Correction{
		Topic: c.ID, Title: p.next.Title, Current: speech.WordsAt(p.next, now), Author: author, ChangedAt: now,
		EndsAt: p.next.EndsAt, Set: "this", ReplacedBy: p.next.ReplacedBy, Now: now, Zone: zone,
	}
	if c.SameWords(p.next, now) {
		p.said.Author, p.said.ChangedAt, p.said.Planned, p.said.Set = p.start.by.Author, p.start.at, p.start.Stage > 0, c.Origin.Set
		if p.start.at.Equal(c.Current.EndsAt) {
			p.said.ChangedAt = p.start.by.Dated()
		}
	}
	return p
}

// toTell returns a listener's corrections, and then their announcements.
func toTell(all []pending, device, listener string) (told []speech.Correction) {
	var quiet []pending
	for _, p := range all {
		if c := p.correction(p.device(device), listener); c.Retraction() != "" {
			told = append(told, c)
		} else if p.said.Announces = true; p.said.Current.State != record.Ended {
			quiet = append(quiet, p)
		}
	}
	corrected := slices.ContainsFunc(told, func(c speech.Correction) bool { return c.Set == "this" })
	add := func(joins func(pending) bool) {
		for _, p := range quiet {
			if !slices.ContainsFunc(told, func(c speech.Correction) bool { return c.Topic == p.ID }) && joins(p) {
				told = append(told, p.said)
			}
		}
	}
	for _, tell := range []record.Tell{record.TellNow, record.TellNext} {
		add(func(p pending) bool { return p.binding(p.device(device), listener) == tell })
	}
	add(func(p pending) bool {
		return corrected && p.device(device).Announces && p.Current.Version == 0 && p.next.Tell == "" && p.said.Current.State == record.Active
	})
	add(func(p pending) bool {
		return slices.ContainsFunc(told, func(c speech.Correction) bool { return c.Replacement != "" && c.ReplacedBy == p.ID })
	})
	return told
}

// correction adds what the listener was told.
func (p pending) correction(d Device, listener string) speech.Correction {
	c := p.said
	i := slices.IndexFunc(d.Receipts, func(r Receipt) bool { return r.Listener == listener })
	for _, told := range slices.SortedStableFunc(slices.Values(p.Ledger.Open), func(a, b ledger.Telling) int { return a.At.Compare(b.At) }) {
		if i >= 0 && p.owes(d, d.Receipts[i], told) && !told.Forgotten {
			c.Told = append(c.Told, speech.Told{Words: p.words(told.Told), At: told.At, Call: told.Call})
			c.Last = d.Receipts[i].Last && told.Device == d.ID
		}
	}
	return c
}

// binding returns now or next if a listener who is owed no correction would be told unasked.
func (p pending) binding(d Device, listener string) record.Tell {
	if !d.Announces {
		return ""
	}
	var told telling.Place
	for _, t := range p.Ledger.Open {
		settles := t.Call || t.Evidence != "" && p.house.SameHome(t.Device, d.Device) || telling.Strength(t.Evidence) >= telling.Strength(wire.EvidencePlayed)
		if settles && p.house.Reaches(t.Source(), d.Device, listener) {
			if told = told.Latest(telling.PlaceOf(t.Told)); p.words(t.Told).Same(p.said.Current) {
				return ""
			}
		}
	}
	made := telling.Request{Origin: p.next.Version, At: p.now}
	if p.SameWords(p.next, p.now) {
		made.Origin, made.Stage = p.start.Version, p.start.Stage
	}
	return p.Requests.Signed.With(p.next.Tell, made).Binding(told, p.reach(d.JoinedAt))
}
