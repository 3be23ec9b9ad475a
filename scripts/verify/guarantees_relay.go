package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var acknowledgedIsStored = []assertion{
	{"an acknowledged write reads back under its hash", func(t *trial) {
		t.publish(stairs, "Sit down to rest half way.")
		var stored wire.Revision
		t.step(func() (err error) {
			stored, err = t.author.Revision(t.ctx, t.patient, stairs, t.latest.Version)
			return err
		})
		t.want(record.HashOf(stored.Envelope) == t.latest.Hash, "the envelope has another hash")
	}},
	{"of four writes at once on one prev, exactly one is acknowledged", func(t *trial) {
		t.step(func() (err error) {
			const writers = 4
			outcomes, claims, winners := make(chan error), t.author.Draft(t.patient, stairs, ""), 0
			for i := range writers {
				go func(claims record.Claims) {
					claims.Text = fmt.Sprintf("Climb %d stairs.", i+2)
					signed, err := t.author.Sign(claims)
					outcomes <- errors.Join(err, errorOf(t.author.Post(signed)))
				}(claims)
			}
			for range writers {
				if outcome := <-outcomes; outcome == nil {
					winners++
				} else if !client.HasCode(outcome, wire.CodeConflict) {
					err = outcome
				}
			}
			if winners != 1 {
				return errors.Join(fmt.Errorf("%d were", winners), err)
			}
			return err
		})
	}},
	{"a topic's history is an unbroken chain of valid signatures, checked here", func(t *trial) {
		t.step(func() error {
			history, err := t.author.History(t.ctx, t.patient, weight)
			var last record.Revision
			for _, stored := range slices.Backward(history) {
				next, unsigned := record.Open(stored.Envelope)
				err, last = errors.Join(err, unsigned, next.Follows(last)), next
			}
			if err == nil && last.Text != noWeight {
				return errors.New("it does not end with the last write")
			}
			return err
		})
	}},
	{"the relay's own verification finds no fault", func(t *trial) {
		var v wire.Verification
		t.step(func() (err error) { v, err = t.author.Verify(t.ctx, t.patient); return err })
		t.want(v.OK && v.Revisions > 0, "it found %v in %d revisions", v.Faults, v.Revisions)
	}},
}

var needToKnow = []assertion{
	{"without a token there is no plan", func(t *trial) {
		t.refused(wire.CodeUnauthorized, func() error { return errorOf((&client.Client{URL: t.author.URL}).Plan(t.ctx, t.patient)) })
	}},
	{"to another patient's author, the plan looks exactly like a missing one", func(t *trial) {
		forbidden := t.refused(wire.CodeNotFound, func() error { return errorOf(t.stranger.Plan(t.ctx, t.patient)) })
		missing := t.refused(wire.CodeNotFound, func() error { return errorOf(t.stranger.Plan(t.ctx, t.tag+"-missing")) })
		t.want(fmt.Sprint(forbidden) == fmt.Sprint(missing), "the two refusals differ")
	}},
	{"that author cannot write to it", func(t *trial) {
		t.refused(wire.CodeNotFound, func() error { return errorOf(t.stranger.Publish(t.patient, weight, fullWeight)) })
	}},
	{"nor read its receipts", func(t *trial) {
		t.refused(wire.CodeNotFound, func() error { return errorOf(t.stranger.Receipts(t.ctx, t.patient)) })
	}},
	{"nor find it in the list of patients", func(t *trial) {
		var listed []wire.PatientSummary
		t.step(func() (err error) { listed, err = t.stranger.Patients(t.ctx); return err })
		t.want(len(listed) == 1 && listed[0].ID == t.other, "they see %d patients", len(listed))
	}},
	{"a device cannot read another patient's plan", func(t *trial) {
		t.refused(wire.CodeNotFound, func() error { return errorOf(t.device.Plan(t.ctx, t.other)) })
	}},
	{"an internal note does not even move an ordinary device's cursor", func(t *trial) {
		var before, after wire.Plan
		t.step(func() (err error) { before, err = t.device.Plan(t.ctx, t.patient); return err })
		t.publish(handover, note, rig.Internal)
		t.step(func() (err error) { after, err = t.device.Plan(t.ctx, t.patient); return err })
		t.want(after.Cursor == before.Cursor && len(after.Topics) == len(before.Topics), "its plan changed")
	}},
	{"its host is not shown the topic", func(t *trial) { t.call(t.host, "list_topics", nil); t.says(weight); t.omits(handover) }},
	{"a device that is granted the note gets it marked internal, and not to say", func(t *trial) {
		t.askOn(t.reporter, handover)
		t.says("[INTERNAL", note)
		t.want(!strings.Contains(t.reply.Speech, note), "the note is in its speech")
	}},
	{"a topic's audience cannot be changed", func(t *trial) {
		spoken := func(c *record.Claims) { c.Audience = record.User }
		t.refused("audience_fixed", func() error { return errorOf(t.author.Publish(t.patient, handover, note, spoken)) })
	}},
	{"a revoked device forgets the plan, and sends the listener to their care team", func(t *trial) {
		t.step(func() error {
			id, err := t.clinic.FindDevice(t.label("Speaker"), t.patient)
			if err != nil {
				return err
			}
			return t.clinic.Revoke(id)
		})
		t.until("the device to learn of it", func() (done bool, err error) { t.reply, err = t.host.Ask(weight); return t.reply.IsError, err })
		t.says("revoked", "care team")
		t.omits(noWeight)
	}},
	{"a revoked author cannot write", func(t *trial) {
		t.step(func() error { return t.clinic.Revoke(t.author.ID) })
		t.refused(wire.CodeRevoked, func() error { return errorOf(t.author.Publish(t.patient, weight, fullWeight)) })
	}},
	{"an erased patient is gone, and so is their devices' access", func(t *trial) {
		t.step(func() error { return t.clinic.Admin.ErasePatient(t.ctx, t.patient) })
		t.refused(wire.CodeNotFound, func() error { return errorOf(t.clinic.Admin.Plan(t.ctx, t.patient)) })
		t.refused(wire.CodeRevoked, func() error { return errorOf(t.device.Plan(t.ctx, t.patient)) })
	}},
}

// someoneIsCalled raises no alert, which would wake real staff.
var someoneIsCalled = []assertion{
	{"the relay has someone to alert, and no target is failing", func(t *trial) {
		var status wire.Alerting
		t.step(func() (err error) { status, err = t.clinic.Admin.Alerts(t.ctx); return err })
		if t.err == nil && !status.Configured { // a choice that the operator may make
			t.warning = "no node has an --alert, so a patient waits until someone looks at the worklist"
		}
		for _, target := range status.Targets {
			t.want(!target.Failing, "%s is failing: %s", target.Label, target.Error)
		}
	}},
}
