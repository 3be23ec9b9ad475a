package seal

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

func create(t *testing.T) *Keyring {
	t.Helper()
	k, err := Create(filepath.Join(t.TempDir(), "new", "relay.key"))
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestAValueOpensOnlyUnalteredInItsSlotWithItsKey(t *testing.T) {
	k := create(t)
	sealed := k.Seal("here", []byte("No weight."))
	if plain, err := k.Open("here", sealed); err != nil || string(plain) != "No weight." {
		t.Fatalf("opened %q, %v", plain, err)
	}
	if sealed == k.Seal("here", []byte("No weight.")) {
		t.Error("equal words seal alike")
	}
	if _, err := k.Open("there", sealed); err == nil {
		t.Error("it opened in another slot")
	}
	if _, err := create(t).Open("here", sealed); err == nil {
		t.Error("another relay's key opened it")
	}
	for i := range sealed {
		for _, bad := range []string{sealed[:i], sealed[:i] + string(sealed[i]^1) + sealed[i+1:]} {
			if _, err := k.Open("here", bad); err == nil {
				t.Errorf("%q opened", bad)
			}
		}
	}
}

func TestNamesAreUnambiguousAndSecret(t *testing.T) {
	k := create(t)
	seen := map[string]bool{create(t).Name("ab"): true}
	for _, parts := range [][]string{{}, {""}, {"", ""}, {"ab"}, {"a", "b"}, {"ab", ""}, {"\x01a\x01b"}} {
		name := k.Name(parts...)
		if seen[name] || name != k.Name(parts...) {
			t.Errorf("%q has a name that is shared or unsteady", parts)
		}
		seen[name] = true
	}
}

func TestRacingCreatesAgreeOnOnePrivateFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "relay.key")
	if _, err := Load(path); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("Load of no file: %v", err)
	}
	names := make([]string, 8)
	var racers sync.WaitGroup
	for i := range names {
		racers.Go(func() {
			if k, err := Create(path); err != nil {
				t.Error(err)
			} else {
				names[i] = k.Name("x") + k.Active()
			}
		})
	}
	racers.Wait()
	for _, name := range names {
		if name != names[0] {
			t.Fatal("two racers hold different keys")
		}
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
	if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
		t.Errorf("left behind: %v", files)
	}
}

func TestANewKeyKeepsNamesAndOldValuesAndReachesOtherNodes(t *testing.T) {
	k := create(t)
	other, _ := Load(k.path)
	old := k.Seal("slot", []byte("old"))
	id, err := k.AddKey()
	if err != nil || k.Active() == id || k.Retired(old) {
		t.Fatalf("adding a key put it to use, or failed: %v", err)
	}
	if err := k.Use(id); err != nil {
		t.Fatal(err)
	}
	fresh := k.Seal("slot", []byte("new"))
	if !k.Retired(old) || k.Retired(fresh) || k.Name("x") != other.Name("x") {
		t.Error("the wrong key is retired, or names changed")
	}
	for _, sealed := range []string{old, fresh} {
		if _, err := other.Open("slot", sealed); err != nil {
			t.Error(err)
		}
	}
}

func TestABadKeyFileIsRefusedAndLeftAlone(t *testing.T) {
	good, _ := os.ReadFile(create(t).path)
	for content, mentions := range map[string]string{
		"":                          "damaged",
		string(good[:len(good)-9]):  "damaged",
		`{"version":1,"keys":[{}]}`: "damaged",
		`{"version":2,"keys":7}`:    "upgrade",
	} {
		path := filepath.Join(t.TempDir(), "relay.key")
		_ = os.WriteFile(path, []byte(content), 0o600)
		_, err := Create(path)
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), mentions) || string(after) != content {
			t.Errorf("%q: got %v, want %q", content, err, mentions)
		}
	}
}
