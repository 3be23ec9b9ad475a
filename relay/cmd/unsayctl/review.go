package main

import (
	"slices"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type membersReviewCmd struct{ memberArg }

func (c *membersReviewCmd) Run(a *app) error {
	review, err := ask(a, anyone, func(relay *client.Client) (wire.Review, error) {
		m, err := c.find(a, relay)
		if err != nil {
			return wire.Review{}, err
		}
		return relay.Review(a.ctx, m.ID)
	})
	if err != nil {
		return err
	}
	return a.report(review, func(out printer) {
		for _, own := range review.Own {
			if own.RevokedAt.IsZero() {
				out.line("Their own author, who is revoked with them: %s", memberName(own))
			}
		}
		if out.leftovers(review); len(review.Devices)+len(review.Staff)+len(review.Spares) == 0 {
			out.line("%s has no spare invite, and invited nobody else who still has access.", memberName(review.Member))
		}
	})
}

// leftovers prints what a revocation leaves for a person to decide.
func (p printer) leftovers(r wire.Review) {
	if invited := slices.Concat(r.Devices, r.Staff); len(invited) > 0 {
		p.line("They invited these, which keep their access. Check each, and end any in doubt with unsayctl revoke ID:")
		for _, m := range invited {
			p.line("  %s  %s %s, for %s, joined %s", m.ID, m.Role, labelled(m.Label, m.Name), patientsOf(m), when(m.JoinedAt, time.Local))
			if slices.Contains(r.LikelyOwn, m.ID) {
				p.line("    It joined seconds after its invite, so it may be their own browser, which can still publish.")
			}
		}
	}
	if len(r.Spares) > 0 {
		p.line("These unused invites may be meant for them, and would let them in again:")
		for _, i := range r.Spares {
			p.line("  %s %s, until %s: unsayctl invites cancel %s", i.Role, labelled(i.Label, i.Name), when(i.ExpiresAt, time.Local), i.ID)
		}
	}
}
