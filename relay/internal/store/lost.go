package store

import (
	"context"
	"maps"
	"slices"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/shared/wire"
)

// MaxUnvouched is how many topics that the relay lacks it keeps for one device on the word
// of an author whom it does not know either, unless it knows that it has lost something.
const MaxUnvouched = 8

// proof is what shows that a topic which the relay lacks once existed.
type proof int

const (
	noProof   proof = iota
	unvouched       // a revision signed by nobody who is enrolled, which a device could make up
	vouched         // one signed by an enrolled author
)

// NoteRewound records on f whether the log has lost a position that its reader was sent.
// No device can fake that, and its receipts may then be about revisions that are gone.
func (s *Store) NoteRewound(ctx context.Context, f *Feed, sent wire.Position) error {
	if f.rewound.Load() || sent.Seq == 0 {
		return nil
	}
	at := point{sent.Seq, sent.Digest}
	entries, err := query(ctx, s, func(pipe redis.Pipeliner) reply[[]string] {
		return pipe.ZRangeArgs(ctx, redis.ZRangeArgs{Key: f.space.log(f.view, at.seq), Start: at.seq, Stop: at.seq, ByScore: true})
	})
	if err == nil && !slices.ContainsFunc(entries, func(text string) bool { entry, _ := parseLogEntry(text); return entry.point == at }) {
		f.rewound.Store(true)
	}
	return err
}

// dropImaginary removes the receipts about topics that, for all that anyone can show,
// never existed. A device that holds a topic which the relay has lost sends its signed
// revision as soon as it has synced; until then, the relay knows what it sent the stream.
func (s *Store) dropImaginary(ctx context.Context, f *Feed, receipts []wire.Receipt, proofs map[string]proof) ([]wire.Receipt, error) {
	p, topics := f.space, slices.Sorted(maps.Keys(proofs))
	if len(topics) == 0 {
		return nil, nil
	}
	names, firsts := make([]string, len(topics)), make([]string, len(topics))
	for i, topic := range topics {
		names[i] = s.topicName(p, topic)
		firsts[i] = revisionField(names[i], 1)
	}
	// Any trace will do, since one may be damaged.
	var traces [3]*redis.SliceCmd
	err := s.pipeline(ctx, func(pipe redis.Pipeliner) {
		traces = [3]*redis.SliceCmd{pipe.HMGet(ctx, p.heads(), names...), pipe.HMGet(ctx, p.topics(), names...), pipe.HMGet(ctx, p.index(), firsts...)}
	})
	if err != nil {
		return nil, err
	}
	missing := map[string]bool{}
	for i, topic := range topics {
		if !slices.ContainsFunc(traces[:], func(t *redis.SliceCmd) bool { return t.Val()[i] != nil }) {
			missing[topic] = true
		}
	}
	if len(missing) == 0 {
		return receipts, nil
	}

	var reported, heads *redis.StringSliceCmd
	var state *redis.SliceCmd
	err = s.pipeline(ctx, func(pipe redis.Pipeliner) {
		reported, heads, state = pipe.HKeys(ctx, p.present(f.member)), pipe.HKeys(ctx, p.heads()), pipe.HMGet(ctx, f.stateKey, restoredField)
	})
	if err == nil && f.Sent != nil {
		err = s.NoteRewound(ctx, f, f.Sent())
	}
	if err != nil {
		return nil, err
	}
	kept := slices.DeleteFunc(reported.Val(), func(name string) bool { return slices.Contains(heads.Val(), name) })
	rewound, restored := f.rewound.Load(), state.Val()[0] != nil
	for i, topic := range topics {
		switch known := proofs[topic]; {
		case !missing[topic], slices.Contains(kept, names[i]):
		case known == vouched, known == unvouched && len(kept) < MaxUnvouched,
			(rewound || restored && known == unvouched) && len(kept) < MaxTopicsEver:
			kept = append(kept, names[i])
		default:
			continue
		}
		delete(missing, topic)
	}
	f.Dropped.Add(int64(len(missing)))
	return slices.DeleteFunc(receipts, func(r wire.Receipt) bool { return missing[r.Topic] }), nil
}
