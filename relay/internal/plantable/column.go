package plantable

import (
	"slices"
	"strings"
	"unicode"

	"github.com/unsay/unsay/shared/wire"
)

type column struct {
	name           string
	in             func(*wire.Row) *string
	required, date bool
	// alike are headings that may mean this column, as key gives them.
	alike string
}

// columns are in the order that Write gives them.
var columns = []column{
	{name: "patient", in: func(r *wire.Row) *string { return &r.Patient }, alike: "patientid patientnumber"},
	{name: "topic", in: func(r *wire.Row) *string { return &r.Topic }, required: true},
	{name: "title", in: func(r *wire.Row) *string { return &r.Title }},
	{name: "text", in: func(r *wire.Row) *string { return &r.Text }, required: true},
	{name: "action", in: func(r *wire.Row) *string { return &r.Action }, alike: "withdraw withdrawn"},
	{name: "from", in: func(r *wire.Row) *string { return &r.From }, date: true, alike: "start starts starting startdate startday fromdate fromday datefrom validfrom"},
	{name: "until", in: func(r *wire.Row) *string { return &r.Until }, date: true, alike: "to till end ends endsat enddate endday stop stopdate todate dateto untildate lastday lastdate lastdose finish finishes finishdate duration validuntil expires expiry"},
	{name: "review", in: func(r *wire.Row) *string { return &r.Review }, date: true, alike: "reviewdate reviewby reviewon reviewdue staleafter"},
	{name: "tell", in: func(r *wire.Row) *string { return &r.Tell }},
	{name: "also", in: func(r *wire.Row) *string { return &r.Also }, alike: "alsocalled"},
	{name: "audience", in: func(r *wire.Row) *string { return &r.Audience }, alike: "internal"},
	{name: "replaced by", in: func(r *wire.Row) *string { return &r.ReplacedBy }, alike: "replacement replacedwith"},
	{name: "version", in: func(r *wire.Row) *string { return &r.Version }},
}

// key keeps a heading's letters and digits, so that "Replaced_By *" is "replacedby".
func key(heading string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

var columnByKey = func() map[string]*column {
	byKey := map[string]*column{}
	for i, c := range columns {
		byKey[key(c.name)] = &columns[i]
	}
	return byKey
}()

// resembles reports whether a heading that names no column may have been meant for c.
func (c *column) resembles(heading string) bool {
	name, _, _ := strings.Cut(heading, "(") // "Until (last day)"
	k := key(name)
	return slices.Contains(strings.Fields(c.alike), k) || withinASlip(k, key(c.name))
}

// withinASlip allows one letter added, dropped or changed, or two swapped.
func withinASlip(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && b == string([]byte{a[1], a[0]})
}
