package store

import (
	"context"
	"errors"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/wire"
)

// The actions of audit events about a protocol, whose name is in the event's topic.
const (
	ActionAddProtocol    = "add_protocol"
	ActionRemoveProtocol = "remove_protocol"
)

const (
	// Summaries are apart from rows, so that a list reads little.
	protocolsKey    = "unsay:{directory}:protocols"
	protocolRowsKey = "unsay:{directory}:protocol-rows"
	// editionField, beside the rows, changes with every write.
	editionField = "edition"
)

// The refusals of a new protocol.
var (
	ErrProtocolExists   = errors.New("another protocol has this name")
	ErrTooManyProtocols = errors.New("the team has too many protocols")
)

func (s *Store) protocolField(name string) string { return s.keys.Name("protocol", name)[:nameLength] }

// Protocols returns the team's protocols without their rows, in no order. One that is
// damaged is left out, and Protocol says so.
func (s *Store) Protocols(ctx context.Context) (all []wire.Protocol, err error) {
	sealed, err := s.getAll(ctx, protocolsKey)
	for field, value := range sealed {
		var p wire.Protocol
		if s.openJSON(protocolsKey, field, value, &p) == nil {
			all = append(all, p)
		}
	}
	return all, err
}

// Protocol returns a protocol with its rows, or ErrNotFound.
func (s *Store) Protocol(ctx context.Context, name string) (p wire.Protocol, err error) {
	field := s.protocolField(name)
	sealed, err := s.get(ctx, protocolRowsKey, field)
	if err != nil {
		return p, err
	} else if sealed[0] == "" {
		return p, ErrNotFound
	}
	err = s.openJSON(protocolRowsKey, field, sealed[0], &p)
	return p, err
}

// PutProtocol stores p, and returns what is stored: if that was the same already, its first record.
func (s *Store) PutProtocol(ctx context.Context, p wire.Protocol, replace bool) (stored wire.Protocol, err error) {
	field := s.protocolField(p.Name)
	err = retry(func() error {
		edition, err := s.get(ctx, protocolRowsKey, editionField)
		if err != nil {
			return err
		}
		held, err := query(ctx, s, func(pipe redis.Pipeliner) reply[int64] { return pipe.HLen(ctx, protocolsKey) })
		if err != nil {
			return err
		}
		switch stored, err = s.Protocol(ctx, p.Name); {
		case errors.Is(err, ErrNotFound):
			if held >= wire.MaxProtocols {
				return ErrTooManyProtocols
			}
		case err != nil && !errors.Is(err, ErrDamaged):
			return err
		case err == nil && stored.Title == p.Title && slices.Equal(stored.Rows, p.Rows):
			return nil
		case !replace:
			return ErrProtocolExists
		}
		summary := p
		stored, summary.Rows = p, nil
		var c change
		c.require(protocolRowsKey, editionField, edition[0], errMoved)
		c.do("HSET", protocolsKey, field, s.sealJSON(protocolsKey, field, summary))
		c.do("HSET", protocolRowsKey, field, s.sealJSON(protocolRowsKey, field, p), editionField, telling.NewRun())
		s.note(&c, directory, directory.events(), wire.AuditEvent{Action: ActionAddProtocol, Actor: p.AddedBy, Topic: p.Name})
		return s.commit(ctx, &c)
	})
	return stored, err
}

// RemoveProtocol returns ErrNotFound if there is none of this name.
func (s *Store) RemoveProtocol(ctx context.Context, actor, name string) error {
	field := s.protocolField(name)
	var c change
	c.forbid(protocolRowsKey, field, "", ErrNotFound)
	c.do("HDEL", protocolsKey, field)
	c.do("HDEL", protocolRowsKey, field)
	c.do("HSET", protocolRowsKey, editionField, telling.NewRun())
	s.note(&c, directory, directory.events(), wire.AuditEvent{Action: ActionRemoveProtocol, Actor: actor, Topic: name})
	return s.commit(ctx, &c)
}
