package main

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// printer is the only way to the terminal. Whatever it is given, it writes no
// control character and starts no line that the caller did not ask for.
type printer struct{ w io.Writer }

func unprintable(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

func inert(s string) string {
	var b strings.Builder
	for _, r := range s {
		switch {
		case r == '\t' || r == '\n':
			b.WriteByte(' ')
		case unprintable(r):
			fmt.Fprintf(&b, "<%U>", r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

func (p printer) line(format string, args ...any) {
	fmt.Fprintln(p.w, inert(fmt.Sprintf(format, args...)))
}

// quote puts a bar before each line of someone's text, so none can pass for ours.
func (p printer) quote(text string) {
	for line := range strings.Lines(text) {
		p.line("  | %s", strings.TrimSuffix(line, "\n"))
	}
}

// table takes its headings as the first row.
func (p printer) table(rows [][]string) {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			// Two spaces in a cell would look like the next column.
			fmt.Fprint(w, strings.Join(strings.Fields(inert(cell)), " "), "\t")
		}
		fmt.Fprintln(w)
	}
	_ = w.Flush() // into memory
	for line := range strings.Lines(b.String()) {
		p.line("%s", strings.TrimRight(line, " \n"))
	}
}

func (p printer) json(v any) error {
	data, err := json.MarshalIndent(v, "", "  ")
	if err != nil {
		return err
	}
	var b strings.Builder
	for _, r := range string(data) {
		if r != '\n' && unprintable(r) { // the encoder lets C1 and bidi controls through
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	_, err = fmt.Fprintln(p.w, b.String())
	return err
}

// report prints a command's result: v for --json, and otherwise whatever text does.
func (a *app) report(v any, text func(out printer)) error {
	if a.json {
		return a.out.json(v)
	}
	var b strings.Builder
	text(printer{&b})
	_, err := io.WriteString(a.out.w, b.String())
	return err
}

func (p printer) words(r wire.Revision) {
	switch {
	case r.Unreadable:
		p.line("  UNREADABLE: the stored revision is damaged. Run unsayctl verify.")
	case r.Action == record.Withdraw:
		p.line("  WITHDRAWN")
	}
	p.quote(r.Text)
}

func (p printer) findings(findings []wire.Finding) {
	for _, f := range findings {
		level := "Warning"
		if f.Level != "warn" {
			level = "Unsafe wording"
		}
		if f.Line > 0 {
			level += fmt.Sprintf(" in row %d", f.Line)
		}
		p.line("%s: “%s”. %s", level, f.Words, f.Risk)
		p.line("  Fix: %s", f.Fix)
	}
}

func (p printer) divergences(diverged []wire.Divergence, zone *time.Location) {
	for _, d := range diverged {
		p.line("%s holds %s, which the relay has lost:", d.Label, byline(d.Held, zone))
		p.revision(d.Held, zone)
	}
}

func byline(r wire.Revision, zone *time.Location) string {
	if r.Unreadable {
		return fmt.Sprintf("version %d", r.Version)
	}
	return fmt.Sprintf("version %d by %s, %s", r.Version, labelled(r.Author, r.AuthorName), when(r.WrittenAt, zone))
}

// when always names the zone: the reader may be in another than the patient.
func when(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	if zone == nil {
		zone = time.UTC
	}
	return t.In(zone).Format("2 Jan 2006 15:04 MST")
}

func zoneOf(name string) *time.Location {
	if zone, err := time.LoadLocation(name); err == nil {
		return zone
	}
	return time.UTC
}

func identify(p wire.Patient) string {
	if born, err := time.Parse(time.DateOnly, p.Born); err == nil {
		return fmt.Sprintf("%s (%s, born %s)", p.Name, p.ID, born.Format("2 Jan 2006"))
	}
	return fmt.Sprintf("%s (%s)", p.Name, p.ID)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
