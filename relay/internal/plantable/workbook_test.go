package plantable

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/unsay/unsay/shared/wire"
)

const first = "Sheet1"

// zipped takes names and contents.
func zipped(parts ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for i := 0; i < len(parts); i += 2 {
		part, _ := w.Create(parts[i])
		_, _ = part.Write([]byte(parts[i+1]))
	}
	_ = w.Close()
	return out.Bytes()
}

// rawWorkbook has one sheet with this XML in it.
func rawWorkbook(sheet, shared string) []byte {
	const relationships = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	const main = ` xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	related := func(kind, target string) string {
		return `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r1" Type="` + relationships + "/" + kind + `" Target="` + target + `"/></Relationships>`
	}
	return zipped("_rels/.rels", related("officeDocument", "xl/workbook.xml"), "xl/_rels/workbook.xml.rels", related("worksheet", "worksheets/sheet1.xml"),
		"xl/workbook.xml", `<workbook`+main+` xmlns:r="`+relationships+`"><sheets><sheet name="Plan" sheetId="1" r:id="r1"/></sheets></workbook>`,
		"xl/worksheets/sheet1.xml", `<worksheet`+main+`>`+sheet+`</worksheet>`, "xl/sharedStrings.xml", `<sst`+main+`>`+shared+`</sst>`)
}

const (
	rawHeader  = `<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c></row>`
	rawRow     = `<row r="2"><c r="A2" t="s"><v>2</v></c><c r="B2" t="inlineStr"><is><t>Rest.</t></is></c></row>`
	rawStrings = `<si><t>topic</t></si><si><t>text</t></si><si><t>Leg</t></si>`
)

type book struct {
	*excelize.File
	t *testing.T
}

func newBook(t *testing.T, rows ...[]any) book {
	b := book{excelize.NewFile(), t}
	b.fill(first, rows...)
	return b
}

func (b book) must(errs ...error) {
	b.t.Helper()
	for _, err := range errs {
		if err != nil {
			b.t.Fatal(err)
		}
	}
}

func (b book) fill(sheet string, rows ...[]any) {
	_, err := b.NewSheet(sheet)
	for i, row := range rows {
		b.must(err, b.SetSheetRow(sheet, fmt.Sprint("A", i+1), &row))
	}
}

func (b book) style(cell string, style excelize.Style) {
	id, err := b.NewStyle(&style)
	b.must(err, b.SetCellStyle(first, cell, cell, id))
}

func (b book) read() wire.Table {
	file, err := b.WriteToBuffer()
	b.must(err)
	return Read(file.Bytes(), Options{})
}

func TestAWorkbooksDatesAreTheSameInBothSystems(t *testing.T) {
	for _, from1904 := range []bool{false, true} {
		b := newBook(t)
		b.must(b.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904}))
		day := time.Date(2026, 4, 3, 0, 0, 0, 0, time.UTC)
		b.fill(first, []any{"Hip plan"}, nil, []any{"Patient", "Topic", "Text", "From", "Until", "Review", "Version"},
			[]any{123, "Leg", "'=Rest.", day, day.Add(14*time.Hour + 30*time.Minute), 14, 2}, []any{123456789012, "Arm", "Lift it.\r\nSlowly.", "03/04/2026"})
		b.style("A4", excelize.Style{CustomNumFmt: new("00000")})
		b.style("D4", excelize.Style{NumFmt: 14})
		b.style("F4", excelize.Style{CustomNumFmt: new(`"day "0`)})
		wantRows(t, b.read(), wire.Row{Line: 4, Patient: "00123", Topic: "Leg", Text: "=Rest.", From: "2026-04-03", Until: "2026-04-03 14:30", Review: "day 14", Version: "2"},
			wire.Row{Line: 5, Patient: "123456789012", Topic: "Arm", Text: "Lift it.\nSlowly.", From: "03/04/2026"})
	}
}

func TestAMergedCellCountsInEachOfItsRows(t *testing.T) {
	b := newBook(t, []any{"topic", "text", "from"}, []any{"Medicines"}, []any{"Steroid", "Take two."}, []any{nil, "Take one.", "day 7"}, []any{"Leg", "Rest."})
	b.must(b.MergeCell(first, "A2", "C2"), b.MergeCell(first, "A3", "A4"), b.MergeCell(first, "B5", "C5"))
	got := b.read()
	wantRows(t, got, wire.Row{Line: 3, Topic: "Steroid", Text: "Take two."}, wire.Row{Line: 4, Topic: "Steroid", Text: "Take one.", From: "day 7"}, wire.Row{Line: 5, Topic: "Leg", Text: "Rest."})
	wantLines(t, got.LeftOut, "Row 2 …Medicines")
}

