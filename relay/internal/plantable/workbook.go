package plantable

import (
	"archive/zip"
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

func damagedWorkbook() *table {
	return refuse("The workbook is damaged, or was not copied whole. Open it and save it again.")
}

func workbookTooLarge() *table {
	return refuse("The workbook unpacks to more than a plan table may: 5,000 rows, %d columns, and %d MiB in all its sheets. Copy the plan's own cells to a new workbook, or split it.", maxColumns, maxUnpacked>>20)
}

func readWorkbook(file []byte) (t *table) {
	defer func() {
		if recover() != nil { // excelize trusts a file's indexes
			t = damagedWorkbook()
		}
	}()
	archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return damagedWorkbook()
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(part *zip.File) bool { return strings.Contains(strings.ToLower(part.Name), name) })
	}
	switch {
	case has("mimetype"):
		return refuse("This is an OpenDocument file (.ods). " + saveAs)
	case has(".iwa"):
		return refuse("This is a Numbers file. In Numbers, choose File, Export To, then Excel.")
	case !has("workbook.xml"):
		return refuse("This is a zip archive or an Office file, but not an .xlsx workbook. Open the table that is in it. " + saveAs)
	}
	if t, err = readSheets(archive); errors.Is(err, errUnpacksTooFar) {
		return workbookTooLarge()
	} else if err != nil {
		return damagedWorkbook()
	}
	if has("comment") || has("drawings/drawing") {
		t.leaveOut("Comments, text boxes and pictures in the workbook are not read.")
	}
	return t
}

// readSheets reads the one visible sheet that holds a plan table.
func readSheets(archive *zip.Reader) (*table, error) {
	file, err := repack(archive)
	if err != nil {
		return nil, err
	}
	// With the two limits equal, excelize puts nothing in a temporary file.
	book, err := excelize.OpenReader(bytes.NewReader(file), excelize.Options{UnzipSizeLimit: maxUnpacked, UnzipXMLSizeLimit: maxUnpacked})
	if err != nil {
		return nil, err
	}
	defer book.Close()
	var plan *sheet
	others, room := &table{}, maxUnpacked
	for _, name := range book.GetSheetList() {
		if visible, err := book.GetSheetVisible(name); err != nil || !visible {
			others.leaveOut("The sheet %s is hidden.", quote(name))
			continue
		}
		s := &sheet{book: book, name: name}
		switch err := s.load(&room); {
		case err != nil:
			return nil, err
		case len(s.lines) == 0:
		case plan == nil:
			plan = s
		case s.isPlan() && plan.isPlan():
			return refuse("The sheets %s and %s both hold a plan table. Hide or delete all but one, or put their rows on one sheet.", quote(plan.name), quote(name)), nil
		default:
			if s.isPlan() || !plan.isPlan() && s.known > plan.known {
				plan, s = s, plan
			}
			others.leaveOut("The sheet %s has no rows under a header with topic and text.", quote(s.name))
		}
	}
	t := refuse("No visible sheet has anything in it. Check that it is the right workbook.")
	if plan != nil {
		if t, err = plan.read(); err != nil {
			return nil, err
		}
	}
	t.LeftOut = append(t.LeftOut, others.LeftOut...)
	return t, nil
}
