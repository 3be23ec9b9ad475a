package history

import (
	"fmt"
	"slices"
)

// Guarantee names one of the promises.
type Guarantee string

// The guarantees.
const (
	OnlyWhatWasTold      Guarantee = "Only what was told"
	NeverMissed          Guarantee = "Never missed"
	Once                 Guarantee = "Once"
	SameWords            Guarantee = "Same words never interrupt"
	StopFirstVerbatim    Guarantee = "Stop first, verbatim"
	NeverBackwards       Guarantee = "Never backwards"
	HonestFreshness      Guarantee = "Honest freshness"
	AcknowledgedIsStored Guarantee = "Acknowledged is stored"
	NeedToKnow           Guarantee = "Need to know"
	DeliveredMeansTold   Guarantee = "Delivered means told"
	SomeoneIsCalled      Guarantee = "Someone is called"
)

// Violation is a broken guarantee, and where in the history to look.
type Violation struct {
	Guarantee      Guarantee
	At             Time
	Host           string // empty if no host was involved; for an alert, its store
	Patient, Topic string
	Detail         string
}

// Result is what Check found, and how much it had to go on.
type Result struct {
	Violations []Violation

	Acknowledged  int // revisions, each counted once
	Lost          int // of those, to a failover or restore
	Replies       int
	Retractions   int
	Repeats       int // retractions given again after a crash or a failed write
	Doubts        int // "I can no longer confirm"
	Withheld      int // retractions without the new words
	Relayed       int // quotations of what another room, or an earlier state of the home, said
	Called        int // quotations of a telephone call
	Delivered     int // answers of delivered
	Confirmed     int // replies held to the writes acknowledged before them
	Unconfirmed   int
	Notifications int
	Audits        int // a host's whole knowledge held to a checkpoint
	Forbidden     int // writes refused to an author without the grant
	Sets          int // stored at the end
	Paired        int // times that two topics of a set were compared in a reply
	Replacements  int
	Staged        int // answers that gave a stage's words
	Announcements int
	AlertsChecked int
	Recalled      int // patients who needed an alert when faults were healed
	Injected, Bit map[FaultKind]int
}

// Gaps lists the ways in which a run was too gentle for its passing to mean anything.
func (r Result) Gaps() []string {
	var gaps []string
	for _, kind := range FaultKinds {
		if r.Bit[kind] == 0 {
			gaps = append(gaps, fmt.Sprintf("%q never bit", kind))
		}
	}
	for _, count := range []struct {
		what      string
		got, need int
	}{
		{"retractions", r.Retractions, max(1, r.Acknowledged/10)},
		{"confirmed replies", r.Confirmed, max(1, r.Acknowledged/10)},
		{"notifications", r.Notifications, max(1, r.Acknowledged/10)},
		{"answers of delivered", r.Delivered, max(1, r.Acknowledged/10)},
		{"quotations of another device", r.Relayed, 1},
		{"quotations of a call", r.Called, 1},
		{"unconfirmed replies", r.Unconfirmed, 1},
		{"warnings of divergence", r.Doubts, 1},
		{"forbidden writes", r.Forbidden, 1},
		{"change sets", r.Sets, 1},
		{"pairs of topics from one set", r.Paired, 1},
		{"replacements", r.Replacements, 1},
		{"answers from a stage", r.Staged, 1},
		{"audits", r.Audits, 1},
		{"patients who needed an alert", r.Recalled, 1},
	} {
		if count.got < count.need {
			gaps = append(gaps, fmt.Sprintf("only %d %s were checked, of %d needed", count.got, count.what, count.need))
		}
	}
	return gaps
}

type checker struct {
	*History
	Result
	topics map[topicKey]*lineage
	heads  []map[topicKey]*Revision // at each checkpoint
	told   map[spoken]*telling
	heirs  map[int]*listener // by host: those that start from another's files
}

type topicKey struct{ patient, topic string }

func newChecker(h *History) *checker {
	c := &checker{History: h, topics: map[topicKey]*lineage{}, told: map[spoken]*telling{}, heirs: map[int]*listener{}}
	c.Injected, c.Bit = map[FaultKind]int{}, map[FaultKind]int{}
	c.checkWrites()
	c.checkSets()
	c.findHeads()
	c.findTellings()
	return c
}

