package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/relay/internal/plantable"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// applyLanes is how many patients are under way at once: as many reads as a relay runs for one member.
const applyLanes = 4

type applyCmd struct {
	File          string            `arg:"" optional:"" help:"A plan table, CSV or XLSX, or - for standard input."`
	Protocol      typedID           `placeholder:"NAME" help:"Apply this protocol in place of a file. It alters no topic that the patient has."`
	Patient       typedID           `placeholder:"ID" env:"UNSAY_APPLY_PATIENT" help:"Whose plan it is, if the table has no patient column."`
	Start         string            `placeholder:"DATE" help:"The date that is day 0."`
	Fill          map[string]string `mapsep:"none" placeholder:"BLANK=WORDS" help:"Put these words for [BLANK]. Repeat it for each blank."`
	AcceptWording bool              `help:"Publish words that the wording checks refuse."`
	DropStages    bool              `help:"A topic with one row is meant to lose its future stages."`
	DryRun        bool              `help:"Publish nothing: show every change and fault, and what each listener would hear."`
	RetryFor      time.Duration     `default:"30s" help:"How long to keep sending when the relay is busy or its answer is lost."`
}

// Validate is called by kong.
func (c *applyCmd) Validate() error {
	switch {
	case (c.File == "") == (c.Protocol == ""):
		return errors.New("give either a file or --protocol")
	case c.Protocol != "" && c.Patient == "":
		return errors.New("--protocol needs --patient")
	}
	return nil
}

func (c *applyCmd) Run(a *app) error {
	ids, err := a.as(authors)
	if err != nil {
		return err
	}
	table, err := c.read(a, ids[0].client())
	if err != nil {
		return hinted(err, "Nothing was published.")
	}
	patients, rows, faults := c.byPatient(table.Rows)
	run := applied{Faults: append(table.Faults, faults...), Patients: make([]patientResult, len(patients))}
	a.log.faults(run.Faults)

	// With a fault in the file, nobody's rows are known to be whole. They are only checked.
	checkOnly := len(run.Faults) > 0
	lane, terminal := *a, &firstLine{w: a.log.w}
	lane.log = printer{terminal}
	var next atomic.Int64
	var halted atomic.Bool
	done := make([]chan struct{}, len(patients))
	for i := range done {
		done[i] = make(chan struct{})
	}
	var lanes sync.WaitGroup
	for range applyLanes {
		lanes.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(patients); i = int(next.Add(1)) - 1 {
				r := &run.Patients[i]
				if r.Patient, r.Status = patients[i], statusNotTried; !halted.Load() && a.ctx.Err() == nil {
					if err := c.applyTo(&lane, ids[0], rows[r.Patient], checkOnly, r); err != nil {
						r.Error = err.Error()
						halted.CompareAndSwap(false, hopeless(err))
					}
				}
				close(done[i])
			}
		})
	}
	for i := range patients {
		<-done[i]
		terminal.while(func() { a.showResult(&run.Patients[i], c.DryRun, len(patients) == 1) })
	}
	lanes.Wait()
	return a.finish(run, c.DryRun)
}

// hopeless reports whether the other patients would fail in the same way.
func hopeless(err error) bool {
	p, refused := errors.AsType[*wire.Problem](err)
	return !refused || shutOut(err) || busy(err) || p.Code == wire.CodeOutcomeUnknown
}

func (c *applyCmd) read(a *app, relay *client.Client) (table wire.Table, err error) {
	if c.Protocol == "" {
		table, err = a.readTable(c.File)
	} else {
		err = a.retry(c.RetryFor, func() (again bool, err error) {
			p, err := relay.Protocol(a.ctx, string(c.Protocol))
			if table.Rows = p.Rows; p.Example {
				a.log.line("Warning: %s is invented, and is not clinical advice.", p.Name)
			}
			return busy(err), err
		})
	}
	if err != nil {
		return table, err
	}
	var pairs []string
	for blank, words := range c.Fill {
		blank = "[" + strings.Trim(blank, "[]") + "]"
		if strings.TrimSpace(words) == "" || !slices.ContainsFunc(table.Rows, func(r wire.Row) bool { return strings.Contains(r.Text, blank) }) {
			return table, fmt.Errorf("--fill has no words for %s, or no row has that blank; give it as the table spells it, then = and the words", blank)
		}
		pairs = append(pairs, blank, words)
	}
	filler := strings.NewReplacer(pairs...)
	for i := range table.Rows {
		table.Rows[i].Text = filler.Replace(table.Rows[i].Text)
	}
	return table, nil
}

