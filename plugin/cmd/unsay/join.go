package main

import (
	"encoding/json"
	"fmt"

	"github.com/unsay/unsay/shared/wire"
)

type joinCommand struct {
	Invite string `arg:"" help:"The invite link, in quotes." env:"UNSAY_INVITE"`
	Moved  bool   `help:"The relay has a new address: keep this home and what its listeners were told." env:"UNSAY_MOVED"`
	JSON   bool   `help:"Print JSON." env:"UNSAY_JSON"`
}

func (c joinCommand) Run(env environment) error {
	invite, err := wire.ParseInvite(c.Invite)
	if err != nil {
		return err
	}
	e, err := env.home.Join(env.ctx, invite, c.Moved)
	if err != nil {
		return err
	}
	_, _ = e.Client().Me(env.ctx) // ends this home's earlier membership; if it fails, the first connection does
	if c.JSON {
		return json.NewEncoder(env.stdout).Encode(map[string]string{"member": e.Member, "label": e.Label, "patient": e.Patient, "relay": e.Relay})
	}
	_, err = fmt.Fprintf(env.stdout, "Joined %s as %q, a device of %s.\nNext, run unsay doctor for the config and the prompt to paste into your host.\n", e.Relay, e.Label, e.Patient)
	return err
}
