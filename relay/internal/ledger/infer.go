package ledger

import (
	"slices"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// MaxTold is the longest Told that a receipt has. One that long may have been cut.
const MaxTold = 16

// infer reads tellings from a receipt with no ledger, as a released plugin sends.
// Words that leave its Told were either displaced or lost with the device's file.
// They count as displaced only if something that could displace them is left.
func (r *Record) infer(h Household, report Report) {
	told := report.told()
	if len(told) == 0 && report.Owed {
		return
	}
	own := func(t Telling) bool { return t.Listener == report.Listener && h.SameHome(t.Device, report.From) }
	is := func(t Telling) func(wire.Told) bool {
		return func(o wire.Told) bool {
			return t.Run == r.runOf(o, own, report) || t.Fingerprint() == telling.Fingerprint(t.Listener, o)
		}
	}
	find := func(o wire.Told) int {
		return slices.IndexFunc(r.Open, func(t Telling) bool { return own(t) && is(t)(o) })
	}

	displaces := !report.Blank && len(told) > 0 && (find(told[0]) >= 0 || !r.Seen.Covers(r.runOf(told[0], own, report), 1))
	corrects := false
	var left []Telling
	for _, t := range r.Open {
		sameWords := func(o wire.Told) bool { return o.Key() == t.Key() && o.State == t.State }
		switch {
		case !own(t):
		case slices.ContainsFunc(told, is(t)):
			t.Forgotten = false
		case t.Forgotten && displaces && slices.ContainsFunc(told, sameWords):
			continue // they have been said again, and will be taken back
		case t.Forgotten, len(told) == MaxTold, len(report.Before) > 0 && !slices.ContainsFunc(report.Before, is(t)):
		case displaces:
			corrects = corrects || !slices.ContainsFunc(told, sameWords)
			continue
		default:
			t.Forgotten = true
		}
		left = append(left, t)
	}
	r.Open = left

	for n, o := range told {
		if run := r.runOf(o, own, report); find(o) < 0 && !r.Seen.Covers(run, 1) {
			if !r.fits(wire.Telling{Told: o}) {
				r.Incomplete = true
				return
			}
			r.add(Telling{Listener: report.Listener, Telling: wire.Telling{Run: run, N: 1, Told: o, Device: report.From.ID, Corrects: corrects}})
		}
		if i := find(o); i >= 0 {
			report.inferOutcome(&r.Open[i], told, n)
		}
	}
}

// told returns the receipt's Told, or the one telling that its state implies.
func (report Report) told() []wire.Told {
	if len(report.Told) > 0 || !report.Delivered() && report.State != wire.Interrupted {
		return report.Told
	}
	state := record.Active
	if report.Ended {
		state = record.Ended
	}
	return []wire.Told{{Version: report.Version, Hash: report.Hash, Stage: report.Stage, State: state, At: report.At}}
}

// runOf names a telling as the plugin will once it is upgraded, unless another device has that name.
func (r *Record) runOf(o wire.Told, own func(Telling) bool, report Report) string {
	run := telling.Fingerprint(report.Listener, o)
	if source, taken := r.Sources[run]; taken && !own(Telling{Listener: source.Listener, Telling: wire.Telling{Device: source.Device}}) {
		return telling.Fingerprint(report.From.ID+report.Listener, o)
	}
	return run
}

// inferOutcome applies the receipt's state to told[n], if that is the telling it speaks of.
func (report Report) inferOutcome(t *Telling, told []wire.Told, n int) {
	if !report.Owed && report.State != wire.Diverged {
		report.rebind(t)
	}
	spokenOf := slices.IndexFunc(told, func(o wire.Told) bool { return o.At.Equal(report.At) })
	if spokenOf < 0 {
		spokenOf = len(told) - 1
	}
	evidence := t.Evidence
	switch {
	case report.State == wire.NotNeeded && n == 0 && evidence == "":
		evidence = wire.EvidenceGiven // the least that it can rest on
	case n != spokenOf:
	case report.State == wire.Played:
		evidence = wire.EvidencePlayed
	case report.State == wire.Given && !report.Owed:
		evidence = wire.EvidenceGiven
	case report.State == wire.Interrupted:
		evidence = ""
	}
	if evidence != t.Evidence {
		t.Evidence, t.Playing, t.Edit = evidence, false, t.Edit+1
	}
}
