package speech

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// date reports tokens first to last, which hold a date in three numbers.
func (c *checker) date(first, last int) {
	parts := strings.FieldsFunc(c.span(first, last), func(r rune) bool { return r < '0' || r > '9' })
	if len(parts) != 3 {
		return
	}
	var choices []string
	if len(parts[0]) == 4 {
		choices = dayAndMonth(parts[2], parts[1], " "+parts[0])
	} else if len(parts[2]) == 2 || len(parts[2]) == 4 {
		choices = dates(parts[0], parts[1], " "+parts[2])
	}
	if len(choices) > 0 {
		remark := c.offer(first, last, "date", warn, "It is spoken as bare numbers, and countries put the day and month in different orders.", choices...)
		if len(parts[0]) < 4 && len(parts[2]) < 4 {
			remark("If it is no date, say in words what each number is.")
		}
	} else if first != last {
		c.report(first, last, "slash", warn, "Speech engines read the separators aloud, or drop them.", "Say in words what each number is.")
	}
}

// dates spells out every date that a and b could be, day first and month first.
func dates(a, b, year string) []string {
	return slices.Compact(append(dayAndMonth(a, b, year), dayAndMonth(b, a, year)...))
}

// dayAndMonth is one date spelled out, or none if there is no such day.
func dayAndMonth(day, month, year string) []string {
	d, _ := strconv.Atoi(day) // 0, and so refused, unless a whole number
	m, _ := strconv.Atoi(month)
	const leapYear = 2024
	t := time.Date(leapYear, time.Month(m), d, 0, 0, 0, 0, time.UTC)
	if t.Day() != d || int(t.Month()) != m {
		return nil
	}
	return []string{t.Format("2 January") + year}
}

// relativeDay warns of a day that is named from the day of writing.
func (c *checker) relativeDay(i int) {
	t, next, last := c.tokens[i], c.at(i+1), i
	switch {
	case t.is("today", "tonight", "tomorrow", "yesterday", "tonite", "tmrw"):
	case t.key == "this" && next.is("morning", "afternoon", "evening", "lunchtime", "weekend", "week"),
		t.is("this", "next") && !c.at(i-1).is("the", "your") && (next.is("week", "weekend", "month") || strings.HasSuffix(next.key, "day") && c.weekday(i+1) != ""):
		last++
	default:
		return
	}
	// "Today and every day" is as true on a later one.
	after := last + 1
	if c.at(after).key == "," {
		after++
	}
	always := c.at(after).key == "and" && c.at(after+1).is("every", "each") && c.at(after+2).is("day", "night", "morning", "evening") ||
		c.at(after).is("onward", "onwards") || c.at(i-1).key == "including" && c.mentions("every", "each", "daily")
	if always && !t.is("tomorrow", "tmrw", "yesterday", "next") && !c.mentions("days", "nights", "weeks", "week") {
		return
	}
	c.report(i, last, RuleRelativeDay, warn, "These words are said again on later days, when they would mean another day.", "Name the date, or give the instruction an end date.")
}
