package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

// trial is the throwaway ward that the assertions share, in order.
type trial struct {
	ctx     context.Context
	err     error  // the present assertion's first failure; the steps do nothing after it
	warning string // about the present assertion, which has neither passed nor failed

	tag            string // in every id and label, so that cleaning up finds them all
	patient, other string
	clinic         *rig.Clinic
	author         *rig.Author // of patient
	stranger       *rig.Author // of other
	device         rig.Member  // an ordinary one, with no plugin
	link           *rig.Proxy  // between host and the relay
	host           *rig.Host
	reporter       *rig.Host // reports playback, is granted internal notes, and reaches the relay directly
	closers        []func()

	first, latest rig.Written
	reply         rig.Reply
}

func newTrial(ctx context.Context) *trial {
	tag := "verify-" + strings.ToLower(rand.Text()[:10])
	return &trial{ctx: ctx, tag: tag, patient: tag + "-a", other: tag + "-b"}
}

func (t *trial) label(name string) string { return name + " " + t.tag }

func (t *trial) setUp(invite wire.Invite) error {
	var dir string
	t.step(func() (err error) { _, err = rig.PluginBinary.Path(); return err })
	t.step(func() (err error) { dir, err = os.MkdirTemp("", "unsay-verify-"); return err })
	t.closers = append(t.closers, func() { _ = os.RemoveAll(dir) })
	t.step(func() (err error) { t.clinic, err = rig.OpenClinic(invite.URL(), nil); return err })
	t.step(func() error { return errors.Join(t.clinic.AddPatient(t.patient), t.clinic.AddPatient(t.other)) })
	t.step(func() (err error) { t.author, err = t.clinic.NewAuthor(t.label("Your physio"), t.patient); return err })
	t.step(func() (err error) { t.stranger, err = t.clinic.NewAuthor(t.label("A stranger"), t.other); return err })
	t.step(func() (err error) {
		t.device, err = t.clinic.NewDevice(t.label("Bare device"), t.patient, false)
		return err
	})
	t.step(func() error { return t.startLink(invite.Relay) })
	t.step(func() (err error) {
		t.host, err = t.startHost("Speaker", t.link.URL, false, rig.HostConfig{Home: dir + "/speaker"})
		return err
	})
	t.step(func() (err error) {
		t.reporter, err = t.startHost("Reporter", invite.Relay, true, rig.HostConfig{Home: dir + "/reporter", Era: rig.Modern, Flags: []string{"--playback-reports"}})
		return err
	})
	return t.err
}

// startLink makes a way to the relay that can be broken. It speaks HTTP, so that the relay may be behind TLS.
func (t *trial) startLink(relay string) error {
	target, err := url.Parse(relay)
	if err != nil {
		return err
	}
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.SetURL(target) },
		ErrorLog: log.New(io.Discard, "", 0),
	})
	t.closers = append(t.closers, front.Close)
	if t.link, err = rig.StartProxy(front.Listener.Addr().String()); err == nil {
		t.closers = append(t.closers, t.link.Close)
	}
	return err
}

func (t *trial) startHost(name, via string, internal bool, config rig.HostConfig) (*rig.Host, error) {
	link, err := t.clinic.DeviceInvite(t.label(name), t.patient, internal)
	if err != nil {
		return nil, err
	}
	invite, err := wire.ParseInvite(link)
	if invite.Relay = via; err == nil {
		err = rig.Join(config.Home, invite.URL())
	}
	if err != nil {
		return nil, err
	}
	host, err := rig.StartHost(config)
	if err == nil {
		t.closers = append(t.closers, func() { _ = host.Close() })
	}
	return host, err
}

// cleanUp goes by names and not by what was seen to succeed, since an answer can be lost.
func (t *trial) cleanUp(out io.Writer) error {
	for _, end := range slices.Backward(t.closers) {
		end()
	}
	if t.clinic == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	defer cancel()
	err := t.remove(ctx)
	for ; err != nil && ctx.Err() == nil; time.Sleep(time.Second) {
		if again := t.remove(ctx); again == nil || ctx.Err() == nil {
			err = again
		}
	}
	if err != nil {
		return fmt.Errorf("cannot clean up (%w). With unsayctl, erase the patients %s and %s, and revoke the members labelled %s and the admin %s",
			err, t.patient, t.other, t.tag, t.clinic.Admin.ID)
	}
	fmt.Fprintf(out, "Cleaned up: the patients %s and %s are erased, and every member that this run made is revoked.\n", t.patient, t.other)
	return nil
}

func (t *trial) remove(ctx context.Context) error {
	admin := t.clinic.Admin
	members, err := admin.Members(ctx)
	if client.HasCode(err, wire.CodeRevoked) { // the last step worked, and its answer was lost
		return nil
	}
	for _, patient := range []string{t.patient, t.other} {
		if erasure := admin.ErasePatient(ctx, patient); !client.HasCode(erasure, wire.CodeNotFound) {
			err = errors.Join(err, erasure)
		}
	}
	revoke := func(member string) error {
		_, err := admin.ChangeMember(ctx, wire.MemberChange{Member: member, Action: wire.Revoke})
		return err
	}
	for _, m := range members {
		if m.Role == wire.Author && m.RevokedAt.IsZero() && strings.HasSuffix(m.Label, t.tag) { // erasure revokes the devices
			err = errors.Join(err, revoke(m.ID))
		}
	}
	if err != nil {
		return err
	}
	return revoke(admin.ID)
}
