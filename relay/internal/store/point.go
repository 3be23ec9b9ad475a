package store

import (
	"crypto/sha1"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// view names one of a patient's two logs. An ordinary device follows the spoken
// one, so not even its cursor shows that an internal note was written.
type view string

const (
	allView    view = "all"
	spokenView view = "spoken"
)

func viewOf(internal bool) view {
	if internal {
		return allView
	}
	return spokenView
}

// point is a place in a log. The zero point is its start.
type point struct {
	seq    uint64
	digest [sha1.Size]byte
}

func (p point) String() string {
	return strconv.FormatUint(p.seq, 10) + ":" + hex.EncodeToString(p.digest[:])
}

// after returns the point that a revision leads to, as append.lua works it out.
// SHA-1 is the only hash that Lua has. It tells histories apart; the proof of a
// history is the SHA-256 chain.
func (p point) after(hash record.Hash) point {
	return point{p.seq + 1, sha1.Sum([]byte(p.String() + string(hash)))}
}

// parsePoint reads what String wrote. An absent field is the start.
func parsePoint(text string) (p point, ok bool) {
	seq, digest, _ := strings.Cut(text, ":")
	n, err := strconv.ParseUint(seq, 10, 53)
	if err != nil || len(digest) != hex.EncodedLen(sha1.Size) {
		return point{}, text == ""
	}
	if _, err := hex.Decode(p.digest[:], []byte(digest)); err != nil {
		return point{}, false
	}
	p.seq = n
	return p, true
}

// ends is where a patient's two logs end.
type ends struct{ all, spoken point }

func (e ends) of(v view) point {
	if v == allView {
		return e.all
	}
	return e.spoken
}

func parseEnds(all, spoken string) (e ends, ok bool) {
	var spokenOK bool
	e.all, ok = parsePoint(all)
	e.spoken, spokenOK = parsePoint(spoken)
	return e, ok && spokenOK
}

type logID [8]byte

func (s *Store) logID(p space, v view) (id logID) {
	_, _ = hex.Decode(id[:], []byte(s.keys.Name("log", string(p), string(v))[:2*len(id)]))
	return id
}

func (id logID) at(p point) wire.Position {
	return wire.Position{Log: id, Seq: p.seq, Digest: p.digest}
}

// logEntry is a member of a log's sorted set.
type logEntry struct {
	point
	hash  record.Hash
	field string // in the revisions and index hashes
}

func parseLogEntry(member string) (logEntry, bool) {
	parts := strings.Split(member, " ")
	if len(parts) != 3 {
		return logEntry{}, false
	}
	p, ok := parsePoint(parts[0])
	return logEntry{p, record.Hash(parts[1]), parts[2]}, ok
}

// indexEntry says where a revision stands. Its spoken point is zero if it is internal.
type indexEntry struct {
	hash record.Hash
	ends
}

func parseIndexEntry(value string) (indexEntry, bool) {
	parts := strings.Split(value, " ")
	if len(parts) != 3 {
		return indexEntry{}, false
	}
	e, ok := parseEnds(parts[1], strings.TrimPrefix(parts[2], "-"))
	return indexEntry{record.Hash(parts[0]), e}, ok
}

// parseHead reads a value of the heads hash. An absent one is version 0.
func parseHead(value string) (record.Version, record.Hash) {
	number, hash, _ := strings.Cut(value, " ")
	n, _ := strconv.ParseUint(number, 10, 31)
	return record.Version(n), record.Hash(hash)
}
