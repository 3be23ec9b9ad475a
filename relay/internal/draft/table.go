package draft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/speech"
	"github.com/unsay/unsay/shared/wire"
)

// The reasons for which a topic's rows write nothing.
const (
	SkipSame     = "same"
	SkipProtocol = "protocol"
)

// maxUnknownTopics bounds the work of comparing names, far above what one set can add.
const maxUnknownTopics = 4 * wire.MaxSetRevisions

// Plan is what a table is read against.
type Plan struct {
	Patient  string
	Heads    []record.Revision
	Diverged map[string][]wire.Divergence // by topic
	Zone     *time.Location
	Now      time.Time
}

// Change is what one topic's rows come to.
type Change struct {
	Lines    []int
	Draft    wire.Draft
	Base     Base
	Claims   record.Claims
	Findings []wire.Finding
	Skip     string // why nothing is to be written, if so
}

// Table returns what one patient's rows ask for, topic by topic, and every fault in
// them. A topic with a fault is among the changes only if the fault is in its wording.
func Table(table wire.SetDraft, plan Plan) (changes []Change, faults []wire.RowFault) {
	entries, faults := group(table, plan)
	dates := dates{zone: plan.Zone}
	if strings.EqualFold(strings.TrimSpace(table.Start), "today") {
		table.Start = plan.Now.In(plan.Zone).Format(time.DateOnly)
	}
	if table.Start != "" {
		var err error
		if dates.start, err = ParseDay(table.Start); err != nil {
			return nil, append(faults, wire.RowFault{Detail: "the start date " + err.Error()})
		}
	}
	var writes []*entry
	for _, e := range entries {
		if e.Skip == "" {
			e.decide(dates, table)
		}
		if e.Skip == "" {
			writes = append(writes, e)
		}
	}
	if today := plan.Now.In(plan.Zone).Format(time.DateOnly); len(writes) > 0 && dates.start.Format(time.DateOnly) > today {
		writes[0].Findings = append(writes[0].Findings, wire.Finding{
			Rule: "starts_later", Level: warn, Words: dates.start.Format(dayLayout),
			Risk: "Day 0 is still to come, but each topic's first row applies from now.", Fix: "If the patient must not follow them yet, apply the table on the day.",
		})
	}
	if len(writes) > wire.MaxSetRevisions {
		faults = append(faults, tooMany(len(writes)))
	} else {
		faults = append(faults, together(writes, plan, table.AcceptWording)...)
	}
	for _, e := range entries {
		if faults = append(faults, e.faults...); e.Skip != "" || e.Claims.Version > 0 && len(writes) <= wire.MaxSetRevisions {
			changes = append(changes, e.Change)
		}
	}
	slices.SortStableFunc(faults, func(a, b wire.RowFault) int { return cmp.Compare(a.Line, b.Line) })
	return changes, faults
}

func tooMany(n int) wire.RowFault {
	return wire.RowFault{Detail: fmt.Sprintf("the table changes %d topics, and one change set holds %d; split it, keeping together the changes that belong together", n, wire.MaxSetRevisions)}
}

