package plantable

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// checkTable holds what is true of whatever is read.
func checkTable(t *testing.T, got wire.Table) {
	last := 1
	for _, row := range got.Rows {
		if row.Line <= last || !utf8.ValidString(row.Text) {
			t.Errorf("after row %d: %+v", last, row)
		}
		last = row.Line
	}
	if got.Rows == nil || len(got.Rows) > wire.MaxTableRows || slices.ContainsFunc(got.Faults, func(f wire.RowFault) bool { return f.Detail == "" }) {
		t.Errorf("%+v", got)
	}
}

func FuzzTable(f *testing.F) {
	f.Add([]byte("Title\ntopic,text,until,x\na,\"b,\n\"\"c\",46290,\nd,e, f,1/2/2026 3:04 PM\n"))
	f.Add([]byte("sep=;\r\nText;Topic\r\n'=a;\"b"))
	f.Add(rawWorkbook("<sheetData>"+rawHeader+rawRow+"</sheetData>", rawStrings))
	f.Fuzz(func(t *testing.T, file []byte) { checkTable(t, Read(file, Options{Now: today})) })
}

// A change to a zip file's bytes seldom gets past its checksums.
func FuzzSheet(f *testing.F) {
	f.Add(`<cols><col min="1" max="2" hidden="1"/></cols><sheetData>`+rawHeader+rawRow+`<row r="3" hidden="1"><c r="B3" t="d"><f t="shared" si="0">A1</f><v>1</v></c></row></sheetData>`+
		`<mergeCells><mergeCell ref="A2:A3"/></mergeCells>`, rawStrings+`<si><r><rPr><strike/></rPr><t>a</t></r></si>`)
	f.Fuzz(func(t *testing.T, sheet, shared string) { checkTable(t, Read(rawWorkbook(sheet, shared), Options{})) })
}

func FuzzFHIR(f *testing.F) {
	f.Add(request(`"note":[{"text":"a"}],`, dosage(1, "Two for 7 days from 1 March", "2027-03-01", "2027-03-05T10:00:00Z"), dosage(2, "One", "2027-03-09", "")))
	f.Add(bundle(resource("CarePlan", `"activity":[{"detail":{"status":"scheduled","doNotPerform":true}}],"contained":[`+resource("ServiceRequest", `"occurrenceDateTime":"2027"`)+`]`),
		resource("NutritionOrder", `"oralDiet":{"schedule":[{},{"event":["2027"]}],"texture":[{}]},"enteralFormula":{"administration":[{"schedule":{}}]}`)))
	f.Fuzz(func(t *testing.T, file string) {
		got := readFor(file)
		if checkTable(t, got); !jsonStart.MatchString(file) {
			return
		}
		for _, row := range got.Rows {
			if _, err := record.TopicID(row.Topic); err != nil || strings.Contains(row.Text, "[CHECK") && !strings.Contains(file, "[CHECK") && !blocked(row.Text) {
				t.Errorf("%+v: %v", row, err)
			}
		}
	})
}

func FuzzWrittenRowsComeBackUnchanged(f *testing.F) {
	for _, text := range []string{"=1+1", "'=1", "''-a", "'a", "' @a", "#REF!", "a, \"b\"\n;\tc", "5 µg", "Ring 111", `\.`, "sep=;"} {
		f.Add(text, text, "999")
	}
	f.Fuzz(func(t *testing.T, topic, text, also string) {
		row := wire.Row{Line: 2, Topic: topic, Text: text, Also: also}
		if _, lacks := (line{cells: []string{topic, text, also}}).names(); lacks == nil || topic == "" || slices.ContainsFunc([]string{topic, text, also}, func(cell string) bool {
			return cell != strings.TrimSpace(cell) || !utf8.ValidString(cell) || strings.Contains(cell, "\r")
		}) {
			t.Skip("no stored topic is like this")
		}
		wantRows(t, Read(Write([]wire.Row{row}), Options{}), row)
	})
}
