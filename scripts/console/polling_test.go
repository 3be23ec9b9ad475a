package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// pastOnePage is more than the relay puts on a page of any list.
const pastOnePage = 101

func TestNoPagePollsAWholeList(t *testing.T) {
	c := newClinic(t, "--write-rate", "10000")
	for i := range pastOnePage {
		id := fmt.Sprintf("p%03d", i)
		rigtest.Must(c.Admin.AddPatient(t.Context(), wire.Patient{ID: id, Name: "Fictional " + id, Timezone: "UTC"}))(t)
		device := rigtest.Must(c.NewDevice("Speaker "+id, id, false))(t)
		rigtest.Must(device.RequestCallback(t.Context(), id, ""))(t)
		rigtest.Must(c.surgeon.Publish(patientID, weight, fmt.Sprintf("Walk for %d minutes.", i+2)))(t)
	}
	c.untilWaiting(pastOnePage)
	var mu sync.Mutex
	var requests []string
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		// A page also asks whether it may go on showing the patients that it names.
		if route, ok := strings.CutPrefix(r.URL.RequestURI(), "/v1/"); ok && !strings.HasPrefix(route, "directory?id=") {
			if strings.HasPrefix(route, "patients?id=") && strings.Count(route, "%2C") < pastOnePage/2 {
				route = "patients?id="
			}
			mu.Lock()
			requests = append(requests, strings.TrimRight(strings.TrimSuffix(route, "page="), "?&"))
			mu.Unlock()
		}
		relay.ServeHTTP(w, r)
	})
	asked := func() []string {
		mu.Lock()
		defer mu.Unlock()
		distinct := slices.Compact(slices.Sorted(slices.Values(requests)))
		requests = nil
		return distinct
	}

	b := c.admin()
	const plan, receipts = "patients/ada/plan", "patients/ada/receipts"
	for _, page := range []struct {
		address, shows string
		polls          []string // besides the worklist's first page, for the title
		onNextPage     string
	}{
		{"", "101 patients are waiting", []string{"alerts"}, "This is page 2"},
		{"patients", "Page 1 of 5", []string{"patients?id="}, ""},
		{"people", "Your surgeon", nil, ""},
		{"patients/ada/people", "Your surgeon", []string{"invites?patient=ada", "members?patient=ada", receipts}, ""},
		{"patients/ada/topics/" + weight, "Version 101", []string{plan, receipts}, "Version 1 Replaced Walk for 2 minutes."},
		{"audit", "Join: Speaker", nil, ""},
		{"verify", "102 patients.", nil, ""},
	} {
		b.visit(page.address)
		b.seeIn("main", page.shows)
		b.seeIn("#tally", "101")
		asked()
		b.skip(600)
		b.seeIn("#tally", "101")
		b.lose(outOfDate)
		rigtest.Until(t, "the refresh", func() bool { mu.Lock(); defer mu.Unlock(); return len(requests) > len(page.polls) })
		if got, want := asked(), append(page.polls, "worklist"); !slices.Equal(got, want) {
			t.Errorf("a refresh of #/%s asks for %q, want %q", page.address, got, want)
		}
		if page.onNextPage != "" {
			b.click("Next page")
			b.see(page.onNextPage, "Previous page")
			b.lacks("Next page", "Current")
		}
	}

	b.visit("patients/ada/topics/" + weight)
	b.see("Version 101")
	c.publish(weight, full)
	b.skip(5)
	b.seeIn(`li[data-key="102"]`, "Current", full)
	b.visit("patients")
	b.fill("Find by name", "4 march 1948")
	b.see("1 patient.", rig.PatientName)
}
