package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	hookToken    = "T0-hook-token"
	mailPassword = "correct-horse"
	onCall       = "oncall@example.org"
)

// alertDesk is a webhook's receiver, read in order.
type alertDesk struct {
	*rig.Pager
	t    *testing.T
	read int
}

func newAlertDesk(t *testing.T) *alertDesk {
	d := &alertDesk{Pager: rig.StartPager(), t: t}
	t.Cleanup(d.Close)
	return d
}

// config has the desk told at once, after any steps in flags, of what has waited a second.
func (d *alertDesk) config(flags ...string) rig.RelayConfig {
	return rig.RelayConfig{Env: d.Env, Flags: append(flags, "--overdue-after", "1s", "--alert", "0s="+d.URL+"/"+hookToken)}
}

func (d *alertDesk) next(kind string) (page rig.Page) {
	d.t.Helper()
	var err error
	page, d.read, err = d.Await(kind, d.read)
	rigtest.Check(d.t, err)
	return page
}

// alertRecall gives a patient with no device an urgent change.
func alertRecall(t *testing.T, relay *rig.Relay) (*rigtest.Patient, rig.Written) {
	t.Helper()
	ada := rigtest.NewPatient(t, rigtest.Clinic(t, relay))
	return ada, ada.Publish(weight, noWeight, rig.Tell(record.TellNow))
}

// secureMailbox wants TLS and a login. The variable makes a relay trust it.
func secureMailbox(t *testing.T, flags ...string) (box *rigtest.Mailbox, trust string) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE make the relay trust a test certificate")
	}
	pem, logins := filepath.Join(t.TempDir(), "tls.pem"), filepath.Join(t.TempDir(), "logins")
	hostingCertificate(t, pem)
	rigtest.Check(t, os.WriteFile(logins, []byte("relay:"+mailPassword+"\n"), 0o600))
	return rigtest.StartMailbox(t, append(flags, "--smtp-tls-cert", pem, "--smtp-tls-key", pem, "--smtp-auth-file", logins)...), "SSL_CERT_FILE=" + pem
}

func TestSomeoneIsCalledByWebhookThenByMailUntilAllIsClear(t *testing.T) {
	t.Parallel()
	d := newAlertDesk(t)
	box, trust := secureMailbox(t, "--smtp-require-starttls")
	s := ownScene(t, rig.Modern, rig.RelayConfig{Flags: []string{"--overdue-after", "1h"}})
	s.tell(weight, fullWeight)
	rigtest.Until(t, "the telling to reach the relay", func() bool {
		return rigtest.Must(s.Author.Receipts(t.Context(), s.ID))(t)[0].Status == wire.StatusDelivered
	})
	wantInOrder(t, s.relay.Log.String(), "alerts nobody", "--alert")
	wantEqual(t, "alerts are configured", rigtest.Must(s.Author.Alerts(t.Context()))(t).Configured, false)

	s.relay.Flags = []string{"--overdue-after", "1s", "--public-url", "https://relay.example"}
	s.relay.Env = append([]string{
		trust, "UNSAY_ALERT=0s=" + d.URL + "/" + hookToken + ",5s=mailto:" + onCall, "UNSAY_ALERT_HEARTBEAT=" + d.URL + "/ping",
		"UNSAY_SMTP=smtp://relay:" + mailPassword + "@" + box.Addr + "?from=unsay@example.org",
	}, d.Env...)
	rigtest.Check(t, s.relay.Restart())
	rigtest.Until(t, "a heartbeat", func() bool { return d.Pings.Load() > 0 })
	wantEqual(t, "alerts about a settled patient", len(d.Pages()), 0)

	s.Publish(weight, noWeight) // and the patient asks nothing more
	page := d.next("worklist.waiting")
	wantEqual(t, "the counts", fmt.Sprint(page.Data.Patients, page.Data.Reasons), "1 map[owed:1]")
	wantEqual(t, "the link", page.Data.Link, "https://relay.example/")
	letter := box.Letters(1)[0]
	wantEqual(t, "the mail", letter.From.Address+" "+letter.To[0].Address+" "+letter.Subject, "unsay@example.org "+onCall+" Unsay: 1 patient needs a call")
	wantInOrder(t, letter.Text, "May still follow old words: 1", "Longest wait: under a minute", "https://relay.example/")

	s.wantChange(s.ask(weight), weight, fullWeight, noWeight)
	d.next("worklist.clear")
	letters := box.Letters(2)
	wantEqual(t, "the last mail", letters[len(letters)-1].Subject, "Unsay: all clear")
	wantEqual(t, "webhooks and mails", len(d.Pages())+len(letters), 4)
	wantHidden(t, page.Raw+asJSON(t, letters), s.ID, weight, noWeight, fullWeight, rig.PatientName, rigtest.AuthorLabel, rigtest.DeviceLabel)

	status := rigtest.Must(s.Author.Alerts(t.Context()))(t)
	if mail := status.Targets[1]; !status.Configured || mail.Label != "email 2" || mail.After != 5 || mail.Failing || mail.LastSentAt.IsZero() {
		t.Errorf("the status is %+v", status)
	}
	wantHidden(t, asJSON(t, status)+s.relay.Log.String()+everythingIn(t, s.relay.Dir), hookToken, mailPassword, onCall, d.URL, box.Addr)
}

