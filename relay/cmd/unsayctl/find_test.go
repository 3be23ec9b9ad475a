package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/unsay/unsay/shared/wire"
)

// pagedRelay answers a search by its page, and refuses any other.
type pagedRelay map[string]wire.Found

func (p pagedRelay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var search wire.Search
	_ = json.NewDecoder(r.Body).Decode(&search)
	page, ok := p[search.Page]
	if !ok {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_ = json.NewEncoder(w).Encode(page)
}

func TestPartOfASearchNeverPassesForTheWhole(t *testing.T) {
	on := func(patient string) []wire.Match {
		return []wire.Match{{Patient: wire.Patient{ID: patient}, Revision: wire.Revision{Audience: "user"}, Rows: []wire.Row{{Patient: patient, Topic: "dose", Text: "- One.", Version: "2"}}}}
	}
	const table = "patient,topic,text,action,tell,version\nada,dose,'- One.,,next,2\nbob,dose,'- One.,,next,2\n"
	relay := pagedRelay{"": {Matches: on("bob"), Searched: 100, Total: 102, Next: "more"}}
	if got := ctl(t, joinedTo(t, relay), "", "find", "one", "--csv"); got.code != exitFailed || got.out != "" || !strings.Contains(got.log, "stopped after 100 of 102") {
		t.Errorf("cut short: %+v", got)
	}
	relay = pagedRelay{"": relay[""], "more": {Matches: on("ada"), Searched: 102, Total: 102}}
	if got := ctl(t, joinedTo(t, relay), "", "find", "one", "--csv"); got.code != 0 || got.out != table || !strings.Contains(got.log, "2 of 102 patients") {
		t.Errorf("whole: %+v", got)
	}
	relay = pagedRelay{"": relay[""], "more": {Matches: on("ada"), Unreadable: []wire.Patient{{ID: "cy"}}}}
	if got := ctl(t, joinedTo(t, relay), "", "find", "one", "--csv"); got.code != exitFailed || got.out != table || !strings.Contains(got.log, "UNREADABLE: cy") {
		t.Errorf("with damage: %+v", got)
	}
}
