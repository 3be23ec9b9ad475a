package history

import (
	"fmt"
	"slices"
	"strings"
)

// serving is words that one reply gave.
type serving struct {
	Words
	event   int
	doubted Time     // when it came with the warning of divergence, if it did
	of      *telling // nil if no reply shows it
}

func (s serving) called() bool { return s.of != nil && s.of.host == nil }

// knowledge is what a listener knows of one topic. A crash leaves the plugin's
// ledger uncertain, so it is bounded from both sides.
type knowledge struct {
	topic string
	*lineage
	must []serving // the listener may act on these, so each is owed a retraction
	may  []serving // a retraction may quote these
	// unsaved have been displaced, but a crash now could bring them back.
	unsaved   []serving
	ever      map[Words]bool // every wording given, exactly
	retracted map[Words]bool // folded; taken back and not given since
	at        []position     // the revisions that the last words given can have come from
	savedAt   []position     // what at was before the disk filled, until there is room again

	// elsewhere holds the tellings of other hosts, and the calls, that the device may have been sent.
	elsewhere []*telling
	admitted  int // how many of the topic's tellings have been considered for that
	// forgotten were held when the home was wiped, and have been neither taken back nor warned of.
	forgotten []serving
}

type listener struct {
	*checker
	*Host
	known     map[string]*knowledge
	forbidden []string // names that this host must never see
	synced    Time     // the device has known all that the relay held then
	mayWarn   bool     // of a damaged ledger

	index, lastReply int // of the event in hand, and of the reply that a report is about
	event            *Event
	diskFull         bool // at some moment of the event in hand
}

func (c *checker) newListener(h *Host) *listener {
	l := &listener{checker: c, Host: h, known: map[string]*knowledge{}, synced: h.Born}
	for _, r := range c.Revisions {
		name := r.Patient
		if name == h.Patient {
			name = r.Topic
		}
		if r.Patient == h.Patient && !r.Internal {
			l.knowledge(r.Topic)
		} else if !slices.Contains(l.forbidden, name) {
			l.forbidden = append(l.forbidden, name)
		}
	}
	return l
}

// bequeath starts each host whose files are those of host index after so many events.
func (l *listener) bequeath(index, events int) {
	for i := index + 1; i < len(l.Hosts); i++ {
		if o := l.Hosts[i].Origin; o != nil && o.Host == index && o.Events == events {
			l.heirs[i] = l.newListener(&l.Hosts[i])
			l.heirs[i].inherit(l)
		}
	}
}

func (c *checker) checkHost(index int) {
	h, l := &c.Hosts[index], c.heirs[index]
	if l == nil {
		l = c.newListener(h)
	}
	defer l.bequeath(index, len(h.Events))
	for i := range h.Events {
		l.bequeath(index, i)
		e := &h.Events[i]
		l.index, l.event, l.diskFull = i, e, c.diskFull(h, e)
		if e.Checkpoint > 0 && h.Subscribes && !e.Unanswered {
			l.audit("was not told without asking")
		}
		l.learn()
		l.checkSecrets()
		switch {
		case e.Kind == Crash:
			for _, k := range l.known {
				k.may, k.unsaved = append(k.may, k.unsaved...), nil
				k.at, k.savedAt = slices.Concat(k.savedAt, k.at), nil
				for _, s := range k.may { // one that never reached the disk may have reached the relay, and come back
					if s.event == -1 && s.of != nil && !slices.Contains(k.elsewhere, s.of) {
						k.admit(s.of)
					}
				}
			}
		case e.Kind == Notified:
			l.checkNotification()
		case e.Kind == Report:
			l.settle(l.lastReply, e.Playback)
			l.saved()
		case e.Unanswered:
			l.guessServings()
		default:
			l.saved()
			l.checkReply()
			if l.lastReply = i; !h.Reports {
				l.settle(i, "finished")
			}
		}
	}
}

func (l *listener) broke(g Guarantee, topic, format string, args ...any) {
	l.Violations = append(l.Violations, Violation{g, l.event.Returned, l.Name, l.Patient, topic, fmt.Sprintf(format, args...)})
}

