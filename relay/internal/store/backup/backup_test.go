package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/embedded"
	"github.com/unsay/unsay/relay/internal/store/seal"
	"github.com/unsay/unsay/relay/internal/store/stamp"
	"github.com/unsay/unsay/relay/internal/storetest"
)

var must = storetest.Must

// take stamps w's store and backs it up through b.
func take(t testing.TB, w *storetest.World, b backend.Backend) []byte {
	t.Helper()
	must(t, stamp.New(w.Keys).Write(t.Context(), w.Backend))
	var file bytes.Buffer
	must(t, Write(t.Context(), b, &file))
	return file.Bytes()
}

func restore(t *testing.T, file []byte, keys *seal.Keyring, into *storetest.World) error {
	checked, err := Check(bytes.NewReader(file), keys)
	if err != nil {
		return err
	}
	return checked.Restore(t.Context(), into.Backend, Options{Replace: true})
}

func wantSame(t *testing.T, got, want *storetest.World) {
	t.Helper()
	contents := func(w *storetest.World) map[[2]string]string {
		all := map[[2]string]string{}
		for key, command := range w.Dump() {
			for pair := range slices.Chunk(command[1:], 2) {
				if key != stamp.Key {
					all[[2]string{key, pair[0] + " " + pair[1]}] = command[0]
				}
			}
		}
		return all
	}
	if got, want := contents(got), contents(want); len(want) == 0 || !reflect.DeepEqual(got, want) {
		t.Errorf("the restored store has %d values and differs from the original, which has %d", len(got), len(want))
	}
}

func TestABackupMovesAStoreToRedisToAClusterAndBack(t *testing.T) {
	t.Parallel()
	first := storetest.Embedded(t)
	first.Device(false)
	for i := range 130 { // past one bucket of the log, and one entry of the file
		first.Publish("walking", fmt.Sprint("Walk ", i, " metres. ", strings.Repeat("Go slowly. ", 200), "Then rest."))
	}
	cluster, _ := redistest.StartCluster(t)
	from := first
	for _, to := range []*storetest.World{storetest.Redis(t, redistest.Start(t)), storetest.Redis(t, cluster), storetest.Embedded(t)} {
		must(t, restore(t, take(t, first, from.Backend), first.Keys, to))
		wantSame(t, to, first)
		from = to
	}
}

// interrupted calls meanwhile just before the first script that copies data.
type interrupted struct {
	backend.Backend
	meanwhile func()
}

func (b *interrupted) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if script == dumpScript && b.meanwhile != nil {
		b.meanwhile()
		b.meanwhile = nil
	}
	return b.Backend.Read(ctx, script, keys, args...)
}

func TestAPatientWhoGainsKeysDuringABackupIsStillWhole(t *testing.T) {
	storetest.Each(t, func(t *testing.T, w *storetest.World) {
		file := take(t, w, &interrupted{w.Backend, func() { w.Publish("walking", "Walk to the gate."); w.Device(false) }})
		into := storetest.Embedded(t)
		must(t, restore(t, file, w.Keys, into))
		wantSame(t, into, w)
	})
}

func TestABackupThatARestoreOverlapsIsAbandoned(t *testing.T) {
	w := storetest.Embedded(t)
	earlier := take(t, w, w.Backend)
	err := Write(t.Context(), &interrupted{w.Backend, func() { must(t, restore(t, earlier, w.Keys, w)) }}, new(bytes.Buffer))
	if err == nil || !strings.Contains(err.Error(), "run it again") {
		t.Errorf("got %v", err)
	}
}

func TestAFullRedisCanStillBeBackedUp(t *testing.T) {
	server := redistest.StartServer(t)
	w, into := storetest.Redis(t, server.URL()), storetest.Embedded(t)
	must(t, stamp.New(w.Keys).Write(t.Context(), w.Backend))
	server.Do("CONFIG", "SET", "maxmemory", 1)
	var file bytes.Buffer
	must(t, Write(t.Context(), w.Backend, &file))
	must(t, restore(t, file.Bytes(), w.Keys, into))
	wantSame(t, into, w)
}

