package main

import (
	"cmp"
	"errors"
	"time"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// dryRun shows a preview, and fails if publishing would be refused.
func (a *app) dryRun(p wire.Preview, d wire.Draft) error {
	needsResolve := len(p.Diverged) > 0 && !d.Resolve
	err := a.report(p, func(out printer) {
		if p.Blocked || needsResolve {
			out.revised("Would refuse", p, d)
		} else {
			out.revised("Would publish", p, d)
		}
		out.findings(p.Findings)
		if needsResolve {
			if p.Current != nil {
				out.line("The relay has %s:", byline(*p.Current, zoneOf(p.Patient.Timezone)))
				out.revision(*p.Current, zoneOf(p.Patient.Timezone))
			}
			out.divergences(p.Diverged, zoneOf(p.Patient.Timezone))
		}
		if p.Claims.Audience == record.User {
			out.speech(p)
		}
	})
	switch {
	case p.Blocked:
		return hinted(errors.New("this would be refused for its wording"), adviceOnWording(p.Findings))
	case needsResolve:
		return hinted(errors.New("this would be refused, because a device holds a revision that the relay has lost"), adviceOnDivergence)
	}
	return err
}

func (p printer) speech(preview wire.Preview) {
	p.line("")
	p.line("Someone asking for the first time would hear:")
	p.said(preview.Answer, preview.Spoken)
	if len(preview.Listeners) == 0 {
		p.line("This patient has no device, so you would have to tell them yourself.")
	}
	for _, l := range preview.Listeners {
		switch who := listenerName(l.Label, l.Listener); {
		case l.Retraction != "":
			p.line("%s would say:", who)
			p.said(cmp.Or(l.Speech, l.Retraction), l.Spoken)
		case l.Listener == "":
			p.line("%s has reported nothing on this topic.", who)
		default:
			p.line("%s would have nothing to take back.", who)
		}
	}
	p.stageSpeech(preview.Stages, zoneOf(preview.Patient.Timezone))
}

func (p printer) stageSpeech(stages []wire.StageSpeech, zone *time.Location) {
	for _, s := range stages {
		if s.Speech != "" {
			p.line("From %s, someone who had the words before would hear:", when(s.From, zone))
			p.said(s.Speech, s.Spoken)
		}
	}
}

// said shows speech, and its spoken form if that differs.
func (p printer) said(text, spoken string) {
	p.quote(text)
	if spoken != "" && spoken != text {
		p.line("Aloud, that is:")
		p.quote(spoken)
	}
}