// group deals the rows out to their topics, in the order in which those first appear.
func group(table wire.SetDraft, plan Plan) (entries []*entry, faults []wire.RowFault) {
	if len(table.Rows) > wire.MaxTableRows {
		return nil, []wire.RowFault{{Detail: fmt.Sprintf("the table has over %d rows; split it", wire.MaxTableRows)}}
	}
	var ids []string
	heads, titles := map[string]record.Revision{}, map[string]string{}
	for _, head := range plan.Heads {
		ids, heads[head.Topic], titles[head.Topic] = append(ids, head.Topic), head, head.Title
	}
	known, byTopic, unknown := newNames(ids, titles), map[string]*entry{}, 0
	for i, row := range table.Rows {
		row = tidy(row)
		row.Line = cmp.Or(row.Line, i+1)
		if id, _ := record.ParseID(row.Patient); row.Patient != "" && id != plan.Patient {
			faults = append(faults, wire.RowFault{Line: row.Line, Column: "patient", Detail: fmt.Sprintf("patient is %.70q, and this is the plan of %s; check whose row it is", row.Patient, plan.Patient)})
			continue
		}
		topic, err := known.find(row.Topic)
		if err != nil {
			faults = append(faults, wire.RowFault{Line: row.Line, Column: "topic", Detail: err.Error()})
			continue
		}
		e := byTopic[topic]
		if e == nil {
			e = &entry{Change: Change{Base: Base{Patient: plan.Patient, Topic: topic, Current: heads[topic], Diverged: plan.Diverged[topic], Zone: plan.Zone, Now: plan.Now}}}
			entries, byTopic[topic] = append(entries, e), e
			if e.Base.Current.Version == 0 {
				unknown++
			}
		}
		e.rows, e.Lines = append(e.rows, row), append(e.Lines, row.Line)
	}
	if unknown > maxUnknownTopics {
		return nil, append(faults, tooMany(unknown))
	}
	for _, e := range entries {
		if table.Protocol {
			e.leaveIfHeld(plan.Heads)
		}
		if title, err := record.TopicID(e.rows[0].Title); err == nil && known[title] == "" && byTopic[title] == nil {
			known[title] = e.Base.Topic
		}
	}
	for _, e := range entries {
		for i, row := range e.rows {
			if id, err := known.find(row.ReplacedBy); err == nil {
				e.rows[i].ReplacedBy = id
			}
		}
	}
	return entries, faults
}

func tidy(row wire.Row) wire.Row {
	for _, cell := range []*string{&row.Patient, &row.Topic, &row.Title, &row.Text, &row.Action, &row.From, &row.Until, &row.Review, &row.Tell, &row.Also, &row.Audience, &row.ReplacedBy, &row.Version} {
		*cell = strings.TrimSpace(Text(*cell))
	}
	return row
}

// leaveIfHeld keeps a protocol off a topic that the patient has or had, however it is spelled.
func (e *entry) leaveIfHeld(heads []record.Revision) {
	b := &e.Base
	for _, head := range heads {
		for _, name := range []string{e.rows[0].Topic, e.rows[0].Title} {
			if b.Current.Version == 0 && name != "" && (speech.SameTopic(name, head.Topic) || speech.SameTopic(name, head.Title)) {
				b.Topic, b.Current = head.Topic, head
			}
		}
	}
	if b.Current.Version > 0 {
		e.Skip = SkipProtocol
	}
}

// decide finds whether the rows change their topic, and to what. The version is checked
// only if they do, so that a table which was applied can be applied again.
func (e *entry) decide(dates dates, table wire.SetDraft) {
	if e.isExport() {
		e.Skip = SkipSame
		return
	}
	e.read(dates)
	if e.checkOvertaken(); len(e.faults) > 0 {
		return
	}
	b, current := e.Base, e.Base.Current
	e.Draft.DropStages, e.Findings = table.DropStages, e.surprises()
	d := e.Draft
	d.Expect = nil
	// Neither the way a name is typed nor an end date that has passed makes rows differ.
	probe := d
	probe.Topic, probe.EndsAt = b.Topic, cmp.Or(d.EndsAt, typeDate(current.EndsAt, b.Zone, ParseDeadline))
	if current.Action == record.Withdraw && d.Action == record.Withdraw {
		d.Text, d.ReplacedBy = cmp.Or(d.Text, current.Text), cmp.Or(d.ReplacedBy, current.ReplacedBy)
		probe.Text, probe.ReplacedBy = d.Text, d.ReplacedBy
	}
	if current.Version > 0 {
		if c, err := alone(probe, b); err == nil && Same(c, current.Claims, b.Now) {
			e.Skip = SkipSame
			return
		}
	}
	switch expect := e.Draft.Expect; {
	case expect != nil && *expect != current.Version:
		e.fault(0, "version", wire.CodeConflict, "version is %d, but %s is at version %d; read its present words, and give that version if the change still applies", *expect, b.Topic, current.Version)
	case expect == nil && current.Action == record.Withdraw && d.Action == record.Set:
		e.fault(0, "version", wire.CodeConflict, "version is empty, and %s was withdrawn; to bring it back give version %d, or else delete its rows", b.Topic, current.Version)
	case len(b.Diverged) > 0:
		e.fault(0, "topic", wire.CodeDiverged, "topic %s has diverged: a device holds a revision that the relay has lost; resolve that by publishing it alone", b.Topic)
	default:
		if c, err := alone(d, b); err != nil {
			e.refuse(err)
		} else {
			e.Claims = c
		}
	}
}