func (l *listener) knowledge(topic string) *knowledge {
	if l.known[topic] == nil {
		l.known[topic] = &knowledge{topic: topic, lineage: l.lineage(l.Patient, topic), ever: map[Words]bool{}, retracted: map[Words]bool{}}
	}
	return l.known[topic]
}

// telling returns the event in hand as a telling of a topic, if it is one.
func (l *listener) telling(k *knowledge) *telling { return l.told[spoken{l.Host, l.index, k.topic}] }

// saved notes that an answer from a plugin with room on its disk follows all its earlier writes.
func (l *listener) saved() {
	if !l.event.Unanswered && !l.diskFull {
		for _, k := range l.known {
			k.unsaved, k.savedAt = nil, nil
		}
	}
}

// settle applies what became of a reply.
func (l *listener) settle(reply int, playback string) {
	for _, k := range l.known {
		if !slices.ContainsFunc(k.may, func(s serving) bool { return s.event == reply }) {
			continue
		}
		gone := func(s serving) bool {
			return playback == "finished" && s.event != reply || playback == "not_started" && s.event == reply
		}
		for _, s := range k.may {
			if gone(s) {
				k.unsaved = append(k.unsaved, s)
			}
		}
		k.must, k.may = slices.DeleteFunc(k.must, gone), slices.DeleteFunc(k.may, gone)
	}
}

// guessServings allows for a plugin that recorded a reply and died before writing it.
func (l *listener) guessServings() {
	e := l.event
	if e.Topic != "" {
		l.knowledge(e.Topic)
	}
	for _, k := range l.known {
		// A topic of a set may be corrected, or given as a replacement, with any other.
		if k.topic == e.Topic || k.inSets || e.wholePlan() && (len(k.may)+len(k.elsewhere) > 0 || k.stageStarted(e.Returned)) {
			for _, n := range k.reach(k.at, e.Returned) {
				k.may, k.ever[n.Words] = append(k.may, serving{Words: n.Words, event: l.index, of: l.telling(k)}), true
			}
		}
	}
}

// wholePlan reports whether the reply must carry every correction owed.
func (e *Event) wholePlan() bool { return e.Kind == Tool || e.Topic == "" }

func (l *listener) checkSecrets() {
	e := l.event
	seen := strings.ToLower(fmt.Sprint(e.Text, e.Speech, e.Corrections, e.Answer, e.Listed))
	if e.Kind == Notified {
		seen = e.Topic + " " + e.Text
	}
	for _, name := range l.forbidden {
		if strings.Contains(seen, name) {
			l.broke(NeedToKnow, e.Topic, "the host learned of %q", name)
		}
	}
}

// checkNotification requires that a call to stop has a cause.
func (l *listener) checkNotification() {
	e := l.event
	if l.Notifications++; !e.Owed || l.mayWarn && e.Topic == "" {
		return
	}
	for _, k := range l.known {
		held := slices.Clone(k.may)
		for _, t := range k.elsewhere {
			for _, w := range t.words {
				held = append(held, serving{Words: w})
			}
		}
		if e.Topic != "" && e.Topic != k.topic {
			continue
		}
		heardOut := func(s serving) bool { return s.of != nil && s.of.closed < e.Returned }
		if k.stageStarted(e.Returned) && !slices.ContainsFunc(k.must, heardOut) { // an announcement is due
			return
		}
		if len(held) == 0 {
			continue
		}
		for _, n := range k.reach(k.at, e.Returned) {
			if n.lostBy(e.Returned) || slices.ContainsFunc(held, func(s serving) bool { return !s.same(n.Words) }) {
				return
			}
		}
		// A device may also doubt words that it took from elsewhere when its own were lost.
		if k.doubtful(held[0].Words, e.Returned) {
			return
		}
	}
	l.broke(SameWords, e.Topic, "the host was told to stop, and nothing that it had said had changed")
}

// lostAny reports whether the relay has lost a revision, which casts doubt on the topic in every room.
func (k *knowledge) lostAny(by Time) bool {
	for w := range k.byWords {
		if k.doubtful(w, by) {
			return true
		}
	}
	return false
}

func holds(servings []serving, w Words) bool {
	return slices.ContainsFunc(servings, func(s serving) bool { return s.same(w) })
}
