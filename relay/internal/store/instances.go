package store

import (
	"context"
	"slices"
	"time"
)

const (
	maxInstances      = 8
	maxInstanceLength = 64
)

// instances is the runs of one device's home. Each start makes a new one, so an
// older one that hears of a newer can only be another copy of the folder.
type instances struct {
	Names    []string  `json:"names"` // in the order in which they first reported
	CopiedAt time.Time `json:"copiedAt,omitzero"`
	Rival    string    `json:"rival,omitempty"` // the newer one, that time
}

// openInstances takes a damaged value for an empty one.
func (s *Store) openInstances(p space, member, sealed string) (all instances) {
	_ = s.openJSON(p.instances(), member, sealed, &all)
	return all
}

func (i instances) newest() string {
	if len(i.Names) == 0 {
		return ""
	}
	return i.Names[len(i.Names)-1]
}

// PutInstance notes which instance of its home f's device is, and another that it has
// heard of. It reports whether that newly shows two copies to be running.
func (s *Store) PutInstance(ctx context.Context, f *Feed, name, rival string) (copied bool, err error) {
	if name == "" || len(name) > maxInstanceLength {
		return false, nil
	}
	p := f.space
	err = retry(func() error {
		sealed, err := s.get(ctx, p.instances(), f.member)
		if err != nil {
			return err
		}
		all := s.openInstances(p, f.member, sealed[0])
		at := slices.Index(all.Names, name)
		switch copied = at >= 0 && slices.Index(all.Names, rival) > at && rival != all.Rival; {
		case copied:
			all.CopiedAt, all.Rival = time.Now().UTC(), rival
		case at < 0:
			all.Names = append(all.Names[max(0, len(all.Names)-maxInstances+1):], name)
		default:
			return nil
		}
		var c change
		c.requirePatient(p)
		c.require(p.instances(), f.member, sealed[0], errMoved)
		c.do("HSET", p.instances(), f.member, s.sealJSON(p.instances(), f.member, all))
		if sealed[0] != "" {
			s.announceLedgers(&c, p)
		}
		return s.commit(ctx, &c)
	})
	return copied && err == nil, err
}