func TestACellThatMayNotBeWhatItsAuthorSawIsAFault(t *testing.T) {
	b := newBook(t, []any{"topic", "text", "until", "also"}, []any{"a", "Old."}, []any{"b"}, []any{"c"}, []any{"d", "Hidden."}, []any{"e", 0.5},
		[]any{"f", "Rest.", nil, time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC)}, []any{"g", "Rest.", 14}, []any{"h"}, []any{1.1, "Rest."})
	b.style("B2", excelize.Style{Font: &excelize.Font{Strike: true}})
	b.style("C8", excelize.Style{NumFmt: 14})
	b.must(b.SetCellRichText(first, "B3", []excelize.RichTextRun{{Text: "Take "}, {Text: "2", Font: &excelize.Font{Strike: true}}, {Text: "1."}}),
		b.SetCellRichText(first, "B4", []excelize.RichTextRun{{Text: "Under 10"}, {Text: "9", Font: &excelize.Font{VertAlign: "superscript"}}}),
		b.SetRowVisible(first, 5, false), b.SetColVisible(first, "D", false))
	got := b.read()
	wantLines(t, faults(got), "2 text: …struck", "3 text: …struck", "4 text: …raised", "5 : …hidden", "6 text: …a number", "7 also: …into a date", "8 until: …day 14", "10 topic: …a number")
	wantLines(t, got.Warnings, "Column D, also, is hidden")
}

func TestAFormulaGivesItsSavedResultOrAFault(t *testing.T) {
	row := func(n int, cell string) string {
		return fmt.Sprintf(`<row r="%d"><c r="A%[1]d" t="s"><v>2</v></c><c r="B%[1]d" %s</c></row>`, n, cell)
	}
	got := Read(rawWorkbook("<sheetData>"+rawHeader+row(2, `t="str"><f>C2</f><v>Rest.</v>`)+row(3, `t="str"><f>""</f><v></v>`)+row(4, `><f>C4</f><v/>`)+
		row(5, `t="e"><f>1/0</f><v>#DIV/0!</v>`)+"</sheetData>", rawStrings), Options{})
	if wantLines(t, faults(got), "4 text: …never worked out", "5 text: …#DIV/0!"); len(got.Rows) == 0 || got.Rows[0].Text != "Rest." {
		t.Errorf("%+v", got.Rows)
	}
}

func TestOnlyTheOneVisibleSheetWithAPlanIsRead(t *testing.T) {
	b := newBook(t, []any{"How to use this"})
	b.fill("Old", []any{"topic", "text"}, []any{"Leg", "Run."})
	b.fill("New", []any{"topic", "text"}, []any{"Leg", "Rest."})
	wantLines(t, faults(b.read()), "0 : The sheets “Old” and “New”")
	b.must(b.SetSheetVisible("Old", false), b.AddComment("New", excelize.Comment{Cell: "B2", Text: "Unless it swells."}))
	got := b.read()
	wantRows(t, got, wire.Row{Line: 2, Topic: "Leg", Text: "Rest."})
	wantLines(t, got.LeftOut, "The sheet “Old” is hidden", "The sheet “Sheet1” has no rows", "Comments")
}

func TestWhatAWorkbookUnpacksToIsBounded(t *testing.T) {
	t.Parallel()
	read := func(rows, shared string) wire.Table {
		return Read(rawWorkbook("<sheetData>"+rawHeader+rawRow+rows+"</sheetData>", rawStrings+shared), Options{})
	}
	wantRows(t, read(`<row r="3"><c r="XFD3" s="1"/></row><row r="1048576" ht="12"></row>`, ""), wire.Row{Line: 2, Topic: "Leg", Text: "Rest."})
	for _, tt := range [][2]string{
		{strings.Repeat(" ", maxUnpacked), ""},
		{`<row r="1048576"><c r="A1048576"><v>1</v></c></row>`, ""},
		{`<row r="3"><c r="XFD3"><v>1</v></c></row>`, ""},
		{strings.Repeat("<row/>", 3*mostLines), ""},
		{"<row>" + strings.Repeat(`<c t="s"><v>3</v></c>`, 200) + "</row>", "<si><t>" + strings.Repeat("a", 100<<10) + "</t></si>"},
	} {
		wantLines(t, faults(read(tt[0], tt[1])), "0 : The workbook unpacks")
	}
	wantLines(t, faults(read(strings.Repeat("<row><c><v>1</v></c></row>", wire.MaxTableRows), "")), "0 : …5,000 rows")
	wantLines(t, faults(read(`<row r="3"><c r="A3" t="s"><v>2</v></c><c r="B3" t="s"><v>99</v></c></row>`, "")), "0 : …damaged")
}
