package main

import (
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type confirmCmd struct {
	topicArgs
	StaleAfter string `required:"" placeholder:"DATE" help:"The new review date, or none."`
	Ends       string `placeholder:"DATE" help:"A new last day, or none. The default is the topic's present one."`
	reviseFlags
}

func (c *confirmCmd) Run(a *app) error {
	return a.revise(c.topicArgs, c.reviseFlags, waitFlags{}, wire.Draft{Action: record.Set, Confirm: true, StaleAfter: c.StaleAfter, EndsAt: c.Ends})
}