func TestSomeoneIsCalledAtOnceWhenAPatientAsks(t *testing.T) {
	t.Parallel()
	d := newAlertDesk(t)
	relay := rigtest.Relay(t, d.config())
	alertRecall(t, relay)
	wantEqual(t, "the link with no --public-url", d.next("worklist.waiting").Data.Link, relay.URL+"/")
	bo := rigtest.NewPatient(t, rigtest.Clinic(t, relay))
	rigtest.Must(rigtest.Must(bo.Clinic.NewDevice("Speaker", bo.ID, false))(t).RequestCallback(t.Context(), bo.ID, ""))(t)
	wantInOrder(t, d.next("worklist.waiting").Text, "2 patients need a call, 1 urgently", "Urgent change not heard: 1", "Asked for a call: 1")
}

func TestSomeoneIsCalledThoughOtherTargetsAreSlowDownOrRefusing(t *testing.T) {
	t.Parallel()
	var refusals, held atomic.Int64
	var mended atomic.Bool
	faulty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); strings.HasPrefix(r.URL.Path, "/slow") {
			held.Add(1)
			<-r.Context().Done()
		} else if !mended.Load() {
			refusals.Add(1)
			http.Error(w, r.URL.Path, http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(faulty.Close)
	d, down := newAlertDesk(t), rigtest.Must(rig.ReservePort())(t)
	defer down.Release()
	s := ownScene(t, rig.Legacy, d.config("--metrics-listen", "127.0.0.1:0", "--log-level", "debug",
		"--alert", "0s="+faulty.URL+"/slow/"+hookToken, "--alert", "0s=http://"+down.Addr+"/"+hookToken, "--alert", "0s="+faulty.URL+"/"+hookToken))
	targets := func() []wire.AlertTarget { return rigtest.Must(s.Author.Alerts(t.Context()))(t).Targets }
	alertRecall(t, s.relay)
	d.next("worklist.waiting")
	rigtest.Until(t, "the slow target to be tried", func() bool { return held.Load() > 0 })
	s.tell(weight, fullWeight)
	s.Publish(weight, noWeight)
	s.wantChange(s.ask(weight), weight, fullWeight, noWeight)

	rigtest.Until(t, "a retry", func() bool { return refusals.Load() > 1 })
	_, metrics := hostingGet(regexp.MustCompile(`http://\S+?/metrics`).FindString(s.relay.Log.String()))
	wantInOrder(t, metrics, `unsay_alert_target_failing{target="webhook 3"} 1`, `unsay_alert_target_failing{target="webhook 4"} 0`, "unsay_alert_targets 4")
	wantAbsent(t, metrics, `unsay_alert_failures_total{target="webhook 3"} 0`, `unsay_alerts_sent_total{target="webhook 4"} 0`)
	wantEqual(t, "the refusing target", targets()[2].Error, "it answered 503")
	mended.Store(true)
	rigtest.Until(t, "the slow target to be given up on, and the mended one told", func() bool {
		all := targets()
		return all[0].Failing && !all[2].Failing && !all[2].LastSentAt.IsZero()
	})
	status := asJSON(t, targets())
	wantInOrder(t, status, "did not answer within 10 s", "refused the connection")
	wantHidden(t, status+metrics+s.relay.Log.String(), hookToken, down.Addr, faulty.Listener.Addr().String())
}

// alertNodes returns relays on one Redis. The first is the one that sends.
func alertNodes(t *testing.T, d *alertDesk) (server *rig.Redis, first, second *rig.Relay) {
	server = rigtest.Redis(t, rig.RedisConfig{})
	config := d.config()
	config.Redis, config.KeyFile = server.URL, filepath.Join(t.TempDir(), "relay.key")
	first = rigtest.Relay(t, config)
	alertRecall(t, first)
	d.next("worklist.waiting")
	return server, first, rigtest.Relay(t, config)
}

func TestSomeoneIsCalledByOneNodeAndThenByItsSurvivor(t *testing.T) {
	t.Parallel()
	d := newAlertDesk(t)
	_, first, second := alertNodes(t, d)
	alertRecall(t, second)
	wantEqual(t, "patients", d.next("worklist.waiting").Data.Patients, 2)
	first.Kill()
	alertRecall(t, second)
	page := d.next("worklist.waiting")
	wantEqual(t, "patients", page.Data.Patients, 3)
	wantEqual(t, "the sender", page.Data.Link, second.URL+"/")
}

func TestSomeoneIsCalledByEveryNodeThatLosesTheStore(t *testing.T) {
	t.Parallel()
	d := newAlertDesk(t)
	server, _, _ := alertNodes(t, d)
	server.Kill()
	if one, other := d.next("store.unreadable"), d.next("store.unreadable"); one.Data.Link == other.Data.Link {
		t.Errorf("one node spoke twice: %s", other.Raw)
	}
	rigtest.Check(t, server.Start())
	wantInOrder(t, d.next("store.readable").Text, "not an all-clear")
	wantEqual(t, "patients", d.next("worklist.waiting").Data.Patients, 1)
}

func TestSomeoneIsCalledAgainWhenARestoreUndoesTheCall(t *testing.T) {
	eachStore(t, func(t *testing.T, store rig.RelayConfig, _ *rig.Redis) {
		d := newAlertDesk(t)
		config, file := d.config(), filepath.Join(t.TempDir(), "backup")
		config.Redis, config.KeyFile = store.Redis, store.KeyFile
		relay := rigtest.Relay(t, config)
		ada, written := alertRecall(t, relay)
		d.next("worklist.waiting")
		rigtest.Must(relay.Run("backup", file))(t) // of a store whose alert has been sent
		rigtest.Must(ada.Author.Handled(t.Context(), ada.ID, weight, wire.HandledRequest{Hash: written.Hash, Note: "Telephoned."}))(t)
		relay.Kill()
		rigtest.Must(relay.Run("restore", "--replace", file))(t)
		restarted := time.Now()
		rigtest.Check(t, relay.Start())
		if page := d.next("worklist.waiting"); page.Timestamp.Before(restarted) || page.Data.Reasons["urgent"] != 1 {
			t.Errorf("after the restore came %s", page.Raw)
		}
	})
}

func TestAlertTestSaysWhichTargetsAcceptedAndWhyNot(t *testing.T) {
	t.Parallel()
	d, stranger := newAlertDesk(t), newAlertDesk(t)
	box, trust := secureMailbox(t, "--smtp-require-tls", "--smtp-allowed-recipients", "^oncall@")
	plain := rigtest.StartMailbox(t)
	const from = "?from=unsay@example.org"
	secure := "smtps://relay:" + mailPassword + "@" + box.Addr + from
	for _, c := range []struct {
		smtp, target, want string
		env                []string
	}{
		{secure, "mailto:" + onCall, "accepted", []string{trust}},
		{"smtp://" + plain.Addr + from + "&tls=off", "mailto:" + onCall, "accepted", nil},
		{secure, "mailto:" + onCall, "certificate is not trusted", nil},
		{secure, "mailto:nobody@example.org", "refused the recipient with 550", []string{trust}},
		{strings.Replace(secure, "relay:", "relay:in", 1), "mailto:" + onCall, "refused the login with 535", []string{trust}},
		{"smtp://" + plain.Addr + from, "mailto:" + onCall, "does not offer STARTTLS", nil},
		{"smtps://" + plain.Addr + from, "mailto:" + onCall, "does not speak TLS", nil},
		{"", stranger.URL + "/" + hookToken, "it answered 401", nil}, // it has another secret
	} {
		out, _ := rig.RelayConfig{Dir: t.TempDir(), Env: slices.Concat(c.env, d.Env)}.Run(
			"alert-test", "--alert", "0s="+d.URL, "--alert", "30m="+c.target, "--smtp", c.smtp, "--alert-heartbeat", d.URL)
		wantInOrder(t, out.Stdout, "webhook 1, after 0s: accepted", " 2, after 30m0s: ", c.want)
		wantEqual(t, "success with "+c.want, out.Code == 0, c.want == "accepted")
		wantHidden(t, out.Stdout+out.Stderr, mailPassword, hookToken, "example.org", "127.0.0.1")
		wantInOrder(t, d.next("alert.test").Text, "this is a test")
	}
	for _, box := range []*rigtest.Mailbox{box, plain} {
		letters := box.Letters(1)
		wantEqual(t, "the mail", fmt.Sprint(len(letters), " ", letters[0].Subject), "1 Unsay: this is a test")
	}
	wantEqual(t, "pings", d.Pings.Load(), 0)

	config := rig.RelayConfig{Dir: t.TempDir()}
	hostingRefused(t, config, "nobody to send a test to", "alert-test")
	hostingRefused(t, config, "UNSAY_ALERT_SECRET", "serve", "--listen", "127.0.0.1:0", "--alert", "0s="+d.URL)
	out, _ := config.Run("serve", "--listen", "127.0.0.1:0", "--alert", "0s", d.URL+"/"+hookToken)
	wantInOrder(t, out.Stderr, "a space where an = belongs")
	wantAbsent(t, out.Stderr, hookToken)
}
