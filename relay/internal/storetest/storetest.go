// Package storetest gives tests a real store with a fictional patient, an admin
// and an author in it.
package storetest

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/embedded"
	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Patient is the id of the patient that every World starts with.
const Patient = "margaret"

// Person is a member with their secrets.
type Person struct {
	store.Member
	Token string
	Key   ed25519.PrivateKey
}

// World is a store, and the test that uses it.
type World struct {
	T             testing.TB
	Backend       *Backend
	Keys          *seal.Keyring
	Store         *store.Store
	Admin, Author Person
}

// Backend is a real backend that counts its writes, and can be cut off.
type Backend struct {
	backend.Backend
	Writes atomic.Int64
	// FailFrom, if not zero, makes that write and every later one fail.
	FailFrom atomic.Int64
	// BeforeRead, if set, is shown the key of each plain read. Its error is the read's.
	BeforeRead atomic.Pointer[func(key string) error]
}

// Query passes the reads on, unless BeforeRead fails one.
func (b *Backend) Query(ctx context.Context, queue func(redis.Pipeliner)) error {
	if before := b.BeforeRead.Load(); before != nil {
		unsent := b.Client().Pipeline()
		queue(unsent)
		for _, read := range unsent.Cmds() {
			if err := (*before)(fmt.Sprint(read.Args()[1])); err != nil {
				return err
			}
		}
	}
	return b.Backend.Query(ctx, queue)
}

// Write counts the write and, unless it is to fail, passes it on.
func (b *Backend) Write(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if n, from := b.Writes.Add(1), b.FailFrom.Load(); from != 0 && n >= from {
		return nil, errors.New("the store is cut off")
	}
	return b.Backend.Write(ctx, script, keys, args...)
}

// Each runs test on the embedded store and on a real Redis, in parallel.
func Each(t *testing.T, test func(*testing.T, *World)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) {
		t.Parallel()
		test(t, Embedded(t))
	})
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		test(t, Redis(t, redistest.Start(t)))
	})
}

// Embedded returns a World on the embedded store.
func Embedded(t testing.TB) *World {
	b, err := embedded.Open(t.TempDir())
	Must(t, err)
	return newWorld(t, b)
}

// Redis returns a World on the Redis at url.
func Redis(t testing.TB, url string) *World {
	b, err := backend.Open(t.Context(), backend.Config{URL: url, Log: slog.New(slog.DiscardHandler)})
	Must(t, err)
	return newWorld(t, b)
}

