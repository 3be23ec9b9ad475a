package main

import (
	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type publishCmd struct {
	patientArg
	Topic      topicName `arg:"" help:"The topic: weight_bearing, or 'Weight bearing'. A name such as 'DVT prevention' is also its title."`
	Text       string    `arg:"" help:"The words to be spoken, or - to read them from standard input."`
	Audience   string    `placeholder:"user|assistant" help:"For a new topic: user (spoken, the default) or assistant (never spoken)."`
	StaleAfter string    `placeholder:"DATE" help:"The review date, or none. The default is the topic's present one."`
	Ends       string    `placeholder:"DATE" help:"The last day it applies, or none. The default is the topic's present one."`
	tellFlag
	reviseFlags
	waitFlags
}

func (c *publishCmd) Run(a *app) error {
	return a.revise(topicArgs{c.patientArg, c.Topic.id}, c.reviseFlags, c.waitFlags, wire.Draft{
		Topic: draft.ImpliedTitle(c.Topic.typed), Action: record.Set, Text: c.Text, Audience: record.Audience(c.Audience), StaleAfter: c.StaleAfter, EndsAt: c.Ends,
		Tell: c.Tell,
	})
}