// readTable reads a plan table, and says what of the file was passed over.
func (a *app) readTable(path string) (wire.Table, error) {
	file, err := a.readTableFile(path)
	if err != nil {
		return wire.Table{}, err
	}
	if json.Valid(file) {
		return wire.Table{}, errors.New("this is JSON, and not a plan table; for FHIR, run unsayctl import, check the table that it prints, and give that")
	}
	table := plantable.Read(file, plantable.Options{Now: time.Now()})
	for _, note := range slices.Concat(table.Warnings, table.LeftOut) {
		a.log.line("Warning: %s", note)
	}
	return table, nil
}

// byPatient deals the rows out, keeping the patients in the order of the file.
func (c *applyCmd) byPatient(all []wire.Row) (patients []string, rows map[string][]wire.Row, faults []wire.RowFault) {
	if c.Patient == "" && len(all) > 0 && !slices.ContainsFunc(all, func(r wire.Row) bool { return r.Patient != "" }) {
		return nil, nil, []wire.RowFault{{Detail: "the table names no patient; give --patient, or add a patient column"}}
	}
	rows = map[string][]wire.Row{}
	for _, row := range all {
		id, err := record.ParseID(cmp.Or(row.Patient, string(c.Patient)))
		switch {
		case row.Patient == "" && c.Patient == "":
			err = errors.New("patient is empty; give the patient's id in every row")
		case err == nil && c.Patient != "" && id != string(c.Patient):
			err = fmt.Errorf("patient is %s, and --patient is %s; leave out the flag, or the column", id, c.Patient)
		}
		if err != nil {
			faults = append(faults, wire.RowFault{Line: row.Line, Column: "patient", Detail: err.Error()})
			continue
		}
		if rows[id] == nil {
			patients = append(patients, id)
		}
		rows[id] = append(rows[id], row)
	}
	return patients, rows, faults
}

// applyTo previews, checks, signs and posts one patient's rows, and says in r how far it got.
func (c *applyCmd) applyTo(a *app, author identity, rows []wire.Row, checkOnly bool, r *patientResult) error {
	relay, table := author.client(), wire.SetDraft{Rows: rows, Start: c.Start, Protocol: c.Protocol != "", AcceptWording: c.AcceptWording, DropStages: c.DropStages}
	r.Status = statusRefused
	var preview wire.SetPreview
	err := a.retry(c.RetryFor, func() (again bool, err error) {
		preview, err = relay.PreviewSet(a.ctx, r.Patient, table)
		return busy(err), err
	})
	if err != nil {
		return err
	}
	if r.Preview, r.Faults = &preview, preview.Faults; len(r.Faults) > 0 {
		return nil
	}
	claims, err := checkTable(preview, r.Patient, table)
	switch {
	case err != nil:
		r.Preview = nil
		return err
	case checkOnly:
		r.Status = statusNotTried
		return nil
	case len(claims) == 0:
		r.Status = statusUnchanged
		return nil
	case c.DryRun:
		r.Status = statusWouldApply
		return nil
	}
	set := wire.ChangeSet{Tell: map[string]record.Tell{}}
	for i, change := range preview.Changes {
		jws, err := record.Sign(claims[i], author.Member, author.key())
		if err != nil {
			return err
		}
		if set.Revisions = append(set.Revisions, jws); change.TellBeside != "" {
			set.Tell[claims[i].Topic] = change.TellBeside
		}
		if change.DropStages {
			set.DropStages = append(set.DropStages, claims[i].Topic)
		}
	}
	unsure, err := a.post(c.RetryFor, func() error {
		answer, err := relay.PublishSet(a.ctx, r.Patient, set)
		r.Revisions = answer.Revisions
		return err
	})
	if unsure {
		r.Status = statusUnknown
	} else if err == nil {
		r.Status = statusApplied
	}
	return err
}

// firstLine lets only one lane say that it is trying again, and never amid a result.
type firstLine struct {
	mu   sync.Mutex
	w    io.Writer
	said bool
}

func (f *firstLine) Write(line []byte) (n int, err error) {
	f.while(func() {
		if !f.said {
			_, err = f.w.Write(line)
		}
		f.said = true
	})
	return len(line), err
}

func (f *firstLine) while(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}
