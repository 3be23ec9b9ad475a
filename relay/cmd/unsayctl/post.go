package main

import (
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

// post sends one signed write until the relay says what became of it. With unsure, some
// attempt may have been stored and no later one settled it.
func (a *app) post(limit time.Duration, send func() error) (unsure bool, err error) {
	err = a.retry(limit, func() (again bool, err error) {
		err = send()
		p, refused := errors.AsType[*wire.Problem](err)
		dial, _ := errors.AsType[*net.OpError](err)
		switch {
		case err == nil, refused && p.Code == wire.CodeConflict:
			// A stored JWS gets its first answer, so a conflict proves that it is not stored.
			unsure = false
			return false, err
		case busy(err), dial != nil && dial.Op == "dial":
			return true, err
		case refused && p.Status < http.StatusInternalServerError:
			return false, err
		}
		unsure = true
		return true, err
	})
	return unsure, err
}

// busy reports whether the relay did nothing, and may do it later.
func busy(err error) bool {
	return client.HasCode(err, wire.CodeRateLimited) || client.HasCode(err, wire.CodeUnavailable)
}

// retry calls try while it asks to go again, for up to limit, and returns its last error.
func (a *app) retry(limit time.Duration, try func() (again bool, err error)) error {
	deadline := time.Now().Add(limit)
	said := false
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		again, err := try()
		left := time.Until(deadline)
		if !again || left <= 0 || a.ctx.Err() != nil {
			return err
		}
		if err != nil && !said {
			said = true
			a.log.line("Trying again for up to %s: %v", left.Round(time.Second), err)
		}
		select {
		case <-time.After(min(pause/2+rand.N(pause/2), left)):
		case <-a.ctx.Done():
			return err
		}
	}
}
