package plantable

import (
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/unsay/unsay/shared/wire"
)

const (
	// mostAbove is how many lines may stand above the header.
	mostAbove  = 100
	mostLines  = mostAbove + 1 + wire.MaxTableRows
	maxColumns = 256
)

// errorValue is what a spreadsheet shows, and saves, in place of a value that it cannot give.
const errorValue = `(?:#(?:NAME\?|REF!|VALUE!|DIV/0!|N/A|NUM!|NULL!|SPILL!|CALC!|ERROR!|##+)|Err:5\d\d)$`

var isErrorValue = regexp.MustCompile("^" + errorValue)

// line is a row of a CSV file or a sheet that has something in it.
type line struct {
	number int // as a spreadsheet shows it
	cells  []string
}

// newLine trims the cells, and reports whether anything is left.
func newLine(number int, cells []string) (line, bool) {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return line{number, slices.Clone(cells)}, len(cells) > 0
}

func (l line) cell(i int) string {
	if i < len(l.cells) {
		return l.cells[i]
	}
	return ""
}

func (l line) String() string { return quote(strings.Join(l.cells, " ")) }

// names counts the columns that l would name as a header, and says which required ones it lacks.
func (l line) names() (known int, lacks []string) {
	found := map[*column]bool{}
	for _, cell := range l.cells {
		if c := columnByKey[key(cell)]; c != nil {
			found[c] = true
		}
	}
	for i, c := range columns {
		if c.required && !found[&columns[i]] {
			lacks = append(lacks, c.name)
		}
	}
	return len(found), lacks
}

// grid is the lines of a file or a sheet, around their header.
type grid struct {
	above, body []line
	header      line
	// known is how many columns the header names. If it lacks any, it is only the line most like one.
	known int
	lacks []string
}

func newGrid(lines []line) grid {
	g := grid{lacks: []string{"topic", "text"}}
	for i, l := range lines[:min(len(lines), mostAbove+1)] {
		if known, lacks := l.names(); known > g.known || lacks == nil {
			if g = (grid{above: lines[:i], header: l, body: lines[i+1:], known: known, lacks: lacks}); lacks == nil {
				break
			}
		}
	}
	return g
}

// place returns where the header has this column, or -1.
func (g grid) place(name string) int {
	return slices.IndexFunc(g.header.cells, func(heading string) bool { return key(heading) == key(name) })
}

// cellReader gives the text of a line's cell i, which is in column c, or the fault in it.
type cellReader func(l line, i int, c *column) (text, fault string)

// table reads the rows under the header.
func (g grid) table(read cellReader) *table {
	switch {
	case g.known == 0:
		return refuse("No row names the columns. Put a header above the instructions, with at least topic and text, separated by commas, semicolons or tabs.")
	case g.lacks != nil:
		t := &table{}
		for _, name := range g.lacks {
			t.fault(g.header.number, name, "The header has no column called %s: it reads %s. Add one, or rename the one that is meant.", name, g.header)
		}
		return t
	case len(g.body) > wire.MaxTableRows:
		return tooManyRows()
	}
	t := &table{}
	for _, l := range g.above {
		t.leaveOut("Row %d is above the header: %s.", l.number, l)
	}
	known := g.columns(t)
	for _, l := range g.body {
		if _, lacks := l.names(); lacks == nil {
			if !slices.EqualFunc(l.cells, g.header.cells, strings.EqualFold) {
				t.fault(l.number, "", "This is a second header, with other columns. Put all the rows under one header, or in two files.")
			}
			continue
		}
		row, faults := wire.Row{}, len(t.Faults)
		for i, c := range known {
			if c == nil {
				continue
			}
			text, fault := read(l, i, c)
			if fault == "" && isErrorValue.MatchString(text) {
				fault = "The cell shows the spreadsheet's error " + quote(text) + ". Type its value again, with an apostrophe first if it starts with =, + or -."
			}
			if fault != "" {
				t.fault(l.number, c.name, "%s", fault)
			} else if c.date {
				text = t.exportedDate(text, l.number, c)
			}
			*c.in(&row) = unguard(text)
		}
		if row != (wire.Row{}) {
			row.Line = l.number
			t.Rows = append(t.Rows, row)
		} else if len(t.Faults) == faults {
			t.leaveOut("Row %d has nothing in a plan table's columns: %s.", l.number, l)
		}
	}
	return t
}

// columns returns what each of the header's cells names, or nil, and tells t of the rest.
func (g grid) columns(t *table) []*column {
	samples := make([]string, maxColumns) // each column's first value
	for _, l := range slices.Backward(g.body) {
		for i, cell := range l.cells {
			if cell != "" {
				samples[i] = cell
			}
		}
	}
	known := make([]*column, len(g.header.cells))
	for i, sample := range samples {
		heading := g.header.cell(i)
		c := columnByKey[key(heading)]
		// Without its end date a course would go on for ever, so a near miss is not an extra column.
		meant := slices.IndexFunc(columns, func(c column) bool { return c.resembles(heading) && g.place(c.name) < 0 })
		switch {
		case c != nil && !slices.Contains(known, c):
			known[i] = c
		case sample == "":
		case c != nil:
			t.fault(g.header.number, c.name, "Columns %s and %s are both called %s. Delete or rename one.", letter(slices.Index(known, c)), letter(i), c.name)
		case meant >= 0:
			name := columns[meant].name
			t.fault(g.header.number, name, "Column %s is called %s, which may mean %s. Call it %s to use it, or something else, such as notes, to leave it out.", letter(i), quote(heading), name, name)
		case heading == "":
			t.leaveOut("Column %s has no heading. It starts with %s.", letter(i), quote(sample))
		default:
			t.leaveOut("Column %s, %s, is not one of a plan table's, so nothing in it applies.", letter(i), quote(heading))
		}
	}
	return known
}

func letter(i int) string {
	name, _ := excelize.ColumnNumberToName(i + 1) // i is under maxColumns
	return name
}

func tooWide() *table {
	return refuse("The table has over %d columns. Delete those that are not part of the plan.", maxColumns)
}
