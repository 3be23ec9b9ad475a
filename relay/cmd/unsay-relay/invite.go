package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/shared/wire"
)

type inviteCmd struct {
	URL       baseURL       `required:"" help:"The address at which the admin will reach the relay."`
	Label     string        `default:"Admin" help:"The admin's label in the list of members."`
	Name      string        `env:"UNSAY_INVITE_NAME" help:"Who the admin is."`
	ExpiresIn time.Duration `default:"72h" help:"How long the invite lasts, up to 720h."`
	storeFlags
}

// Run is also how a relay that has lost its last admin gets another.
func (c *inviteCmd) Run(a *app) error {
	label, err := access.CleanName("--label", c.Label, access.MaxLabelLength)
	name := c.Name
	if err == nil && name != "" {
		name, err = access.CleanName("--name", name, access.MaxLabelLength)
	}
	switch {
	case err != nil:
		return err
	case c.URL == "":
		return errors.New("--url is empty; give the relay's address, such as http://127.0.0.1:8080")
	case c.ExpiresIn <= 0 || c.ExpiresIn > access.MaxLifetime:
		return errors.New("--expires-in must be more than 0s and at most 720h")
	}
	keys, err := c.keyring()
	if err != nil {
		return err
	}
	secret, err := access.Invite{Role: wire.Admin, Label: label, Name: name, ExpiresAt: access.Expiry(c.ExpiresIn)}.Secret(keys)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.out, wire.Invite{Relay: string(c.URL), Secret: secret}.URL())
	return err
}
