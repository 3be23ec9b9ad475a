package history

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
)

// TogetherOrNotAtAll holds if a change set is stored whole or not at all, and no reply mixes its before and after.
const TogetherOrNotAtAll Guarantee = "Together or not at all"

// checkSets holds each checkpoint to whole sets, and finds what each revision implies.
func (c *checker) checkSets() {
	members := map[ID][]*Revision{}
	for i := range c.Revisions {
		if r := &c.Revisions[i]; r.Set != 0 {
			members[r.Set] = append(members[r.Set], r)
		}
	}
	for _, point := range c.Checkpoints {
		stored := map[ID]int{}
		for _, s := range point.Stored {
			stored[c.Revisions[s.ID-1].Set]++
		}
		delete(stored, 0)
		c.Sets = len(stored)
		for set, n := range stored {
			if r := members[set][0]; n != len(members[set]) {
				detail := fmt.Sprintf("%d of the %d revisions of set %d are stored", n, len(members[set]), set)
				c.Violations = append(c.Violations, Violation{TogetherOrNotAtAll, point.At, "", r.Patient, r.Topic, detail})
			}
		}
	}
	for _, line := range c.topics {
		for _, n := range line.all { // each comes after its prev
			if n.prev != nil {
				n.implies = n.prev.implies
			}
			if n.Set == 0 || n.stage > 0 {
				continue
			}
			before := n.implies
			n.implies, line.inSets = map[string]int{}, true
			maps.Copy(n.implies, before)
			for _, member := range members[n.Set] {
				n.implies[member.Topic] = member.Version
			}
		}
	}
}

// shown is what a reply shows of a topic on the device: any one of these revisions.
type shown struct {
	topic, how string
	nodes      []*node
}

// checkTogether requires that nothing in a reply, or left standing by it, is from before a
// set that something else in it is from or after. It goes for unconfirmed replies too.
func (l *listener) checkTogether(corrected map[string]bool) {
	e := l.event
	var all []shown
	show := func(topic, how string, nodes []*node) {
		nodes = slices.DeleteFunc(slices.Clone(nodes), func(n *node) bool { return n.sent > e.Returned })
		// A device keeps a lost revision while its other topics follow the relay.
		if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n *node) bool { return n.lostBy(e.Returned) }) {
			all = append(all, shown{topic, how, nodes})
		}
	}
	for topic, version := range e.Listed {
		show(topic, fmt.Sprint("lists version ", version), l.knowledge(topic).byVersion[version])
	}
	for _, k := range l.known {
		if t := l.telling(k); t != nil && t.heard {
			show(k.topic, fmt.Sprint("gives ", t.words[0]), k.byWords[t.words[0].folded()])
		} else if e.wholePlan() && !corrected[k.topic] {
			for _, s := range k.must {
				show(k.topic, fmt.Sprint("leaves standing ", s.Words), k.byWords[s.folded()])
			}
		}
	}
	for _, after := range all {
		for _, before := range all {
			least := after.nodes[0].implies[before.topic]
			for _, n := range after.nodes {
				least = min(least, n.implies[before.topic])
			}
			if l.Paired += count(least > 0 && after.topic != before.topic); after.topic != before.topic &&
				!slices.ContainsFunc(before.nodes, func(n *node) bool { return n.Version >= least }) {
				l.broke(TogetherOrNotAtAll, before.topic, "the reply %s of %s, and %s of %s, which the same set replaced", after.how, after.topic, before.how, before.topic)
				return
			}
		}
	}
}

var (
	instead  = regexp.MustCompile(`Instead, follow this instruction about (\w+): “[^”]*”`)
	handOver = regexp.MustCompile(`The instruction about (\w+) takes its place`)
)

// entries returns a reply's corrections, and any replacement that its answer gives.
func (e *Event) entries() []Correction {
	all := slices.Clip(e.Corrections)
	for _, m := range instead.FindAllStringSubmatch(e.Speech, -1) {
		if !slices.ContainsFunc(all, func(c Correction) bool { return c.Topic == m[1] }) {
			all = append(all, Correction{m[1], m[0]})
		}
	}
	return all
}

// checkReplacements requires that a reply which names a replacement gives its words.
func (l *listener) checkReplacements() {
	e := l.event
	l.Replacements += count(instead.MatchString(e.Speech))
	for _, m := range handOver.FindAllStringSubmatch(e.Speech, -1) {
		if l.Replacements++; l.telling(l.knowledge(m[1])) == nil && !l.diskFull {
			l.broke(TogetherOrNotAtAll, m[1], "the listener is told that it replaces another instruction, and is not given its words")
		}
	}
}
