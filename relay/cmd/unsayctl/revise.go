package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// reviseFlags are shared by publish, confirm and withdraw.
type reviseFlags struct {
	Expect        *record.Version `placeholder:"VERSION" help:"Go ahead only if the topic is at this version; 0 for a new topic."`
	Stage         int             `placeholder:"N" help:"With --expect: how many of that version's stages had started when you read it."`
	Title         string          `placeholder:"NAME" help:"The topic's name as people write and hear it, or none. The default is its present one."`
	Also          []string        `sep:"|" placeholder:"WORDS" help:"What else the patient may call it, such as 'water tablets'. Repeat it for up to 10, or give none. The default is its present ones."`
	AcceptWording bool            `help:"Publish words that the wording checks refuse."`
	KeepStages    bool            `xor:"stages" help:"Keep the stages that are still to come. Confirm does so unasked."`
	DropStages    bool            `xor:"stages" help:"Drop the stages that are still to come. Withdraw does so unasked."`
	Resolve       bool            `help:"Replace the lost revision that a diverged device holds."`
	DryRun        bool            `help:"Publish nothing: show the findings and what each listener would hear."`
	RetryFor      time.Duration   `default:"30s" help:"How long to keep sending when the relay is busy or its answer is lost."`
}

// tellFlag is shared by publish and withdraw.
type tellFlag struct {
	Tell record.Tell `placeholder:"now|next|asked" help:"When a patient who has not asked is told: now (at any hour), next (at the next chance) or asked (only if they ask). Old words are corrected whichever you choose."`
}

var tellNotes = map[record.Tell]string{
	record.TellNow:   "The patient is to be told now, at any hour.",
	record.TellNext:  "The patient is to be told at the next chance: with their next answer, or unasked outside quiet hours.",
	record.TellAsked: "The patient is to be told when they ask.",
}

// published is the result of publish, confirm and withdraw.
type published struct {
	Patient string `json:"patient"`
	Topic   string `json:"topic"`
	wire.Published
	SameWords bool           `json:"sameWords"`
	Delivery  *wire.Delivery `json:"delivery,omitempty"` // the last that --wait saw
}

// revise has the relay read d, checks what it made of it, then signs and posts that.
func (a *app) revise(target topicArgs, flags reviseFlags, wait waitFlags, d wire.Draft) error {
	ids, err := a.as(authors)
	if err != nil {
		return err
	}
	author, patient := ids[0], string(target.Patient)
	relay := author.client()
	if d.Text, err = a.argOrStdin(d.Text); err != nil {
		return err
	}
	d.Topic, d.Title, d.Text = cmp.Or(d.Topic, string(target.Topic)), flags.Title, draft.Text(d.Text)
	d.Also, d.KeepStages, d.DropStages = flags.Also, flags.KeepStages, flags.DropStages
	d.Expect, d.AcceptWording, d.Resolve = flags.Expect, flags.AcceptWording, flags.Resolve
	if err := record.CheckText("text", d.Text, record.MaxTextLength); err != nil {
		return a.unpublished(err, relay, patient)
	}

	var preview wire.Preview
	try := func() (again bool, err error) {
		preview, err = relay.Preview(a.ctx, patient, d)
		return busy(err), err
	}
	err = a.retry(flags.RetryFor, try)
	if p, ok := errors.AsType[*wire.Problem](err); ok && (p.Field == "topic" || p.Field == "expect" && p.Current == nil) {
		// No topic has this id, but one may have the name as its title.
		if plan, _ := relay.Plan(a.ctx, patient); target.Topic.in(plan) != string(target.Topic) {
			d.Topic = target.Topic.in(plan)
			err = a.retry(flags.RetryFor, try)
		}
	}
	if err == nil && d.Expect != nil && preview.Current != nil && d.Action != record.Withdraw {
		err = atStage(*preview.Current, flags.Stage)
	}
	if err == nil {
		err = a.weighLost(preview, d)
	}
	var claims record.Claims
	if err == nil {
		claims, err = checkDraft(preview, patient, d)
	}
	if err != nil {
		return a.unpublished(err, relay, patient)
	}
	if flags.DryRun {
		return a.dryRun(preview, d)
	}

	jws, err := record.Sign(claims, author.Member, author.key())
	if err != nil {
		return err
	}
	var answer wire.Published
	unsure, err := a.post(flags.RetryFor, func() (err error) {
		answer, err = relay.PublishWith(a.ctx, patient, jws, client.PublishOptions{Tell: preview.TellBeside, DropStages: preview.DropStages})
		return err
	})
	if unsure {
		return &failure{code: exitUnknown, err: fmt.Errorf("version %d may or may not have been published: %w", claims.Version, err), next: []string{
			"When the relay is back, run this command again: the same words interrupt nobody twice. If it cannot wait, telephone the patient.",
		}}
	}
	if err != nil {
		return a.unpublished(err, relay, patient)
	}

	answer.Warnings = preview.Findings // the relay's own, and those about dates
	result := published{Patient: patient, Topic: claims.Topic, Published: answer, SameWords: preview.SameWords}
	a.log.findings(preview.Findings)
	if !a.json {
		a.out.revised("Published", preview, d)
	}
	if wait.Wait {
		result.Delivery, err = a.await(relay, claims, answer, wait.WaitTimeout)
	}
	if a.json {
		if err := a.out.json(result); err != nil { // failing would say that nothing was published
			a.log.line("Version %d was published, but could not be printed: %v", result.Version, err)
		}
	}
	return err
}

// atStage refuses a revision whose words are no longer those that were read, though its version is.
func atStage(r wire.Revision, read int) error {
	if r.Stage == read {
		return nil
	}
	return &wire.Problem{Status: http.StatusConflict, Code: wire.CodeConflict, Field: "stage", Current: &r, Detail: "A stage of this topic has started, so its words may not be those that you read."}
}

// expecting returns the flags that name a revision's present words.
func expecting(version record.Version, stage int) string {
	if stage == 0 {
		return fmt.Sprint("--expect ", version)
	}
	return fmt.Sprint("--expect ", version, " --stage ", stage)
}

func (a *app) unpublished(err error, relay *client.Client, patient string) error {
	f := &failure{err: err, next: []string{"Nothing was published."}}
	p, ok := errors.AsType[*wire.Problem](err)
	switch {
	case ok && p.Code == wire.CodeNotFound && p.Field != "topic":
		f.next = append(f.next, "Check the id with unsayctl patient list. An admin can give you a patient with unsayctl grant.")
	case ok && p.Current != nil:
		if plan, err := relay.Plan(a.ctx, patient); err == nil {
			f.zone = zoneOf(plan.Patient.Timezone)
		}
	}
	return f
}

// revised shows whose instruction it is, and the dates as they were understood.
func (p printer) revised(verb string, preview wire.Preview, d wire.Draft) {
	c, zone := preview.Claims, zoneOf(preview.Patient.Timezone)
	note := ""
	switch {
	case c.Version == 1:
		note = " It is a new topic."
	case preview.SameWords && (c.Tell == record.TellNow || c.Tell == record.TellNext):
		note = " The words are the same, so it interrupts nobody who has had them."
	case preview.SameWords:
		note = " The words are the same, so it interrupts nobody."
	}
	p.line("%s %s version %d for %s.%s", verb, c.Topic, c.Version, identify(preview.Patient), note)
	p.claims(c, zone)
	if d.Tell != "" {
		p.line("%s", tellNotes[d.Tell])
	}
	if d.Resolve && len(preview.Diverged) > 0 {
		p.line("It replaces what these devices hold.")
		p.divergences(preview.Diverged, zone)
	}
}
