package main

import (
	"errors"
	"strconv"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type protocolCmd struct {
	Add    protocolAddCmd    `cmd:"" help:"Check a plan table, and keep it for the team." example:"protocol add hip-replacement hip.csv"`
	List   protocolListCmd   `cmd:"" help:"List the team's protocols and the examples." example:"protocol list"`
	Show   protocolShowCmd   `cmd:"" help:"Print a protocol as a CSV table." example:"protocol show example-hip-replacement"`
	Remove protocolRemoveCmd `cmd:"" help:"Remove a protocol. No patient's plan changes." example:"protocol remove hip-replacement"`
}

type protocolArg struct {
	Name typedID `arg:"" help:"The protocol's name."`
}

type protocolAddCmd struct {
	protocolArg
	File          string `arg:"" help:"A plan table, CSV or XLSX, or - for standard input. Its dates are like day 14."`
	Title         string `placeholder:"NAME" env:"UNSAY_PROTOCOL_TITLE" help:"What the list calls it."`
	Replace       bool   `help:"Take the place of a protocol of this name."`
	AcceptWording bool   `help:"Keep words that the wording checks refuse. Whoever applies it must accept them too."`
}

func (c *protocolAddCmd) Run(a *app) error {
	table, err := a.readTable(c.File)
	if err != nil {
		return err
	}
	if len(table.Faults) > 0 {
		a.log.faults(table.Faults)
		return errors.New("the file has faults, so it was not kept")
	}
	p, err := ask(a, anyone, func(relay *client.Client) (wire.Protocol, error) {
		return relay.AddProtocol(a.ctx, string(c.Name), wire.ProtocolDraft{Title: c.Title, Rows: table.Rows, Replace: c.Replace, AcceptWording: c.AcceptWording})
	})
	if client.HasCode(err, wire.CodeConflict) {
		return hinted(err, "To replace it, add --replace.")
	} else if err != nil {
		return err
	}
	return a.report(p, func(out printer) {
		out.line("Kept %s, with %s. Use it with unsayctl apply --protocol %[1]s --patient ID --start DATE.", p.Name, count(p.Topics, "topic"))
	})
}

type protocolListCmd struct{}

func (protocolListCmd) Run(a *app) error {
	all, err := ask(a, anyone, func(relay *client.Client) ([]wire.Protocol, error) { return relay.Protocols(a.ctx) })
	if err != nil {
		return err
	}
	return a.report(all, func(out printer) {
		rows := [][]string{{"NAME", "TOPICS", "TITLE", "ADDED", "BY"}}
		for _, p := range all {
			rows = append(rows, []string{p.Name, strconv.Itoa(p.Topics), p.Title, when(p.AddedAt, nil), p.AddedByName})
		}
		out.table(rows)
	})
}

type protocolShowCmd struct{ protocolArg }

func (c *protocolShowCmd) Run(a *app) error {
	p, err := ask(a, anyone, func(relay *client.Client) (wire.Protocol, error) { return relay.Protocol(a.ctx, string(c.Name)) })
	if err != nil {
		return err
	}
	if a.json {
		return a.out.json(p)
	}
	if p.Title != "" {
		a.log.line("%s", p.Title)
	}
	return a.out.csv(p.Rows)
}

type protocolRemoveCmd struct{ protocolArg }

func (c *protocolRemoveCmd) Run(a *app) error {
	_, err := ask(a, anyone, func(relay *client.Client) (struct{}, error) {
		return struct{}{}, relay.RemoveProtocol(a.ctx, string(c.Name))
	})
	if err != nil {
		return err
	}
	return a.report(map[string]typedID{"removed": c.Name}, func(out printer) { out.line("Removed %s. No patient's plan has changed.", c.Name) })
}
