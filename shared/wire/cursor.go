package wire

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"strings"
)

// Cursor is a point in a patient's log, issued by the relay. Only the relay and
// the plugin look inside. The empty cursor is the start.
type Cursor string

// Position is what a Cursor holds.
type Position struct {
	// Log tells logs apart: each patient has one with internal topics and one without.
	Log [8]byte
	// Seq counts the revisions so far.
	Seq uint64
	// Digest covers those revisions: after a restore, one Seq can name other words.
	Digest [20]byte
}

const (
	cursorPrefix = "c1."
	cursorBytes  = 8 + 8 + 20 + crc32.Size
)

// Cursor encodes p, with a checksum because cursors pass through language models.
func (p Position) Cursor() Cursor {
	b := append(make([]byte, 0, cursorBytes), p.Log[:]...)
	b = append(binary.BigEndian.AppendUint64(b, p.Seq), p.Digest[:]...)
	b = binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
	return Cursor(cursorPrefix + base64.RawURLEncoding.EncodeToString(b))
}

var errCursor = errors.New("not a cursor that a relay issued")

// Position decodes c.
func (c Cursor) Position() (Position, error) {
	if len(c) != len(cursorPrefix)+base64.RawURLEncoding.EncodedLen(cursorBytes) {
		return Position{}, errCursor
	}
	b, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(string(c), cursorPrefix))
	if err != nil || len(b) != cursorBytes {
		return Position{}, errCursor
	}
	p := Position{Log: [8]byte(b), Seq: binary.BigEndian.Uint64(b[8:]), Digest: [20]byte(b[16:])}
	if p.Cursor() != c {
		return Position{}, errCursor
	}
	return p, nil
}
