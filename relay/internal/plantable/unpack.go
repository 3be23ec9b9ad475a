package plantable

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// What a workbook may unpack to. Excelize fills in every row and cell before the last, and
// searches some lists once for each cell, so a small file could take gigabytes or minutes.
const (
	maxUnpacked   = 16 << 20
	maxParts      = 1000
	maxAttributes = 1 << 20
	maxElements   = 500_000 // counting the rows and cells that are filled in
	// For one string, or number format, since every cell may use it.
	maxStringBytes, maxStringElements, maxFormatBytes = 128 << 10, 500, 1 << 10
)

// maxOf has the limits on single kinds of element, in the whole workbook.
var maxOf = map[string]int{"row": 3 * mostLines, "mergeCell": mostLines, "col": 2000, "sheet": 100, "numFmt": 1000}

var errUnpacksTooFar = errors.New("the workbook unpacks to too much")

// Weight is the work of reading a file, in bytes.
func Weight(file []byte) int {
	weight := uint64(len(file))
	if archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file))); err == nil {
		for _, part := range archive.File {
			weight += min(part.UncompressedSize64, maxUnpacked)
		}
	}
	return int(min(weight, maxUnpacked))
}

// unpacker counts what a workbook holds so far.
type unpacker struct {
	attributes, elements int
	kinds                map[string]int
}

// repack returns the workbook's XML alone, without empty rows and cells, if that is within the limits.
func repack(archive *zip.Reader) ([]byte, error) {
	var parts []*zip.File
	var size uint64
	for _, part := range archive.File {
		if kind := strings.ToLower(path.Ext(part.Name)); kind == ".xml" || kind == ".rels" {
			// Package zip refuses a part that is longer than it says.
			parts, size = append(parts, part), size+min(part.UncompressedSize64, maxUnpacked+1)
		}
	}
	if size > maxUnpacked || len(parts) > maxParts {
		return nil, errUnpacksTooFar
	}
	var out bytes.Buffer
	u, w := unpacker{kinds: map[string]int{}}, zip.NewWriter(&out)
	for _, part := range parts {
		r, err := part.Open()
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(r)
		if err == nil {
			data, err = u.trim(data)
		}
		if err != nil {
			return nil, err
		}
		to, err := w.CreateHeader(&zip.FileHeader{Name: part.Name})
		if err != nil {
			return nil, err
		}
		_, _ = to.Write(data) // into memory
	}
	err := w.Close()
	return out.Bytes(), err
}

// opened is an element whose end has not been read.
type opened struct {
	name, ref      string
	start, counted int // the length of the output, and the elements, before it
}

// trim counts a part, and drops its empty rows and cells: formatting alone can reach row 1,048,576.
func (u *unpacker) trim(part []byte) ([]byte, error) {
	if u.attributes += bytes.Count(part, []byte("=")); u.attributes > maxAttributes {
		return nil, errUnpacksTooFar
	}
	var open []opened
	var last position
	out, d := make([]byte, 0, len(part)), xml.NewDecoder(bytes.NewReader(part))
	for {
		from := d.InputOffset()
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return out, nil
		} else if err != nil {
			return nil, err
		}
		start := len(out)
		out = append(out, part[from:d.InputOffset()]...)
		switch token := token.(type) {
		case xml.StartElement:
			e := opened{name: token.Name.Local, start: start, counted: u.elements}
			for _, a := range token.Attr {
				if a.Name.Local == "r" {
					e.ref = a.Value
				}
			}
			open = append(open, e)
			u.elements++
		case xml.EndElement:
			e := open[len(open)-1]
			open = open[:len(open)-1]
			// Without a reference, an empty one holds the place of the next.
			if (e.name == "row" || e.name == "c") && e.ref != "" && u.elements == e.counted+1 {
				out, u.elements = out[:e.start], e.counted
			} else if !u.count(e, len(out)-e.start, &last) {
				return nil, errUnpacksTooFar
			}
		}
		if u.elements > maxElements {
			return nil, errUnpacksTooFar
		}
	}
}

// position is the last row of a sheet that was kept, and the last cell of the row after it.
type position struct{ row, cellRow, cellColumn, cells int }

// count adds an element of this many bytes, and reports whether it is within the limits.
func (u *unpacker) count(e opened, size int, last *position) bool {
	if most, limited := maxOf[e.name]; limited {
		if u.kinds[e.name]++; u.kinds[e.name] > most {
			return false
		}
	}
	switch e.name {
	case "si":
		return size <= maxStringBytes && u.elements-e.counted <= maxStringElements
	case "numFmt":
		return size <= maxFormatBytes
	case "row":
		row, _ := strconv.Atoi(strings.TrimSpace(e.ref))
		row = min(max(row, last.row+1), excelize.TotalRows)
		u.elements += row - last.row - 1
		*last = position{row: row}
	case "c":
		column, row, err := excelize.CellNameToCoordinates(e.ref)
		if err != nil {
			column, row = last.cellColumn+1, last.cellRow
			u.elements += 2 // excelize copies it to give it a place
		} else if row != last.cellRow || column <= last.cellColumn {
			last.cellColumn = 0
		}
		u.elements += column - last.cellColumn - 1
		last.cellRow, last.cellColumn, last.cells = row, column, last.cells+1
		return column <= maxColumns && last.cells <= maxColumns
	}
	return true
}
