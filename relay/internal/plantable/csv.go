package plantable

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxCSVCells counts empty ones too, each of which takes one byte of a file and forty of memory.
const maxCSVCells = 1 << 20

var (
	sepLine  = regexp.MustCompile(`(?i)^"?sep=([,;\t|])"?[,;\t ]*\n`)
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// csvFile is a file as one separator divides it.
type csvFile struct {
	separator rune
	lines     []line
	shapes    map[int]shape // by line number
	refusal   *table
}

// shape is how a line was written, which may show that a cell was cut in two.
type shape struct {
	fields int    // empty ones too
	marks  []mark // for each cell
	// misquoted is the first cell with a quotation mark that is not closed at its end, or -1.
	misquoted int
}

type mark struct{ quoted, spaceBefore, spaceAfter bool }

func readCSV(text string) *table {
	text = lineEnds.Replace(text)
	separators := ",;\t"
	if m := sepLine.FindStringSubmatch(text); m != nil {
		separators, text = m[1], text[len(m[0]):] // a spreadsheet shows no row for it
	}
	// The separator is the one that gives a header. Counting them would be misled by the prose.
	var f csvFile
	best := -1
	for _, separator := range separators {
		top := split(text, separator, mostAbove+1)
		if g := newGrid(top.lines); g.known > best || g.lacks == nil || top.refusal != nil && best <= 0 {
			if f, best = top, g.known; g.lacks == nil {
				f = split(text, separator, mostLines+1)
				break
			}
		}
	}
	if f.refusal != nil {
		return f.refusal
	}
	g := newGrid(f.lines)
	t := g.table(func(l line, i int, _ *column) (string, string) { return l.cell(i), "" })
	if g.lacks == nil && len(t.Rows) > 0 {
		f.checkShapes(t, g)
	}
	return t
}

// split reads up to this many lines that are not empty.
func split(text string, separator rune, most int) csvFile {
	f := csvFile{separator: separator, shapes: map[int]shape{}}
	if strings.Count(text, string(separator)) > maxCSVCells {
		f.refusal = refuse("The file has over a million cells. Copy the plan's own rows and columns to a new file.")
		return f
	}
	r := csv.NewReader(strings.NewReader(text))
	// Lazy quotes let 6" be inches. They also let an open quote swallow rows, which misquoted catches.
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace, r.ReuseRecord = separator, -1, true, separator != '\t', true
	atLine, lineStart := 1, 0
	for wrapped := 0; len(f.lines) < most; { // wrapped counts line breaks inside cells
		record, err := r.Read()
		if err != nil { // only the end, with these settings
			break
		}
		number, _ := r.FieldPos(0)
		number -= wrapped
		s := shape{fields: len(record), misquoted: -1, marks: make([]mark, len(record))}
		for i, field := range record {
			fieldLine, fieldColumn := r.FieldPos(i)
			for ; atLine < fieldLine; atLine++ {
				lineStart += strings.IndexByte(text[lineStart:], '\n') + 1
			}
			at := min(lineStart+fieldColumn-1, len(text))
			s.marks[i] = mark{
				quoted:      field != "" && strings.HasPrefix(text[at:], `"`),
				spaceBefore: strings.HasSuffix(text[:at], " ") || strings.HasPrefix(field, " "), spaceAfter: strings.HasSuffix(field, " "),
			}
			if s.marks[i].quoted && s.misquoted < 0 && !strings.HasPrefix(text[at+1:], strings.ReplaceAll(field, `"`, `""`)+`"`) {
				s.misquoted = i
			}
			wrapped += strings.Count(field, "\n")
		}
		if l, ok := newLine(number, record); len(l.cells) > maxColumns {
			f.refusal = tooWide()
			break
		} else if ok {
			f.lines, f.shapes[number] = append(f.lines, l), s
		}
	}
	return f
}

// checkShapes finds the rows whose cells may not be those that their author meant.
func (f csvFile) checkShapes(t *table, g grid) {
	separator := map[rune]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "bar"}[f.separator]
	header, text := f.shapes[g.header.number], g.place("text")
	for _, l := range append([]line{g.header}, g.body...) {
		s := f.shapes[l.number]
		open := l.cell(text) != "" && !s.marks[text].quoted // so that a separator would end it
		cut := fmt.Sprintf("The text may have been cut at a %s, before %s.", separator, quote(l.cell(text+1)))
		switch {
		case s.misquoted >= 0:
			t.fault(l.number, strings.ToLower(clip(g.header.cell(s.misquoted), 40)),
				`A quotation mark opens the cell and is not closed at its end, so it may have swallowed what follows. Close it, and write any inside it twice ("").`)
		case len(l.cells) > header.fields, s.fields > header.fields && open && len(l.cells) > text+1:
			t.fault(l.number, "text", "The row has %d cells and the header has %d, so a %s may have cut the text or another cell in two. Put that cell in double quotes, or remove the extra %s.",
				s.fields, header.fields, separator, separator)
		case l.number == g.header.number || !open || l.cell(text+1) == "" || s.marks[text+1].quoted:
		case g.header.cell(text+1) == "":
			t.fault(l.number, "text", "%s Put the whole text in double quotes, or give column %s a heading.", cut, letter(text+1))
		case runsOn(l.cell(text), l.cell(text+1), s.marks[text+1], columnByKey[key(g.header.cell(text+1))]):
			if header.marks[text+1].spaceBefore { // every cell has a space, so this one's says little
				t.warn("Row %d: %s If so, put the whole text in double quotes.", l.number, cut)
			} else {
				t.fault(l.number, "text", "%s Put the whole text in double quotes, or end it with a full stop if it is whole.", cut)
			}
		}
	}
}

// runsOn reports whether next, in column c, reads as the rest of text: "Take one, unless dizzy" or "Take 1,000 mg".
func runsOn(text, next string, m mark, c *column) bool {
	last, _ := utf8.DecodeLastRuneInString(text)
	if m.spaceBefore {
		return !m.spaceAfter && !strings.ContainsRune(".!?", last)
	}
	figures := c != nil && (c.date || c.name == "version" || c.name == "patient")
	return !figures && unicode.IsDigit(last) && unicode.IsDigit(rune(next[0]))
}
