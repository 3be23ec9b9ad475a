package plantable

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/unsay/unsay/shared/wire"
)

func readText(text string) wire.Table { return Read([]byte(text), Options{Now: today}) }

// faults spells out each as "row column: detail".
func faults(t wire.Table) (all []string) {
	for _, f := range t.Faults {
		all = append(all, fmt.Sprintf("%d %s: %s", f.Line, f.Column, f.Detail))
	}
	return all
}

// wantLines checks that there is a line for each pattern, in which … stands for anything.
func wantLines(t *testing.T, got []string, patterns ...string) {
	t.Helper()
	if !slices.EqualFunc(got, patterns, func(line, pattern string) bool {
		for i, piece := range strings.Split(pattern, "…") {
			before, after, found := strings.Cut(line, piece)
			if line = after; !found || i == 0 && before != "" {
				return false
			}
		}
		return true
	}) {
		t.Errorf("got  %.400q\nwant %q", got, patterns)
	}
}

func wantRows(t *testing.T, got wire.Table, want ...wire.Row) {
	t.Helper()
	if got.Faults != nil || !slices.Equal(got.Rows, want) {
		t.Errorf("got  %+v\nwant %+v\nfaults %q", got.Rows, want, faults(got))
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameRows(t *testing.T) {
	const clean = "topic,text,until,replaced by\nWound,\"Keep it dry; do not lift it, or rub it.\",day 14,\nDose,Take 5 µg.,,x\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, tt := range map[string]struct {
		file  string
		lines [2]int
	}{
		"clean":          {clean, [2]int{2, 3}},
		"Windows":        {"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"), [2]int{2, 3}},
		"old Mac":        {strings.ReplaceAll(clean, "\n", "\r"), [2]int{2, 3}},
		"PowerShell":     {utf16, [2]int{2, 3}},
		"sep line":       {"sep=|\ntopic|text|until|replaced by\nWound|Keep it dry; do not lift it, or rub it.|day 14|\nDose|Take 5 µg.||x", [2]int{2, 3}},
		"semicolons":     {"Hip, left, 2026\nTOPIC;Text ;Until;Replaced_By\nWound;\"Keep it dry; do not lift it, or rub it.\";day 14;\nDose;Take 5 µg.;;x\n", [2]int{3, 4}},
		"tabs, reversed": {"replacedBy\tuntil\ttext\ttopic\n\tday 14\tKeep it dry; do not lift it, or rub it.\tWound\nx\t\tTake 5 µg.\tDose\n", [2]int{2, 3}},
		"spaces":         {"topic, text, until, replaced by\nWound, \"Keep it dry; do not lift it, or rub it.\", day 14,\nDose, Take 5 µg. , , x\n", [2]int{2, 3}},
		"empty rows":     {"\n,,\n" + strings.Replace(clean, "\nDose", "\n\n , ,\nDose", 1) + ",,,\n", [2]int{4, 7}},
		"joined files":   {strings.Replace(clean, "\nDose", "\nTopic,Text,Until,Replaced by\nDose", 1), [2]int{2, 4}},
		"extra column":   {"Notes,topic,text,until,replaced by,\n\"two\nlines\",Wound,\"Keep it dry; do not lift it, or rub it.\",day 14,,\n,Dose,Take 5 µg.,,x,\n", [2]int{2, 3}},
	} {
		t.Run(name, func(t *testing.T) {
			wantRows(t, readText(tt.file),
				wire.Row{Line: tt.lines[0], Topic: "Wound", Text: "Keep it dry; do not lift it, or rub it.", Until: "day 14"},
				wire.Row{Line: tt.lines[1], Topic: "Dose", Text: "Take 5 µg.", ReplacedBy: "x"})
		})
	}
}

func TestWhatIsNotInARowIsListed(t *testing.T) {
	got := readText("For Ada\ntopic,Dose,text,also,,Unused\nLeg,5 mg,Raise it 6\" high.,,stray,\n,ask Bob,,,,\n")
	wantRows(t, got, wire.Row{Line: 3, Topic: "Leg", Text: `Raise it 6" high.`})
	wantLines(t, got.LeftOut, "Row 1 …For Ada", "Column B, “Dose”", "Column E has no heading…stray", "Row 4 …ask Bob")
}

func TestAnInstructionIsNeverCutAtASeparator(t *testing.T) {
	for _, file := range []string{
		"topic,text\nDose,Take one, unless dizzy.",
		"topic,text,\nDose,Take one.,Unless dizzy.",
		"topic,text,notes\nDose,Take one,unless dizzy.,",
		"topic,text,also\nDose,Take one, unless dizzy.",
		"topic,text,tell\nDose,Stop it, now",
		"topic,text,also\nDose,Take 1,000 mg.",
		"topic;text\nDose;Take one; never two.",
		"topic\ttext\talso\nDose\tTake one\t never two.",
	} {
		wantLines(t, faults(readText(file)), "2 text: …cut…double quotes")
	}
	wantLines(t, readText("topic, text, also\nDose, Take one, unless dizzy.").Warnings, "Row 2: …cut…unless dizzy")
	wantRows(t, readText("topic,text,until\nDose,Ring 111,2027-01-05\nLeg,Rest,,,"), wire.Row{Line: 2, Topic: "Dose", Text: "Ring 111", Until: "2027-01-05"}, wire.Row{Line: 3, Topic: "Leg", Text: "Rest"})
}

