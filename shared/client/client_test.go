package client_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/unsay/unsay/shared/client"
)

func TestAFailureNamesItsCauseAndNoPatient(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(nil)
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	redirecting := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer redirecting.Close()

	for url, want := range map[string]string{untrusted.URL: "trusts its certificate", redirecting.URL: "HTTP 307, and not as an Unsay relay"} {
		relay := client.Client{URL: url, Token: "secret"}
		_, planErr := relay.Plan(t.Context(), "ada")
		_, streamErr := relay.Stream(t.Context(), "")
		for _, err := range []error{planErr, streamErr} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "ada") {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}
