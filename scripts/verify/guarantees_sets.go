package main

import (
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	frame, sticks      = "walking_frame", "sticks"
	useFrame, useStick = "Use the frame indoors.", "Use both sticks indoors."
	icePack            = "ice_pack"
	iceOften, iceOnce  = "Use the ice pack after each meal.", "Use the ice pack at bedtime."
)

// swap drafts a set that withdraws the frame and brings in the sticks.
func (t *trial) swap() []record.Claims {
	return []record.Claims{t.author.Draft(t.patient, frame, "", rig.Withdrawn("")), t.author.Draft(t.patient, sticks, useStick)}
}

func (t *trial) plan() (plan wire.Plan) {
	t.step(func() (err error) { plan, err = t.device.Plan(t.ctx, t.patient); return err })
	return plan
}

var together = []assertion{
	{"a set with one stale revision stores nothing, and names it", func(t *trial) {
		t.tell(frame, useFrame)
		before, stale := t.plan(), t.first.Claims
		stale.Text = toeTouch
		problem := t.refused(wire.CodeConflict, func() error { return errorOf(t.author.PublishTogether(append(t.swap(), stale)...)) })
		t.want(problem.Topic == weight, "the refusal names %q", problem.Topic)
		t.want(t.plan().Cursor == before.Cursor, "the plan changed")
	}},
	{"a set is stored once however often it is sent, and comes on one page", func(t *trial) {
		before, set := t.plan(), t.swap()
		var first, again wire.PublishedSet
		var page wire.Changes
		t.step(func() (err error) { first, err = t.author.PublishTogether(set...); return err })
		t.step(func() (err error) { again, err = t.author.PublishTogether(set...); return err })
		t.want(again.Replayed && again.Cursor == first.Cursor, "the retry did not get the first answer")
		t.step(func() (err error) { page, err = t.device.Changes(t.ctx, t.patient, before.Cursor); return err })
		t.want(len(page.Revisions) == len(set) && !page.More, "the page has %d revisions", len(page.Revisions))
	}},
	{"the listener hears its withdrawal and its new words with one stop", func(t *trial) {
		t.poll()
		t.says("Wait — ", useFrame, "withdrawn", useStick)
		t.want(strings.Count(t.reply.Speech, "Wait — ") == 1, "there is more than one stop in:\n%s", t.reply.Speech)
	}},
	{"stages are refused while one of the patient's devices could not follow them", func(t *trial) {
		t.refused("device_too_old", func() error {
			return errorOf(t.author.Publish(t.patient, icePack, iceOften, rig.Stage(time.Now().Add(time.Hour), iceOnce)))
		})
	}},
	{"a write that would drop a future stage is refused", func(t *trial) {
		t.step(func() error {
			return errorOf(t.stranger.Publish(t.other, icePack, iceOften, rig.Stage(time.Now().Add(time.Hour), iceOnce)))
		})
		t.refused(wire.CodeDropsStages, func() error { return errorOf(t.stranger.Publish(t.other, icePack, iceOften)) })
	}},
}
