package alert

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const testSecret = "whsec_MDEyMzQ1Njc4OTAxMjM0NTY3ODkwMTIz"

// Plan contacts nobody, so these hosts are only words.
func TestBadSettingsAreNamedAndNeverQuoted(t *testing.T) {
	const hook, letter = "0s=https://hooks.example/hunter2", "0s=mailto:hunter2@example.org"
	alerts := func(flags ...string) Settings { return Settings{Alerts: flags, Secret: testSecret} }
	smtp := func(url string) Settings { return Settings{Alerts: []string{letter}, SMTP: url} }
	for _, c := range []struct {
		hint string
		Settings
	}{
		{"write a wait", alerts("https://hooks.example/hunter2")},
		{"write a wait", alerts("https://hooks.example/?token=hunter2")},
		{"write a wait", alerts("30=https://hooks.example/hunter2")},
		{"write a wait", alerts("-1m=https://hooks.example/hunter2")},
		{"number 2: write a wait", alerts(hook, "hunter2")},
		{"starts with https://", alerts("0s=hooks.example/hunter2")},
		{"starts with https://", alerts("0s=https:///hunter2")},
		{"starts with https://", alerts("0s=https://hooks.example:99999/hunter2")},
		{"no spaces", alerts(hook + " " + letter)},
		{"number 2: it repeats", alerts(hook, "0m"+hook[2:])},
		{"UNSAY_ALERT_SECRET", Settings{Alerts: []string{hook}}},
		{"UNSAY_ALERT_SECRET", Settings{Alerts: []string{hook}, Secret: "hunter2!"}},
		{"at least 24 bytes", Settings{Alerts: []string{hook}, Secret: "whsec_hunter2A"}},
		{"one plain address", alerts("0s=mailto:hunter2")},
		{"one plain address", alerts(letter + "\r\nBcc: bo@example.org")},
		{"one plain address", alerts(letter + "?subject=Help")},
		{"needs a server", smtp("")},
		{"needs a server", smtp("https://ada:hunter2@mail.example")},
		{"percent-encoded", smtp("smtp://ada:hunter2#/@mail.example?from=a@example.org")},
		{"sender's address", smtp("smtp://ada:hunter2@mail.example")},
		{"takes only", smtp("smtp://mail.example?from=a@example.org&password=hunter2")},
		{"takes only", smtp("smtps://mail.example?from=a@example.org&tls=off")},
		{"unencrypted", smtp("smtp://ada:hunter2@mail.example?from=a@example.org&tls=off")},
		{"nobody would be mailed", Settings{SMTP: "smtp://ada:hunter2@mail.example"}},
		{"needs an --alert", Settings{Heartbeat: "https://monitor.example/hunter2"}},
		{"URL of a monitor", Settings{Alerts: []string{hook}, Secret: testSecret, Heartbeat: "monitor.example/hunter2"}},
	} {
		if _, err := c.Plan(); err == nil || !strings.Contains(err.Error(), c.hint) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v gave %v, want a hint of %q", c.Settings, err, c.hint)
		}
	}
	for _, server := range []string{"smtps://ada%40example.org:p%23ss@mail.example", "smtp://[::1]:2525/?tls=off&from=a+b@example.org"} {
		plan, err := Settings{Alerts: []string{"", hook + "?a=b", " 1h30m=mailto:on+call@example.org"}, Secret: testSecret, SMTP: server}.Plan()
		if err != nil || len(plan.Targets) != 2 || plan.Targets[1].Label != "email 2" || plan.Targets[1].After.Minutes() != 90 {
			t.Errorf("with %s: %+v, %v", server, plan, err)
		}
	}
}

func TestAWebhookFailsInWordsThatHoldNoAddress(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved/hunter2" {
			http.Redirect(w, r, "/login", http.StatusFound)
		} else if r.URL.Path != "/login" {
			http.Error(w, r.URL.Path, http.StatusServiceUnavailable)
		}
	})
	plain, secure := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer plain.Close()
	defer secure.Close()
	for address, want := range map[string]string{
		plain.URL:                         "it answered 503",
		plain.URL + "/moved":              "it answered 302, and a redirect is not followed",
		secure.URL:                        "its certificate is not trusted, or is for another name",
		"https" + plain.URL[len("http"):]: "it gave no HTTP answer; check http:// or https://, and the port",
	} {
		plan, err := Settings{Alerts: []string{"0s=" + address + "/hunter2"}, Secret: testSecret}.Plan()
		if err == nil {
			err = plan.Targets[0].Test(t.Context(), "")
		}
		if err == nil || err.Error() != want {
			t.Errorf("%s gave %v, want %q", address, err, want)
		}
	}
}
