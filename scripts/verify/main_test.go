package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// deployment is a relay in use: when the test ends, it must hold what it held before and nothing else.
func deployment(t *testing.T) *rig.Relay {
	t.Parallel()
	pager := rig.StartPager()
	t.Cleanup(pager.Close)
	relay := rigtest.Relay(t, rig.RelayConfig{Env: pager.Env, Flags: []string{"--alert", "0s=" + pager.URL}})
	clinic := rigtest.Clinic(t, relay)
	ada := rigtest.NewPatient(t, clinic)
	t.Cleanup(func() {
		ctx := context.Background()
		if pages := pager.Pages(); len(pages) > 0 {
			t.Errorf("its staff were alerted: %s", pages[0].Raw)
		}
		if patients := rigtest.Must(clinic.Admin.Patients(ctx))(t); len(patients) != 1 || patients[0].ID != ada.ID {
			t.Errorf("the patients left are %+v", patients)
		}
		for _, m := range rigtest.Must(clinic.Admin.Members(ctx))(t) {
			if resident := m.ID == clinic.Admin.ID || m.ID == ada.Author.ID; resident != m.RevokedAt.IsZero() {
				t.Errorf("the %s %q was here before: %v; revoked at %v", m.Role, m.Label, resident, m.RevokedAt)
			}
		}
	})
	return relay
}

func TestASoundRelayPassesAndIsLeftAsItWas(t *testing.T) {
	relay := deployment(t)
	var out strings.Builder
	if err := run(t.Context(), []string{"--relay", relay.URL}, rigtest.Must(relay.AdminInvite())(t), &out); err != nil {
		t.Fatalf("%v\n%s", err, out.String())
	}
	if passed := strings.Count(out.String(), "\n  ok "); passed < 40 || !strings.Contains(out.String(), "Not checked") {
		t.Errorf("want 40 assertions or more, and what was not checked:\n%s", out.String())
	}
}

func TestARelayThatTellsForbiddenFromMissingFails(t *testing.T) {
	relay := deployment(t)
	faulty := httputil.NewSingleHostReverseProxy(rigtest.Must(url.Parse(relay.URL))(t))
	faulty.ModifyResponse = func(r *http.Response) error {
		if strings.HasSuffix(r.Request.URL.Path, "-missing/plan") {
			_ = r.Body.Close()
			r.Body = io.NopCloser(strings.NewReader(`{"status": 404, "code": "not_found", "detail": "Nobody has that id."}`))
			r.Header.Del("Content-Length")
		}
		return nil
	}
	front := httptest.NewServer(faulty)
	defer front.Close()
	invite := rigtest.Must(wire.ParseInvite(rigtest.Must(relay.AdminInvite())(t)))(t)
	invite.Relay = front.URL

	var out strings.Builder
	err := run(t.Context(), []string{"--relay", front.URL, "--invite", invite.URL()}, "", &out)
	if err == nil || strings.Count(out.String(), "FAIL") != 1 || !strings.Contains(out.String(), "FAIL  to another patient's author") {
		t.Errorf("want that one failure, got %v:\n%s", err, out.String())
	}
}

func TestARelayThatAlertsNobodyGetsAWarning(t *testing.T) {
	t.Parallel()
	trial := newTrial(t.Context())
	trial.clinic = rigtest.Clinic(t, rigtest.Relay(t, rig.RelayConfig{}))
	if someoneIsCalled[0].check(trial); trial.err != nil || !strings.Contains(trial.warning, "--alert") {
		t.Errorf("got %q, %v", trial.warning, trial.err)
	}
}

// interrupter cancels at the first assertion that is reported.
type interrupter context.CancelFunc

func (cancel interrupter) Write(p []byte) (int, error) {
	if strings.HasPrefix(string(p), "  ok") {
		cancel()
	}
	return len(p), nil
}

func TestAnInterruptedRunCleansUp(t *testing.T) {
	relay := deployment(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := run(ctx, []string{"--relay", relay.URL}, rigtest.Must(relay.AdminInvite())(t), interrupter(cancel))
	if err == nil || err.Error() != "interrupted" {
		t.Errorf("got %v", err)
	}
}

func TestNothingIsSentWithoutARelayAndItsOwnInvite(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer server.Close()
	invite := server.URL + "/join#hunter2"
	for hint, args := range map[string][]string{
		"--relay URL":        {"--invite", invite},
		"UNSAY_INVITE":       {"--relay", server.URL},
		"not a whole invite": {"--relay", server.URL, "--invite", "hunter2"},
		"was not sent":       {"--relay", server.URL + "/other", "--invite", invite},
		"without a flag":     {"--relay", server.URL, invite},
	} {
		if err := run(t.Context(), args, "", io.Discard); err == nil || !strings.Contains(err.Error(), hint) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want a hint of %q and no secret, got %v", hint, err)
		}
	}
}
