package api

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// find checks a search's one page, each match as "topic in before".
func (r *relay) find(who storetest.Person, search wire.Search, want ...string) wire.Found {
	r.T.Helper()
	found, err := r.as(who).Find(r.T.Context(), search)
	must(r.T, err)
	var got []string
	for _, m := range found.Matches {
		got = append(got, strings.TrimSpace(m.Revision.Topic+" "+m.In+" "+m.Before))
	}
	if !slices.Equal(got, want) || found.Next != "" {
		r.T.Errorf("%+v found %q, want %q", search, got, want)
	}
	return found
}

func TestFindSearchesCurrentAndScheduledWordsAndNames(t *testing.T) {
	r := start(t)
	with := func(topic, text string, edit func(*record.Claims)) {
		claims := r.Next(topic, text)
		edit(&claims)
		r.Append(claims)
	}
	r.Publish("a_now", "Take Warfarin.")
	with("b_later", "Take heparin.", func(c *record.Claims) {
		c.Needs, c.Stages = []string{record.ClaimStages}, []record.Stage{{From: time.Now().Add(time.Hour).UTC().Truncate(time.Second), Text: "Take warfarin."}}
	})
	with("c_named", "Take 5 mg.", func(c *record.Claims) { c.Also = []string{"my warfarin"} })
	r.Publish("d_changed", "Take two warfarin.")
	r.Publish("d_changed", "Take apixaban.")
	r.Publish("d_changed", "Take apixaban.")
	r.Publish("e_withdrawn", "Take one warfarin.")
	with("e_withdrawn", "Stop warfarin.", func(c *record.Claims) { c.Action = record.Withdraw })

	found := r.find(r.Author, wire.Search{Text: "warfarin"}, "a_now text", "b_later stage", "c_named name")
	if found.Inactive != 1 || found.Searched != 1 || found.Total != 1 {
		t.Errorf("%+v", found)
	}
	preview, err := r.as(r.Author).PreviewSet(t.Context(), storetest.Patient, wire.SetDraft{Rows: slices.Concat(found.Matches[0].Rows, found.Matches[1].Rows, found.Matches[2].Rows)})
	if must(t, err); len(preview.Unchanged) != 3 || len(preview.Faults) > 0 {
		t.Errorf("applying the rows found: %+v", preview)
	}
	r.find(r.Admin, wire.Search{Text: "warfarin 5mg"}, "c_named name")
	r.find(r.Author, wire.Search{Text: "stop", All: true}, "e_withdrawn text")
	r.find(r.Author, wire.Search{Text: "warfarin", Recalled: true}, "a_now text", "b_later stage", "c_named name", "d_changed before Take two warfarin.", "e_withdrawn text Take one warfarin.")

	r.AddPatient("arthur")
	if found := r.find(r.Enrol(store.Member{Role: wire.Author, Label: "His"}, "arthur"), wire.Search{Text: "warfarin", All: true}); found.Total != 1 {
		t.Errorf("another patient's author: %+v", found)
	}
	refusedWith(t, errOf(r.as(r.Device(true)).Find(t.Context(), wire.Search{Text: "warfarin"})), codeForbidden, "")
	for search, field := range map[wire.Search]string{{Text: " ?"}: "text", {Text: strings.Repeat("a", 201)}: "text", {Text: "a", Page: "x"}: "page", {Text: "a", Page: "x.1"}: "page"} {
		refusedWith(t, errOf(r.as(r.Author).Find(t.Context(), search)), codeInvalid, field)
	}
}

func TestFindReportsAPatientWhoCannotBeRead(t *testing.T) {
	for _, damage := range []string{"revisions lost", "heads lost", "heads overwritten", "state overwritten"} {
		key, how, _ := strings.Cut(damage, " ")
		t.Run(damage, func(t *testing.T) {
			r := start(t)
			r.Publish("dose", "Take warfarin.")
			key := "unsay:{" + r.Store.Key(storetest.Patient) + "}:" + key
			r.Do("DEL", key)
			if how == "overwritten" {
				r.Do("SET", key, "rot")
			}
			for _, who := range []storetest.Person{r.Admin, r.Author} {
				if found := r.find(who, wire.Search{Text: "warfarin"}); len(found.Unreadable) != 1 {
					t.Errorf("%s: %+v", who.Role, found)
				}
			}
		})
	}
}

func TestFindCountsItsProgressOverPages(t *testing.T) {
	r := start(t)
	r.Publish("dose", "Take warfarin.")
	var adding sync.WaitGroup
	for i := range 110 {
		adding.Go(func() { r.AddPatient(fmt.Sprint("p", i)) })
	}
	adding.Wait()
	first, err := r.as(r.Admin).Find(t.Context(), wire.Search{Text: "warfarin"})
	must(t, err)
	last, err := r.as(r.Admin).Find(t.Context(), wire.Search{Text: "warfarin", Page: first.Next})
	if must(t, err); first.Searched != 100 || first.Total != 111 || last.Searched != 111 || last.Next != "" || len(first.Matches)+len(last.Matches) != 1 {
		t.Errorf("%+v\n%+v", first, last)
	}
}
