package history

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

const forever = Time(math.MaxInt64)

// node is a revision that may have been stored, or one of its stages.
type node struct {
	*Revision
	stage         int
	sent, settled Time    // when it may first and last have been stored
	kept          bool    // it is in the final history
	losses        []Fault // those that may have discarded it
	prev          *node
	children      []*node // those that replace or resolve it
	// implies has, by topic, the least version that a device holding this must hold, because of a set.
	implies map[string]int
}

func (n *node) compare(o *node) int { return cmp.Or(n.Version-o.Version, n.stage-o.stage) }

// floor says that between two times the relay held this revision or a later one.
type floor struct {
	*node
	from, until Time
}

// lineage is one topic's revisions. Failovers and restores make it a tree.
type lineage struct {
	all, staged        []*node
	inSets             bool
	byID               map[ID][]*node    // a revision, then its stages
	byWords            map[Words][]*node // folded
	byVersion          map[int][]*node
	floors, lostFloors []floor
	tellings           []*telling // in the order that they began
}

func (l *lineage) add(n *node) {
	l.all, l.byID[n.ID] = append(l.all, n), append(l.byID[n.ID], n)
	l.byWords[n.folded()] = append(l.byWords[n.folded()], n)
	l.byVersion[n.Version] = append(l.byVersion[n.Version], n)
}

// link runs once every node is added. It leaves each of floors as the highest so far.
func (l *lineage) link() {
	for _, n := range l.all {
		// A revision follows all the stages before it, since a device out of touch can reach any.
		parents := slices.Clone(l.byID[n.Prev])
		if n.stage > 0 {
			parents = slices.Clone(l.byID[n.ID][:n.stage])
		}
		if len(parents) > 0 {
			n.prev = parents[len(parents)-1]
		}
		for _, id := range n.Resolves {
			parents = append(parents, l.byID[id]...)
		}
		for _, parent := range parents {
			parent.children = append(parent.children, n)
		}
	}
	slices.SortFunc(l.floors, func(a, b floor) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(l.floors); i++ {
		if l.floors[i].compare(l.floors[i-1].node) < 0 {
			l.floors[i].node = l.floors[i-1].node
		}
	}
}

// follows reports whether n is ancestor, or continues its chain.
func (n *node) follows(ancestor *node) bool {
	for n != nil && n.compare(ancestor) > 0 {
		n = n.prev
	}
	return n == ancestor
}

// current reports whether n can have been the relay's head at some moment from one time to another.
func (l *lineage) current(n *node, from, to Time) bool {
	if n.sent > to {
		return false
	}
	if last := len(n.losses) - 1; !n.kept && last >= 0 && n.losses[last].End < from && n.settled < n.losses[last].Struck {
		return false
	}
	if i := sort.Search(len(l.floors), func(i int) bool { return l.floors[i].from >= from }); i > 0 && !n.follows(l.floors[i-1].node) {
		return false
	}
	return !slices.ContainsFunc(l.lostFloors, func(f floor) bool { return f.from < from && to < f.until && !n.follows(f.node) })
}

func (l *lineage) anyCurrent(nodes []*node, from, to Time) bool {
	return slices.ContainsFunc(nodes, func(n *node) bool { return l.current(n, from, to) })
}

// lostBy reports whether a failover or restore may have discarded n by then.
func (n *node) lostBy(t Time) bool {
	return slices.ContainsFunc(n.losses, func(f Fault) bool { return f.Struck <= t })
}

// doubtful reports whether a revision with these words may have been lost by then.
func (l *lineage) doubtful(w Words, by Time) bool {
	return slices.ContainsFunc(l.byWords[w.folded()], func(n *node) bool { return n.lostBy(by) })
}

// position is a revision that a device may hold.
type position struct {
	*node
	left *node // a lost revision that it gave up for the same words elsewhere
}

// reach returns where a device in one of these positions may be by a time. It may
// follow a chain, or a revision that resolves its own. If its own was lost it may
// also take the same words from elsewhere, but must not then follow that chain
// into words that its own had replaced. With no position, it may be anywhere.
func (l *lineage) reach(from []position, by Time) (reached []position) {
	seen := map[position]bool{}
	visit := func(p position) {
		if p.left != nil && p.compare(p.left) >= 0 && !p.same(p.left.Words) {
			p.left = nil // it is past them all
		}
		if p.sent <= by && !seen[p] {
			seen[p], reached = true, append(reached, p)
		}
	}
	for _, p := range from {
		visit(p)
	}
	if len(from) == 0 {
		for _, n := range l.all {
			visit(position{node: n})
		}
		return reached
	}
	for i := 0; i < len(reached); i++ {
		p := reached[i]
		for _, child := range p.children {
			if p.left == nil || !p.left.follows(child) || child.same(p.left.Words) {
				visit(position{child, p.left})
			}
		}
		lost := p.node
		if p.left != nil && p.same(p.left.Words) && !lost.lostBy(by) {
			lost = p.left
		}
		if !lost.lostBy(by) {
			continue
		}
		for _, twin := range l.byWords[lost.folded()] {
			if l.current(twin, lost.losses[0].Start, by) {
				visit(position{twin, lost})
			}
		}
	}
	return reached
}
