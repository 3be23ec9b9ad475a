package plantable

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"slices"

	"github.com/unsay/unsay/shared/wire"
)

// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
// Text that already looks so guarded gets one more, so that reading takes off only ours.
var formula = regexp.MustCompile(`^'*[\s\pZ]*(?:[-=+@＝＋－＠]|` + errorValue + `)`)

func guard(text string) string {
	if formula.MatchString(text) {
		return "'" + text
	}
	return text
}

func unguard(text string) string {
	if len(text) > 0 && text[0] == '\'' && formula.MatchString(text) {
		return text[1:]
	}
	return text
}

// Write returns the rows as CSV that Read takes back unchanged. It has the columns that are
// required, those that any row uses, and action, where a recall writes withdraw.
func Write(rows []wire.Row) []byte {
	used := slices.DeleteFunc(slices.Clone(columns), func(c column) bool {
		return !c.required && c.name != "action" && !slices.ContainsFunc(rows, func(r wire.Row) bool { return *c.in(&r) != "" })
	})
	var out bytes.Buffer
	w, record := csv.NewWriter(&out), make([]string, len(used))
	for i, c := range used {
		record[i] = c.name
	}
	_ = w.Write(record) // into memory
	for _, row := range rows {
		for i, c := range used {
			record[i] = guard(*c.in(&row))
		}
		_ = w.Write(record)
	}
	w.Flush()
	// Excel takes a file without the mark for its region's old code page, and garbles µ, ½ and é.
	if bytes.ContainsFunc(out.Bytes(), func(r rune) bool { return r > '~' }) {
		return append([]byte("\uFEFF"), out.Bytes()...)
	}
	return out.Bytes()
}
