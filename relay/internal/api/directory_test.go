package api

import (
	"encoding/json"
	"slices"
	"strconv"
	"testing"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

func getPage[T any](r *relay, who storetest.Person, path string) (page wire.Page[T]) {
	r.T.Helper()
	got := r.request(who, "GET "+path, "")
	if err := json.Unmarshal([]byte(got.body), &page); err != nil || got.status != 200 {
		r.T.Fatalf("%s answered %d: %s", path, got.status, got.body)
	}
	return page
}

func TestMembersCanBeListedWithoutEveryone(t *testing.T) {
	r := start(t)
	r.AddPatient("arthur")
	enrol := func(role wire.Role, label string, patients ...string) storetest.Person {
		m := store.Member{Role: role, Label: label}
		if role == wire.Device {
			m.Patient = patients[0]
		}
		return r.Enrol(m, patients...)
	}
	hers := enrol(wire.Device, "hers", storetest.Patient)
	enrol(wire.Device, "his", "arthur")
	both := enrol(wire.Author, "both", "arthur", storetest.Patient)
	removed, revoked := enrol(wire.Author, "removed", "arthur"), enrol(wire.Device, "revoked", "arthur")
	must(t, r.Store.Ungrant(t.Context(), r.Admin.ID, removed.Member, "arthur"))
	must(t, errOf(r.Store.Revoke(t.Context(), r.Admin.ID, revoked.Member)))

	for _, tt := range []struct {
		who   storetest.Person
		query string
		want  []string
	}{
		{r.Admin, "patient=arthur", []string{"both", "his", "revoked"}},
		{both, "patient=arthur", []string{"his", "revoked"}},
		{r.Admin, "staff=true", []string{r.Admin.Label, r.Author.Label, "both", "removed"}},
		{r.Admin, "id=" + hers.ID + "," + hers.ID + ",nobody," + both.ID, []string{"both", "hers"}},
	} {
		var got []string
		for _, m := range getPage[wire.Member](r, tt.who, "/v1/members?"+tt.query).Items {
			if got = append(got, m.Label); tt.query == "patient=arthur" && !slices.Equal(m.Patients, []string{"arthur"}) {
				t.Errorf("%s lists %v", m.Label, m.Patients)
			}
		}
		slices.Sort(got)
		if slices.Sort(tt.want); !slices.Equal(got, tt.want) {
			t.Errorf("%s gives an %s %v, want %v", tt.query, tt.who.Role, got, tt.want)
		}
	}
	refusedWith(t, r.request(r.Author, "GET /v1/members?patient=arthur", "").problem(), wire.CodeNotFound, "")
	refusedWith(t, r.request(r.Author, "GET /v1/members?id="+both.ID, "").problem(), codeForbidden, "")
	refusedWith(t, r.request(r.Author, "GET /v1/members?staff=true", "").problem(), codeForbidden, "")
	refusedWith(t, r.request(r.Admin, "GET /v1/members?staff=true&patient=arthur", "").problem(), codeInvalid, "patient")
}

func TestTheDirectoryHoldsOnlyTheCallersPatients(t *testing.T) {
	r := start(t)
	r.AddPatient("arthur")
	if got := getPage[wire.Patient](r, r.Author, "/v1/directory").Items; len(got) != 1 || got[0].ID != storetest.Patient {
		t.Errorf("an author gets %v", got)
	}
	if got := getPage[wire.Patient](r, r.Admin, "/v1/directory").Items; len(got) != 2 {
		t.Errorf("an admin gets %v", got)
	}
	refusedWith(t, r.request(r.Device(false), "GET /v1/directory", "").problem(), codeForbidden, "")
}

func TestGatherStopsAndGoesOnWhereItStopped(t *testing.T) {
	read := func(page string) ([]int, string, error) {
		n, _ := strconv.Atoi(page)
		if n == pagesAtOnce+1 {
			return []int{n}, "", nil
		}
		return []int{n}, strconv.Itoa(n + 1), nil
	}
	first, next, _ := gather("", read)
	rest, end, _ := gather(next, read)
	if len(first) != pagesAtOnce || !slices.Equal(rest, []int{pagesAtOnce, pagesAtOnce + 1}) || end != "" {
		t.Errorf("got %v, then %v and %q", first, rest, end)
	}
}
