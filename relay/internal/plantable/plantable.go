package plantable

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/unsay/unsay/shared/wire"
)

const (
	zipMark = "PK\x03\x04"
	// oleMark starts an .xls file, and any workbook that has a password.
	oleMark = "\xd0\xcf\x11\xe0"
	saveAs  = "Save it as an Excel workbook (.xlsx) or as CSV UTF-8."
)

// Options matter only to FHIR.
type Options struct {
	// Patient is whom the rows are meant for, if that is known.
	Patient wire.Patient
	// Now decides which dosage applies already, and which is over.
	Now time.Time
}

// Read tells a file's kind by its content. If the table has any fault, none of it may
// be applied: its rows are there so that their own faults can be listed too.
func Read(file []byte, o Options) wire.Table {
	t := read(file, o)
	slices.SortStableFunc(t.Faults, func(a, b wire.RowFault) int { return cmp.Compare(a.Line, b.Line) })
	if t.Rows == nil {
		t.Rows = []wire.Row{}
	}
	return t.Table
}

func read(file []byte, o Options) *table {
	switch {
	case len(file) > wire.MaxTableBytes:
		return refuse("The file is over %d MiB. Split it, or remove what is not part of the plan.", wire.MaxTableBytes>>20)
	case bytes.HasPrefix(file, []byte(zipMark)):
		return readWorkbook(file)
	case bytes.HasPrefix(file, []byte(oleMark)):
		return refuse("This is an old Office file (.xls), or one with a password. Remove any password. " + saveAs)
	case bytes.HasPrefix(file, []byte("%PDF")):
		return refuse("This is a PDF. Open the table that it was made from. " + saveAs)
	}
	text, _, err := transform.String(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), string(file))
	if err != nil {
		return refuse("The file is not UTF-8 text, so signs such as µ and ½ could be misread. " + saveAs)
	}
	switch start := strings.TrimSpace(text); {
	case start == "":
		return refuse("The file is empty. Check that it is the right one, and that it was saved.")
	case start[0] == '<':
		return refuse("This is XML or a web page. For FHIR, ask for JSON (_format=json). For a table: " + saveAs)
	case jsonStart.MatchString(start), strings.Contains(start, `"resourceType":`):
		return readFHIR(text, o)
	}
	return readCSV(text)
}

// table is a wire.Table being made.
type table struct{ wire.Table }

// refuse returns a table that has nothing but this fault.
func refuse(format string, args ...any) *table {
	t := &table{}
	t.fault(0, "", format, args...)
	return t
}

func tooManyRows() *table {
	return refuse("The table has over 5,000 rows. Split it, keeping each patient's rows together.")
}

func (t *table) fault(line int, column, format string, args ...any) {
	t.Faults = append(t.Faults, wire.RowFault{Line: line, Column: column, Detail: fmt.Sprintf(format, args...)})
}

func (t *table) leaveOut(format string, args ...any) {
	t.LeftOut = append(t.LeftOut, fmt.Sprintf(format, args...))
}

func (t *table) warn(format string, args ...any) {
	t.Warnings = append(t.Warnings, fmt.Sprintf(format, args...))
}

// clip makes someone's text fit in one line of a message.
func clip(text string, most int) string {
	short := fmt.Sprintf("%.*s", most, text)
	if len(short) < len(text) {
		short += "…"
	}
	return strings.Join(strings.Fields(short), " ")
}

func quote(text string) string { return "“" + clip(text, 80) + "”" }
