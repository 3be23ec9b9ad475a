package store

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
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

// ConflictError means that prev is not the topic's current revision.
type ConflictError struct {
	Current Revision // version 0 if the topic has none
}

func (*ConflictError) Error() string { return "prev is not the current revision" }

// DivergedError means that devices hold lost revisions which resolves does not name.
type DivergedError struct {
	Current  Revision // version 0 if the topic has none
	Diverged []wire.Divergence
}

func (*DivergedError) Error() string { return "a device holds a revision that the relay has lost" }

var errDiverged = errors.New("diverged")

// Appended is where a revision was stored.
type Appended struct {
	Hash      record.Hash
	WrittenAt time.Time
	Cursor    wire.Cursor
	Replayed  bool           // this JWS had been stored before
	Head      record.Version // the topic's version now
}

// predecessor is what the next revision needs to know of a topic's head.
type predecessor struct {
	claims     record.Claims
	hash       record.Hash
	writtenAt  time.Time
	introduced record.Version
}

func (r Revision) predecessor() predecessor {
	return predecessor{r.Claims, r.Hash, r.WrittenAt, r.Introduced}
}

func (p predecessor) admits(c record.Claims) error {
	switch {
	case c.Prev != p.hash:
		return &ConflictError{}
	case c.Version != p.claims.Version+1:
		return ErrWrongVersion
	case p.claims.Audience != "" && c.Audience != p.claims.Audience:
		return ErrAudienceFixed
	}
	return nil
}

// next wraps signed as the revision that follows p.
func (p predecessor) next(author Member, signed record.Signed) Revision {
	at := time.Now().UTC().Truncate(time.Microsecond)
	if !at.After(p.writtenAt) {
		at = p.writtenAt.Add(time.Microsecond)
	}
	raw := record.Envelope{JWS: signed.JWS, WrittenAt: at, Author: author.Label, AuthorKey: author.PublicKey}.Encode()
	r := Revision{Introduced: signed.Version, Revision: record.Revision{
		Signed: signed, WrittenAt: at, Author: author.Label, AuthorKey: author.PublicKey, Hash: record.HashOf(raw), Raw: raw,
	}}
	if p.introduced != 0 && speech.Reconfirms(p.claims, signed.Claims, at) {
		r.Introduced = p.introduced
	}
	return r
}

// Append stores a revision whose signature the caller has verified, in one round
// trip when all is well. The author's grant is checked as it is stored, so the
// author may come from a cache.
//
// A JWS that is already stored gets its first answer. Otherwise objection, if it
// is not nil, is returned: it is the caller's reason to refuse a new revision.
func (s *Store) Append(ctx context.Context, author Member, signed record.Signed, objection error) (Appended, error) {
	return s.AppendBeside(ctx, author, signed, "", objection)
}

// AppendBeside is Append with a tell that had to be left out of the claims.
func (s *Store) AppendBeside(ctx context.Context, author Member, signed record.Signed, beside record.Tell, objection error) (Appended, error) {
	p := s.space(signed.Patient)
	name := s.topicName(p, signed.Topic)
	var guess predecessor
	if signed.Version > 1 {
		guess, _ = s.heads.Get(name)
	}
	if objection == nil && guess.admits(signed.Claims) == nil && !reinstates(guess.claims, signed.Claims) {
		out, err := s.write(ctx, p, name, author, guess.next(author, signed), beside, MaxTopics)
		if !errors.Is(err, errMoved) && !errors.Is(err, errDiverged) {
			return out, err
		}
	}
	var out Appended
	err := retry(func() (err error) {
		out, err = s.appendAfterReading(ctx, p, name, author, signed, beside, objection)
		return err
	})
	return out, err
}

