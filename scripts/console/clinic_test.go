package console

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

const (
	patientID = "ada"
	whoSheIs  = rig.PatientName + ", born 4 March 1948"
	weight    = "weight_bearing"
	partial   = "Partial weight-bearing on the operated leg."
	full      = "Full weight-bearing as tolerated."
	prefix    = "/care/unsay"
)

// A clinic is a relay with one patient and her surgeon. Browsers reach it
// through a proxy that adds a path prefix, and that a test can make misbehave.
type clinic struct {
	*rig.Clinic
	t       *testing.T
	relay   *rig.Relay
	surgeon *rig.Author
	url     string
	meddler atomic.Pointer[meddler]
}

// A meddler stands between the browser and the relay.
type meddler func(w http.ResponseWriter, r *http.Request, relay http.Handler)

func newClinic(t *testing.T, flags ...string) *clinic {
	t.Helper()
	return newClinicOn(t, rig.RelayConfig{Flags: flags})
}

func newClinicOn(t *testing.T, config rig.RelayConfig) *clinic {
	t.Helper()
	needChromium(t)
	c := &clinic{t: t, relay: rigtest.Relay(t, config)}
	c.Clinic = rigtest.Clinic(t, c.relay)
	rigtest.Check(t, c.AddPatient(patientID))
	c.surgeon = rigtest.Must(c.NewAuthor("Your surgeon", patientID))(t)

	relay := httputil.NewSingleHostReverseProxy(rigtest.Must(url.Parse(c.relay.URL))(t))
	relay.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if m := c.meddler.Load(); m != nil && *m != nil {
			(*m)(w, r, relay)
		} else {
			relay.ServeHTTP(w, r)
		}
	})))
	t.Cleanup(proxy.Close)
	c.url = proxy.URL + prefix
	return c
}

// meddle puts m in the way, or with nil takes it out.
func (c *clinic) meddle(m meddler) { c.meddler.Store(&m) }

// link points an invite at the proxy.
func (c *clinic) link(invite string, err error) string {
	c.t.Helper()
	rigtest.Check(c.t, err)
	return wire.Invite{Relay: c.url, Secret: rigtest.Must(wire.ParseInvite(invite))(c.t).Secret}.URL()
}

func (c *clinic) enrol(link string) *tab {
	c.t.Helper()
	b := newTab(c.t)
	b.open(link)
	b.click("Enrol this browser")
	b.seeIn("h1", "Worklist")
	return b
}

// physio returns an author's browser, on the patient's plan.
func (c *clinic) physio() *tab {
	c.t.Helper()
	b := c.enrol(c.link(c.AuthorInvite("Your physio", patientID)))
	b.visit("patients/" + patientID)
	b.seeIn("h1", "Care plan")
	return b
}

func (c *clinic) admin() *tab {
	c.t.Helper()
	return c.enrol(c.link(c.relay.AdminInvite()))
}

// publish writes as the surgeon.
func (c *clinic) publish(topic, text string, options ...rig.Option) {
	c.t.Helper()
	rigtest.Check(c.t, c.surgeon.Refresh(patientID))
	rigtest.Must(c.surgeon.Publish(patientID, topic, text, options...))(c.t)
}

func (c *clinic) history(topic string) []wire.Revision {
	c.t.Helper()
	return rigtest.Must(c.Admin.History(c.t.Context(), patientID, topic))(c.t)
}

// speaker enrols a real plugin, whose link to the relay the test can cut.
func (c *clinic) speaker(label string, flags ...string) (*rigtest.Host, *rig.Proxy) {
	c.t.Helper()
	return c.device(label, "", flags...)
}

// device is speaker for a device whose owner is known.
func (c *clinic) device(label string, whose wire.For, flags ...string) (*rigtest.Host, *rig.Proxy) {
	c.t.Helper()
	link, home := rigtest.Proxy(c.t, c.relay.Addr), c.t.TempDir()
	invite := rigtest.Must(c.DeviceInviteFor(label, patientID, whose))(c.t)
	rigtest.Check(c.t, rig.Join(home, rigtest.Must(link.Invite(invite))(c.t)))
	host := rigtest.StartHost(c.t, rig.HostConfig{Home: home, Flags: flags})
	host.Sync()
	return host, link
}

// card selects a topic on the plan.
func card(topic string) string { return `article[data-key="` + topic + `"]` }

// rewrite changes the only instruction on the plan, and returns to the plan.
func (b *tab) rewrite(text string) {
	b.t.Helper()
	b.click("Change")
	b.fill("Instruction", text)
	b.click("Sign and publish")
	b.see("is published.")
}

// direct points an invite at the relay itself.
func (c *clinic) direct(invite string) string {
	c.t.Helper()
	return wire.Invite{Relay: c.relay.URL, Secret: rigtest.Must(wire.ParseInvite(invite))(c.t).Secret}.URL()
}
