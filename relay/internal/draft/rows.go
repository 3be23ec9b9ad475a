package draft

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// maxAlsoCells allows for all of a topic's names in each of its rows.
const maxAlsoCells = 10 * (record.MaxStages + 1)

var (
	dayNumber  = regexp.MustCompile(`(?i)^day\s*([-+]?\d{1,4})([\s,].*)?$`)
	errNoStart = errors.New("counts from a start date, and none was given; say which date is day 0")
)

// dates reads a table's dates.
type dates struct {
	start time.Time // day 0, in UTC; zero if there is none
	zone  *time.Location
}

// read returns a cell's time, and the cell with any day number made a date.
func (d dates) read(cell string, parse func(string, *time.Location) (time.Time, error)) (typed string, t time.Time, err error) {
	if m := dayNumber.FindStringSubmatch(tidyDate(cell)); m != nil {
		if d.start.IsZero() {
			return cell, t, fmt.Errorf("%q %w", cell, errNoStart)
		}
		n, _ := strconv.Atoi(m[1])
		cell = d.start.AddDate(0, 0, n).Format(time.DateOnly) + m[2]
	}
	if cell != "" {
		t, err = parse(cell, d.zone)
	}
	if errors.Is(err, errDate) {
		err = fmt.Errorf("%w, or like day 14", err)
	}
	return cell, t, err
}

// entry is one topic's rows, and the change that they ask for.
type entry struct {
	Change
	rows   []wire.Row
	first  int // the row whose words apply now
	faults []wire.RowFault
}

// fault takes a detail that reads on from the column's name.
func (e *entry) fault(row int, column string, code wire.Code, format string, args ...any) {
	e.faults = append(e.faults, wire.RowFault{Line: e.rows[row].Line, Column: column, Code: code, Detail: fmt.Sprintf(format, args...)})
}

// cell returns a column that holds for the whole topic, which any of its rows may give.
func (e *entry) cell(column string, of func(wire.Row) string) (value string) {
	for i, row := range e.rows {
		if typed := of(row); value == "" {
			value = typed
		} else if typed != "" && !strings.EqualFold(typed, value) {
			e.fault(i, column, "", "%s is %.40q, but %.40q in an earlier row of this topic; give it once", column, typed, value)
		}
	}
	return value
}

// read makes the rows a draft. An empty cell keeps what the topic has, as a draft's empty field does.
func (e *entry) read(dates dates) {
	d, top := &e.Draft, e.rows[0]
	d.Topic = top.Topic
	d.Title = e.cell("title", func(r wire.Row) string { return r.Title })
	d.ReplacedBy = e.cell("replaced by", func(r wire.Row) string { return r.ReplacedBy })
	d.Audience = record.Audience(strings.ToLower(e.cell("audience", func(r wire.Row) string { return r.Audience })))
	d.Action, d.Tell = record.Action(strings.ToLower(cmp.Or(top.Action, string(record.Set)))), record.Tell(strings.ToLower(top.Tell))
	if typed := e.cell("version", func(r wire.Row) string { return r.Version }); typed != "" {
		if n, err := strconv.ParseUint(typed, 10, 31); err == nil {
			d.Expect = new(record.Version(n))
		} else {
			e.fault(0, "version", "", "version %.40q is not a whole number; give the version that you looked at, or leave it empty", typed)
		}
	}
	if !slices.Contains([]record.Audience{"", record.User, record.Assistant}, d.Audience) {
		e.fault(0, "audience", "", "audience %.40q is not known; write user for words to be spoken, or assistant for a note", d.Audience)
	}
	if err := d.Tell.Check(cmp.Or(d.Audience, e.Base.Current.Audience)); err != nil {
		e.fault(0, "tell", "", "%v", err)
	}
	for i := range e.rows {
		e.checkRow(i)
		if names := e.rows[i].Also; strings.Trim(names, "| ") != "" {
			d.Also = append(d.Also, strings.Split(names, "|")...)
		}
	}
	if len(d.Also) > maxAlsoCells {
		e.fault(0, "also", "", "also has %d names; keep the 10 that the patient is likeliest to use", len(d.Also))
	}
	e.readTimeline(dates)
}

