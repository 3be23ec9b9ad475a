package access

import (
	"errors"
	"net/http"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/shared/wire"
)

func newKeys(t testing.TB) *seal.Keyring {
	keys, err := seal.Create(filepath.Join(t.TempDir(), "relay.key"))
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

func TestInviteOpensOnlyUnderItsKey(t *testing.T) {
	keys := newKeys(t)
	want := Invite{Role: wire.Author, Label: "Dr Ó Sé", Patients: []string{"a", "b"}, Internal: true, Inviter: "0123", ExpiresAt: Expiry(time.Hour)}
	secret, _ := want.Secret(keys)
	got, err := OpenInvite(keys, secret)
	if want.ID = got.ID; err != nil || got.ID == "" || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := OpenInvite(newKeys(t), secret); !errors.Is(err, ErrInvalidInvite) {
		t.Errorf("under another key: %v", err)
	}
	want.Patients = slices.Repeat([]string{strings.Repeat("p", 64)}, 40)
	if _, err := want.Secret(keys); !errors.Is(err, ErrInviteTooLong) {
		t.Errorf("with too many patients: %v", err)
	}
}

// No edit of a secret makes another invite, or the same one under another id.
func FuzzInviteSecret(f *testing.F) {
	keys := newKeys(f)
	secret, _ := Invite{Role: wire.Admin, Label: "Admin", ExpiresAt: Expiry(time.Hour)}.Secret(keys)
	want, _ := OpenInvite(keys, secret)
	f.Add(uint8(20), uint8(0), "\n")
	f.Add(uint8(0), uint8(255), "s1.00000000.AAAA")
	f.Fuzz(func(t *testing.T, at, cut uint8, insert string) {
		from, to := min(int(at), len(secret)), min(int(at)+int(cut), len(secret))
		if got, err := OpenInvite(keys, secret[:from]+insert+secret[to:]); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("opened as %+v", got)
		}
		_, _ = OpenInvite(keys, keys.Seal(inviteSlot, []byte(insert))) // as from a later release: it must not panic
	})
}

func TestForwardedAddressIsBelievedOnlyFromProxies(t *testing.T) {
	proxies := Proxies{netip.MustParsePrefix("10.0.0.0/8")}
	for _, tt := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:5", "198.51.100.7", "192.0.2.1"},
		{"10.0.0.1:5", "198.51.100.7", "198.51.100.7"},
		{"10.0.0.1:5", "203.0.113.9, 198.51.100.7:80, 10.0.0.2", "198.51.100.7"},
		{"[::ffff:10.0.0.1]:5", "198.51.100.7", "198.51.100.7"},
		{"10.0.0.1:5", "unknown", "10.0.0.1"},
		{"[2001:db8::1:2]:5", "", "2001:db8::/64"},
	} {
		if got := proxies.Source(&http.Request{RemoteAddr: tt.peer, Header: http.Header{"X-Forwarded-For": {tt.forwarded}}}); got != tt.want {
			t.Errorf("%s for %q: got %s, want %s", tt.peer, tt.forwarded, got, tt.want)
		}
	}
}
