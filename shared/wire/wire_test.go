package wire_test

import (
	"strings"
	"testing"

	"github.com/unsay/unsay/shared/wire"
)

var position = wire.Position{Log: [8]byte{1, 2}, Seq: 300, Digest: [20]byte{19: 9}}

func TestACursorWithAnySlipIsRefused(t *testing.T) {
	cursor := position.Cursor()
	if got, err := cursor.Position(); err != nil || got != position {
		t.Fatalf("got %+v, %v", got, err)
	}
	slips := []wire.Cursor{"", "2026-09-25T12:00:00Z", cursor + "A", cursor[1:]}
	for i := range cursor {
		slips = append(slips, cursor[:i]+wire.Cursor(rune(cursor[i]+1))+cursor[i+1:])
	}
	for _, slip := range slips {
		if _, err := slip.Position(); err == nil {
			t.Errorf("%q was accepted", slip)
		}
	}
}

func TestAnInviteSurvivesPasting(t *testing.T) {
	want := wire.Invite{Relay: "https://relay.example/unsay", Secret: "s3-cr_et"}
	for _, pasted := range []string{want.URL(), " '" + want.URL() + "'\r\n", "<" + want.URL() + ">", "“https://relay.example/unsay/join#s3-\n  cr_et”"} {
		if got, err := wire.ParseInvite(pasted); err != nil || got != want {
			t.Errorf("%q: got %+v, %v", pasted, got, err)
		}
	}
}

func TestABadInviteIsNotEchoed(t *testing.T) {
	for _, link := range []string{"hunter2", "https://relay.example/join", "https://relay.example/#hunter2", "file:///join#hunter2", "https://a:hunter2@relay.example/join#x", "https://relay.example/join#hunter2" + strings.Repeat("a", 5000)} {
		if _, err := wire.ParseInvite(link); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.50q: got %v", link, err)
		}
	}
}

func FuzzCursor(f *testing.F) {
	f.Add(string(position.Cursor()))
	f.Fuzz(func(t *testing.T, s string) {
		if p, err := wire.Cursor(s).Position(); err == nil && string(p.Cursor()) != s {
			t.Fatalf("%q is a second spelling of %q", s, p.Cursor())
		}
	})
}

func FuzzParseInvite(f *testing.F) {
	f.Add("https://relay.example:8443/a/join#secret")
	f.Fuzz(func(t *testing.T, s string) {
		invite, err := wire.ParseInvite(s)
		if err == nil && (invite.Secret == "" || !strings.HasPrefix(invite.Relay, "http") || strings.ContainsAny(invite.Relay, "#?\r\n") || strings.HasSuffix(invite.Relay, "/")) {
			t.Fatalf("%q read as %+v", s, invite)
		}
	})
}
