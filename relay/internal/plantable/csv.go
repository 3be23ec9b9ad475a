package plantable

import (
	"bytes"
	"encoding/csv"
	"strings"

	"github.com/unsay/unsay/shared/wire"
)

func readCSV(file []byte) wire.Table {
	r := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(file, []byte("\uFEFF"))))
	r.FieldsPerRecord = -1
	records, err := r.ReadAll()
	table := wire.Table{Rows: []wire.Row{}}
	if err != nil {
		table.Faults = []wire.RowFault{{Detail: err.Error()}}
	}
	var header []string
	for i, record := range records {
		if strings.Join(record, "") == "" {
			continue
		}
		if header == nil {
			if strings.Contains(strings.ToLower(strings.Join(record, ",")), "topic") {
				header = record
			}
			continue
		}
		row := wire.Row{Line: i + 1}
		for j, name := range header[:min(len(header), len(record))] {
			for _, c := range columns {
				if strings.EqualFold(name, c.name) {
					*c.in(&row) = record[j]
				}
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
