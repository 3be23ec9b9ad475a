package delivery

import (
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// Waiting returns the topic's item on the worklist at now, if it has one. Its Since and
// DueAt are zero if nothing dates it, as with damage.
func (t Topic) Waiting(now time.Time, limit time.Duration) (item wire.WorklistItem, waiting bool) {
	m := t.at(now)
	if item.Reason = m.reason(m.delivery(limit), limit); item.Reason == "" {
		return item, false
	}
	item.Topic, item.Title, item.Version, item.Hash = t.ID, t.Current.Title, t.Current.Version, t.Current.Hash
	if item.Stage = t.Current.StageAt(now); t.Current.Raw != "" {
		item.State, item.Text, item.Author = t.Current.StateAt(now), t.Current.At(now).Text, m.start.by.Author
		item.EndsAt, item.ReplacedBy, item.AuthorID = t.Current.EndsAt, t.Current.ReplacedBy, m.start.by.AuthorID
	}
	item.Held, item.Detail = m.held(), m.detail()
	if len(item.Held) == 0 {
		item.Before = m.before()
	}
	if item.Reason == wire.ReasonUnreadable && m.unreadable() {
		return item, true
	}
	// Back through the turns, for as long as it was waiting.
	for _, turn := range slices.Backward(t.turns(limit)) {
		if turn.at.After(now) {
			continue
		}
		was := t.at(turn.at)
		then := was.reason(was.delivery(limit), limit)
		if then == "" || item.Reason == wire.ReasonUrgent && then != wire.ReasonUrgent {
			break
		}
		if turn.starts(item.Reason) {
			item.Since, item.DueAt = turn.since, turn.at
		}
	}
	return item, true
}

// NextTurn returns the first time after now at which the topic's place on the
// worklist can change with nobody writing, or zero if there is none.
func (t Topic) NextTurn(now time.Time, limit time.Duration) time.Time {
	for _, turn := range t.turns(limit) {
		if turn.at.After(now) {
			return turn.at
		}
	}
	return time.Time{}
}

// turn is a time at which the rules can give another answer. It ends a wait that began at since.
type turn struct {
	since, at time.Time
	// only is the one reason that it can bring about, if that is a fault, which has no wait.
	only wire.Reason
	idle bool // it can bring about none
}

func (t turn) starts(reason wire.Reason) bool {
	if reason == wire.ReasonUnreadable || reason == wire.ReasonDiverged {
		return t.only == reason
	}
	return !t.idle && t.only == ""
}

// turns returns them in order. Every time that the rules compare with the clock is here.
func (t Topic) turns(limit time.Duration) (turns []turn) {
	wait := func(since time.Time, length time.Duration, only wire.Reason) {
		if !since.IsZero() {
			turns = append(turns, turn{since: since, at: since.Add(length), only: only})
		}
	}
	for _, r := range append([]record.Revision{t.Current, t.Origin}, t.Earlier...) {
		if wait(r.Dated(), limit, ""); r.Tell == record.TellNow {
			wait(r.WrittenAt, min(limit, urgentLimit), "")
		}
		if wait(r.EndsAt, limit, ""); !r.EndsAt.IsZero() {
			turns = append(turns, turn{at: r.EndsAt, idle: true})
		}
		for _, s := range r.Stages {
			wait(t.due(s.From), limit, "")
			turns = append(turns, turn{at: s.From, idle: true})
		}
	}
	wait(t.Requests.All.Now.At, min(limit, urgentLimit), "")
	wait(t.Requests.All.Next.At, limit, "")
	wait(t.RestoredAt, limit, "")
	for _, d := range t.live() {
		if wait(d.JoinedAt, limit, ""); d.TooOld {
			wait(slices.MaxFunc([]time.Time{d.JoinedAt, t.Current.Dated()}, time.Time.Compare), 0, wire.ReasonUnreadable)
		}
	}
	for _, d := range t.Diverged {
		wait(slices.MaxFunc([]time.Time{d.Held.WrittenAt, t.RestoredAt}, time.Time.Compare), 0, wire.ReasonDiverged)
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return a.at.Compare(b.at) })
	return turns
}

// damaged reports whether the relay has a current revision that it cannot read.
func (t Topic) damaged() bool { return t.Current.Raw == "" && len(t.Diverged) == 0 }

// unreadable reports whether the relay cannot vouch for the topic. A call covers for lost
// receipts, and mends the record of tellings; only a new revision mends the current one.
func (m moment) unreadable() bool {
	return m.damaged() || m.Ledger.Incomplete || m.DamagedRecords && m.standing() == nil
}

