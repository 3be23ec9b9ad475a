package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/plantable"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type importCmd struct {
	File    string  `arg:"" help:"FHIR R4 JSON, or a CSV or XLSX table to see as it is read. - is standard input."`
	Patient typedID `help:"Ask the relay who this patient is, and point out what is about someone else." placeholder:"ID" env:"UNSAY_IMPORT_PATIENT"`
}

func (c *importCmd) Run(a *app) error {
	file, err := a.readTableFile(c.File)
	if err != nil {
		return err
	}
	options := plantable.Options{Now: time.Now()}
	if c.Patient != "" {
		plan, err := patientArg{c.Patient}.plan(a)
		if err != nil {
			return err
		}
		options.Patient = plan.Patient
	}
	table := plantable.Read(file, options)
	for _, line := range table.LeftOut {
		a.log.line("Left out: %s", line)
	}
	for _, line := range table.Warnings {
		a.log.line("Warning: %s", line)
	}
	for _, f := range table.Faults {
		a.log.line("%s%s", placeOf(f), f.Detail)
	}
	if a.json {
		err = a.out.json(table)
	} else if len(table.Faults) == 0 {
		err = a.out.csv(table.Rows)
	}
	if len(table.Faults) > 0 {
		return errors.Join(err, fmt.Errorf("%s has %s", c.File, count(len(table.Faults), "fault")))
	}
	a.log.line("%s. Nothing was published: read each one, settle any [CHECK: …], then run unsayctl apply.", count(len(table.Rows), "row"))
	return err
}

// readTableFile reads a file, or for "-" the standard input, as far as shows that it is too long.
func (a *app) readTableFile(name string) ([]byte, error) {
	text, err := a.interruptibly(func() (string, error) {
		from := a.in
		if name != "-" {
			f, err := os.Open(name)
			if err != nil {
				return "", hinted(err, "Check the file's name and folder.")
			}
			defer f.Close()
			from = f
		}
		data, err := io.ReadAll(io.LimitReader(from, wire.MaxTableBytes+1))
		return string(data), err
	})
	return []byte(text), err
}

// placeOf starts a line about a fault.
func placeOf(f wire.RowFault) string {
	switch {
	case f.Line == 0:
		return ""
	case f.Column == "":
		return fmt.Sprintf("Row %d: ", f.Line)
	}
	return fmt.Sprintf("Row %d, column %s: ", f.Line, f.Column)
}

// csv prints a plan table. Only what no instruction may hold is made inert, so that the table can be applied again.
func (p printer) csv(rows []wire.Row) error {
	var b strings.Builder
	for _, r := range string(plantable.Write(rows)) {
		if unprintable(r) && record.CheckText("text", string(r), 1) != nil {
			fmt.Fprintf(&b, "[%U]", r) // a blank, so that it is never spoken
		} else {
			b.WriteRune(r)
		}
	}
	_, err := io.WriteString(p.w, b.String())
	return err
}
