package draft

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// Protocol returns rows as a protocol keeps them, how many topics they have, and every
// fault that would stop them from being applied to a new patient, but for blanks.
func Protocol(typed []wire.Row, acceptWording bool) (rows []wire.Row, topics int, faults []wire.RowFault) {
	if len(typed) == 0 {
		return nil, 0, []wire.RowFault{{Detail: "the table has no rows; give at least one topic and its text"}}
	}
	for i, row := range typed {
		row = tidy(row)
		row.Line, row.Patient, row.Version = cmp.Or(row.Line, i+1), "", ""
		rows = append(rows, row)
		for _, date := range [][2]string{{"from", row.From}, {"until", row.Until}, {"review", row.Review}} {
			if t, err := ParseDeadline(date[1], time.UTC); err == nil && !t.IsZero() {
				faults = append(faults, wire.RowFault{Line: row.Line, Column: date[0], Detail: fmt.Sprintf("%s is %q, which would be the same for every patient; count from the start, like day 14", date[0], date[1])})
			}
		}
	}
	now := time.Now().UTC().Truncate(24 * time.Hour)
	changes, found := Table(wire.SetDraft{Rows: rows, Start: now.Format(time.DateOnly), AcceptWording: acceptWording}, Plan{Patient: "anyone", Zone: time.UTC, Now: now})
	faults = append(faults, slices.DeleteFunc(found, func(f wire.RowFault) bool { return f.Code == wire.CodeBlank })...)
	slices.SortStableFunc(faults, func(a, b wire.RowFault) int { return cmp.Compare(a.Line, b.Line) })
	return rows, len(changes), faults
}
