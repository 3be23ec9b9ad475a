package main

import (
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/api"
	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// meddler stands between unsayctl and a real relay.
type meddler func(w http.ResponseWriter, r *http.Request, relay http.Handler)

// behind returns a store, and the home of an author of these patients whose requests go through *meddle, if it is set.
func behind(t *testing.T, meddle *meddler, patients ...string) (*storetest.World, home) {
	w, log := storetest.Embedded(t), slog.New(slog.DiscardHandler)
	relay := api.New(api.Config{Store: w.Store, Care: &care.Service{Store: w.Store}, Hub: hub.New(w.Store, log), Keys: w.Keys, Log: log, WriteRate: 1e6, WriteBurst: 1e6})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if *meddle == nil {
			relay.ServeHTTP(w, r)
		} else {
			(*meddle)(w, r, relay)
		}
	}))
	t.Cleanup(server.Close)
	for _, id := range patients {
		w.AddPatient(id)
	}
	invite, err := (&client.Client{URL: server.URL, Token: w.Admin.Token}).Invite(t.Context(), wire.InviteRequest{Role: wire.Author, Label: "Your nurse", Patients: patients})
	storetest.Must(t, err)
	h := home(t.TempDir())
	if got := ctl(t, h, "", "join", invite.URL); got.code != 0 {
		t.Fatalf("%+v", got)
	}
	return w, h
}

// lying alters every preview, and fails the test if anything is then posted.
func lying[T any](t *testing.T, name string, lie func(*T)) meddler {
	return func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if !strings.HasSuffix(r.URL.Path, "/preview") {
			body, _ := io.ReadAll(r.Body)
			t.Errorf("%s: signed %.40s", name, body)
			http.Error(w, `{"status":422,"code":"invalid"}`, http.StatusUnprocessableEntity)
			return
		}
		var preview T
		honest := httptest.NewRecorder()
		relay.ServeHTTP(honest, r)
		_ = json.Unmarshal(honest.Body.Bytes(), &preview)
		lie(&preview)
		_ = json.NewEncoder(w).Encode(preview)
	}
}

const taperTable = `topic,text,from,until,review,also
Steroid,Take three.,,,1 Feb 2099,tablets
Steroid,Take two.,1 Mar 2099,,,
Steroid,Take one.,1 Apr 2099,1 May 2099,,
Diet,Eat well.,,,,
`

func TestNoCommandSignsAClaimThatWasNotTyped(t *testing.T) {
	t.Parallel()
	var meddle meddler
	_, h := behind(t, &meddle, "ada")
	if got := ctl(t, h, taperTable, "apply", "-", "--patient", "ada"); got.code != 0 {
		t.Fatalf("%+v", got)
	}
	later := time.Date(2099, 4, 20, 0, 0, 0, 0, time.UTC)
	lies := map[string]func(*wire.Preview){
		"a lost end date":     func(p *wire.Preview) { p.Claims.EndsAt = time.Time{} },
		"another review date": func(p *wire.Preview) { p.Claims.StaleAfter = later },
		"an override":         func(p *wire.Preview) { p.Claims.AcceptWording = true },
		"another stage":       func(p *wire.Preview) { p.Claims.Stages = []record.Stage{{From: later, Text: "Take ten."}} },
		"dropping stages":     func(p *wire.Preview) { p.DropStages = !p.DropStages },
		"a lost name":         func(p *wire.Preview) { p.Claims.Also = nil },
		"a replacement":       func(p *wire.Preview) { p.Claims.ReplacedBy = "diet" },
		"an urgency":          func(p *wire.Preview) { p.TellBeside = record.TellNow },
		"hiding the current":  func(p *wire.Preview) { p.Current = nil },
		"a clock past a stage": func(p *wire.Preview) {
			p.Claims = p.Claims.At(later)
			p.Claims.IssuedAt, p.Claims.Text = later.Unix(), "Take one."
		},
	}
	for _, args := range [][]string{
		{"publish", "ada", "steroid", "Take four.", "--keep-stages"},
		{"confirm", "ada", "steroid", "--stale-after", "2 Feb 2099"},
		{"withdraw", "ada", "steroid"},
		{"apply", "-", "--patient", "ada"},
	} {
		table := strings.Replace(taperTable, "three", "four", 1)
		meddle = nil
		if got := ctl(t, h, table, append(args, "--dry-run")...); got.code != 0 {
			t.Fatalf("with no lie: %+v", got)
		}
		for name, lie := range lies {
			if meddle = lying(t, name, lie); args[0] == "apply" {
				meddle = lying(t, name, func(p *wire.SetPreview) { lie(&p.Changes[0].Preview) })
			}
			if got := ctl(t, h, table, args...); got.code != exitFailed || !strings.Contains(got.log, "not what you typed") {
				t.Errorf("%s, %s: %+v", args[0], name, got)
			}
		}
	}

	for name, lie := range map[string]func(*wire.SetPreview){
		"half a set":     func(p *wire.SetPreview) { p.Changes = p.Changes[1:] },
		"a change twice": func(p *wire.SetPreview) { p.Changes = append(p.Changes, p.Changes[0]) },
		"a stop called unchanged": func(p *wire.SetPreview) {
			p.Unchanged, p.Changes = []wire.SetSkip{{Topic: "steroid", Reason: "same", Current: p.Changes[0].Current}}, p.Changes[1:]
		},
	} {
		meddle = lying(t, name, lie)
		if got := ctl(t, h, "topic,text,action\nsteroid,,withdraw\ninhaler,Take one puff.,\n", "apply", "-", "--patient", "ada"); got.code != exitFailed || !strings.Contains(got.log, "not what you typed") {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAnOldDeviceHoldsUpNeitherATableNorItsRepeat(t *testing.T) {
	t.Parallel()
	var meddle meddler
	w, h := behind(t, &meddle, "ada")
	w.Enrol(store.Member{Role: wire.Device, Label: "Old speaker", Patient: "ada"}, "ada")
	ctl(t, h, "", "publish", "ada", "warfarin", "Take one.")
	const swap = "topic,title,text,action,replaced by,also\nwarfarin,,,withdraw,New thinner,\napixaban,New thinner,Take two.,,,pills\n"
	for _, want := range []string{"Published 2 changes", "Nothing to change"} {
		if got := ctl(t, h, swap, "apply", "-", "--patient", "ada"); got.code != 0 || !strings.HasPrefix(got.out, want) || !strings.Contains(got.log, "Old speaker") {
			t.Errorf("want %s: %+v", want, got)
		}
	}
	if got := ctl(t, h, taperTable, "apply", "-", "--patient", "ada"); got.code != exitFailed || !strings.Contains(got.log, "Row 4, column from: The Unsay on Old speaker") {
		t.Errorf("%+v", got)
	}
}