// together checks the changes against the plan as they would leave it.
func together(writes []*entry, plan Plan, accept bool) []wire.RowFault {
	after, changed, unsound := Base{Now: plan.Now}, map[string]bool{}, map[string]bool{}
	for _, e := range writes {
		if changed[e.Base.Topic] = e.Claims.Version > 0; e.Claims.Version > 0 {
			after.Add(e.Claims)
		} else {
			unsound[e.Base.Topic] = true
		}
	}
	for _, head := range plan.Heads {
		if !changed[head.Topic] {
			after.Add(head.Claims)
		}
	}
	size := 0
	for _, e := range writes {
		b, c := &e.Base, e.Claims
		b.Others, b.Titles, b.Also, b.Internal = after.Others, after.Titles, after.Also, after.Internal
		if c.Version == 0 {
			c = e.wordsAlone()
		} else if err := checkBeside(c, e.Draft, *b); err != nil && !unsound[c.ReplacedBy] {
			e.refuse(err)
			e.Claims = record.Claims{}
		}
		if e.checkWording(c, accept); e.Claims.Version == 0 {
			continue
		}
		for _, f := range Warnings(c, *b) {
			f.Line = e.rows[e.first].Line
			e.Findings = append(e.Findings, f)
		}
		size += Size(c) + 256 // and its share of the request around it
	}
	chooseTells(writes, plan.Now)
	if size > wire.MaxSetBytes {
		return []wire.RowFault{{Detail: "the changes come to over 1 MiB, which is all that one change set holds; split the table"}}
	}
	return nil
}

// wordsAlone returns enough of a faulty topic's claims to check its wording too.
func (e *entry) wordsAlone() record.Claims {
	d := e.Draft
	c := record.Claims{Action: d.Action, Text: d.Text, Title: titleFor(d, e.Base.Current.Title), IssuedAt: e.Base.Now.Unix()}
	for _, s := range d.Stages[:min(len(d.Stages), record.MaxStages)] {
		c.Stages = append(c.Stages, record.Stage{Text: s.Text})
	}
	if d.EndsAt != "" {
		c.EndsAt = e.Base.Now
	}
	if slices.ContainsFunc(timeline(c), func(s record.Stage) bool { return record.CheckText("", s.Text, record.MaxTextLength) != nil }) {
		return record.Claims{}
	}
	return c
}

// chooseTells fills each empty tell. A new topic waits to be asked for, so that an admission
// is not read out. But a set that stops one thing and starts another is announced whole:
// a patient who heard only half of it would take both drugs, or neither.
func chooseTells(writes []*entry, now time.Time) {
	stops := func(e *entry) bool { return corrects(e.Claims, e.Base.Current.Claims, now) }
	starts := func(e *entry) bool {
		current := e.Base.Current
		return e.Claims.Audience == record.User && e.Claims.StateAt(now) == record.Active && (current.Version == 0 || current.StateAt(now) != record.Active)
	}
	swap := slices.ContainsFunc(writes, stops) && slices.ContainsFunc(writes, starts)
	replaces := map[string]record.Tell{}
	for _, e := range writes {
		if target := e.Claims.ReplacedBy; target != "" && e.Claims.Tell == record.TellNow {
			replaces[target] = record.TellNow
		} else if target != "" {
			replaces[target] = cmp.Or(replaces[target], record.TellNext)
		}
	}
	for _, e := range writes {
		switch c := &e.Claims; {
		case c.Tell != "" || c.Audience != record.User:
		case replaces[c.Topic] != "":
			c.Tell = replaces[c.Topic]
		case c.ReplacedBy != "" || swap && (stops(e) || starts(e)):
			c.Tell = record.TellNext
		case c.Version == 1:
			c.Tell = record.TellAsked
		}
	}
}
