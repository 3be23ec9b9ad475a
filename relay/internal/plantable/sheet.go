package plantable

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xuri/excelize/v2"
)

// sheet reads a worksheet as its author sees it, or says where the two may differ.
type sheet struct {
	book  *excelize.File
	name  string
	lines []line
	grid
	from1904 bool
	styles   map[int]style
	// mergedInto has the row that a cell shows the value of, or 0 if it shows none. It is by row and column.
	mergedInto map[[2]int]int
	err        error // the first from reading a cell
}

type style struct{ struck, date, general bool }

// load reads the cells as they are stored, and takes their length from room.
func (s *sheet) load(room *int) error {
	rows, err := s.book.Rows(s.name)
	if err != nil {
		return err
	}
	for number := 1; rows.Next(); number++ {
		cells, err := rows.Columns(excelize.Options{RawCellValue: true})
		if err != nil {
			return err
		}
		for _, cell := range cells {
			*room -= len(cell)
		}
		if *room < 0 {
			return errUnpacksTooFar
		}
		if l, ok := newLine(number, cells); ok {
			s.lines = append(s.lines, l)
		}
	}
	s.grid = newGrid(s.lines)
	return rows.Close()
}

func (s *sheet) isPlan() bool { return s.lacks == nil && len(s.body) > 0 }

func (s *sheet) read() (*table, error) {
	if len(s.lines) > mostLines {
		return tooManyRows(), nil
	} else if !s.isPlan() {
		return s.table(nil), nil
	}
	props, err := s.book.GetWorkbookProps()
	if err != nil {
		return nil, err
	}
	s.from1904, s.styles = props.Date1904 != nil && *props.Date1904, map[int]style{}
	if err := s.unmerge(); err != nil {
		return nil, err
	}
	t := s.table(s.cell)
	for _, row := range t.Rows {
		if visible, _ := s.book.GetRowVisible(s.name, row.Line); !visible {
			t.fault(row.Line, "", "The row is hidden or filtered out, so it may not be meant. Show it to use it, or delete it.")
		}
	}
	for _, c := range columns {
		if i := s.place(c.name); i >= 0 {
			if visible, _ := s.book.GetColVisible(s.name, letter(i)); !visible {
				t.warn("Column %s, %s, is hidden, and was read all the same.", letter(i), c.name)
			}
		}
	}
	return t, s.err
}

// unmerge lets a cell that is merged down the sheet count in each of its rows. One that
// is merged across both topic and text is a heading, and counts in none.
func (s *sheet) unmerge() error {
	merges, err := s.book.GetMergeCells(s.name, true)
	if err != nil {
		return err
	}
	s.mergedInto = map[[2]int]int{}
	topic, text := s.place("topic"), s.place("text")
	for _, m := range merges {
		left, top, err := excelize.CellNameToCoordinates(m.GetStartAxis())
		right, bottom, err2 := excelize.CellNameToCoordinates(m.GetEndAxis())
		if err := errors.Join(err, err2); err != nil {
			return err
		}
		left, right = left-1, min(right, len(s.header.cells))-1
		heading := left <= min(topic, text) && right >= max(topic, text)
		for _, l := range s.body {
			for i := left; i <= right && l.number >= top && l.number <= bottom; i++ {
				if s.mergedInto[[2]int{l.number, i}] = 0; i == left && !heading && top > s.header.number {
					s.mergedInto[[2]int{l.number, i}] = top
				}
			}
		}
	}
	// Or excelize would search them for each cell.
	return s.book.UnmergeCell(s.name, "A1", "XFD1048576")
}

