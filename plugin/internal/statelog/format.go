package statelog

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strconv"
	"strings"
)

// The file is a header line, "unsay-state FORMAT GENERATION", then one line per
// transaction, "CRC32 {table: {key: row or null}}". The generation changes
// whenever the file is rewritten, which tells other processes to read it anew.
const (
	magic          = "unsay-state"
	format         = 1
	maxHeaderBytes = 64
	// maxLineBytes is twice a first sync of the largest plan that a relay allows.
	maxLineBytes = 160 << 20
)

func newHeader() string { return fmt.Sprintf("%s %d %s\n", magic, format, rand.Text()) }

// readHeader returns the header line, or "" if there is none.
func readHeader(f io.ReaderAt) (string, error) {
	var buf [maxHeaderBytes]byte
	n, err := f.ReadAt(buf[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	line, _, whole := strings.Cut(string(buf[:n]), "\n")
	fields := strings.Fields(line)
	if len(fields) < 2 || fields[0] != magic {
		return "", nil
	}
	switch version, _ := strconv.Atoi(fields[1]); {
	case version > format:
		return "", fmt.Errorf("it was written by a newer unsay (format %d); upgrade this one", version)
	case version < 1 || !whole:
		return "", nil
	}
	return line + "\n", nil
}

// The first release takes a table that it does not know for damage, and may share
// the home. So a table whose name starts with Later keeps its rows in hostTable, under
// keys that it never reads. It empties them if it rewrites the file. A file of
// their own would cost each reply a second sync, and could get ahead of the plan.
const (
	// Later starts the name of a table that the first release lacks. Its rows must
	// be objects, and safe to lose.
	Later     = "+"
	hostTable = "sync"
)

func lodge(name, key string) (table, lodgedKey string) {
	if strings.HasPrefix(name, Later) {
		return hostTable, name + " " + key
	}
	return name, key
}

func unlodge(table, lodgedKey string) (name, key string) {
	if name, key, ok := strings.Cut(lodgedKey, " "); ok && table == hostTable && strings.HasPrefix(name, Later) {
		return name, key
	}
	return table, lodgedKey
}

func checksum(data []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(data)) }

func encodeLine(changes map[string]map[string]any) ([]byte, error) {
	line := map[string]map[string]any{}
	for name, rows := range changes {
		for key, row := range rows {
			name, key := lodge(name, key)
			if line[name] == nil {
				line[name] = map[string]any{}
			}
			line[name][key] = row
		}
	}
	const prefix = "00000000 "
	out := bytes.NewBufferString(prefix)
	if err := json.NewEncoder(out).Encode(line); err != nil {
		return nil, err
	}
	copy(out.Bytes(), checksum(out.Bytes()[len(prefix):out.Len()-1]))
	return out.Bytes(), nil
}

// replay applies every sound line of r to the tables. It returns the offset at
// which a torn tail starts, and whether anything before that was unsound.
func (l *Log) replay(r io.Reader) (end int64, damaged bool, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		if i := bytes.IndexByte(data, '\n'); i >= 0 {
			return i + 1, data[:i], nil
		}
		return 0, nil, nil // a line with no end was never acknowledged
	})
	for lines.Scan() {
		end += int64(len(lines.Bytes())) + 1
		damaged = !l.apply(lines.Bytes()) || damaged
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return end, true, nil
	}
	return end, damaged, lines.Err()
}

func (l *Log) apply(line []byte) (sound bool) {
	sum, data, _ := bytes.Cut(line, []byte(" "))
	var changes map[string]map[string]json.RawMessage
	if !bytes.Equal(sum, checksum(data)) || json.Unmarshal(data, &changes) != nil {
		return false
	}
	sound = true
	for name, rows := range changes {
		for key, row := range rows {
			name, key := unlodge(name, key)
			if l.tables[name] == nil {
				NewTable[json.RawMessage](l, name) // a later release's, which is kept as it is
			}
			sound = l.tables[name].load(key, row) == nil && sound
			l.written++
		}
	}
	return sound
}
