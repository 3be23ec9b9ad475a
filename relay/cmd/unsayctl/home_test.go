package main

import (
	"crypto/ed25519"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func homeWith(t *testing.T, content string) home {
	t.Helper()
	h := home(t.TempDir())
	if err := os.WriteFile(h.file(), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return h
}

// joinedTo returns the version 1 home, moved to a scripted relay.
func joinedTo(t *testing.T, relay http.Handler) home {
	t.Helper()
	server := httptest.NewServer(relay)
	t.Cleanup(server.Close)
	data, err := os.ReadFile("testdata/identities-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	return homeWith(t, strings.ReplaceAll(string(data), "https://relay.example", server.URL))
}

func TestAVersion1HomeStillOpens(t *testing.T) {
	ids, err := joinedTo(t, http.NotFoundHandler()).load()
	if err != nil {
		t.Fatal(err)
	}
	held := ids.inUse(anyone...)
	if len(ids) != 3 || len(held) != 2 || held[0].Token != "FIXTURE-ADMIN-TOKEN-OF-NO-RELAY" || held[1].Member != "m_author" {
		t.Fatalf("%+v", held)
	}
	if key := record.KeyOf(held[1].key().Public().(ed25519.PublicKey)); key != "O2onvM62pC1io6jQKm8Nc2UyFXcd4kOmOsBIoYtZ2ik" {
		t.Errorf("key %s", key)
	}
}

func TestAHomeThatCannotBeReadIsNeverOverwritten(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 2, "identities": 7}`: "newer unsayctl",
		`{"version": 1, "identit`:         "damaged",
		``:                                "damaged",
		`{"version": 1, "identities": [{"seed": "AAAA"}]}`: "damaged",
	} {
		h := homeWith(t, content)
		server := httptest.NewServer(http.NotFoundHandler())
		got := ctl(t, h, "", "join", server.URL+"/join#secret")
		server.Close()
		if after, _ := os.ReadFile(h.file()); got.code != exitFailed || !strings.Contains(got.log, want) || string(after) != content {
			t.Errorf("%q: %+v, and the file holds %q", content, got, after)
		}
	}
}

func TestJoiningAgainAfterALostReplySendsTheSameTokenAndKey(t *testing.T) {
	h := home(t.TempDir())
	joins := make(chan wire.Join, 2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var join wire.Join
		_ = json.NewDecoder(r.Body).Decode(&join)
		if saved, _ := h.load(); len(saved) != 1 || saved[0].Token != join.Token {
			t.Error("the token was sent before it was saved")
		}
		if joins <- join; len(joins) == 1 {
			panic(http.ErrAbortHandler)
		}
		_ = json.NewEncoder(w).Encode(wire.Self{Member: wire.Member{ID: "m_1", Role: wire.Author, Label: "Your physio"}})
	}))
	defer server.Close()

	if got := ctl(t, h, "", "join", server.URL+"/join#secret"); got.code != exitFailed || !strings.Contains(got.log, "safe to run the same command again") {
		t.Fatalf("%+v", got)
	}
	if got := ctl(t, h, server.URL+"/join#secret\r\n", "join", "-"); got.code != 0 {
		t.Fatalf("%+v", got)
	}
	if first, second := <-joins, <-joins; first.Token != second.Token || first.PublicKey != second.PublicKey {
		t.Error("the second join made a new identity")
	}
	data, _ := os.ReadFile(h.file())
	if info, _ := os.Stat(h.file()); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 || strings.Contains(string(data), "secret") {
		t.Errorf("mode %v, content %s", info.Mode(), data)
	}
}
