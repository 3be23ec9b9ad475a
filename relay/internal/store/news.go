package store

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// quietLimit is how long pub/sub may be silent before it is pinged, and then how
// long the pong may take. go-redis's own check never notices a silent link.
const quietLimit = 2 * time.Second

// News is a pub/sub message: a hint that a patient's log or grants have changed.
// All patients share one channel, so a device that connects costs no subscribe,
// and a node is back with one command.
type News struct {
	Subject string
	// "T:V point point sealed", with the points before the revision. Empty for a change set or a grant.
	body string
}

// Update is a revision as it was announced.
type Update struct {
	Entry  wire.Entry
	hash   record.Hash
	spoken bool
	before ends
}

// Open returns the revision that n carries. Without one, the subject's feeds must be read.
func (s *Store) Open(n News) (*Update, bool) {
	parts := strings.SplitN(n.body, " ", 4)
	if len(parts) != 4 {
		return nil, false
	}
	before, ok := parseEnds(parts[1], parts[2])
	u, opened := s.unseal(space(n.Subject), parts[0], parts[3])
	if !ok || !opened {
		return nil, false
	}
	_, version := splitRevisionField(parts[0])
	entry := wire.Entry{Topic: u.ID, Version: version, Envelope: u.envelope}
	return &Update{entry, record.HashOf(u.envelope), u.Audience == record.User, before}, true
}

// Sees reports whether u is in f's log.
func (f *Feed) Sees(u *Update) bool { return u.spoken || f.view == allView }

// Step returns f's positions before and after an update that it sees.
func (f *Feed) Step(u *Update) (from, to wire.Position) {
	before := u.before.of(f.view)
	return f.log.at(before), f.log.at(before.after(u.hash))
}

// Listen subscribes once, calls subscribed when Redis has confirmed it, then calls
// deliver for each message until the link fails or ctx ends. Whatever was
// published before subscribed is lost. Neither function may block.
func (s *Store) Listen(ctx context.Context, subscribed func(), deliver func(News)) error {
	sub := s.backend.Subscribe(ctx)
	defer sub.Close()
	defer s.subscription.Store(0)
	defer context.AfterFunc(ctx, func() { _ = sub.Close() })()
	if err := sub.Subscribe(ctx, s.channel); err != nil {
		return fmt.Errorf("subscribe: %w", err)
	}
	for pinged := false; ; {
		message, err := sub.ReceiveTimeout(ctx, quietLimit)
		if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() && !pinged {
			if pinged, err = true, sub.Ping(ctx); err == nil {
				continue
			}
		}
		if err != nil && !backend.CannotSave(err) { // which answers a ping as well as a pong does
			return fmt.Errorf("receive news: %w", err)
		}
		pinged = false
		switch m := message.(type) {
		case *redis.Subscription:
			s.subscription.Store(s.subscriptions.Add(1))
			subscribed()
		case *redis.Message:
			subject, body, _ := strings.Cut(m.Payload, " ")
			deliver(News{subject, body})
			s.hear(m.Payload)
		}
	}
}
