package draft

import (
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Rows returns r as the rows of a plan table that Table finds unchanged: the words in
// force at now, then the stages to come.
func Rows(r record.Revision, now time.Time, zone *time.Location) []wire.Row {
	var rows []wire.Row
	for _, s := range timeline(r.At(now)) {
		row := wire.Row{Patient: r.Patient, Topic: r.Topic, Text: strings.TrimSpace(s.Text)}
		if r.Action == record.Set {
			row.From, row.Review = typeDate(s.From, zone, ParseStart), typeDate(s.StaleAfter, zone, ParseDeadline)
		}
		rows = append(rows, row)
	}
	first := &rows[0]
	first.Title, first.Also = strings.TrimSpace(r.Title), strings.TrimSpace(strings.Join(r.Also, "|"))
	first.ReplacedBy, first.Version = r.ReplacedBy, strconv.Itoa(int(r.Version))
	if r.Audience != record.User {
		first.Audience = string(r.Audience)
	}
	if r.Action == record.Withdraw {
		first.Action = string(r.Action)
	} else {
		rows[len(rows)-1].Until = typeDate(r.EndsAt, zone, ParseDeadline)
	}
	return rows
}

// typeDate returns the plainest form of t that parse reads back exactly.
func typeDate(t time.Time, zone *time.Location, parse func(string, *time.Location) (time.Time, error)) string {
	if t.IsZero() {
		return ""
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.RFC3339} {
		typed := t.In(zone).Format(layout)
		if back, err := parse(typed, zone); err == nil && back.Equal(t) {
			return typed
		}
	}
	return t.UTC().Format(time.RFC3339Nano)
}
