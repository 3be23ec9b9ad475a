package embedded

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/unsay/unsay/relay/internal/store/backend"
)

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// try runs commands, separated by semicolons, as one script.
func try(t testing.TB, s *Store, commands string) error {
	script := &backend.Script{Name: "test", Source: `
for _, line in ipairs(ARGV) do
  local words = {}
  for word in string.gmatch(line, '%S+') do words[#words + 1] = word end
  redis.call(unpack(words))
end`}
	_, err := s.Write(t.Context(), script, nil, strings.Split(commands, ";")...)
	return err
}

func do(t testing.TB, s *Store, commands string) {
	t.Helper()
	if err := try(t, s, commands); err != nil {
		t.Fatal(err)
	}
}

func size(t testing.TB, dir string) int64 {
	t.Helper()
	info, err := os.Stat(filepath.Join(dir, "journal"))
	if err != nil {
		t.Fatal(err)
	}
	return info.Size()
}

// wantReplayed checks that the draft, the public copy and the journal agree.
func wantReplayed(t *testing.T, s *Store, dir string) {
	t.Helper()
	snapshot, err := OpenSnapshot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer snapshot.Close()
	if want := s.public.Dump(); snapshot.public.Dump() != want || s.draft.db.Dump() != want {
		t.Errorf("readers see:\n%s\nthe journal holds:\n%s\nthe draft holds:\n%s", want, snapshot.public.Dump(), s.draft.db.Dump())
	}
}

const everyType = "SET s v; HSET h a 1 b 2; SADD set x y; ZADD z 1 one 9007199254740991 big"

func TestEveryChangeIsReplayedBeforeAndAfterCompaction(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	do(t, s, everyType+"; incr n; HINCRBY h a 5; HDEL h b; SREM set x; ZREM z one; SET gone 1; DEL gone")
	// Redis keeps what a script did before it failed.
	if err := try(t, s, "SET before 1; HSET s wrong type; SET after 1"); err == nil {
		t.Error("a failed script reported success")
	}
	wantReplayed(t, s, dir)
	if err := s.Compact(); err != nil {
		t.Fatal(err)
	}
	do(t, s, "INCR n")
	wantReplayed(t, s, dir)
	_ = s.Close()
	client := open(t, dir).Client()
	if n, big := client.Get(t.Context(), "n").Val(), client.ZScore(t.Context(), "z", "big").Val(); n != "2" || big != 1<<53-1 {
		t.Errorf("after a restart n is %q and the score is %v", n, big)
	}
}

func TestNothingChangesTheDataWithoutTheJournal(t *testing.T) {
	s := open(t, t.TempDir())
	_, readErr := s.Read(t.Context(), &backend.Script{Source: "redis.call('SET', 'k', 'v')"}, nil)
	for i, err := range []error{readErr, s.Client().Set(t.Context(), "k", "v", 0).Err(), try(t, s, "LPUSH k v")} {
		if err == nil || s.public.Exists("k") {
			t.Errorf("change %d was let through", i)
		}
	}
}

func TestAWriteThatChangesNothingIsNotJournalled(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	do(t, s, everyType)
	before := size(t, dir)
	do(t, s, everyType+"; DEL no; HDEL h no; SREM set no; ZREM z no; HSETNX h a 9; SET s other NX; PUBLISH c m; GET s")
	if grown := size(t, dir) - before; grown != 0 {
		t.Errorf("the journal grew by %d bytes", grown)
	}
}

func TestTheJournalFollowsTheDataNotTheTraffic(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	set := &backend.Script{Source: "redis.call('SET', KEYS[1], ARGV[1])"}
	for i := range 100 {
		if _, err := s.Write(t.Context(), set, []string{"k"}, strings.Repeat("x", 100_000)+strconv.Itoa(i)); err != nil {
			t.Fatal(err)
		}
		s.background.Wait()
	}
	if got := size(t, dir); got > 2*compactSlack {
		t.Errorf("100 kB of data has a journal of %d bytes", got)
	}
	wantReplayed(t, s, dir)
}

func TestDeletedDataLeavesTheJournal(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	do(t, s, "SET k erased-words; DEL k")
	crashed, _ := os.ReadFile(filepath.Join(dir, "journal"))
	_ = s.Close()
	restarted := withJournal(t, crashed)
	open(t, restarted).background.Wait()
	for _, dir := range []string{dir, restarted} {
		if got := size(t, dir); got != int64(len(journalHeader)) {
			t.Errorf("the journal still has %d bytes", got)
		}
	}
}

func TestASecondProcessIsRefused(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	if _, err := Open(dir); !errors.Is(err, ErrInUse) {
		t.Fatalf("got %v", err)
	}
	do(t, first, "SET k v")
	_ = first.Close()
	open(t, dir)
}

// faultyFile is a disk that the test controls.
type faultyFile struct {
	journalFile
	full   bool
	onSync func() error
}

