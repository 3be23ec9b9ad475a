package main

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/gofrs/flock"

	"github.com/unsay/unsay/internal/durable"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const homeVersion = 1

// home is the folder that holds a person's identities.
type home string

// identity is one use of an invite. It is saved before the relay hears of it,
// and has no Member until the relay has answered.
type identity struct {
	Relay  string      `json:"relay"`
	Invite record.Hash `json:"invite"` // of the secret
	Token  string      `json:"token"`
	Seed   []byte      `json:"seed"` // of the Ed25519 key, which only an author uses
	Member string      `json:"member,omitempty"`
	Role   wire.Role   `json:"role,omitempty"`
	Label  string      `json:"label,omitempty"`
}

func (id identity) key() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(id.Seed) }
func (id identity) client() *client.Client  { return &client.Client{URL: id.Relay, Token: id.Token} }

// identities are in the order joined. The last of each role is the one in use;
// earlier ones are kept, because a restored relay may know them again.
type identities []identity

// inUse returns the identity of each role that has one, in the order asked for.
func (ids identities) inUse(roles ...wire.Role) (found identities) {
	for _, role := range roles {
		for _, id := range slices.Backward(ids) {
			if id.Role == role {
				found = append(found, id)
				break
			}
		}
	}
	return found
}

type homeFile struct {
	Version    int        `json:"version"`
	Identities identities `json:"identities"`
}

func findHome(flag string) (home, error) {
	if flag != "" {
		return home(kong.ExpandPath(flag)), nil
	}
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is no config directory (%w); name a folder with --home", err)
	}
	return home(filepath.Join(dir, "unsayctl")), nil
}

func (h home) file() string { return filepath.Join(string(h), "identities.json") }

func (h home) load() (identities, error) {
	data, err := os.ReadFile(h.file())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read this home (%w); check --home and its permissions", err)
	}
	var f homeFile
	err = json.Unmarshal(data, &f)
	if f.Version > homeVersion {
		return nil, fmt.Errorf("%s is in format %d, from a newer unsayctl; upgrade this one", h.file(), f.Version)
	}
	if err != nil || f.Version < 1 || slices.ContainsFunc(f.Identities, func(id identity) bool { return len(id.Seed) != ed25519.SeedSize }) {
		return nil, fmt.Errorf("%s is damaged, and was left as it is; restore it, or move it away and join with a new invite", h.file())
	}
	return f.Identities, nil
}

// lock keeps out other writers. Readers need no lock, since save is atomic.
func (h home) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(filepath.Join(string(h), "identities.lock"))
	if err = os.MkdirAll(string(h), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to this home (%w); check --home and its permissions", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

func (h home) save(ids identities) error {
	err := durable.Replace(h.file(), func(w io.Writer) error {
		out := json.NewEncoder(w)
		out.SetIndent("", "  ")
		return out.Encode(homeFile{homeVersion, ids})
	})
	if err != nil {
		return fmt.Errorf("cannot save to this home (%w); check the disk and join again with the same invite", err)
	}
	return nil
}
