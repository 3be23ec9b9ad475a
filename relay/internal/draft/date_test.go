package draft

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestEverySpellingOfADayMeansItsEndInThePatientsZone(t *testing.T) {
	want := time.Date(2026, 9, 25, 22, 59, 59, 0, time.UTC)
	for _, typed := range []string{
		"2026-09-25", "2026/9/25", "2026.09.25", "2026 Sep 25", "25 Sep 2026", "25 September 2026", "25 sept. 2026", "25-SEP-2026", "25Sep2026",
		"Sep 25, 2026", "September 25th, 2026", "25th September 2026", "the 25th of September, 2026", "Friday, 25 September 2026", "Fri 25 Sep 2026",
		"25/09/2026", "9/25/2026", "25.9.2026", " 25\u00a0Sep\u00a02026\r\n", "2026–09–25", "２０２６-０９-２５", "\u200e25 \u200eSep \u200e2026",
		"2026-09-25T22:59:59Z", "2026-09-25t23:59:59+01:00", "2026-09-25 18:59:59-04:00", "2026-09-25T23:59:59", "25 Sep 2026 at 23:59:59",
	} {
		if got, err := ParseDeadline(typed, zone(t, "Europe/London")); err != nil || got != want {
			t.Errorf("%q = %v, %v; want %v", typed, got, err, want)
		}
	}
}

func TestADayEndsAtItsLastSecondWhenTheClocksChangeAtMidnight(t *testing.T) {
	for name, typed := range map[string]string{"America/Santiago": "4 Apr 2026", "America/Nuuk": "28 Mar 2026", "America/Havana": "7 Mar 2026", "Europe/London": "25 Oct 2026"} {
		z := zone(t, name)
		got, err := ParseDeadline(typed, z)
		if err != nil || got.In(z).Format("2 Jan 2006") != typed || got.Add(time.Second).In(z).Format("2 Jan 2006") == typed {
			t.Errorf("%s in %s = %v, %v", typed, name, got.In(z), err)
		}
	}
}

func TestADoubtfulDateIsRefusedWithItsCause(t *testing.T) {
	for typed, want := range map[string]string{
		"03/04/2026":             "3 April 2026 or 4 March 2026",
		"3-4-2026 10:00":         "3 April 2026 or 4 March 2026",
		"31 Sep 2026":            "not in the calendar",
		"2027-02-29":             "not in the calendar",
		"2026-13-01":             "not in the calendar",
		"31/31/2026":             "not in the calendar",
		"25 Sep 26":              "four digits",
		"26-09-25":               "four digits",
		"25 Sep":                 "a year",
		"Sep 2026":               "a day",
		"Mon 25 Sep 2026":        "is a Friday",
		"0001-01-01T00:00:00Z":   "check the year",
		"25 Sep 3026":            "check the year",
		"2026-03-29 01:30":       "do not show",
		"2026-10-25 01:30":       "comes twice",
		"2026-09-25 24:00":       "do not show",
		"25 Sep 2026 03:00 pm":   "is not a date",
		"25 Sep 2026 3:00":       "is not a date",
		"25 Ma 2026":             "is not a date",
		"tomorrow":               "is not a date",
		"1790000000":             "is not a date",
		" ":                      "is not a date",
		strings.Repeat("1", 1e6): "is not a date",
	} {
		if got, err := ParseDeadline(typed, zone(t, "Europe/London")); err == nil || !strings.Contains(err.Error(), want) || len(err.Error()) > 200 {
			t.Errorf("%.30q = %v, %v; want an error with %q", typed, got, err, want)
		}
	}
}

func TestABirthDateIsADayAndNeverNone(t *testing.T) {
	if got, err := ParseDay("04/04/1948"); err != nil || got.Format(time.DateOnly) != "1948-04-04" {
		t.Errorf("got %v, %v", got, err)
	}
	for _, typed := range []string{"none", "", "04/03/1948"} {
		if _, err := ParseDay(typed); err == nil {
			t.Errorf("%q was accepted", typed)
		}
	}
}

func FuzzDate(f *testing.F) {
	for _, seed := range []string{"25 Sep 2026", "Fri, Sep 25th, 2026", "03/04/2026", "2026-09-25T10:00:00+01:00", "2026-09-25 10:00", "NONE"} {
		f.Add(seed)
	}
	london := zone(f, "Europe/London")
	f.Fuzz(func(t *testing.T, typed string) {
		if day, err := ParseDay(typed); err == nil {
			if end, err := ParseDeadline(typed, london); err != nil || end.In(london).Format(time.DateTime) != day.Format(time.DateOnly)+" 23:59:59" {
				t.Fatalf("the day %v ends at %v, %v", day, end, err)
			}
		}
		got, err := ParseDeadline(typed, london)
		if err != nil {
			return
		}
		if got.IsZero() != strings.EqualFold(tidyDate(typed), "none") {
			t.Fatalf("only none may clear a date, but got %v", got)
		}
		if _, err := got.MarshalJSON(); err != nil {
			t.Fatalf("%v cannot be signed: %v", got, err)
		}
	})
}