// reason returns why the topic, whose delivery is d, is on the worklist, or "".
func (m moment) reason(d wire.Delivery, limit time.Duration) wire.Reason {
	if m.damaged() {
		return wire.ReasonUnreadable
	}
	owed := len(m.wrong) > 0 || slices.ContainsFunc(d.Receipts, func(r wire.DeviceState) bool { return r.Owed })
	switch {
	case d.Tell == record.TellNow && m.urgentFor(limit):
		return wire.ReasonUrgent
	case m.unreadable(), d.Handled == nil && slices.ContainsFunc(m.live(), func(d Device) bool { return d.TooOld }):
		return wire.ReasonUnreadable
	case d.Status == wire.StatusDiverged:
		return wire.ReasonDiverged
	case !d.Overdue && !m.missedSince(d, m.now.Add(-limit)):
		return ""
	case owed:
		return wire.ReasonOwed
	case m.routine(d, limit):
		return ""
	case d.Status == wire.StatusDelivered, d.Unconfirmed:
		return wire.ReasonNotReceived
	}
	return wire.Reason(d.Status)
}

// firstMissed returns the earliest change that the patient has not been told, nor anything
// after it, and the revision that it replaced. One that can wait for a question answers for those before it.
func (m moment) firstMissed() (change, before record.Revision) {
	after := max(1, m.reach(time.Time{}).Told, m.Requests.All.Asked.Origin)
	for r := m.Current; r.Version > after; {
		prev, ok := m.find(r.Prev)
		if !ok {
			break
		}
		if !speech.Reconfirms(prev.Claims, r.Claims, r.Dated()) {
			change, before = r, prev
		}
		r = prev
	}
	return change, before
}

// before returns the words that the first change which the patient missed replaced, if they differ from the present.
func (m moment) before() string {
	change, was := m.firstMissed()
	text := was.At(change.Dated()).Text
	had := telling.Told(m.reach(time.Time{}))
	for _, s := range telling.Starts(m.Current, m.Current.StageAt(m.now)) {
		if was.Version == 0 && had.Before(s.Place()) {
			was, text = m.Current, m.Current.AtStage(s.Stage-1).Text
		}
	}
	present := speech.Words{Text: m.Current.At(m.now).Text, State: m.Current.StateAt(m.Current.Dated())}
	if was.Action != record.Set || present.Same(speech.Words{Text: text, State: was.StateAt(was.Dated())}) {
		return ""
	}
	return text
}

// missedSince keeps a patient on the worklist when a change that they have not had is changed again.
func (m moment) missedSince(d wire.Delivery, since time.Time) bool {
	change, _ := m.firstMissed()
	return change.Version > 0 && !change.Dated().After(since) && d.Handled == nil && m.evidence() == ""
}

// routine reports whether words that nobody contradicts can wait for a question. After a
// restore the relay cannot know that: a silent device may hold later ones.
func (m moment) routine(d wire.Delivery, limit time.Duration) bool {
	since := m.now.Add(-limit)
	if d.Unconfirmed && !m.RestoredAt.After(since) {
		return false
	}
	told := m.evidence() != "" || d.Handled != nil
	return (d.Tell == record.TellAsked || d.Tell == "" && m.start.Place == telling.Place{Version: 1}) && (!told || !m.datesUnreceivedSince(since, m.standing()))
}

// held returns the other words that listeners may hold, each once.
func (m moment) held() (all []wire.HeldWords) {
	add := func(h wire.HeldWords) {
		if !slices.ContainsFunc(all, func(o wire.HeldWords) bool { o.At = h.At; return o == h }) {
			all = append(all, h)
		}
	}
	for _, t := range m.wrong {
		d, words := m.device(t.Device), m.words(t.Told)
		if words.Text == unknownWords {
			words.Text = ""
		}
		add(wire.HeldWords{Text: words.Text, State: words.State, Label: d.row("").Label, Listener: t.Listener, For: d.For, Call: t.Call, At: t.At})
	}
	for _, v := range m.Diverged {
		if !slices.ContainsFunc(all, func(h wire.HeldWords) bool { return h.Label == v.Label && h.Text == v.Held.Text }) {
			add(wire.HeldWords{Text: v.Held.Text, State: v.Held.State, Label: v.Label, For: m.device(v.Device).For})
		}
	}
	return all
}

func (m moment) detail() string {
	switch i := slices.IndexFunc(m.live(), func(d Device) bool { return d.TooOld }); {
	case m.damaged():
		return "The relay cannot read this instruction. Check it with the patient, and publish it again."
	case len(m.Diverged) > 0:
		return "A device holds words that the relay has lost, and goes on saying them. Publish the right ones."
	case i >= 0:
		return "The Unsay on " + m.live()[i].Label + " is too old to read this instruction. Upgrade and restart it."
	case m.Ledger.Incomplete:
		return "The relay's record of what was said is incomplete, so the patient may hold any earlier words."
	case m.unreadable():
		return "The relay cannot read a receipt or a call about this instruction, so it does not know what the patient was told."
	case m.unconfirmed():
		return "The relay was restored from a backup, and a device has not reported since, so the patient may have been told other words."
	}
	return ""
}
