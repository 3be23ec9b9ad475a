package embedded

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

var (
	firstRecord = slices.Concat([]byte(journalHeader), encodeRecord([]command{{"SET", "a", "1"}}))
	twoRecords  = slices.Concat(firstRecord, encodeRecord([]command{{"SET", "b", "2"}, {"HSET", "h", "f", ""}}))
)

func withJournal(t *testing.T, content []byte) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "journal"), content, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestATornTailIsDroppedWhereverItEnds(t *testing.T) {
	torn := [][]byte{slices.Concat(firstRecord, make([]byte, 4096))}
	for end := len(firstRecord); end < len(twoRecords); end++ {
		torn = append(torn, twoRecords[:end])
	}
	for _, content := range torn {
		dir := withJournal(t, content)
		s := open(t, dir)
		do(t, s, "SET c 3")
		if keys := s.public.Keys(); !slices.Equal(keys, []string{"a", "c"}) {
			t.Errorf("a journal of %d bytes gave the keys %v", len(content), keys)
		}
		wantReplayed(t, s, dir)
	}
}

func TestAnyOtherDamageIsRefusedAndLeftAlone(t *testing.T) {
	for bit := range 8 * len(twoRecords) {
		content := slices.Clone(twoRecords)
		content[bit/8] ^= 1 << (bit % 8)
		if _, err := readJournal(bytes.NewReader(content), int64(len(content)), func(command) error { return nil }); err == nil {
			t.Errorf("bit %d was flipped unnoticed", bit)
		}
	}
	for content, mentions := range map[string]string{
		"":                  "damaged at byte 0",
		"unsay-journal 2\n": "upgrade",
		journalHeader + string(make([]byte, 20)) + string(twoRecords[len(firstRecord):]): "damaged at byte 16",
		journalHeader + string(encodeRecord([]command{{"FLUSHALL", "SYNC"}})):            "damaged at byte 16",
	} {
		dir := withJournal(t, []byte(content))
		_, err := Open(dir)
		if err == nil || !strings.Contains(err.Error(), mentions) || size(t, dir) != int64(len(content)) {
			t.Errorf("%q: got %v, want %q", content, err, mentions)
		}
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(twoRecords)
	f.Add(twoRecords[len(firstRecord)+recordHeader:])
	f.Fuzz(func(t *testing.T, data []byte) {
		read := func(data []byte) (commands []command, end int64, err error) {
			end, err = readJournal(bytes.NewReader(data), int64(len(data)), func(c command) error {
				commands = append(commands, c)
				return nil
			})
			return commands, end, err
		}
		if commands, end, err := read(data); err == nil {
			if again, sameEnd, err := read(data[:end]); err != nil || sameEnd != end || !reflect.DeepEqual(again, commands) {
				t.Errorf("cutting the tail changed the journal: %v", err)
			}
		}
		// The checksums keep mutations from the body's decoder, so it gets them directly.
		if commands, ok := decodeBody(data); ok {
			if again, _, err := read(append([]byte(journalHeader), encodeRecord(commands)...)); err != nil || !reflect.DeepEqual(again, commands) {
				t.Errorf("%q did not survive a round trip: %v", commands, err)
			}
		}
	})
}
