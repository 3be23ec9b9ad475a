package announce

import (
	"fmt"
	"strings"
	"time"
)

// Quiet is the hours in which only what cannot wait is announced. The zero value has none.
type Quiet struct{ from, until int } // minutes after midnight

// UnmarshalText reads 21:00-08:00, or none.
func (q *Quiet) UnmarshalText(text []byte) error {
	if *q = (Quiet{}); strings.EqualFold(string(text), "none") {
		return nil
	}
	first, second, _ := strings.Cut(strings.ReplaceAll(string(text), "–", "-"), "-")
	from, err1 := time.Parse("15:04", strings.TrimSpace(first))
	until, err2 := time.Parse("15:04", strings.TrimSpace(second))
	if err1 != nil || err2 != nil || from.Equal(until) {
		return fmt.Errorf("%q is not a span of the day; give two different times on the 24-hour clock, such as 21:00-08:00, or none", text)
	}
	*q = Quiet{minute(from), minute(until)}
	return nil
}

// covers goes by the clock on the wall in t's zone.
func (q Quiet) covers(t time.Time) bool {
	if q.from > q.until {
		return minute(t) >= q.from || minute(t) < q.until
	}
	return minute(t) >= q.from && minute(t) < q.until
}

func minute(t time.Time) int { return t.Hour()*60 + t.Minute() }