func TestEveryFaultIsListedWithItsRowAndColumn(t *testing.T) {
	wantLines(t, faults(readText("topic,text,unttil,Start date,Text,review\nA,#NAME?,day 3,day 1,x,\nB,Rest.,,,,####\ntext,topic\nC,\"Rest.,,,,\nD,\"Walk.\",,,,\n")),
		"1 until: Column C…unttil", "1 from: Column D…Start date", "1 text: Columns B and E", "2 text: …#NAME?", "3 review: …####", "4 : …second header", "5 text: A quotation mark")
	for _, heading := range []string{"utnil", "Unti", "Until (last day)", "End", "stop_date"} {
		wantLines(t, faults(readText("topic,text,"+heading+"\nA,Rest.,day 3")), "1 until: ")
	}
	wantRows(t, readText("topic,text,until,End\nA,Rest.,day 3,soon"), wire.Row{Line: 2, Topic: "A", Text: "Rest.", Until: "day 3"})
}

func TestASpreadsheetsDatesAreSpelledOutAndNoneIsGuessed(t *testing.T) {
	for typed, want := range map[string]string{
		"46290": "2026-09-25", "46290,5": "2026-09-25 12:00", "25-Sep-26": "2026-09-25", "2026-09-25 00:00:00": "2026-09-25", "25/09/2026 00:00": "25/09/2026",
		"9/25/2026 2:30 PM": "9/25/2026 14:30", "9/25/2026 12:05:09 am": "9/25/2026 00:05:09", "03/04/2026 8:00": "03/04/2026 08:00",
		"03/04/2026": "", "3/4/26": "", "14": "", "day 14 00:00": "", "2026-09-25 00:00": "", "25 Sep 2026 00:00": "", "2026-09-25T00:00:00+01:00": "", "1/2/2026 13:00 PM": "",
	} {
		if want == "" {
			want = typed
		}
		wantRows(t, readText("topic;text;until\nA;Rest.;"+typed), wire.Row{Line: 2, Topic: "A", Text: "Rest.", Until: want})
	}
	wantLines(t, readText("topic,text,from,until\nA,Rest.,46290,26/09/2026 00:00").Warnings, "Row 2, column from: 46290…2026-09-25", "Row 2, column until: …whole of that day")
}

func TestAFileThatIsNoTableIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	rows := "topic,text\n" + strings.Repeat("a,Rest.\n", wire.MaxTableRows)
	if got := readText(rows); len(got.Rows) != wire.MaxTableRows || got.Faults != nil {
		t.Errorf("%d rows, %q", len(got.Rows), faults(got))
	}
	for file, want := range map[string]string{
		rows + "a,Rest.": "0 : …5,000 rows", strings.Repeat(" ", wire.MaxTableBytes+1): "0 : …5 MiB",
		"topic,text\n" + strings.Repeat(",", maxCSVCells): "0 : …million cells", "topic,text\na" + strings.Repeat(",a", maxColumns): "0 : …256 columns",
		"topic,text\na,5 \xb5g": "0 : …not UTF-8…CSV UTF-8", "\uFEFFtopic,text\na,5 \xb5g": "0 : …not UTF-8", " \n": "0 : …empty",
		"Rest.\nWalk.": "0 : No row names the columns", "Plan\ntopic;words\na;b": "2 text: …topic words",
		oleMark: "0 : ….xls", "%PDF-1.7": "0 : …PDF", zipMark + "cut": "0 : …damaged",
		`<?xml version="1.0"?><Bundle xmlns="http://hl7.org/fhir"/>`: "0 : …ask for JSON", `{"a":1}`: "0 : …not FHIR", "{\n\"resourceType\": ": "0 : …line 2",
		string(zipped("mimetype", "application/vnd.oasis.opendocument.spreadsheet")): "0 : ….ods", string(zipped("Index/Document.iwa", "")): "0 : …Numbers",
		string(zipped("word/document.xml", "")): "0 : …not an .xlsx",
	} {
		got := readText(file)
		if wantLines(t, faults(got), want); !reflect.DeepEqual(got.Rows, []wire.Row{}) {
			t.Errorf("%s: rows %v", want, got.Rows)
		}
	}
}

func TestTextThatStartsLikeAFormulaIsWrittenAsText(t *testing.T) {
	got := string(Write([]wire.Row{{Topic: "@home", Text: "=1+1", Also: "-x"}, {Topic: "'Tis", Text: "'=1", Also: "+44"}}))
	if want := "topic,text,action,also\n'@home,'=1+1,,'-x\n'Tis,''=1,,'+44\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
