package plantable

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// Day numbers outside these, about 1990 to 2173, are something other than dates.
const firstSerial, lastSerial = 32874, 99999

var (
	serial     = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	clockTime  = regexp.MustCompile(`(?i)^(\d.{4,30}?\d|\pL+ \d\d?, \d{4})[T\s\pZ]+(\d\d?):(\d\d)(?::(\d\d)(?:\.0+)?)?[\s\pZ]*([AP]M)?$`)
	typedClock = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|.*\pL.* \d{4})[ T]\d\d:\d\d$`)
)

// serialDate spells out a spreadsheet's day number. Midnight is how one holds a bare day.
func serialDate(days float64, from1904 bool) (string, bool) {
	if !(days >= firstSerial && days <= lastSerial) {
		return "", false
	}
	t, err := excelize.ExcelDateToTime(days, from1904)
	text := t.Round(time.Second).Format(time.DateTime)
	return strings.TrimSuffix(strings.TrimSuffix(text, ":00"), " 00:00"), err == nil
}

// exportedDate rewrites the forms in which spreadsheets save dates as text, and leaves any
// other as it is. It never settles whether the day or the month comes first.
func (t *table) exportedDate(text string, line int, c *column) string {
	if serial.MatchString(text) {
		days, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
		if date, ok := serialDate(days, false); ok {
			t.warn("Row %d, column %s: %s was taken for Excel's day number of %s. Check it: a workbook from an old Mac counts four years later.", line, c.name, text, date)
			return date
		}
	}
	m := clockTime.FindStringSubmatch(text)
	if m == nil || typedClock.MatchString(text) {
		return fullYear(text)
	}
	day, minute, second := fullYear(m[1]), m[3], cmp.Or(m[4], "00")
	hour, _ := strconv.Atoi(m[2])
	if half := strings.ToUpper(m[5]); half != "" {
		if hour < 1 || hour > 12 {
			return text
		}
		if hour %= 12; half == "PM" {
			hour += 12
		}
	}
	if hour > 0 || minute+second != "0000" {
		return strings.TrimSuffix(fmt.Sprintf("%s %02d:%s:%s", day, hour, minute, second), ":00")
	}
	if c.name == "until" {
		t.warn("Row %d, column until: %s was taken for the whole of that day, as spreadsheets write a bare date. To stop as it begins, give the day before.", line, quote(text))
	}
	return day
}

// fullYear reads Excel's 25-Sep-26.
func fullYear(text string) string {
	if day, err := time.Parse("2-Jan-06", text); err == nil {
		return day.Format(time.DateOnly)
	}
	return text
}