func (s *Store) appendAfterReading(ctx context.Context, p space, name string, author Member, signed record.Signed, beside record.Tell, objection error) (Appended, error) {
	if _, err := s.Authorize(ctx, author, signed.Patient); err != nil {
		return Appended{}, err
	}
	head, err := s.current(ctx, signed.Patient, signed.Topic)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return Appended{}, err
	}
	if signed.Version <= head.Version {
		stored, err := s.Revisions(ctx, signed.Patient, signed.Topic, signed.Version)
		if err != nil {
			return Appended{}, err
		}
		if stored[0].JWS == signed.JWS {
			// Written again, which changes nothing, so that this answer too waits for the replicas.
			out, err := s.write(ctx, p, name, author, stored[0], beside, MaxTopics)
			out.Replayed = true
			return out, err
		}
	}
	if objection != nil {
		return Appended{}, objection
	}
	if err := head.predecessor().admits(signed.Claims); err != nil {
		if conflict, ok := errors.AsType[*ConflictError](err); ok {
			conflict.Current = head
		}
		return Appended{}, err
	}
	room, err := s.Room(ctx, head.Claims, signed.Claims)
	if err != nil {
		return Appended{}, err
	}
	out, err := s.write(ctx, p, name, author, head.predecessor().next(author, signed), beside, room)
	if !errors.Is(err, errDiverged) {
		return out, err
	}
	diverged, err := s.Divergences(ctx, signed.Patient)
	switch {
	case err != nil:
		return Appended{}, err
	case len(diverged[signed.Topic]) == 0:
		return Appended{}, errMoved
	}
	return Appended{}, &DivergedError{head, diverged[signed.Topic]}
}

// write runs the append script, which takes a new topic only if the patient has fewer
// than room. errMoved means that a read will show why it refused.
func (s *Store) write(ctx context.Context, p space, name string, author Member, r Revision, beside record.Tell, room int) (Appended, error) {
	var prevHead, sealedTopic string
	if r.Version == 1 {
		sealedTopic = s.sealJSON(p.topics(), name, topicRecord{r.Topic, r.Audience})
	} else {
		prevHead = strconv.Itoa(int(r.Version-1)) + " " + string(r.Prev)
	}
	var resolves strings.Builder
	for _, hash := range r.Resolves {
		resolves.WriteString(string(hash) + " ")
	}
	sealed := s.sealRevision(p, revisionField(name, r.Version), r)
	requestKeys, requestArgs := s.requestArgs(p, name, r, beside)
	end, _ := s.ends.Get(p)
	for range attempts {
		all, spoken := end.all.seq+1, end.spoken.seq+1
		reply, err := s.backend.Write(ctx, appendScript,
			append([]string{
				p.state(), p.topics(), p.heads(), p.revisions(), p.index(), p.diverged(), p.resolved(),
				p.log(allView, all), p.log(spokenView, spoken),
			}, requestKeys...),
			append([]string{
				grantField(author.ID), s.proof(p, author.ID), name, strconv.Itoa(int(r.Version)), prevHead, string(r.Hash),
				string(r.Audience), sealed, sealedTopic, resolves.String(),
				strconv.FormatUint(all/bucketSize, 10), strconv.FormatUint(spoken/bucketSize, 10),
				strconv.Itoa(room), s.channel, string(p),
			}, requestArgs...)...)
		s.hear(string(p))
		if err != nil {
			return Appended{}, fmt.Errorf("append a revision: %w", err)
		}
		switch answer := texts(reply); answer[0] {
		case "stored":
			entry, _ := parseIndexEntry(answer[1])
			head, _ := parseHead(answer[2])
			if head == r.Version {
				if r.Audience != record.User {
					entry.spoken = end.spoken
				}
				s.ends.Put(p, entry.ends)
				s.heads.Put(name, r.predecessor())
			}
			return Appended{Hash: r.Hash, WrittenAt: r.WrittenAt, Cursor: s.logID(p, allView).at(entry.all).Cursor(), Head: head}, nil
		case "buckets":
			end, _ = parseEnds(answer[1], answer[2])
		case "diverged":
			return Appended{}, errDiverged
		default:
			return Appended{}, errMoved
		}
	}
	return Appended{}, errContended
}
