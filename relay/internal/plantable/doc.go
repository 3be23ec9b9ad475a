// Package plantable turns a CSV, XLSX or FHIR file into the rows of a plan table, and
// rows into CSV. It is pure: no file, network or clock.
//
// It reads a file's shape only. Cells come out as they were typed, and package draft
// gives them their meaning. Nothing in a file is lost in silence: it is in a row, a
// fault or the list of what was left out.
//
// Start with Read and Write.
//
// # Tables
//
//   - Commas, semicolons or tabs, any case or order of columns, and empty rows read as a clean file.
//   - A title above the header, an extra column, a hidden sheet and comments are left out, and listed.
//   - A date cell is that time on the patient's clock, and midnight is the bare day. A cell merged
//     down the sheet counts in each row, and a formula gives its saved result.
//   - A misspelt heading, a comma or quote that may have cut the text, a hidden row,
//     struck-through text, a raised figure, an error, and two sheets with plans are faults.
//   - A workbook may unpack to 16 MiB and 256 columns.
//   - In an export, text that starts like a formula has an apostrophe before it, which reading takes off.
//
// # FHIR
//
// The name, wording, site, as-needed, maximums and notes are quoted. These become a blank, [CHECK: …]:
//
//   - no name or wording; doNotPerform; a modifierExtension; an intent that is neither order nor plan;
//   - words that contradict the dates, a gap or overlap between steps, numbered steps with no dates,
//     and a course that has not begun or is over;
//   - in a file about several people, each row that may be another's.
package plantable
