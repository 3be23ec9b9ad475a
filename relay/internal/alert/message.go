package alert

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

const (
	typeWaiting   = "worklist.waiting"
	typeClear     = "worklist.clear"
	typeStoreDown = "store.unreadable"
	typeStoreBack = "store.readable"
	typeTest      = "alert.test"
)

// message is a webhook's body. It is made of numbers, fixed words and the operator's link.
type message struct {
	Type      string    `json:"type"`
	Timestamp time.Time `json:"timestamp"` // when the worklist was read
	Text      string    `json:"text"`
	Data      counts    `json:"data"`

	id, subject string
	about       subjects
}

type counts struct {
	Patients          int                 `json:"patients,omitempty"`
	Reasons           map[wire.Reason]int `json:"reasons,omitempty"` // patients, who may have several
	OldestWaitSeconds int                 `json:"oldestWaitSeconds,omitempty"`
	Incomplete        bool                `json:"incomplete,omitempty"`
	Link              string              `json:"link,omitempty"`
}

// reasons is in order of urgency.
var reasons = []struct {
	wire.Reason
	words string
}{
	{wire.ReasonUrgent, "Urgent change not heard"},
	{wire.ReasonCallback, "Asked for a call"},
	{wire.ReasonUnreadable, "A record cannot be read"},
	{wire.ReasonDiverged, "A device holds words that the relay lost"},
	{wire.ReasonOwed, "May still follow old words"},
	{wire.ReasonNotReceived, "A device has not received a change"},
	{wire.ReasonNotTold, "Not yet told of a change"},
	{wire.ReasonNoDevice, "No device to tell them"},
}

func newMessage(kind string, at time.Time, link, subject string, lines ...string) message {
	if link != "" {
		lines = append(lines, "The worklist: "+link)
	}
	subject = "Unsay: " + subject
	return message{Type: kind, Timestamp: at, Text: subject + ".\n" + strings.Join(lines, "\n"), Data: counts{Link: link}, subject: subject}
}

func waiting(l look, link string) message {
	c, oldest := counts{Patients: len(l.Rows), Reasons: map[wire.Reason]int{}, Incomplete: l.Incomplete, Link: link}, l.at
	for _, row := range l.Rows {
		oldest = earliest(oldest, l.dueSince[row.Key])
		for i, item := range row.Items {
			oldest = earliest(oldest, item.Since)
			if !slices.ContainsFunc(row.Items[:i], func(o wire.WorklistItem) bool { return o.Reason == item.Reason }) {
				c.Reasons[item.Reason]++
			}
		}
	}
	c.OldestWaitSeconds = int(l.at.Sub(oldest).Seconds())

	subject := fmt.Sprintf("%d patients need a call", c.Patients)
	if c.Patients == 1 {
		subject = "1 patient needs a call"
	}
	if n := c.Reasons[wire.ReasonUrgent]; n > 0 {
		subject += fmt.Sprintf(", %d urgently", n)
	}
	var lines []string
	for _, r := range reasons {
		if n := c.Reasons[r.Reason]; n > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d", r.words, n))
		}
	}
	lines = append(lines, "Longest wait: "+length(l.at.Sub(oldest)))
	if l.Incomplete {
		lines = append(lines, "The relay is still going through its patients, so there may be more.")
	}
	m := newMessage(typeWaiting, l.at, link, subject, lines...)
	m.Data = c
	return m
}

func allClear(l look, link string) message {
	return newMessage(typeClear, l.at, link, "all clear", "Nobody is waiting for a call.")
}

func storeDown(l look, link string) message {
	return newMessage(typeStoreDown, l.at, link, "a relay node cannot read its store",
		"For "+length(l.at.Sub(l.downSince))+" it has not known who needs a call, and changes may not be reaching patients.",
		"Telephone about any change that cannot wait, and tell whoever runs the relay.")
}

func storeBack(l look, link string) message {
	return newMessage(typeStoreBack, l.at, link, "a relay node can read its store again", "This is not an all-clear. Look at who is waiting.")
}

func length(d time.Duration) string {
	switch minutes := int(d.Minutes()); {
	case minutes < 1:
		return "under a minute"
	case minutes < 60:
		return fmt.Sprintf("%d min", minutes)
	default:
		return fmt.Sprintf("%d h %d min", minutes/60, minutes%60)
	}
}
