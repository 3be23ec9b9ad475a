package store

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

//go:embed append.lua
var appendSource string

var appendScript = &backend.Script{Name: "append", Source: appendSource}

// divergedName is the name of a topic on which the script found a divergence.
type divergedName string

func (divergedName) Error() string { return "diverged" }

// Appended is where a revision was stored.
type Appended struct {
	Hash      record.Hash
	WrittenAt time.Time
	Cursor    wire.Cursor    // after all that was stored with it
	Replayed  bool           // this JWS had been stored before
	Head      record.Version // the topic's version now
}

// appending is some writes on their way in: one patient's, each of another topic.
type appending struct {
	*Store
	p      space
	author Member
	writes []Write
	names  []string // of their topics
	set    string
}

// AppendAll stores all of the writes or none, in one round trip when all is well. They
// are one patient's, each of another topic, and wire.MaxSetRevisions at most. The
// author's grant is checked as they are stored, so the author may come from a cache.
//
// If every JWS is stored already, they get their first answer. A refusal that is
// about one of them is a *TopicError.
//
// Even a set of one is marked as a set. Otherwise a device that found a mark on a lone
// revision would know that an internal note had come with it.
func (s *Store) AppendAll(ctx context.Context, author Member, writes []Write, asSet bool) (out []Appended, err error) {
	a := appending{Store: s, p: s.space(writes[0].Patient), author: author, writes: writes, names: make([]string, len(writes))}
	if asSet {
		a.set = rand.Text()
	}
	now, guesses, likely := time.Now(), make([]Revision, len(writes)), true
	for i, w := range writes {
		if a.names[i] = s.topicName(a.p, w.Topic); w.Version > 1 {
			guesses[i], _ = s.heads.Get(a.names[i])
		}
		likely = likely && guesses[i].admits(w, now) == nil && !reinstates(guesses[i].Claims, w.Claims) && w.ReplacedBy == ""
	}
	if likely {
		out, err = a.write(ctx, guesses, a.wrap(guesses, now), MaxTopics, nil)
		if _, diverged := errors.AsType[divergedName](err); !diverged && !errors.Is(err, errMoved) {
			return out, err
		}
	}
	err = retry(func() (err error) {
		out, err = a.afterReading(ctx)
		return err
	})
	return out, err
}

// wrap returns the revisions that follow heads. They share one time, later than that of any head.
func (a appending) wrap(heads []Revision, now time.Time) []Revision {
	at := now.UTC().Truncate(time.Microsecond)
	for _, head := range heads {
		if !at.After(head.WrittenAt) {
			at = head.WrittenAt.Add(time.Microsecond)
		}
	}
	revisions := make([]Revision, len(heads))
	for i, w := range a.writes {
		raw := record.Envelope{JWS: w.JWS, WrittenAt: at, Author: a.author.Label, AuthorKey: a.author.PublicKey, Set: a.set}.Encode()
		revisions[i] = Revision{Introduced: w.Version, Revision: record.Revision{
			Signed: w.Signed, WrittenAt: at, Author: a.author.Label, AuthorKey: a.author.PublicKey, Set: a.set, Hash: record.HashOf(raw), Raw: raw,
		}}
		if heads[i].Introduced != 0 && speech.Reconfirms(heads[i].Claims, w.Claims, at) {
			revisions[i].Introduced = heads[i].Introduced
		}
	}
	return revisions
}

func (a appending) afterReading(ctx context.Context) ([]Appended, error) {
	patient := a.writes[0].Patient
	details, err := a.Authorize(ctx, a.author, patient)
	if err != nil {
		return nil, err
	}
	// The writes' topics, then any others that they name as replacements.
	var topics []string
	for _, w := range a.writes {
		topics = append(topics, w.Topic)
	}
	for _, w := range a.writes {
		if w.ReplacedBy != "" && !slices.Contains(topics, w.ReplacedBy) {
			topics = append(topics, w.ReplacedBy)
		}
	}
	read, err := a.currents(ctx, patient, topics...)
	if err != nil {
		return nil, err
	}
	heads, others := read[:len(a.writes)], read[len(a.writes):]
	if out, err := a.replay(ctx, heads); out != nil || err != nil {
		return out, err
	}
	if !details.DischargedAt.IsZero() {
		return nil, ErrDischarged
	}

	now, steps, after := time.Now(), make([]Step, len(heads)), map[string]record.Claims{}
	for _, other := range others {
		after[other.Topic] = other.Claims
	}
	for i, w := range a.writes {
		steps[i], after[w.Topic] = Step{heads[i].Claims, w.Claims}, w.Claims
	}
	for i, w := range a.writes {
		if err := heads[i].admits(w, now); err != nil {
			return nil, w.refused(err)
		}
		if w.ReplacedBy != "" && !canReplace(after[w.ReplacedBy], now) {
			return nil, w.refused(ErrNoReplacement)
		}
		if err := a.CheckReplacementIsSaid(ctx, heads[i], w.Claims); err != nil {
			return nil, w.refused(err)
		}
	}
	room, err := a.RoomForAll(ctx, steps...)
	if err != nil {
		return nil, err
	}
	out, err := a.write(ctx, heads, a.wrap(heads, now), room, others)
	name, diverged := errors.AsType[divergedName](err)
	if !diverged {
		return out, err
	}
	i := slices.Index(a.names, string(name))
	held, err := a.Divergences(ctx, patient)
	switch {
	case err != nil:
		return nil, err
	case len(held[topics[i]]) == 0:
		return nil, errMoved
	}
	return nil, a.writes[i].refused(&DivergedError{heads[i], held[topics[i]]})
}

