package main

import (
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type withdrawCmd struct {
	topicArgs
	Text       string `arg:"" optional:"" help:"What to do meanwhile, or - to read it from standard input."`
	ReplacedBy string `placeholder:"TOPIC" help:"The spoken topic that takes over. Its words are said with the withdrawal."`
	tellFlag
	reviseFlags
	waitFlags
}

func (c *withdrawCmd) Run(a *app) error {
	return a.revise(c.topicArgs, c.reviseFlags, c.waitFlags, wire.Draft{Action: record.Withdraw, Text: c.Text, Tell: c.Tell, ReplacedBy: c.ReplacedBy})
}
