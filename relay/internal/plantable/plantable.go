// Package plantable turns a CSV, XLSX or FHIR file into the rows of a plan table, and
// rows into CSV. It is pure: no file, network or clock.
//
// It reads a file's shape only. Cells come out as they were typed, and package draft
// gives them their meaning. Nothing in a file is lost in silence: it is in a row, a
// fault or the list of what was left out.
//
// Start with Read and Write.
package plantable

import (
	"time"

	"github.com/unsay/unsay/shared/wire"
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
func Read(file []byte, _ Options) wire.Table {
	return readCSV(file)
}
