package wire

// The limits of a plan table's file.
const (
	MaxTableBytes = 5 << 20
	MaxTableRows  = 5000
)

// Row is a row of a plan table, each cell as it was typed.
type Row struct {
	Line       int    `json:"line,omitempty" doc:"Its row number in the file, for messages."`
	Patient    string `json:"patient,omitempty"`
	Topic      string `json:"topic,omitempty"`
	Title      string `json:"title,omitempty"`
	Text       string `json:"text,omitempty"`
	Action     string `json:"action,omitempty"`
	From       string `json:"from,omitempty"`
	Until      string `json:"until,omitempty"`
	Review     string `json:"review,omitempty"`
	Tell       string `json:"tell,omitempty"`
	Also       string `json:"also,omitempty" doc:"Names with | between."`
	Audience   string `json:"audience,omitempty"`
	ReplacedBy string `json:"replacedBy,omitempty"`
	Version    string `json:"version,omitempty"`
}

// RowFault is why a row cannot be applied.
type RowFault struct {
	Line   int    `json:"line,omitempty" doc:"Absent for a fault of the whole table."`
	Column string `json:"column,omitempty" doc:"As a header spells it: replaced by."`
	Detail string `json:"detail" doc:"The cause, then what to try."`
	Code   Code   `json:"code,omitempty" doc:"wording if acceptWording would lift it, drops_stages if dropStages would, conflict for a stale version."`
}

// Table is what was read from a CSV, XLSX or FHIR file.
type Table struct {
	Rows   []Row      `json:"rows"`
	Faults []RowFault `json:"faults,omitempty"`
	// LeftOut says what of the file is not in the rows, and why.
	LeftOut []string `json:"leftOut,omitempty"`
	// Warnings are for a clinician to weigh, such as that the file is about another patient.
	Warnings []string `json:"warnings,omitempty"`
}
