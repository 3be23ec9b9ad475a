package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/stamp"
)

const (
	// directoryTag holds the members. It is copied last: a member who joined
	// meanwhile then lacks a grant, which fails closed and can be put right,
	// where a grant that lacks its member could never be revoked.
	directoryTag = "directory"
	maxRounds    = 20
)

// dumpScript is not MULTI, which a Redis that is out of memory refuses. It leaves out
// the values of a hash or sorted set that would take it past ARGV[1], unless that is negative.
var dumpScript = &backend.Script{Name: "dump", Source: `
local out, room = {}, tonumber(ARGV[1])
for i, key in ipairs(KEYS) do
  local kind, values = redis.call('TYPE', key).ok, {}
  local size = kind == 'hash' and redis.call('HLEN', key) or kind == 'zset' and redis.call('ZCARD', key) or 0
  if room >= 0 and size > room then size, values = 0, 'left'
  elseif kind == 'string' then values = {redis.call('GET', key)}
  elseif kind == 'hash' then values = redis.call('HGETALL', key)
  elseif kind == 'set' then values = redis.call('SMEMBERS', key)
  elseif kind == 'zset' then values = redis.call('ZRANGE', key, 0, -1, 'WITHSCORES') end
  out[i], room = {kind, values}, room - size
end
return out`}

func dumpAtOnce(ctx context.Context, b backend.Backend, keys []string, room int) (all []dumped, err error) {
	reply, err := b.Read(ctx, dumpScript, keys, strconv.Itoa(room))
	if err != nil {
		return nil, err
	}
	for _, item := range reply.([]any) {
		d := dumped{kind: item.([]any)[0].(string)}
		if values, ok := item.([]any)[1].([]any); ok {
			d.values = make([]string, len(values))
			for i, value := range values {
				d.values[i] = value.(string)
			}
		}
		all = append(all, d)
	}
	return all, nil
}

// Write copies the store to out while it is in use. Each patient is copied as
// they were at one instant, with every write acknowledged before the call.
func Write(ctx context.Context, b backend.Backend, out io.Writer) error {
	before, err := stamp.Read(ctx, b)
	switch {
	case err != nil:
		return err
	case before == stamp.Stamp{}:
		return errors.New("no relay has used this store: check --data or --redis")
	}
	if err := before.Usable(); err != nil {
		return err
	}
	w, err := newWriter(out, Header{TakenAt: time.Now().UTC().Truncate(time.Second), Store: before})
	if err != nil {
		return err
	}
	for _, directory := range []bool{false, true} {
		if err := w.copyTags(ctx, b, func(tag string) bool { return (tag == directoryTag) == directory }); err != nil {
			return err
		}
	}
	if after, err := stamp.Read(ctx, b); err != nil {
		return err
	} else if after.Check != before.Check {
		return errors.New("the store was flushed, restored or given a new key during the backup: run it again")
	}
	return w.finish()
}

// copyTags copies each wanted tag. A script must be told its keys, and a tag can
// gain one between the listing and the copy, so it lists again and repeats those.
func (w *writer) copyTags(ctx context.Context, b backend.Backend, wanted func(tag string) bool) error {
	copied := map[string]bool{}
	for range maxRounds {
		keys, grown := map[string][]string{}, map[string]bool{}
		err := b.Scan(ctx, stamp.Pattern, func(key string) error {
			if tag := backend.HashTag(key); key != stamp.Key && wanted(tag) {
				if keys[tag] = append(keys[tag], key); !copied[key] {
					grown[tag] = true
				}
				copied[key] = true
			}
			return nil
		})
		if err != nil || len(grown) == 0 {
			return err
		}
		for _, tag := range slices.Sorted(maps.Keys(grown)) {
			if err := w.copyTag(ctx, b, tag, keys[tag]); err != nil {
				return err
			}
		}
		// A tag that was whole at one instant stays good, whatever it gains later.
		wanted = func(tag string) bool { return grown[tag] }
	}
	return errors.New("the store kept gaining keys faster than they could be copied: run the backup at a quieter time")
}

func (w *writer) copyTag(ctx context.Context, b backend.Backend, tag string, keys []string) error {
	slices.Sort(keys)
	all, err := dump(ctx, b, keys)
	if err != nil {
		return err
	}
	if err := w.lines.Encode(entry{Section: tag}); err != nil {
		return err
	}
	for i, d := range all {
		kind, values := d.kind, d.values
		if kind != "none" && writeCommand[kind] == "" {
			return fmt.Errorf("%s is a %s, which the relay did not write: move it out of the unsay: prefix", keys[i], kind)
		}
		e, size := entry{Key: keys[i], Type: kind}, 0
		for j := range values {
			if kind == "zset" {
				j ^= 1 // ZRANGE gives the member first, and ZADD takes the score first
			}
			value := values[j]
			if !utf8.ValidString(value) || !utf8.ValidString(e.Key) || len(value) > maxLine/16 {
				return fmt.Errorf("%q holds a value that the relay did not write: repair or remove it", e.Key)
			}
			e.Values, size = append(e.Values, value), size+len(value)
			if n := len(e.Values); n%2 == 0 && (n == maxValues || size > entryBytes) {
				if err := w.lines.Encode(e); err != nil {
					return err
				}
				e.Values, size = nil, 0
			}
		}
		if e.Values != nil {
			if err := w.lines.Encode(e); err != nil {
				return err
			}
		}
	}
	return nil
}
