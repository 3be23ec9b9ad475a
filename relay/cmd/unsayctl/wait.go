package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type waitFlags struct {
	Wait        bool          `help:"Follow the change. Exit 0 once it is given out with no correction owed, and 3 if it is published but not that."`
	WaitTimeout time.Duration `default:"1m" help:"How long --wait follows it."`
}

// A relay that has gone silent may hold --wait this long past its deadline.
const lastAnswerGrace = 5 * time.Second

// await follows a published revision, and returns an error unless its words were delivered.
func (a *app) await(relay *client.Client, claims record.Claims, mine wire.Published, limit time.Duration) (*wire.Delivery, error) {
	fail := func(code int, format string, args ...any) error {
		return &failure{code: code, err: fmt.Errorf("version %d was published, but %s", mine.Version, fmt.Sprintf(format, args...))}
	}
	if claims.Audience != record.User {
		return nil, fail(exitNotDelivered, "a note for the assistant is never spoken, so there is no delivery to wait for")
	}
	ctx, cancel := context.WithTimeout(a.ctx, max(limit, 0)+lastAnswerGrace)
	defer cancel()

	var seen *wire.Delivery
	var verdict error
	settled, waitingOn := false, ""
	err := a.retry(limit, func() (again bool, err error) {
		all, err := relay.Receipts(ctx, claims.Patient)
		if err != nil {
			return !shutOut(err) && !client.HasCode(err, wire.CodeNotFound), err
		}
		var d wire.Delivery
		if i := slices.IndexFunc(all, func(d wire.Delivery) bool { return d.Topic == claims.Topic }); i >= 0 {
			d = all[i]
		}
		_, meaning := headline(d)
		switch {
		case d.Hash != mine.Hash && d.Version <= mine.Version:
			verdict, seen = fail(exitUnknown, "the relay no longer holds it; check unsayctl history, and publish it again"), nil
		case d.Hash != mine.Hash && d.ChangedAt.After(mine.WrittenAt):
			// A later re-confirmation leaves ChangedAt alone, and is followed in its place.
			verdict, seen = fail(exitNotDelivered, "%s changed it again (version %d) before it was seen delivered; check unsayctl history", d.Author, d.Version), nil
		case d.Stage > 0:
			verdict, seen = fail(exitNotDelivered, "its next stage started before these words were seen delivered; check unsayctl receipts"), nil
		case d.Status == wire.StatusNoDevice, d.Status == wire.StatusDiverged:
			verdict, seen = fail(exitNotDelivered, "not delivered: %s", meaning), &d
		case d.Status == wire.StatusDelivered && d.Tell != record.TellNow:
			seen = &d
		default:
			if meaning != waitingOn {
				a.log.line("Waiting: %s.", meaning)
			}
			seen, waitingOn = &d, meaning
			return true, nil
		}
		settled = true
		return false, nil
	})
	switch {
	case settled:
	case err != nil || seen == nil:
		verdict = fail(exitNotDelivered, "its delivery could not be checked: %v", err)
	default:
		verdict = fail(exitNotDelivered, "not delivered yet: %s", waitingOn)
	}
	if seen != nil && !a.json {
		a.out.delivery(*seen)
	}
	if f, ok := errors.AsType[*failure](verdict); ok && seen != nil && (seen.Handled == nil || seen.Overdue) {
		f.next = []string{fmt.Sprintf("If it cannot wait, telephone the patient, then run unsayctl handled %s %s.", claims.Patient, claims.Topic)}
	}
	return seen, verdict
}