func (f *faultyFile) WriteAt(p []byte, at int64) (int, error) {
	if f.full {
		n, _ := f.journalFile.WriteAt(p[:len(p)/2], at)
		return n, syscall.ENOSPC
	}
	return f.journalFile.WriteAt(p, at)
}

func (f *faultyFile) Sync() error {
	if f.onSync != nil {
		return f.onSync()
	}
	return f.journalFile.Sync()
}

func TestAFullDiskRefusesCleanlyAndRecovers(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	do(t, s, everyType)
	before := s.public.Dump()
	sub := s.Client().Subscribe(t.Context(), "news")
	_, _ = sub.Receive(t.Context())
	disk := &faultyFile{journalFile: s.journal.file, full: true}
	s.journal.file = disk

	err := try(t, s, "DEL s z; HSET h a 9 c 3; SREM set x; SET new 1; PUBLISH news refused")
	if !errors.Is(err, syscall.ENOSPC) || errors.Is(err, backend.ErrOutcomeUnknown) || s.public.Dump() != before {
		t.Errorf("got %v and:\n%s", err, s.public.Dump())
	}
	wantReplayed(t, s, dir)
	do(t, s, everyType) // a retry of an earlier write needs no space

	disk.full = false
	do(t, s, "SET new 2; PUBLISH news stored")
	wantReplayed(t, s, dir)
	if message, err := sub.ReceiveMessage(t.Context()); err != nil || message.Payload != "stored" {
		t.Errorf("the subscriber got %v, %v", message, err)
	}
}

func TestNobodySeesAWriteUntilItIsSynced(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	sub := s.Client().Subscribe(t.Context(), "news")
	_, _ = sub.Receive(t.Context())
	s.journal.file = &faultyFile{journalFile: s.journal.file, onSync: func() error {
		if n, err := s.Client().Exists(t.Context(), "k").Result(); n != 0 || err != nil {
			t.Errorf("during the sync a reader got %d, %v", n, err)
		}
		return syscall.EIO
	}}
	// The record could not be taken back for certain either.
	if err := try(t, s, "SET k lost; PUBLISH news lost"); !errors.Is(err, backend.ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
	do(t, s, "SET other kept; PUBLISH news kept")
	wantReplayed(t, s, dir)
	if message, err := sub.ReceiveMessage(t.Context()); err != nil || message.Payload != "kept" || s.public.Exists("k") {
		t.Errorf("the subscriber got %v, %v", message, err)
	}
}

func TestASubscriberThatStopsReadingStallsNobody(t *testing.T) {
	s := open(t, t.TempDir())
	sub := s.Client().Subscribe(t.Context(), "news")
	_, _ = sub.Receive(t.Context())
	publish := &backend.Script{Source: "redis.call('PUBLISH', 'news', ARGV[1])"}
	message := strings.Repeat("x", 1<<20)
	const count = 2*maxBacklog>>20 + 8
	for range count {
		if _, err := s.Write(t.Context(), publish, nil, message); err != nil {
			t.Fatal(err)
		}
	}
	for range count {
		if _, err := sub.Receive(t.Context()); err != nil {
			return
		}
	}
	t.Error("the backlog was kept without limit")
}

// The child writes from several goroutines, compacts all the while, and prints each acknowledgement.
func TestAcknowledgedWritesSurviveKill(t *testing.T) {
	if dir := os.Getenv("UNSAY_TEST_KILL_DIR"); dir != "" {
		s := open(t, dir)
		var writers sync.WaitGroup
		for w := range 4 {
			writers.Go(func() {
				for i := 0; ; i++ {
					id := fmt.Sprint(os.Getpid(), "-", w, "-", i)
					do(t, s, "SADD one "+id+"; SADD two "+id)
					fmt.Println(id)
					if w == 0 && i%5 == 0 {
						_ = s.Compact()
					}
				}
			})
		}
		writers.Wait()
	}
	dir := t.TempDir()
	var acknowledged []string
	for round := range 6 {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
		child.Env = append(os.Environ(), "UNSAY_TEST_KILL_DIR="+dir)
		out, _ := child.StdoutPipe()
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		for lines, n := bufio.NewScanner(out), 0; lines.Scan(); n++ {
			if acknowledged = append(acknowledged, lines.Text()); n == 20+7*round {
				_ = child.Process.Kill()
			}
		}
		_ = child.Wait()
	}
	client := open(t, dir).Client()
	one, two := client.SMembersMap(t.Context(), "one").Val(), client.SCard(t.Context(), "two").Val()
	if len(acknowledged) < 120 || int64(len(one)) != two {
		t.Errorf("%d were acknowledged; the two halves of the writes number %d and %d", len(acknowledged), len(one), two)
	}
	for _, id := range acknowledged {
		if _, ok := one[id]; !ok {
			t.Fatalf("%q was acknowledged and lost", id)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*.tmp")); left != nil {
		t.Errorf("left behind: %v", left)
	}
}
