package main

import (
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type publishCmd struct {
	topicArgs
	Text       string `arg:"" help:"The words to be spoken, or - to read them from standard input."`
	Audience   string `placeholder:"user|assistant" help:"For a new topic: user (spoken, the default) or assistant (never spoken)."`
	StaleAfter string `placeholder:"DATE" help:"The review date, or none. The default is the topic's present one."`
	Ends       string `placeholder:"DATE" help:"The last day it applies, or none. The default is the topic's present one."`
	reviseFlags
	waitFlags
}

func (c *publishCmd) Run(a *app) error {
	return a.revise(c.topicArgs, c.reviseFlags, c.waitFlags, wire.Draft{
		Action: record.Set, Text: c.Text, Audience: record.Audience(c.Audience), StaleAfter: c.StaleAfter, EndsAt: c.Ends,
	})
}
