// Package backup copies a store to a file and back. Values stay sealed and the
// file holds no key. It knows Redis's types and hash tags, not the store's layout.
package backup

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/stamp"
)

// A backup is lines of text: "unsay-backup 1"; a Header in JSON; any number of
// entries in JSON; and "sha256 HEX", over all that came before.
const (
	fileName    = "unsay-backup "
	fileVersion = 1
	sumPrefix   = "sha256 "
	maxLine     = 8 << 20
	// An entry is cut at either size, so that one script can write it.
	maxValues  = 1000
	entryBytes = 256 << 10
)

// Header says when a backup was taken, and of what.
type Header struct {
	TakenAt time.Time   `json:"takenAt"`
	Store   stamp.Stamp `json:"store"`
}

// entry either begins a section or holds part of a key. A section is the keys
// of one hash tag at one instant, and replaces any earlier one with that tag.
type entry struct {
	Section string `json:"section,omitempty"`
	Key     string `json:"key,omitempty"`
	Type    string `json:"type,omitempty"`
	// Values follow the key in the command that writes this type.
	Values []string `json:"values,omitempty"`
}

var writeCommand = map[string]string{"string": "SET", "hash": "HSET", "set": "SADD", "zset": "ZADD"}

// fits reports whether Redis will take e, and whether it belongs in the section.
func (e entry) fits(section string) bool {
	n := len(e.Values)
	if n == 0 || n > maxValues || !strings.HasPrefix(e.Key, "unsay:") || e.Key == stamp.Key || backend.HashTag(e.Key) != section {
		return false
	}
	for i := 0; e.Type == "zset" && i < n; i += 2 {
		if _, err := strconv.ParseFloat(e.Values[i], 64); err != nil {
			return false
		}
	}
	return e.Type == "set" || e.Type == "string" && n == 1 || (e.Type == "hash" || e.Type == "zset") && n%2 == 0
}

type writer struct {
	out   io.Writer
	sum   hash.Hash
	lines *json.Encoder
}

func newWriter(out io.Writer, header Header) (*writer, error) {
	w := &writer{sum: sha256.New()}
	w.out = io.MultiWriter(out, w.sum)
	w.lines = json.NewEncoder(w.out)
	if _, err := fmt.Fprintf(w.out, "%s%d\n", fileName, fileVersion); err != nil {
		return nil, err
	}
	return w, w.lines.Encode(header)
}

func (w *writer) finish() error {
	_, err := fmt.Fprintf(w.out, "%s%x\n", sumPrefix, w.sum.Sum(nil))
	return err
}

// read calls visit for each entry. The entries can be trusted only once it has returned nil.
func read(r io.Reader, visit func(entry) error) (header Header, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	lines.Scan()
	number, named := strings.CutPrefix(lines.Text(), fileName)
	switch version, _ := strconv.Atoi(number); {
	case lines.Err() != nil && !errors.Is(lines.Err(), bufio.ErrTooLong):
		return header, lines.Err()
	case !named || version < 1:
		return header, errors.New("it is not a file that unsay-relay backup wrote")
	case version > fileVersion:
		return header, fmt.Errorf("it has format version %d, from a newer release: upgrade unsay-relay", version)
	}
	sum, section := sha256.New(), ""
	for n := 2; ; n++ {
		sum.Write(lines.Bytes())
		sum.Write([]byte{'\n'})
		damaged := func() error { return fmt.Errorf("it is damaged or cut short (line %d): use another copy", n) }
		if !lines.Scan() {
			return header, errors.Join(damaged(), lines.Err())
		}
		var e entry
		switch line := lines.Bytes(); {
		case n == 2:
			if json.Unmarshal(line, &header) != nil {
				return header, damaged()
			}
			continue
		case bytes.HasPrefix(line, []byte(sumPrefix)):
			if string(line) != fmt.Sprintf("%s%x", sumPrefix, sum.Sum(nil)) || lines.Scan() || lines.Err() != nil {
				return header, errors.New("it is damaged (its checksum does not match): use another copy")
			}
			return header, nil
		case json.Unmarshal(line, &e) != nil:
			return header, damaged()
		case e.Section != "":
			section, e = e.Section, entry{Section: e.Section}
		case !e.fits(section):
			return header, damaged()
		}
		if err := visit(e); err != nil {
			return header, err
		}
	}
}

// Recognise reports whether r starts as a backup does.
func Recognise(r io.Reader) bool {
	start, _ := io.ReadAll(io.LimitReader(r, int64(len(fileName))))
	return string(start) == fileName
}