func newWorld(t testing.TB, b backend.Backend) *World {
	t.Cleanup(func() { _ = b.Close() })
	keys, err := seal.Create(filepath.Join(t.TempDir(), "relay.key"))
	Must(t, err)
	w := &World{T: t, Backend: &Backend{Backend: b}, Keys: keys}
	w.Store = store.New(w.Backend, keys)
	w.Admin = w.Enrol(store.Member{Role: wire.Admin, Label: "Ward admin"})
	w.AddPatient(Patient)
	w.Author = w.Enrol(store.Member{Role: wire.Author, Label: "Your physio"}, Patient)
	return w
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// AddPatient adds a fictional patient.
func (w *World) AddPatient(id string) {
	w.T.Helper()
	Must(w.T, w.Store.AddPatient(w.T.Context(), w.Admin.ID, wire.Patient{ID: id, Name: "Margaret Fictional", Timezone: "Europe/London", Born: "1948-03-04"}))
}

// Invite returns an enrolment from the admin that has not been redeemed, and its author's key.
func (w *World) Invite(m store.Member, patients ...string) (store.Enrolment, ed25519.PrivateKey) {
	public, key, _ := ed25519.GenerateKey(nil)
	if m.Role == wire.Author {
		m.PublicKey = record.KeyOf(public)
	}
	return store.Enrolment{
		Invite: rand.Text(), Inviter: w.Admin.ID, ExpiresAt: time.Now().Add(time.Hour), Token: rand.Text(), Member: m, Patients: patients,
	}, key
}

// Enrol adds a member.
func (w *World) Enrol(m store.Member, patients ...string) Person {
	w.T.Helper()
	enrolment, key := w.Invite(m, patients...)
	m, err := w.Store.Join(w.T.Context(), enrolment)
	Must(w.T, err)
	return Person{m, enrolment.Token, key}
}

// Device enrols a device of Patient.
func (w *World) Device(internal bool) Person {
	w.T.Helper()
	return w.Enrol(store.Member{Role: wire.Device, Label: "Kitchen speaker", Patient: Patient, Internal: internal}, Patient)
}

// Next returns the claims that would set one of Patient's topics to text.
func (w *World) Next(topic, text string) record.Claims {
	w.T.Helper()
	claims := record.Claims{Patient: Patient, Topic: topic, Audience: record.User, Version: 1, Action: record.Set, Text: text, IssuedAt: time.Now().Unix()}
	if head, err := w.Store.Head(w.T.Context(), Patient, topic); !errors.Is(err, store.ErrNotFound) {
		Must(w.T, err)
		claims.Audience, claims.Version, claims.Prev = head.Audience, head.Version+1, head.Hash
	}
	return claims
}

// Sign signs claims, valid or not.
func (p Person) Sign(claims record.Claims) record.Signed {
	jws, _ := record.Sign(claims, p.ID, p.Key)
	return record.Signed{Claims: claims, AuthorID: p.ID, JWS: jws}
}

// Append stores claims from Author, and returns the topic's new head.
func (w *World) Append(claims record.Claims) store.Head {
	w.T.Helper()
	_, err := Append(w.T.Context(), w.Store, w.Author.Member, w.Author.Sign(claims), nil)
	Must(w.T, err)
	head, err := w.Store.Head(w.T.Context(), claims.Patient, claims.Topic)
	Must(w.T, err)
	return head
}

// Publish sets one of Patient's topics to text.
func (w *World) Publish(topic, text string) store.Head {
	w.T.Helper()
	return w.Append(w.Next(topic, text))
}

// PublishInternal is Publish for a note to the assistant.
func (w *World) PublishInternal(topic, text string) store.Head {
	w.T.Helper()
	claims := w.Next(topic, text)
	claims.Audience = record.Assistant
	return w.Append(claims)
}

var command = &backend.Script{Name: "test", Source: "redis.call(ARGV[1], KEYS[1], unpack(ARGV, 2)) return 0"}

// Do runs one write command behind the store's back.
func (w *World) Do(name, key string, args ...string) {
	w.T.Helper()
	_, err := w.Backend.Backend.Write(w.T.Context(), command, []string{key}, append([]string{name}, args...)...)
	Must(w.T, err)
}

// Dump is everything stored: by key, the arguments that would write it again.
type Dump map[string][]string

// Dump reads the whole store.
func (w *World) Dump() Dump {
	w.T.Helper()
	ctx, client, dump := w.T.Context(), w.Backend.Client(), Dump{}
	Must(w.T, w.Backend.Scan(ctx, "unsay:*", func(key string) error {
		if client.Type(ctx, key).Val() == "hash" {
			dump[key] = []string{"HSET"}
			for field, value := range client.HGetAll(ctx, key).Val() {
				dump[key] = append(dump[key], field, value)
			}
			return nil
		}
		dump[key] = []string{"ZADD"}
		pairs, err := client.ZRangeWithScores(ctx, key, 0, -1).Result()
		for _, pair := range pairs {
			dump[key] = append(dump[key], score(pair), pair.Member.(string))
		}
		return err
	}))
	return dump
}

func score(z redis.Z) string { return strconv.FormatFloat(z.Score, 'f', -1, 64) }

var restore = &backend.Script{Name: "test-restore", Source: `
redis.call('DEL', unpack(KEYS))
for i = 1, #ARGV, 4 do redis.call(ARGV[i], KEYS[tonumber(ARGV[i + 1])], ARGV[i + 2], ARGV[i + 3]) end
return 0`}

// Restore puts the store back to dump at one stroke and tells nobody, as a failover does.
func (w *World) Restore(dump Dump) {
	w.T.Helper()
	var keys, args []string
	for key, command := range dump {
		keys = append(keys, key)
		for pair := range slices.Chunk(command[1:], 2) {
			args = append(args, command[0], strconv.Itoa(len(keys)), pair[0], pair[1])
		}
	}
	keys = slices.AppendSeq(keys, maps.Keys(w.Dump()))
	_, err := w.Backend.Backend.Write(w.T.Context(), restore, keys, args...)
	Must(w.T, err)
}

// Receipt returns a listener's receipt for r.
func Receipt(r store.Head, seq int64, state wire.ReceiptState) wire.Receipt {
	receipt := wire.Receipt{Topic: r.Topic, Version: r.Version, Hash: r.Hash, Listener: "default", Seq: seq, State: state, At: time.Now().UTC()}
	if state == wire.Diverged {
		receipt.Held = r.Raw
	}
	return receipt
}

// Append stores a revision on its own.
func Append(ctx context.Context, s *store.Store, author store.Member, signed record.Signed, objection error) (store.Appended, error) {
	out, err := s.AppendAll(ctx, author, []store.Write{{Signed: signed, Objection: objection}}, false)
	if err != nil {
		return store.Appended{}, err
	}
	return out[0], nil
}
