// Package seal keeps patient data unreadable in the store. Values are sealed
// with AES-256-GCM and bound to the slot that holds them, and ids appear only
// as HMACs. The keys live in a file outside the store: start with Load.
package seal

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// A sealed value is "s1.KEYID.BASE64URL(nonce, ciphertext, tag)".
const (
	sealedPrefix = "s1."
	keyIDLength  = 8
	headerLength = len(sealedPrefix) + keyIDLength + 1
)

// Keyring seals with one key and opens with any that it holds. It is safe for
// concurrent use.
type Keyring struct {
	path    string
	secret  []byte
	namers  sync.Pool
	change  sync.Mutex // serialises changes to current
	current atomic.Pointer[keySet]
}

type keySet struct {
	ids     []string // oldest first
	ciphers map[string]cipher.AEAD
	active  string
}

// Slot names a field of a Redis hash, to bind a value to.
func Slot(key, field string) string { return key + " " + field }

// Seal encrypts plain so that it opens only in the same slot.
func (k *Keyring) Seal(slot string, plain []byte) string {
	keys := k.current.Load()
	box := keys.ciphers[keys.active].Seal(nil, nil, plain, []byte(slot))
	return sealedPrefix + keys.active + "." + base64.RawURLEncoding.EncodeToString(box)
}

// Open decrypts what Seal made for slot.
func (k *Keyring) Open(slot, sealed string) ([]byte, error) {
	id, ok := KeyID(sealed)
	if !ok {
		return nil, errors.New("open a stored value: it is not sealed")
	}
	aead, err := k.cipher(id)
	if err != nil {
		return nil, fmt.Errorf("open a stored value: %w", err)
	}
	box, err := base64.RawURLEncoding.Strict().DecodeString(sealed[headerLength:])
	if err == nil {
		box, err = aead.Open(box[:0], nil, box, []byte(slot))
	}
	if err != nil {
		return nil, errors.New("open a stored value: it was altered or moved")
	}
	return box, nil
}

// cipher rereads the key file before giving up, since another node may have
// begun to use a key that was added after this one started.
func (k *Keyring) cipher(id string) (cipher.AEAD, error) {
	if aead := k.current.Load().ciphers[id]; aead != nil {
		return aead, nil
	}
	if k.reload() == nil {
		if aead := k.current.Load().ciphers[id]; aead != nil {
			return aead, nil
		}
	}
	return nil, fmt.Errorf("the key file does not hold key %s", id)
}

// KeyID returns the id of the key that sealed a value, or false if the value
// does not have the form of a sealed one.
func KeyID(sealed string) (string, bool) {
	if len(sealed) <= headerLength || !strings.HasPrefix(sealed, sealedPrefix) || sealed[headerLength-1] != '.' {
		return "", false
	}
	id := sealed[len(sealedPrefix) : headerLength-1]
	return id, validKeyID(id)
}

func validKeyID(id string) bool {
	return len(id) == keyIDLength && strings.Trim(id, "0123456789abcdef") == ""
}

// Name returns 128 bits of an HMAC of parts, in hex. Different lists of parts
// get different names, and rotation changes none.
func (k *Keyring) Name(parts ...string) string {
	mac, _ := k.namers.Get().(hash.Hash)
	if mac == nil {
		mac = hmac.New(sha256.New, k.secret)
	}
	defer k.namers.Put(mac)
	mac.Reset()
	buf := make([]byte, 0, 128)
	for _, part := range parts {
		buf = append(binary.AppendUvarint(buf, uint64(len(part))), part...)
	}
	mac.Write(buf)
	return hex.EncodeToString(mac.Sum(buf[:0])[:16])
}

// Active returns the id of the key that Seal uses: the oldest, until Use is called.
func (k *Keyring) Active() string { return k.current.Load().active }

// Newest returns the id of the key that was added last.
func (k *Keyring) Newest() string {
	ids := k.current.Load().ids
	return ids[len(ids)-1]
}

// Holds reports whether the key file has the key named id.
func (k *Keyring) Holds(id string) bool {
	_, err := k.cipher(id)
	return err == nil
}

// Retired reports whether a value was sealed with a key older than the active one.
func (k *Keyring) Retired(sealed string) bool {
	id, _ := KeyID(sealed)
	keys := k.current.Load()
	return slices.Contains(keys.ids[:slices.Index(keys.ids, keys.active)], id)
}

// Use makes Seal use the key named id.
func (k *Keyring) Use(id string) error {
	if _, err := k.cipher(id); err != nil {
		return err
	}
	k.change.Lock()
	defer k.change.Unlock()
	keys := *k.current.Load()
	keys.active = id
	k.current.Store(&keys)
	return nil
}
