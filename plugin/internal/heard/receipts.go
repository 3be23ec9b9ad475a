package heard

import (
	"slices"
	"time"

	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/plugin/internal/statelog"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const maxTold = 16

// Receipts turns the ledger into what the relay is told.
//
// A topic's present receipt is kept for good and sent on every connection, so a
// relay that was restored learns it again. A past one is kept until acknowledged.
type Receipts struct {
	ledger  *Ledger
	seq     *statelog.Table[int64]
	present *statelog.Table[wire.Receipt] // by listener/topic
	past    *statelog.Table[wire.Receipt] // by listener/hash
}

// NewReceipts adds the receipts' tables to the ledger's log.
func NewReceipts(l *Ledger) *Receipts {
	return &Receipts{
		ledger:  l,
		seq:     statelog.NewTable[int64](l.log, "receiptSeq"),
		present: statelog.NewTable[wire.Receipt](l.log, "receipts"),
		past:    statelog.NewTable[wire.Receipt](l.log, "pastReceipts"),
	}
}

// nextSeq stays ahead of the relay's clock, so that it also rises after the
// device's files were lost or put back from a backup.
func (r *Receipts) nextSeq(now time.Time) int64 {
	seq := max(r.seq.Get("")+1, now.UnixMilli())
	r.seq.Put("", seq)
	return seq
}

func pastKey(receipt wire.Receipt) string { return receipt.Listener + "/" + string(receipt.Hash) }

// Refresh brings the topics' receipts up to date with the ledger.
func (r *Receipts) Refresh(topics []replica.Topic, now time.Time) {
	for _, l := range r.ledger.Listeners() {
		_, alone := l.latest()
		for _, t := range topics {
			if !t.Spoken() {
				continue
			}
			key := l.Name + "/" + t.ID
			old, next := r.present.Get(key), l.receipt(t, now)
			next.Last = alone == t.ID
			if old.Hash == next.Hash && old.State == next.State && old.Evidence == next.Evidence && old.Ended == next.Ended && old.Stage == next.Stage {
				if old.Owed == next.Owed && old.Last == next.Last && slices.EqualFunc(old.Told, next.Told, sameTold) {
					continue
				}
				next.At = old.At
			}
			if old.Hash != "" && old.Hash != next.Hash {
				r.retire(old, now)
			}
			next.Seq = r.nextSeq(now)
			r.present.Put(key, next)
		}
	}
}

func sameTold(a, b wire.Told) bool {
	return a.Key() == b.Key() && a.State == b.State && a.At.Equal(b.At)
}

// retire queues the last word on a revision. If it reached the listener, even in
// part, that stays on record.
func (r *Receipts) retire(old wire.Receipt, now time.Time) {
	if old.State == wire.Received || old.State == wire.NotTold || old.State == wire.Diverged {
		old.State, old.At, old.Seq = wire.Superseded, now, r.nextSeq(now)
		old.Owed, old.Told, old.Held = false, nil, ""
	}
	r.past.Put(pastKey(old), old)
}

// QueueSuperseded queues receipts for revisions that were replaced on their way here.
func (r *Receipts) QueueSuperseded(revisions []record.Revision, now time.Time) {
	for _, rev := range revisions {
		for _, l := range r.ledger.Listeners() {
			if rev.Audience == record.User {
				r.retire(wire.Receipt{Topic: rev.Topic, Version: rev.Version, Hash: rev.Hash, Listener: l.Name, State: wire.Received}, now)
			}
		}
	}
}

// All returns the present receipts, each with its ledger, and the unacknowledged past
// ones. The present come first, lest the relay take a past one for the present in between.
func (r *Receipts) All(topic func(id string) replica.Topic) []wire.Receipt {
	var all []wire.Receipt
	for _, key := range r.present.Keys() {
		receipt := r.present.Get(key)
		receipt.Ledger = r.ledger.Listener(receipt.Listener).shared(topic(receipt.Topic))
		all = append(all, receipt)
	}
	for _, key := range r.past.Keys() {
		all = append(all, r.past.Get(key))
	}
	return all
}

// Acknowledge drops the past receipts among those that the relay has stored.
func (r *Receipts) Acknowledge(stored []wire.Receipt) {
	for _, receipt := range stored {
		if key := pastKey(receipt); r.past.Get(key).Seq == receipt.Seq {
			r.past.Delete(key)
		}
	}
}

// receipt says how far t's present revision has got with the listener.
func (l Listener) receipt(t replica.Topic, now time.Time) wire.Receipt {
	r := wire.Receipt{
		Topic: t.ID, Version: t.Head.Version, Hash: t.Head.Hash, Listener: l.Name,
		State: wire.NotTold, At: now, Stage: t.Head.Stage, Ended: t.Words().State == record.Ended,
	}
	// Only tellings after the last outdated one count, and a finished one
	// outranks whatever became of a repeat.
	settled, learntWrong := false, false
	for _, s := range l.held(t.ID) {
		own := s.ID != ""
		if own {
			r.Told = append(r.Told, s.told())
		}
		switch {
		case s.outdated(t):
			r.State, r.At, r.Owed, settled = wire.Received, now, true, false
			learntWrong = learntWrong || !own
		case !own:
			if r.State == wire.NotTold && s.Outcome == Finished {
				r.State = wire.NotNeeded
			}
		case settled:
		case s.Outcome != Finished:
			r.State, r.At = wire.Interrupted, s.At // its ledger says if it may still be playing
		case (s.Hash != t.Head.Hash || s.Stage != t.Head.Stage) && !r.Owed:
			r.State, r.At, settled = wire.NotNeeded, now, true
		case s.settlesOtherRooms():
			r.State, r.Evidence, r.At, settled = wire.Played, s.Evidence, s.At, true
		default:
			r.State, r.Evidence, r.At, settled = wire.Given, s.Evidence, s.At, true
		}
	}
	if learntWrong && settled { // it was learnt after the listener had been answered
		r.State, r.At = wire.Received, now
	}
	r.Told = r.Told[max(0, len(r.Told)-maxTold):]
	if t.Diverged {
		r.State, r.At, r.Held = wire.Diverged, now, t.Head.Raw
	}
	if r.State != wire.Given && r.State != wire.Played {
		r.Evidence = ""
	}
	return r
}