// Check holds a history against the guarantees.
func Check(h *History) Result {
	c := newChecker(h)
	for i := range h.Hosts {
		c.checkHost(i)
	}
	c.checkDeliveries()
	c.checkAlerts()
	for _, point := range h.Checkpoints {
		for _, what := range point.Outstanding {
			c.Violations = append(c.Violations, Violation{Guarantee: NeverMissed, At: point.At, Detail: "after healing, " + what})
		}
		for _, what := range point.Damaged {
			c.Violations = append(c.Violations, Violation{Guarantee: AcknowledgedIsStored, At: point.At, Detail: what})
		}
	}
	slices.SortStableFunc(c.Violations, func(a, b Violation) int { return int(a.At - b.At) })
	return c.Result
}

// checkWrites holds the authors' answers to what the relays kept, and builds each topic's lineage.
func (c *checker) checkWrites() {
	kept := map[ID]string{}
	if n := len(c.Checkpoints); n > 0 {
		for _, s := range c.Checkpoints[n-1].Stored {
			kept[s.ID] = s.Hash
		}
	}
	faults := slices.Clone(c.Faults)
	for i := range c.Revisions {
		r := &c.Revisions[i]
		broke := func(g Guarantee, at Time, format string, args ...any) {
			detail := fmt.Sprintf("revision %d (version %d) ", r.ID, r.Version) + fmt.Sprintf(format, args...)
			c.Violations = append(c.Violations, Violation{g, at, "", r.Patient, r.Topic, detail})
		}
		n := &node{Revision: r, kept: kept[r.ID] != ""}
		line := c.lineage(r.Patient, r.Topic)
		var acknowledged, lost, possible bool
		for _, a := range r.Attempts {
			c.checkDropped(r, a)
			if r.Forbidden && (a.Outcome == Acknowledged || a.Outcome == Refused && a.Code != "not_found") {
				broke(NeedToKnow, a.Returned, "came from an author without the grant, and was answered %s %s", a.Outcome, a.Code)
			} else if r.Forbidden && a.Outcome == Refused {
				c.Forbidden++
			}
			if a.Outcome != Acknowledged && a.Outcome != Unknown {
				continue
			}
			if !possible {
				n.sent = a.Invoked
			}
			possible, n.settled = true, a.Returned
			loss := slices.IndexFunc(faults, func(f Fault) bool {
				return f.lossy() && f.Target == r.Store && a.Returned >= f.Start && a.Invoked <= f.End
			})
			survived := a.Outcome == Acknowledged && kept[r.ID] == a.Hash
			if loss >= 0 && !survived {
				n.losses = append(n.losses, faults[loss])
			}
			if a.Outcome != Acknowledged {
				continue
			}
			acknowledged = true
			switch {
			case survived:
				line.floors = append(line.floors, floor{n, a.Returned, forever})
			case loss < 0:
				broke(AcknowledgedIsStored, a.Returned, "was acknowledged, and is not stored under that hash")
			default:
				lost, faults[loss].Bit = true, true
				line.lostFloors = append(line.lostFloors, floor{n, a.Returned, faults[loss].Struck})
			}
		}
		if possible {
			line.add(n)
			line.addStages(n)
		} else if n.kept {
			broke(AcknowledgedIsStored, 0, "is stored, though its author was told that it was not")
		}
		c.Acknowledged += count(acknowledged)
		c.Lost += count(lost)
	}
	for _, line := range c.topics {
		line.link()
	}
	for _, f := range faults {
		c.Injected[f.Kind]++
		c.Bit[f.Kind] += count(f.Bit)
	}
}

func (c *checker) findHeads() {
	for _, point := range c.Checkpoints {
		heads := map[topicKey]*Revision{}
		for _, s := range point.Stored {
			r := &c.Revisions[s.ID-1]
			if key := (topicKey{r.Patient, r.Topic}); heads[key] == nil || r.Version > heads[key].Version {
				heads[key] = r.at(point.At)
			}
		}
		c.heads = append(c.heads, heads)
	}
}

func (c *checker) lineage(patient, topic string) *lineage {
	key := topicKey{patient, topic}
	if c.topics[key] == nil {
		c.topics[key] = &lineage{byID: map[ID][]*node{}, byWords: map[Words][]*node{}, byVersion: map[int][]*node{}}
	}
	return c.topics[key]
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
