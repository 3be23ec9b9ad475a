package replica

import (
	"maps"
	"slices"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const maxPassed = 4 * keptVersions

// Scope is what a device may hold.
type Scope struct {
	Patient  string
	Internal bool
}

// Page is a page of changes whose signatures have been checked.
type Page struct {
	wire.Changes
	scope     Scope
	revisions []Revision // one per entry; version 0 if unreadable
}

// Verify opens a page's revisions. It needs no lock, and is the slow part.
func Verify(changes wire.Changes, scope Scope) Page {
	page := Page{Changes: changes, scope: scope, revisions: make([]Revision, len(changes.Revisions))}
	for i, entry := range changes.Revisions {
		r, err := record.Open(entry.Envelope)
		if err == nil && r.Patient == scope.Patient && r.Topic == entry.Topic {
			page.revisions[i] = Revision{Revision: r}
		}
	}
	return page
}

// Batch gathers the pages of one catch-up. Nothing is served from it until
// Commit, so a listener never hears words that a later page replaces.
type Batch struct {
	from, cursor wire.Cursor
	reset        bool
	scope        Scope
	topics       map[string]*progress
}

// progress follows the relay's chain of one topic through a batch.
type progress struct {
	line       Line
	replaced   []Revision // the last few, oldest first
	unreadable bool
	reached    bool // the chain holds the device's revision, or resolves it
	resolved   bool
}

// Add folds a page into b, or into a new batch if b is nil. It returns nil if
// the page does not continue from this replica, which another process may have moved.
func (p *Plan) Add(b *Batch, page Page) *Batch {
	if b == nil || page.Reset {
		b = &Batch{from: page.From, cursor: page.From, reset: page.Reset || page.From == "", scope: page.scope, topics: map[string]*progress{}}
	}
	if b.from != p.Sync().Cursor || b.cursor != page.From {
		return nil
	}
	b.cursor = page.Cursor
	for i, entry := range page.Revisions {
		r := page.revisions[i]
		if record.ValidID(entry.Topic) && (b.scope.Internal || r.Audience != record.Assistant) {
			held := p.Topic(entry.Topic)
			b.progress(entry.Topic, held).add(r, held.Head.Hash)
		}
	}
	return b
}

func (b *Batch) progress(id string, held Topic) *progress {
	if b.topics[id] == nil {
		switch {
		case b.reset:
			b.topics[id] = &progress{reached: !held.Held()}
		case held.Fork != nil:
			b.topics[id] = &progress{line: *held.Fork, unreadable: held.Unreadable}
		default:
			b.topics[id] = &progress{line: held.Line, unreadable: held.Unreadable, reached: true}
		}
	}
	return b.topics[id]
}

func (g *progress) add(r Revision, held record.Hash) {
	head := g.line.Head
	// No link can be checked across an unreadable revision, but a later one that
	// is properly signed must be able to put the topic right.
	afterGap := g.unreadable && r.Version > head.Version+1 && (head.Version == 0 || r.Audience == head.Audience)
	if g.unreadable = r.Follows(head.Revision) != nil && !afterGap; g.unreadable {
		return
	}
	if head.Version > 0 {
		g.replaced = append(g.replaced, head)
		g.replaced = slices.Delete(g.replaced, 0, max(0, len(g.replaced)-keptVersions))
	}
	g.line = g.line.extend(r)
	g.resolved = g.resolved || slices.Contains(r.Resolves, held)
	g.reached = g.reached || g.resolved || r.Hash == held || r.Prev == held
}

// Topics returns the ids of the topics that b has revisions for.
func (b *Batch) Topics() []string { return slices.Collect(maps.Keys(b.topics)) }

// Commit makes a complete batch the replica's present. It returns the revisions
// that were replaced before the device ever held them.
func (p *Plan) Commit(b *Batch) (skipped []record.Revision) {
	s := p.Sync()
	if b.reset {
		s.rewind()
		for _, t := range p.Topics() {
			b.progress(t.ID, t)
		}
	}
	end, _ := b.cursor.Position()
	for id, g := range b.topics {
		held := p.Topic(id)
		if held.Head.Audience == record.Assistant && !b.scope.Internal {
			p.dropHistory(held, held.Head.Version)
			p.topics.Delete(id)
			continue
		}
		next := held
		next.ID, next.Seq, next.Unreadable, next.Checked = id, end.Seq, g.unreadable, true
		if !g.replaces(held) {
			next.Fork, next.Diverged = &g.line, held.Diverged || !g.unreadable
			p.topics.Put(id, next)
			continue
		}
		next.Line, next.Fork, next.Diverged = g.line, nil, false
		next.Ended = false
		if g.line.Head.Hash == held.Head.Hash {
			next.Line, next.Ended = g.line.advance(held.Head.Stage), held.Ended
		}
		switch {
		case g.resolved:
			next.Passed = nil
			p.dropHistory(held, held.Head.Version)
		case !g.reached:
			next.Passed = p.passed(held)
			p.dropHistory(held, held.Head.Version)
		default:
			p.dropHistory(held, next.Head.Version-keptVersions)
		}
		for _, r := range g.replaced {
			p.history.Put(historyKey(id, r.Version), r)
			if !b.reset && r.Version > held.Head.Version {
				skipped = append(skipped, r.Revision)
			}
		}
		p.topics.Put(id, next)
	}
	if s.Cursor != b.cursor || b.reset {
		s.Patient, s.Cursor, s.Suspect = b.scope.Patient, b.cursor, false
		p.sync.Put("", s)
	}
	return skipped
}

// replaces reports whether the device may leave what it holds for the relay's
// chain. A later timestamp proves nothing: after a restore, someone may have
// re-confirmed the very words that the held revision replaced.
func (g *progress) replaces(held Topic) bool {
	switch {
	case g.resolved, g.line.Head.means(held.Head):
		return true
	case slices.Contains(held.Passed, g.line.Origin.JWS):
		return false
	case held.Head.Audience == record.Assistant && g.line.Head.Audience == record.Assistant:
		// A note has no receipts, so nobody is asked to resolve it. New words do.
		return g.reached || g.line.Origin.At.After(held.Head.WrittenAt)
	}
	return g.reached
}

// passed adds to t.Passed the other wordings in t's recent history.
func (p *Plan) passed(t Topic) []record.Hash {
	passed := slices.Clone(t.Passed)
	for v := t.Head.Version - keptVersions; v < t.Head.Version; v++ {
		if r := p.history.Get(historyKey(t.ID, v)); r.Version > 0 && !r.means(t.Head) {
			passed = append(passed, record.HashOf(r.JWS))
		}
	}
	return passed[max(0, len(passed)-maxPassed):]
}

// dropHistory deletes t's kept revisions before a version.
func (p *Plan) dropHistory(t Topic, before record.Version) {
	for v := max(1, t.Head.Version-keptVersions); v < min(before, t.Head.Version); v++ {
		p.history.Delete(historyKey(t.ID, v))
	}
}