func (e *entry) checkRow(i int) {
	row, current := e.rows[i], e.Base.Current
	action := record.Action(strings.ToLower(cmp.Or(row.Action, string(record.Set))))
	if err := record.CheckText("text", row.Text, record.MaxTextLength); err != nil {
		e.fault(i, "text", "", "%v", err)
	}
	switch {
	case action != record.Set && action != record.Withdraw:
		e.fault(i, "action", "", "action %.40q is not known; write set or withdraw, or leave it empty for set", row.Action)
	case action == record.Set && row.Text == "":
		e.fault(i, "text", "", "text is empty; write the instruction, or put withdraw under action to end it")
	case action == record.Set:
	case len(e.rows) > 1:
		e.fault(i, "action", "", "action withdraw takes effect at once and ends every stage, so it must be the topic's only row; delete the others, or use until to end it later")
	case current.Action == record.Set && slices.ContainsFunc(timeline(current.Claims), func(s record.Stage) bool { return speech.SameWords(s.Text, row.Text) }):
		e.fault(i, "text", "", "text is the instruction being withdrawn, and would be spoken as what to do meanwhile; empty it, or write what to do")
	}
	if tell := record.Tell(strings.ToLower(row.Tell)); tell != "" && tell != e.Draft.Tell && tell != record.TellNext {
		e.fault(i, "tell", "", "tell cannot be chosen for a stage, which is told at the next chance; give it in the topic's first row")
	}
}

// readTimeline finds the row that applies now. Those before it are past, and those after it are stages.
func (e *entry) readTimeline(dates dates) {
	d, now, last := &e.Draft, e.Base.Now, len(e.rows)-1
	toCome := timeline(e.Base.Current.At(now))[1:]
	var before time.Time
	reviewed := false // the row before has a review of its own, which lapses here
	for i, row := range e.rows {
		read := func(column, cell string, parse func(string, *time.Location) (time.Time, error)) (string, time.Time) {
			typed, t, err := dates.read(cell, parse)
			if errors.Is(err, errNoStart) {
				e.fault(i, column, wire.CodeNoStart, "%s %v", column, err)
			} else if err != nil {
				e.fault(i, column, "", "%s %v", column, err)
			}
			return typed, t
		}
		from, starts := read("from", row.From, ParseStart)
		review, _ := read("review", row.Review, ParseDeadline)
		until, ends := read("until", row.Until, ParseDeadline)
		switch {
		case i > 0 && from == "":
			e.fault(i, "from", "", "from is empty, but row %d has this topic too; say when these words take over, or give them another topic", e.rows[0].Line)
		case starts.IsZero():
		case i == 0 && starts.After(now):
			e.fault(i, "from", "", "from is %s, and a topic needs words that apply now; empty it, or put a row before it that says what to do until then", dayOf(starts, dates.zone))
		case !starts.After(before):
			e.fault(i, "from", "", "from is not after that of the topic's row before; put its rows in the order of their dates")
		case i == last && !ends.IsZero() && !ends.After(starts):
			e.fault(i, "until", "", "until is before these words start, so they would never apply; check both dates")
		}
		if until != "" && i < last {
			e.fault(i, "until", "", "until goes only in a topic's last row, since the next row's from ends these words; empty it")
		}
		if review == "" && reviewed {
			review = "none"
		}
		if i == 0 || !starts.IsZero() && !starts.After(now) {
			e.first, d.Text, d.StaleAfter, d.Stages = i, row.Text, review, nil
		} else {
			if j := slices.IndexFunc(toCome, func(s record.Stage) bool { return s.From.Equal(starts) }); j >= 0 && row.Review == "" && !toCome[j].StaleAfter.IsZero() {
				review = typeDate(toCome[j].StaleAfter, dates.zone, ParseDeadline)
			}
			d.Stages = append(d.Stages, wire.DraftStage{From: from, Text: row.Text, StaleAfter: review})
		}
		d.EndsAt, before, reviewed = until, starts, row.Review != ""
	}
}

// checkOvertaken refuses an edit to words that one of the topic's stages has replaced since: it would be left out as past.
func (e *entry) checkOvertaken() {
	current := e.Base.Current
	signed := func(row wire.Row) bool {
		return slices.ContainsFunc(timeline(current.Claims), func(s record.Stage) bool { return strings.TrimSpace(s.Text) == row.Text })
	}
	started := current.StageAt(e.Base.Now) > current.StageAt(time.Unix(current.IssuedAt, 0))
	if started && e.Draft.Expect != nil && e.first > 0 && !signed(e.rows[e.first-1]) {
		e.fault(e.first-1, "text", wire.CodeConflict, "text was changed, but the stage in row %d has started since, so these words would never apply; export the plan again, and change the words in force", e.rows[e.first].Line)
	}
}