// replay returns the first answer if every JWS is stored, a conflict if some are, and otherwise nothing.
func (a appending) replay(ctx context.Context, heads []Revision) ([]Appended, error) {
	var stored []Revision
	var conflict error
	for i, w := range a.writes {
		if w.Version > heads[i].Version {
			continue
		}
		found, err := a.Revisions(ctx, w.Patient, w.Topic, w.Version)
		if err != nil {
			return nil, err
		}
		if found[0].JWS == w.JWS {
			stored, conflict = append(stored, found[0]), w.refused(&ConflictError{heads[i]})
		}
	}
	if len(stored) < len(a.writes) {
		return nil, conflict
	}
	// Written again, which changes nothing, so that this answer too waits for the replicas.
	out, err := a.write(ctx, make([]Revision, len(stored)), stored, MaxTopics, nil)
	for i := range out {
		out[i].Replayed = true
	}
	return out, err
}

func headValue(version record.Version, hash record.Hash) string {
	return strconv.Itoa(int(version)) + " " + string(hash)
}

// args returns what append.lua takes for the revisions that follow heads, and for other heads that must stay as they are.
func (a appending) args(heads, revisions, unchanged []Revision) []string {
	var args, requests []string
	for i, r := range revisions {
		name := a.names[i]
		var prevHead, sealedTopic string
		if r.Version == 1 {
			sealedTopic = a.sealJSON(a.p.topics(), name, topicRecord{r.Topic, r.Audience})
		} else {
			prevHead = headValue(r.Version-1, r.Prev)
		}
		var resolves strings.Builder
		for _, hash := range r.Resolves {
			resolves.WriteString(string(hash) + " ")
		}
		field := revisionField(name, r.Version)
		requests = append(requests, a.requestArgs(a.p, name, heads[i], r, a.writes[i].Beside)...)
		args = append(args, field, prevHead, string(r.Hash), string(r.Audience), a.sealRevision(a.p, field, r), sealedTopic, resolves.String())
	}
	for _, head := range unchanged {
		args = append(args, a.topicName(a.p, head.Topic), headValue(head.Version, head.Hash))
	}
	return append(args, requests...)
}

// write runs the append script, which takes new topics only if the patient then has no
// more than room. errMoved means that a read will show why it refused.
func (a appending) write(ctx context.Context, heads, revisions []Revision, room int, unchanged []Revision) ([]Appended, error) {
	p, args := a.p, a.args(heads, revisions, unchanged)
	end, _ := a.ends.Get(p)
	for range attempts {
		all, spoken := end.all.seq+1, end.spoken.seq+1
		keys := []string{
			p.state(), p.topics(), p.heads(), p.revisions(), p.index(), p.diverged(), p.resolved(), p.requests(),
			p.log(allView, all), p.log(spokenView, spoken),
		}
		if len(revisions) > 1 { // a set is smaller than a bucket
			keys = append(keys, p.log(allView, all+bucketSize), p.log(spokenView, spoken+bucketSize))
		}
		reply, err := a.backend.Write(ctx, appendScript, keys, slices.Concat([]string{
			grantField(a.author.ID), a.proof(p, a.author.ID), strconv.FormatUint(all/bucketSize, 10), strconv.FormatUint(spoken/bucketSize, 10),
			strconv.Itoa(room), a.channel, string(p), strconv.Itoa(len(revisions)), strconv.Itoa(len(unchanged)),
		}, args)...)
		a.hear(string(p))
		if err != nil {
			return nil, fmt.Errorf("append a revision: %w", err)
		}
		switch answer := texts(reply); answer[0] {
		case "stored":
			return a.stored(revisions, answer[1:], end), nil
		case "buckets":
			end, _ = parseEnds(answer[1], answer[2])
		case "diverged":
			return nil, divergedName(answer[1])
		default:
			return nil, errMoved
		}
	}
	return nil, errContended
}

// stored reads each revision's index entry and its topic's head, and keeps them as guesses for the next write.
func (a appending) stored(revisions []Revision, answer []string, end ends) []Appended {
	out, last := make([]Appended, len(revisions)), point{}
	for i, r := range revisions {
		entry, _ := parseIndexEntry(answer[2*i])
		head, _ := parseHead(answer[2*i+1])
		out[i] = Appended{Hash: r.Hash, WrittenAt: r.WrittenAt, Head: head}
		if entry.all.seq > last.seq {
			last = entry.all
		}
		if head == r.Version {
			if end.all = entry.all; r.Audience == record.User {
				end.spoken = entry.spoken
			}
			a.ends.Put(a.p, end)
			r.JWS, r.Raw = "", "" // most of its size, and no use to a guess
			a.heads.Put(a.names[i], r)
		}
	}
	cursor := a.logID(a.p, allView).at(last).Cursor()
	for i := range out {
		out[i].Cursor = cursor
	}
	return out
}
