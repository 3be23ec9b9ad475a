package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/unsay/unsay/relay/internal/storetest"
)

func wardTable(n int) (patients []string, table string) {
	table = "patient,topic,text,version\n"
	for i := range n {
		patients = append(patients, fmt.Sprint("p", i))
		table += fmt.Sprintf("p%d,diet,Eat well.,0\np%[1]d,sleep,Lie flat.,0\n", i)
	}
	return patients, table
}

func statuses(t *testing.T, got outcome) map[string]string {
	var run applied
	storetest.Must(t, json.Unmarshal([]byte(got.out), &run))
	by := map[string]string{}
	for _, r := range run.Patients {
		by[r.Patient] = r.Status
	}
	return by
}

func TestARunThatIsCutShortSaysWhoIsDoneAndCanBeRunAgain(t *testing.T) {
	t.Parallel()
	patients, table := wardTable(16)
	var meddle meddler
	w, h := behind(t, &meddle, patients...)
	var mu sync.Mutex
	posts := 0
	// The third set is stored and its answer lost, and from then on the relay is gone.
	meddle = func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		mu.Lock()
		defer mu.Unlock()
		if posts < 3 && strings.HasSuffix(r.URL.Path, "/changesets") {
			if posts++; posts == 3 {
				relay.ServeHTTP(httptest.NewRecorder(), r)
			}
		}
		if posts == 3 {
			panic(http.ErrAbortHandler)
		}
		relay.ServeHTTP(w, r)
	}
	got := ctl(t, h, table, "apply", "-", "--json", "--retry-for", "0s")
	first := statuses(t, got)
	if got.code != exitUnknown || first["p15"] != statusNotTried || !strings.Contains(got.log, "Not known: p") {
		t.Fatalf("%+v", got)
	}
	mu.Lock()
	meddle = nil
	mu.Unlock()
	got = ctl(t, h, table, "apply", "-", "--json")
	second, repeats := statuses(t, got), 0
	for _, id := range patients {
		if second[id] == statusUnchanged {
			repeats++
		}
		plan, err := w.Store.Plan(t.Context(), id)
		if err != nil || len(plan.Heads) != 2 || plan.Heads[0].Version != 1 || first[id] != statusUnknown && (first[id] == statusApplied) != (second[id] == statusUnchanged) {
			t.Errorf("%s was %s, then %s: %v", id, first[id], second[id], err)
		}
	}
	if got.code != 0 || repeats != 3 {
		t.Errorf("%d were done already: %+v", repeats, got)
	}
}

func TestApplyWaitsOutTheRateLimit(t *testing.T) {
	t.Parallel()
	patients, table := wardTable(4)
	var meddle meddler
	_, h := behind(t, &meddle, patients...)
	var seen sync.Map
	meddle = func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if _, again := seen.LoadOrStore(r.URL.Path, true); again {
			relay.ServeHTTP(w, r)
		} else {
			http.Error(w, `{"status":429,"code":"rate_limited"}`, http.StatusTooManyRequests)
		}
	}
	if got := ctl(t, h, table, "apply", "-"); got.code != 0 || !strings.Contains(got.out, "4 published") || strings.Count(got.log, "Trying again") != 1 {
		t.Errorf("%+v", got)
	}
}
