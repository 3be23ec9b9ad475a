package history

import (
	"fmt"
	"slices"
)

// checkDeliveries holds each moment at which a relay said delivered against what the patient had heard.
func (c *checker) checkDeliveries() {
	byHash := map[string]Revision{}
	for _, r := range c.Revisions {
		for _, a := range r.Attempts {
			byHash[a.Hash] = r
		}
	}
	for _, line := range c.topics {
		for i, t := range line.tellings {
			if t.toPatient() {
				t.retracted = line.retraction(i)
			}
		}
	}
	for _, d := range c.Deliveries {
		if r, known := byHash[d.Hash]; known {
			words := r.Words
			if d.Stage > 0 {
				words.Text = r.Stages[d.Stage-1].Text
			}
			c.Delivered++
			if detail := c.contradiction(d, words); detail != "" {
				detail = fmt.Sprintf("the relay says that %v is delivered, and %s", words, detail)
				c.Violations = append(c.Violations, Violation{DeliveredMeansTold, d.Returned, "", d.Patient, d.Topic, detail})
			}
		}
	}
}

// toPatient reports whether the patient may have heard t's words.
func (t *telling) toPatient() bool {
	return t.heard && t.dropped == forever && (t.host == nil || t.host.For != ForCarer)
}

// retraction returns the earliest that the patient can have been told that one of
// the tellings no longer stands: by a finished reply that quotes it, or by a call.
func (l *lineage) retraction(index int) Time {
	t, first := l.tellings[index], forever
	for _, later := range l.tellings[l.begunBy(t.invoked-longestCall):] {
		if later.invoked > first {
			break
		}
		if later != t && later.returned > t.invoked && (later.host == nil || later.host.For != ForCarer && slices.ContainsFunc(later.quoted, t.words[0].same)) {
			first = min(first, later.finished)
		}
	}
	return first
}

// contradiction says what is wrong with a delivery, if anything. The relay's answer
// is of some moment during the request, so what happened then counts in its favour.
func (c *checker) contradiction(d Delivery, words Words) string {
	line := c.lineage(d.Patient, d.Topic)
	given, lastHeard := false, Time(-1)
	for _, t := range slices.Backward(line.tellings[:line.begunBy(d.Returned)]) {
		if given && t.invoked < lastHeard-longestCall {
			break
		}
		if (t.host == nil || t.host.For != ForCarer) && t.gives(words) {
			// A host that does not report counts as having been given a reply that a crash cut off.
			given = given || t.host != nil && (t.finished < d.Returned || !t.host.Reports)
			if t.finished < d.Returned {
				lastHeard = max(lastHeard, t.returned)
			}
		}
	}
	if !given {
		return "no device of the patient's has said it"
	}
	for _, t := range slices.Backward(line.tellings[:line.begunBy(d.Invoked)]) {
		if t.returned > d.Invoked || t.invoked < lastHeard && t.retracted < d.Returned || !t.toPatient() || t.gives(words) || !c.evident(t, line, d) {
			continue
		}
		teller := "telephone"
		if t.host != nil {
			teller = t.host.Name
		}
		if t.invoked >= lastHeard {
			return fmt.Sprintf("the patient has since heard %v, by %s at %.3fs", t.words[0], teller, t.returned.Seconds())
		}
		return fmt.Sprintf("nobody has taken back %v, told by %s at %.3fs", t.words[0], teller, t.returned.Seconds())
	}
	return ""
}

// evident reports whether the relay had evidence of t when it gave a delivery.
// Either it had stored the report, or the delivery must rest on a later one: a
// device that is still enrolled, and alone in its home, reports new words only
// together with the old that it gave.
func (c *checker) evident(t *telling, line *lineage, d Delivery) bool {
	if t.stored.spans(d.Invoked, d.Returned) {
		return true
	}
	h := t.host
	if h == nil || h.Revoked != 0 && h.Revoked < d.Returned || h.Ended != 0 && h.Ended < d.Returned || c.diskFull(h, &h.Events[t.event]) {
		return false
	}
	synced := c.lastSync(t)
	for i := range c.Hosts {
		if o := &c.Hosts[i]; o != h && o.Home == h.Home && o.Born < d.Returned && (o.Ended == 0 || o.Ended > synced) {
			return false
		}
	}
	// A failover takes the relay back, unawares, to when its earlier words were delivered.
	return !slices.ContainsFunc(line.byWords[t.words[0].folded()], func(n *node) bool {
		return slices.ContainsFunc(n.losses, func(f Fault) bool { return f.Kind == Failover && f.Struck < d.Returned })
	})
}
