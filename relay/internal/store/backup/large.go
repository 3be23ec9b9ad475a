package backup

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/relay/internal/store/backend"
)

const (
	// atOnce is about the most values that one script copies: Redis does nothing else meanwhile.
	atOnce = 2000
	// patientAtOnce is that for one patient. Readings of one who is being written never agree, and
	// take so long that they gain a key meanwhile, and must be copied again.
	patientAtOnce = 40_000
	// keysAtOnce bounds one round trip of a large tag.
	keysAtOnce = 200
	// maxReadings is how often a large tag is read before it is copied in one script after all.
	maxReadings = 5
	// leases names the key that changes every few seconds, and agrees with no other.
	leases = "}:alerts"
)

// dumped is a key's type and values, as dumpScript gives them.
type dumped struct {
	kind   string
	values []string
}

// dump returns one tag's keys as they were at one instant. A large tag, such as the directory, is read in
// pieces until two readings in a row agree, which shows that nothing changed during the first.
func dump(ctx context.Context, b backend.Backend, keys []string) ([]dumped, error) {
	room := patientAtOnce
	if backend.HashTag(keys[0]) == directoryTag {
		room = atOnce
	}
	if len(keys) <= keysAtOnce {
		if all, err := dumpAtOnce(ctx, b, keys, room); err != nil || !slices.ContainsFunc(all, dumped.left) {
			return all, err
		}
	}
	var last []dumped
	for range maxReadings {
		all, err := dumpInPieces(ctx, b, keys)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(keys, func(key string) bool { return strings.HasSuffix(key, leases) }); i >= 0 && last != nil {
			all[i] = last[i]
		}
		if reflect.DeepEqual(all, last) {
			return all, nil
		}
		last = all
	}
	return dumpAtOnce(ctx, b, keys, -1)
}

// left reports whether the script had no room for the key's values.
func (d dumped) left() bool { return d.values == nil }

func dumpInPieces(ctx context.Context, b backend.Backend, keys []string) (all []dumped, err error) {
	for some := range slices.Chunk(keys, keysAtOnce) {
		piece, err := dumpAtOnce(ctx, b, some, atOnce)
		for i := 0; err == nil && i < len(piece); i++ {
			if piece[i].left() {
				piece[i].values, err = scan(ctx, b, some[i], piece[i].kind)
			}
		}
		if err != nil {
			return nil, err
		}
		all = append(all, piece...)
	}
	return all, nil
}

// scan returns a hash's or a sorted set's pairs, in order.
func scan(ctx context.Context, b backend.Backend, key, kind string) ([]string, error) {
	pairs := map[string]string{}
	for cursor := uint64(0); ; {
		var page *redis.ScanCmd
		err := b.Query(ctx, func(pipe redis.Pipeliner) {
			if kind == "hash" {
				page = pipe.HScan(ctx, key, cursor, "", atOnce/4)
			} else {
				page = pipe.ZScan(ctx, key, cursor, "", atOnce/4)
			}
		})
		if err != nil {
			return nil, err
		}
		var found []string
		found, cursor = page.Val()
		for pair := range slices.Chunk(found, 2) {
			pairs[pair[0]] = pair[1]
		}
		if cursor == 0 {
			break
		}
	}
	values := make([]string, 0, 2*len(pairs))
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		values = append(values, name, pairs[name])
	}
	return values, nil
}
