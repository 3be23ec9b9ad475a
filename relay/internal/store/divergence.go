package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// maxLabelLength allows for any label that an enrolment can have had.
const maxLabelLength = 200

// encodable reports whether t survives JSON, which reads offsets that it will not write.
func encodable(t time.Time) bool {
	_, err := t.MarshalJSON()
	return err == nil
}

// genuine says how far a diverged receipt proves the signed, spoken revision
// that it names. The author may have been lost along with the revision, but one
// who is enrolled must be the signer.
func (s *Store) genuine(ctx context.Context, p space, r wire.Receipt) (proof, error) {
	held, err := record.Open(r.Held)
	if err != nil || held.Hash != r.Hash || held.Topic != r.Topic || held.Version != r.Version ||
		held.Audience != record.User || s.space(held.Patient) != p ||
		record.CheckText("author", held.Author, maxLabelLength) != nil ||
		!encodable(held.WrittenAt) || !encodable(held.StaleAfter) || !encodable(held.EndsAt) {
		return noProof, nil
	}
	author, err := s.Member(ctx, held.AuthorID)
	if errors.Is(err, ErrNotFound) {
		return unvouched, nil
	}
	if err != nil || author.PublicKey != held.AuthorKey || author.Label != held.Author {
		return noProof, err
	}
	return vouched, nil
}

// divergence returns the lost revision that a device holds, going by its latest
// word on the topic, or "".
func (set *receiptSet) divergence() record.Hash {
	if len(set.list) > 0 {
		if latest := slices.MaxFunc(set.list, bySeq); latest.State == wire.Diverged {
			return latest.Hash
		}
	}
	return ""
}

// divergenceChange is how some receipts change a device's divergence on one topic.
type divergenceChange struct {
	was, now record.Hash
	held     string // the envelope of now, if a receipt brought it
}

func (d *divergenceChange) follow(set *receiptSet, merged wire.Receipt) {
	if now := set.divergence(); now != d.now {
		d.now, d.held = now, ""
	}
	if merged.State == wire.Diverged && merged.Hash == d.now {
		d.held = merged.Held
	}
}

func (s *Store) recordDivergence(ctx context.Context, c *change, f *Feed, name string, d *divergenceChange) error {
	p := f.space
	if d.was == d.now {
		return nil
	}
	if d.was != "" {
		c.do("HDEL", p.diverged(), name+":"+f.member+":"+string(d.was))
	}
	if d.held == "" {
		return nil
	}
	// A device that was offline may report a divergence that is already put right.
	lost := name + ":" + string(d.now)
	resolved, err := s.get(ctx, p.resolved(), lost)
	if err != nil || resolved[0] != "" {
		return err
	}
	field := name + ":" + f.member + ":" + string(d.now)
	c.require(p.resolved(), lost, "", errMoved)
	c.do("HSET", p.diverged(), field, s.seal(p.diverged(), field, []byte(d.held)))
	return nil
}

// Divergences returns, by topic id, the lost revisions that live devices hold and
// no revision resolves. The relay may have lost the whole topic.
func (s *Store) Divergences(ctx context.Context, patient string) (map[string][]wire.Divergence, error) {
	key := s.space(patient).diverged()
	stored, err := s.getAll(ctx, key)
	if err != nil {
		return nil, err
	}
	if len(stored) == 0 {
		return nil, nil
	}
	devices, err := s.Devices(ctx, patient)
	if err != nil {
		return nil, err
	}
	out := map[string][]wire.Divergence{}
	for field, sealed := range stored {
		i := slices.IndexFunc(devices, func(d Member) bool { return strings.Contains(field, ":"+d.ID+":") })
		if i < 0 {
			continue
		}
		plain, _ := s.keys.Open(slot(key, field), sealed)
		held, err := record.Decode(string(plain))
		if err != nil {
			return nil, fmt.Errorf("open %s %s: %w", key, field, ErrDamaged)
		}
		if _, err := s.Member(ctx, held.AuthorID); errors.Is(err, ErrNotFound) {
			held.Author += " (not enrolled at this relay)" // so only the device vouches for the name
		} else if err != nil {
			return nil, err
		}
		out[held.Topic] = append(out[held.Topic], wire.Divergence{Device: devices[i].ID, Label: devices[i].Label, Held: wire.Describe(held, time.Now())})
	}
	for _, list := range out {
		slices.SortFunc(list, func(a, b wire.Divergence) int { return cmp.Compare(a.Device, b.Device) })
	}
	return out, nil
}

// Disputed returns the topics on which a live device other than f's has diverged, sorted.
func (s *Store) Disputed(ctx context.Context, f *Feed) (topics []string, err error) {
	key := f.space.diverged()
	stored, err := s.getAll(ctx, key)
	if err != nil || len(stored) == 0 {
		return nil, err
	}
	devices, err := s.getAll(ctx, f.space.devices())
	others := slices.DeleteFunc(s.openHousehold(f.space, devices), func(d ledger.Device) bool { return d.Revoked || d.ID == f.member })
	for field, sealed := range stored {
		plain, _ := s.keys.Open(slot(key, field), sealed)
		held, unreadable := record.Decode(string(plain))
		if unreadable == nil && slices.ContainsFunc(others, func(d ledger.Device) bool { return strings.Contains(field, ":"+d.ID+":") }) {
			topics = append(topics, held.Topic)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(topics))), err
}
