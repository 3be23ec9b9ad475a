package seal

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/unsay/unsay/internal/durable"
)

const (
	fileVersion = 1
	secretBytes = 32
)

type keyFile struct {
	Version    int       `json:"version"`
	NameSecret []byte    `json:"nameSecret"`
	Keys       []fileKey `json:"keys"` // oldest first
}

type fileKey struct {
	ID  string `json:"id"`
	Key []byte `json:"key"`
}

// Load reads a key file. The error wraps fs.ErrNotExist if there is none.
func Load(path string) (*Keyring, error) {
	file, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	k := &Keyring{path: path, secret: file.NameSecret}
	k.current.Store(&keySet{ciphers: map[string]cipher.AEAD{}, active: file.Keys[0].ID})
	return k, k.add(file)
}

// Create makes a key file, mode 0600. It never overwrites: if the file exists,
// perhaps because another process won a race, it returns the keys in that file.
func Create(path string) (*Keyring, error) {
	if err := durable.MkdirAll(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("create the key file: %w", err)
	}
	file := keyFile{Version: fileVersion, NameSecret: random(secretBytes), Keys: []fileKey{newKey()}}
	if err := durable.Create(path, file.write); err != nil && !errors.Is(err, os.ErrExist) {
		return nil, fmt.Errorf("create the key file: %w", err)
	}
	return Load(path)
}

// reload picks up keys that were added to the file. It forgets none.
func (k *Keyring) reload() error {
	file, err := readKeyFile(k.path)
	if err != nil {
		return err
	}
	return k.add(file)
}

// AddKey appends a new key to the file and returns its id. Seal does not use it yet.
func (k *Keyring) AddKey() (string, error) {
	// Mounted secrets are often links; replacing the link would strand its target.
	path, err := filepath.EvalSymlinks(k.path)
	if err != nil {
		return "", fmt.Errorf("add a key: %w", err)
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("add a key: %w", err)
	}
	defer lock.Close()
	file, err := readKeyFile(path)
	if err != nil {
		return "", err
	}
	key := newKey()
	file.Keys = append(file.Keys, key)
	if err := durable.Replace(path, file.write); err != nil {
		return "", fmt.Errorf("add a key: %w", err)
	}
	return key.ID, k.add(file)
}

func (k *Keyring) add(file keyFile) error {
	if !bytes.Equal(file.NameSecret, k.secret) {
		return fmt.Errorf("%s now holds another relay's keys", k.path)
	}
	k.change.Lock()
	defer k.change.Unlock()
	old := k.current.Load()
	keys := &keySet{ids: slices.Clone(old.ids), ciphers: maps.Clone(old.ciphers), active: old.active}
	for _, key := range file.Keys {
		if keys.ciphers[key.ID] != nil {
			continue
		}
		block, err := aes.NewCipher(key.Key)
		if err != nil {
			return err
		}
		if keys.ciphers[key.ID], err = cipher.NewGCMWithRandomNonce(block); err != nil {
			return err
		}
		keys.ids = append(keys.ids, key.ID)
	}
	k.current.Store(keys)
	return nil
}

func readKeyFile(path string) (keyFile, error) {
	var file keyFile
	data, err := os.ReadFile(path)
	if err != nil {
		return file, fmt.Errorf("read the key file: %w", err)
	}
	// The decoder's error is dropped because it can quote key material.
	decoded := json.Unmarshal(data, &file) == nil
	if file.Version > fileVersion {
		return file, fmt.Errorf("the key file %s has format version %d, from a newer release: upgrade unsay-relay", path, file.Version)
	}
	badKey := func(key fileKey) bool { return !validKeyID(key.ID) || len(key.Key) != secretBytes }
	if !decoded || file.Version < 1 || len(file.NameSecret) != secretBytes || len(file.Keys) == 0 || slices.ContainsFunc(file.Keys, badKey) {
		return file, fmt.Errorf("%s is damaged or is not a relay key file: put back your copy of it", path)
	}
	return file, nil
}

func (f keyFile) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(f)
}

func newKey() fileKey {
	return fileKey{ID: hex.EncodeToString(random(keyIDLength / 2)), Key: random(secretBytes)}
}

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // never fails
	return b
}