func withSum(body string) []byte {
	return fmt.Appendf([]byte(body), "sha256 %x\n", sha256.Sum256([]byte(body)))
}

func TestADamagedForeignOrNewerFileIsRefused(t *testing.T) {
	w := storetest.Embedded(t)
	file := take(t, w, w.Backend)
	refused := func(content []byte, keys *seal.Keyring, mentions string) {
		t.Helper()
		if _, err := Check(bytes.NewReader(content), keys); err == nil || !strings.Contains(err.Error(), mentions) {
			t.Errorf("%.80q: got %v, want %q", content, err, mentions)
		}
	}
	for i := 0; i < len(file)-1; i += 7 {
		flipped := slices.Clone(file)
		flipped[i] ^= 1
		refused(flipped, w.Keys, "")
		refused(file[:i], w.Keys, "")
	}
	refused(slices.Concat(file, file), w.Keys, "damaged")
	refused([]byte("unsay-backup 2\n"), w.Keys, "upgrade")
	refused([]byte("unsay-backup 1\n"+strings.Repeat("x", 2*maxLine)), w.Keys, "damaged")
	body := string(file[:bytes.LastIndex(file, []byte(sumPrefix))])
	refused(withSum(strings.Replace(body, `"version":1`, `"version":2`, 1)), w.Keys, "upgrade")
	refused(withSum(body+`{"key":"other:{directory}","type":"set","values":["x"]}`+"\n"), w.Keys, "damaged")
	refused(withSum(body+`{"key":"unsay:{directory}:x","type":"hash","values":["f","s1.00000000.x"]}`+"\n"), w.Keys, "key 00000000")
	other, err := seal.Create(filepath.Join(t.TempDir(), "other.key"))
	must(t, err)
	refused(file, other, "key "+w.Keys.Active())
}

func TestAnInterruptedRestoreIsNotServedAndCanBeRepeated(t *testing.T) {
	w, into := storetest.Embedded(t), storetest.Embedded(t)
	w.Publish("walking", "Walk to the gate.")
	file := take(t, w, w.Backend)
	for survivors := int64(1); ; survivors += 3 {
		into.Backend.FailFrom.Store(into.Backend.Writes.Load() + survivors + 1)
		err := restore(t, file, w.Keys, into)
		into.Backend.FailFrom.Store(0)
		if err == nil {
			break
		}
		found, err := stamp.Read(t.Context(), into.Backend)
		must(t, err)
		for _, err := range []error{found.Adopt(w.Keys), Write(t.Context(), into.Backend, new(bytes.Buffer))} {
			if !errors.Is(err, stamp.ErrRestoring) {
				t.Fatalf("after %d writes: got %v", survivors, err)
			}
		}
	}
	wantSame(t, into, w)
}

func TestARestoreNeedsTheKeyOfTheStoreThatItReplaces(t *testing.T) {
	w, live := storetest.Embedded(t), storetest.Embedded(t)
	file := take(t, w, w.Backend)
	// To w's key file, a store that has been rotated and another deployment's look alike.
	must(t, stamp.New(live.Keys).Write(t.Context(), live.Backend))
	writes := live.Backend.Writes.Load()
	err := restore(t, file, w.Keys, live)
	if !errors.Is(err, stamp.ErrWrongKey) || !strings.Contains(err.Error(), live.Keys.Active()) || live.Backend.Writes.Load() != writes {
		t.Fatalf("got %v after %d writes, want the missing key named and nothing changed", err, live.Backend.Writes.Load()-writes)
	}

	// A relay that was started too soon leaves a stamp and nothing to lose.
	fresh, err := embedded.Open(t.TempDir())
	must(t, err)
	defer fresh.Close()
	must(t, stamp.New(live.Keys).Write(t.Context(), fresh))
	checked, err := Check(bytes.NewReader(file), w.Keys)
	must(t, err)
	must(t, checked.Restore(t.Context(), fresh, Options{}))
}

