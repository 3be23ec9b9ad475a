package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"

	"github.com/unsay/unsay/relay/internal/alert"
)

// alertFlags are plain strings, so that no error of the parser's quotes one.
type alertFlags struct {
	Alert          []string `placeholder:"WAIT=URL" help:"Whom to tell once a patient has been on the worklist for WAIT: 0s=https://hooks.example/unsay or 30m=mailto:oncall@example.org. Repeat it for more steps. Webhooks are signed with UNSAY_ALERT_SECRET."`
	SMTP           string   `name:"smtp" placeholder:"URL" help:"The server for mailto: alerts: smtp://USER:PASSWORD@HOST:587?from=ADDRESS, or smtps://."`
	AlertHeartbeat string   `placeholder:"URL" help:"An outside monitor for serve to ping each minute, for as long as alerting works."`
}

func (f alertFlags) plan() (alert.Plan, error) {
	return alert.Settings{Alerts: f.Alert, SMTP: f.SMTP, Heartbeat: f.AlertHeartbeat, Secret: os.Getenv("UNSAY_ALERT_SECRET")}.Plan()
}

// alertLink returns the console's home page, and warns of what would keep an alert from helping.
func (c *serveCmd) alertLink(a *app, plan alert.Plan, listening *net.TCPAddr) string {
	link := string(c.PublicURL)
	if link == "" {
		scheme, host := "http://", listening.IP.String()
		if c.TLSCert != "" {
			scheme = "https://"
		}
		if name, err := os.Hostname(); err == nil && listening.IP.IsUnspecified() {
			host = name
		}
		link = scheme + net.JoinHostPort(host, strconv.Itoa(listening.Port))
	}
	if len(plan.Targets) == 0 {
		a.log.Warn("this node alerts nobody, so a patient who needs a call may wait until someone looks at the worklist; set --alert")
	} else if c.PublicURL == "" {
		a.log.Warn("alerts will link to the address that this node listens on; set --public-url to the one that staff use", "link", link+"/")
	}
	return link + "/"
}

type alertTestCmd struct {
	PublicURL baseURL `placeholder:"URL" help:"The relay's address, for the link in the message."`
	alertFlags
	storeFlags
}

// Run leaves the heartbeat alone: a ping would say that a relay is alerting.
func (c *alertTestCmd) Run(a *app) error {
	plan, err := c.plan()
	if err != nil {
		return err
	} else if len(plan.Targets) == 0 {
		return errors.New("there is nobody to send a test to: give the --alert flags, or UNSAY_ALERT, that serve has")
	}
	link := string(c.PublicURL)
	if link != "" {
		link += "/"
	}
	failures := make([]error, len(plan.Targets))
	var sending sync.WaitGroup
	for i, t := range plan.Targets {
		sending.Go(func() { failures[i] = t.Test(a.ctx, link) })
	}
	sending.Wait()
	for i, t := range plan.Targets {
		outcome := "accepted"
		if failures[i] != nil {
			outcome = "FAILED: " + failures[i].Error()
		}
		fmt.Fprintf(a.out, "%s, after %v: %s\n", t.Label, t.After, outcome)
	}
	if plan.Heartbeat != nil {
		fmt.Fprintln(a.out, "heartbeat: not tested, since a ping would tell the monitor that a relay is alerting")
	}
	if errors.Join(failures...) != nil {
		return errors.New("not every target accepted the test: put that right, and run this again")
	}
	fmt.Fprintln(a.notes, "Now ask whoever is on call whether it reached them.")
	return nil
}
