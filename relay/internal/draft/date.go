package draft

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxDateBytes = 100
	// A year outside these is a slip, and year 1 would be taken for "no date".
	firstYear, lastYear = 1900, 2199
	dayLayout           = "2 January 2006"
)

var (
	dateWords = regexp.MustCompile(`\d+(?:st|nd|rd|th)?|\pL+|[^\s,./\p{Pd}]`)
	timeOfDay = regexp.MustCompile(`(?i)^(.*\d)(?:t|,?\s+(?:at\s+)?)(\d\d):(\d\d)(?::(\d\d))?$`)
	errDate   = errors.New("is not a date; write it like 25 Sep 2026 or 2026-09-25")
)

// ParseDay reads a calendar day, such as a date of birth, and returns its start
// in UTC. It never guesses: its error quotes the input and says how to write it.
func ParseDay(typed string) (time.Time, error) {
	day, err := parseDay(tidyDate(typed))
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40q %w", typed, err)
	}
	return day, nil
}

// ParseDeadline reads a review or end date and returns it in UTC. A bare day means
// its last second in zone, a day with a 24-hour time means that time in zone, and
// "none" is the zero time.
func ParseDeadline(typed string, zone *time.Location) (time.Time, error) {
	t, err := parseDeadline(tidyDate(typed), zone)
	if err != nil {
		return time.Time{}, fmt.Errorf("%.40q %w", typed, err)
	}
	return t.UTC(), nil
}

// ParseStart reads when a stage starts, as ParseDeadline does, but a bare day means its first second.
func ParseStart(typed string, zone *time.Location) (time.Time, error) {
	day, err := parseDay(tidyDate(typed))
	if err != nil {
		t, err := ParseDeadline(typed, zone)
		if err == nil && t.IsZero() {
			err = fmt.Errorf("%.40q %w", typed, errDate)
		}
		return t, err
	}
	// The day before ends whatever the clocks do at midnight.
	end, err := ParseDeadline(day.AddDate(0, 0, -1).Format(time.DateOnly), zone)
	return end.Add(time.Second), err
}

// tidyDate undoes what pasting adds: wide digits, hard spaces, marks of direction.
func tidyDate(typed string) string {
	if len(typed) > maxDateBytes {
		return ""
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, norm.NFKC.String(typed)))
}

func parseDeadline(s string, zone *time.Location) (time.Time, error) {
	if strings.EqualFold(s, "none") {
		return time.Time{}, nil
	}
	if t, err := time.Parse(time.RFC3339, strings.Replace(strings.ToUpper(s), " ", "T", 1)); err == nil {
		return t, checkYear(t.Year())
	}
	if m := timeOfDay.FindStringSubmatch(s); m != nil {
		day, err := parseDay(m[1])
		if err != nil {
			return time.Time{}, err
		}
		return onClock(day, number(m[2]), number(m[3]), number(m[4]), zone)
	}
	day, err := parseDay(s)
	if err != nil {
		return time.Time{}, err
	}
	// Some zones change their clocks at midnight, so 23:59:59 can come twice or never.
	t := time.Date(day.Year(), day.Month(), day.Day(), 23, 59, 59, 0, zone)
	for _, last := range []time.Time{t.Add(time.Hour), t, t.Add(-time.Hour)} {
		if last.Day() == day.Day() {
			return last, nil
		}
	}
	return time.Time{}, fmt.Errorf("is a day that %s skipped; choose another", zone)
}

func onClock(day time.Time, hour, minute, second int, zone *time.Location) (time.Time, error) {
	t := time.Date(day.Year(), day.Month(), day.Day(), hour, minute, second, 0, zone)
	if t.Day() != day.Day() || t.Hour() != hour || t.Minute() != minute {
		return time.Time{}, fmt.Errorf("names a time that the clocks in %s do not show that day; choose another", zone)
	}
	if t.Add(time.Hour).Hour() == hour || t.Add(-time.Hour).Hour() == hour {
		return time.Time{}, fmt.Errorf("comes twice in %s, as the clocks go back; add the offset, like %s", zone, t.Format(time.RFC3339))
	}
	return t, nil
}

func parseDay(s string) (time.Time, error) {
	words := slices.DeleteFunc(dateWords.FindAllString(strings.ToLower(s), -1), func(w string) bool { return w == "the" || w == "of" })
	weekday := -1
	if len(words) > 0 {
		if weekday = named(words[0], 7, func(i int) string { return time.Weekday(i).String() }); weekday >= 0 {
			words = words[1:]
		}
	}
	day, err := readDay(words)
	if err == nil && weekday >= 0 && day.Weekday() != time.Weekday(weekday) {
		return time.Time{}, fmt.Errorf("contradicts itself: %s is a %s; check the date", day.Format(dayLayout), day.Weekday())
	}
	return day, err
}

func readDay(words []string) (time.Time, error) {
	if len(words) == 2 && monthNamed(words[0])+monthNamed(words[1]) > 0 {
		return time.Time{}, errors.New("needs a day, a month and a year, like 25 Sep 2026")
	}
	if len(words) != 3 {
		return time.Time{}, errDate
	}
	a, b, c := words[0], words[1], words[2]
	switch {
	case isYear(a):
		return calendar(number(a), max(monthNamed(b), number(b)), number(c))
	case !isYear(c) && number(c) >= 0:
		return time.Time{}, errors.New("needs all four digits of the year, like 25 Sep 2026")
	case monthNamed(a) > 0:
		return calendar(number(c), monthNamed(a), number(b))
	case monthNamed(b) > 0:
		return calendar(number(c), monthNamed(b), number(a))
	}
	dayFirst, dayErr := calendar(number(c), number(b), number(a))
	monthFirst, monthErr := calendar(number(c), number(a), number(b))
	switch {
	case dayErr == nil && monthErr == nil && !dayFirst.Equal(monthFirst):
		return time.Time{}, fmt.Errorf("is ambiguous: it could be %s or %s; write the one you mean", dayFirst.Format(dayLayout), monthFirst.Format(dayLayout))
	case monthErr == nil:
		return monthFirst, nil
	}
	return dayFirst, dayErr
}

func calendar(year, month, day int) (time.Time, error) {
	if year < 0 || month < 1 || day < 0 {
		return time.Time{}, errDate
	}
	if err := checkYear(year); err != nil {
		return time.Time{}, err
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if int(t.Month()) != month || t.Day() != day {
		return time.Time{}, errors.New("is not in the calendar; check the day and the month")
	}
	return t, nil
}

func checkYear(year int) error {
	if year < firstYear || year > lastYear {
		return fmt.Errorf("is not between the years %d and %d; check the year", firstYear, lastYear)
	}
	return nil
}

func isYear(word string) bool { return len(word) == 4 && strings.Trim(word, "0123456789") == "" }

// number reads 25 or 25th. It is 0 for no word, and -1 for any other.
func number(word string) int {
	if word == "" {
		return 0
	}
	n, err := strconv.ParseUint(strings.TrimRight(word, "stndrh"), 10, 16)
	if err != nil {
		return -1
	}
	return int(n)
}

// monthNamed is 1 to 12, or 0 if word names no month.
func monthNamed(word string) int {
	return 1 + named(word, 12, func(i int) string { return time.Month(i + 1).String() })
}

// named finds which of n names word is, or starts by three letters or more; or -1.
func named(word string, n int, name func(int) string) int {
	for i := range n {
		if len(word) >= 3 && strings.HasPrefix(strings.ToLower(name(i)), word) {
			return i
		}
	}
	return -1
}