func FuzzBackup(f *testing.F) {
	f.Add("unsay-backup 1\n{}\n" + `{"section":"p"}` + "\n" + `{"key":"unsay:{p}:z","type":"zset","values":["1","a"]}` + "\n")
	f.Fuzz(func(t *testing.T, body string) {
		for _, file := range [][]byte{[]byte(body), withSum(body)} {
			_, err := read(bytes.NewReader(file), func(e entry) error {
				if e.Section == "" && (!strings.HasPrefix(e.Key, "unsay:") || e.Key == stamp.Key || writeCommand[e.Type] == "" || e.Values == nil) {
					t.Errorf("a restore would write %+v", e)
				}
				return nil
			})
			if err == nil && !Recognise(bytes.NewReader(file)) {
				t.Error("a file that is not a backup was read as one")
			}
		}
	})
}

// watched notes the most values that one script has copied.
type watched struct {
	interrupted
	most int
}

func (b *watched) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	reply, err := b.Backend.Read(ctx, script, keys, args...)
	if script == dumpScript {
		b.most = max(b.most, strings.Count(fmt.Sprint(reply), " "))
	}
	return reply, err
}

// Query is how a large key is read, so a change here comes after some of its tag has been.
func (b *watched) Query(ctx context.Context, queue func(redis.Pipeliner)) error {
	defer func() {
		if meanwhile := b.meanwhile; meanwhile != nil {
			b.meanwhile = nil
			meanwhile()
		}
	}()
	return b.Backend.Query(ctx, queue)
}

func TestALargeDirectoryIsCopiedInPiecesAndStillAtOneInstant(t *testing.T) {
	server := redistest.StartServer(t)
	w, into := storetest.Redis(t, server.URL()), storetest.Embedded(t)
	grow := func(from, to int) {
		server.Do("EVAL", `for i = tonumber(ARGV[1]), tonumber(ARGV[2]) do
			redis.call('HSET', 'unsay:{directory}:a', i, 'v') redis.call('ZADD', 'unsay:{directory}:z', i, i) end return 1`, 0, from, to)
	}
	grow(1, 3*atOnce)
	b := &watched{interrupted: interrupted{w.Backend, func() { grow(3*atOnce, 3*atOnce+100) }}}
	must(t, restore(t, take(t, w, b), w.Keys, into))
	wantSame(t, into, w)
	if b.most > 2*atOnce || b.meanwhile != nil {
		t.Errorf("one script copied %d values", b.most)
	}
}

// restless changes a patient before every script that copies them, and gives them a new key before every third.
type restless struct {
	backend.Backend
	server *redistest.Server
	copies int
}

func (b *restless) Read(ctx context.Context, script *backend.Script, keys []string, args ...string) (any, error) {
	if script == dumpScript && backend.HashTag(keys[0]) == "busy" {
		b.copies++
		b.server.Do("HSET", "unsay:{busy}:revisions", "latest", b.copies)
		if b.copies%3 == 0 {
			b.server.Do("HSET", fmt.Sprint("unsay:{busy}:log:", b.copies), "a", "b")
		}
	}
	return b.Backend.Read(ctx, script, keys, args...)
}

func TestALongHistoryThatIsBeingWrittenDoesNotStallABackup(t *testing.T) {
	server := redistest.StartServer(t)
	w, into := storetest.Redis(t, server.URL()), storetest.Embedded(t)
	server.Do("EVAL", `for i = 1, tonumber(ARGV[1]) do redis.call('HSET', 'unsay:{busy}:revisions', i, 'v') end return 1`, 0, 3*atOnce)
	must(t, restore(t, take(t, w, &restless{Backend: w.Backend, server: server}), w.Keys, into))
	wantSame(t, into, w)
}