// cell is a cellReader.
func (s *sheet) cell(l line, i int, c *column) (text, fault string) {
	if top, merged := s.mergedInto[[2]int{l.number, i}]; merged {
		at, found := slices.BinarySearchFunc(s.body, top, func(l line, number int) int { return cmp.Compare(l.number, number) })
		if !found {
			return "", ""
		}
		l = s.body[at]
	}
	text, name := lineEnds.Replace(l.cell(i)), letter(i)+strconv.Itoa(l.number)
	kind, err := s.book.GetCellType(s.name, name)
	s.err = cmp.Or(s.err, err)
	if text == "" {
		switch kind {
		case excelize.CellTypeFormula: // its result is a string with nothing in it
		case excelize.CellTypeSharedString: // reading by rows passes over one that is lost
			_, err := s.book.GetCellValue(s.name, name)
			s.err = cmp.Or(s.err, err)
		default:
			if formula, _ := s.book.GetCellFormula(s.name, name); formula != "" {
				return "", "The cell has a formula that was never worked out. Open the workbook in a spreadsheet and save it, or type the value."
			}
		}
		return "", ""
	}
	st := s.style(name)
	runs, err := s.book.GetCellRichText(s.name, name)
	s.err = cmp.Or(s.err, err)
	for _, run := range runs {
		if run.Font != nil && run.Font.VertAlign == "superscript" && strings.ContainsFunc(run.Text, unicode.IsDigit) {
			return text, "The raised " + quote(run.Text) + " would be read as an ordinary figure. Write it out in words."
		}
		st.struck = st.struck || run.Font != nil && run.Font.Strike && strings.TrimSpace(run.Text) != ""
	}
	switch {
	case st.struck:
		return text, "The cell has text that is struck through, which would be read as if it were not. Delete that text, or remove the line through it."
	case kind == excelize.CellTypeError:
		return text, "The cell shows the spreadsheet's error " + quote(text) + ". Mend its formula, or type the value."
	case kind == excelize.CellTypeDate && c.date:
		return strings.TrimSuffix(strings.TrimSuffix(text, "Z"), "T00:00:00"), ""
	case kind == excelize.CellTypeUnset, kind == excelize.CellTypeNumber, kind == excelize.CellTypeBool, kind == excelize.CellTypeDate:
		st.date, st.general = st.date || kind == excelize.CellTypeDate, st.general && kind != excelize.CellTypeBool
		return s.number(name, text, st, c)
	}
	return text, ""
}

// number reads a cell that the spreadsheet does not hold as text.
func (s *sheet) number(name, stored string, st style, c *column) (text, fault string) {
	const retype = " Format the column as Text, then type it again."
	value, err := strconv.ParseFloat(stored, 64)
	if date, ok := serialDate(value, s.from1904); ok && c.date {
		return date, ""
	}
	shown := stored
	if !st.general { // 00123 and "day 14" can be formats
		shown, _ = s.book.GetCellValue(s.name, name)
		shown = strings.TrimSpace(shown)
	}
	switch {
	case st.date && c.date:
		return shown, "The cell is formatted as a date or a time, but holds the number " + clip(stored, 20) + ". Type a whole date, like 25 Sep 2026, or a day, like day 14."
	case st.date:
		return shown, "The spreadsheet has turned this into a date or a time, " + quote(shown) + "." + retype
	case c.name == "text", err == nil && !c.date && (value != float64(int64(value)) || value >= 1e15): // past 15 digits, it keeps zeros
		return shown, "The spreadsheet holds this as a number, " + quote(shown) + ", which may not be what was typed." + retype
	}
	return shown, ""
}

// literals are the parts of a number format that stand for no part of the number.
var literals = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]`)

func (s *sheet) style(cell string) style {
	id, err := s.book.GetCellStyle(s.name, cell)
	s.err = cmp.Or(s.err, err)
	st, seen := s.styles[id]
	if seen {
		return st
	}
	st.general = true
	if full, err := s.book.GetStyle(id); err == nil { // some programs write no styles
		n := full.NumFmt
		st = style{
			struck: full.Font != nil && full.Font.Strike, general: n == 0,
			date: n >= 14 && n <= 22 || n >= 27 && n <= 36 || n >= 45 && n <= 47 || n >= 50 && n <= 58 || n >= 71 && n <= 81, // ECMA-376, 18.8.30
		}
		if full.CustomNumFmt != nil {
			format := strings.ToLower(literals.ReplaceAllString(*full.CustomNumFmt, ""))
			st.date, st.general = strings.ContainsAny(format, "ymdhs"), strings.EqualFold(*full.CustomNumFmt, "general")
		}
	}
	s.styles[id] = st
	return st
}
