package speech

import (
	"testing"
	"time"
)

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestAgoCountsThePatientsCalendarDays(t *testing.T) {
	for _, tc := range []struct{ zone, then, now, want string }{
		{"UTC", "2026-09-26T11:59:01Z", "2026-09-26T12:00:00Z", "just now"},
		{"UTC", "2026-09-26T12:00:02Z", "2026-09-26T12:00:00Z", "just now"},
		{"UTC", "2026-09-26T11:59:00Z", "2026-09-26T12:00:00Z", "1 minute ago"},
		{"UTC", "2026-09-25T23:58:00Z", "2026-09-26T00:03:00Z", "5 minutes ago"},
		{"UTC", "2026-09-25T21:00:00Z", "2026-09-26T07:00:00Z", "yesterday"},
		{"Pacific/Auckland", "2026-09-24T21:00:00Z", "2026-09-25T07:00:00Z", "10 hours ago"},
		{"UTC", "2026-09-24T23:00:00Z", "2026-09-26T01:00:00Z", "2 days ago"},
		{"Europe/London", "2026-10-24T23:10:00Z", "2026-10-25T23:50:00Z", "24 hours ago"}, // a day of 25 hours
		{"Europe/London", "2026-03-28T23:50:00Z", "2026-03-29T23:10:00Z", "2 days ago"},   // and one of 23
		{"America/Santiago", "2026-09-05T16:00:00Z", "2026-09-06T15:00:00Z", "yesterday"}, // a day with no midnight
		{"UTC", "2026-09-20T12:00:00Z", "2026-09-26T12:00:00Z", "6 days ago"},
		{"America/New_York", "2026-03-04T02:00:00Z", "2026-09-26T12:00:00Z", "on 3 March"},
		{"UTC", "2025-12-31T12:00:00Z", "2026-01-01T12:00:00Z", "yesterday"},
		{"UTC", "2025-03-03T12:00:00Z", "2026-09-26T12:00:00Z", "on 3 March 2025"},
		{"UTC", "2026-09-27T12:00:00Z", "2026-09-26T12:00:00Z", "on 27 September"},
	} {
		then, _ := time.Parse(time.RFC3339, tc.then)
		now, _ := time.Parse(time.RFC3339, tc.now)
		if got := Ago(then, now, zone(t, tc.zone)); got != tc.want {
			t.Errorf("%+v: got %q", tc, got)
		}
	}
}

func TestAgeUsesTheLargestWholeUnit(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Hour: "0 seconds", time.Second: "1 second", 40 * time.Second: "40 seconds",
		119 * time.Second: "1 minute", 3 * time.Hour: "3 hours", day: "1 day", 71 * time.Hour: "2 days",
	} {
		if got := Age(d); got != want {
			t.Errorf("Age(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestABareDateIsSpokenAsItWasTyped(t *testing.T) {
	z := zone(t, "America/Los_Angeles")
	if got := Date(time.Date(2026, 9, 25, 23, 59, 59, 0, z).UTC(), z); got != "25 September 2026" {
		t.Error(got)
	}
}
