package speech

import (
	"strconv"
	"time"
)

const (
	day = 24 * time.Hour

	// clockNoise is how far in the future a time may be and still mean "now".
	clockNoise = 5 * time.Second
)

// Ago says when then was, to someone in zone (UTC if nil): "just now",
// "5 minutes ago", "yesterday", "on 3 March". Days are calendar days. A time in
// the future gets its date, which claims nothing about how long ago it was.
func Ago(then, now time.Time, zone *time.Location) string {
	elapsed := now.Sub(then)
	then, now = inZone(then, zone), inZone(now, zone)
	days := dayNumber(now) - dayNumber(then)
	switch {
	case elapsed < -clockNoise:
	case elapsed < time.Minute:
		return justNow
	case elapsed < 3*time.Hour: // just after midnight, "yesterday" would mislead
		return timeAgo.fill(Age(elapsed))
	case days <= 0:
		return timeAgo.fill(count(int64(elapsed/time.Hour), "hour")) // a day can have 25
	case days == 1:
		return yesterday
	case days < 7:
		return timeAgo.fill(count(days, "day"))
	}
	if then.Year() == now.Year() {
		return onDate.fill(then.Format("2 January"))
	}
	return onDate.fill(Date(then, zone))
}

// Age says d in its largest whole unit: "40 seconds", "3 hours", "2 days".
// A negative duration is "0 seconds".
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return count(int64(max(d, 0)/time.Second), "second")
	case d < time.Hour:
		return count(int64(d/time.Minute), "minute")
	case d < day:
		return count(int64(d/time.Hour), "hour")
	}
	return count(int64(d/day), "day")
}

// Date says the day on which t falls in zone (UTC if nil): "25 September 2026".
func Date(t time.Time, zone *time.Location) string {
	return inZone(t, zone).Format("2 January 2006")
}

func inZone(t time.Time, zone *time.Location) time.Time {
	if zone == nil {
		return t.UTC()
	}
	return t.In(zone)
}

// dayNumber numbers t's calendar day, whatever its length in t's zone.
func dayNumber(t time.Time) int64 {
	y, m, d := t.Date()
	return time.Date(y, m, d, 0, 0, 0, 0, time.UTC).Unix() / int64(day/time.Second)
}

func count(n int64, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return strconv.FormatInt(n, 10) + " " + unit
}