// isExport reports whether the rows are just those that Rows gives for the topic. That
// also holds for what no cell can say, such as a name with a | in it.
func (e *entry) isExport() bool {
	b := e.Base
	return b.Current.Action != "" && slices.EqualFunc(e.rows, Rows(b.Current, b.Now, b.Zone), func(typed, exported wire.Row) bool {
		exported.Line, exported.Patient, exported.Version, exported.Tell = typed.Line, typed.Patient, typed.Version, typed.Tell
		return typed == exported
	})
}

// The columns that set the fields which a draft's errors name.
var columnOfField = map[string]string{"staleAfter": "review", "endsAt": "until", "replacedBy": "replaced by", "stages": "text"}

// refuse files an error of the draft under its row and column.
func (e *entry) refuse(err error) {
	field, _ := errors.AsType[*record.FieldError](err)
	switch current := e.Base.Current; {
	case errors.Is(err, ErrDropsStages):
		next := current.At(e.Base.Now).Stages[0]
		e.fault(e.first, "from", wire.CodeDropsStages, "%s has a stage from %s, which these rows would drop; give its stages as later rows, or say that they are meant to go", current.Topic, dayOf(next.From, e.Base.Zone))
	case errors.Is(err, ErrAudience):
		e.fault(0, "audience", "", "audience was fixed as %s by the topic's first revision; keep it, or use a new topic", current.Audience)
	case errors.Is(err, ErrNoTopic):
		e.fault(0, "topic", "", "topic %s cannot be withdrawn, since the patient does not have it; check its name", e.Base.Topic)
	case field != nil:
		row, name, stage := 0, field.Field, 0
		if n, _ := fmt.Sscanf(name, "stages[%d].%s", &stage, &name); n == 2 {
			row = e.first + 1 + stage
		} else if name == "endsAt" || name == "stages" {
			row = len(e.rows) - 1
		} else if name == "text" || name == "staleAfter" {
			row = e.first
		}
		column := cmp.Or(columnOfField[name], name)
		if name != "stages" {
			name = column
		}
		e.fault(row, column, "", "%s %s", name, field.Reason)
	default:
		e.fault(0, "", "", "%v", err)
	}
}

// surprises names what the rows leave as it is, though they may have been meant not to.
func (e *entry) surprises() (found []wire.Finding) {
	b := e.Base
	for _, row := range e.rows[:e.first] {
		found = append(found, wire.Finding{
			Rule: "row_passed", Level: warn, Line: row.Line, Words: row.Text,
			Risk: fmt.Sprintf("Row %d has started already, so these words are left out.", e.rows[e.first].Line), Fix: "Check the dates, if they should apply now.",
		})
	}
	if e.Draft.EndsAt == "" && e.Draft.Action == record.Set && !b.Current.EndsAt.IsZero() {
		found = append(found, wire.Finding{
			Rule: "end_date_kept", Level: warn, Line: e.rows[len(e.rows)-1].Line, Words: dayOf(b.Current.EndsAt, b.Zone),
			Risk: "The until cell is empty, so the topic keeps this end date.", Fix: "Write another date there, or none for no end.",
		})
	}
	return found
}

// checkWording adds the findings about c to the change, and a fault for each that blocks.
func (e *entry) checkWording(c record.Claims, accept bool) {
	for _, f := range Wording(c, e.Base.Current.Claims) {
		row, column := e.first+f.Stage, "text"
		if strings.HasPrefix(f.Risk, inTitle) {
			row, column = 0, "title"
			if e.Draft.Title == "" {
				column = "topic"
			}
		}
		f.Line = e.rows[row].Line
		e.Findings = append(e.Findings, f)
		switch detail := fmt.Sprintf("“%s”. %s %s", f.Words, f.Risk, f.Fix); {
		case f.Level != block:
		case f.Rule == speech.RuleBlank:
			e.fault(row, column, wire.CodeBlank, "%s", detail)
		case accept:
			e.Claims.AcceptWording = true
		default:
			e.fault(row, column, wire.CodeWording, "%s", detail)
		}
	}
}
