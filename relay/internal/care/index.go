package care

import (
	"slices"
	"sync"
	"time"
)

// moment orders what happens to an index.
type moment uint64

// saving is what remains to be done about a standing's hint.
type saving int

const (
	saved       saving = iota
	unsaved            // the stored one is void
	contradicts        // the stored one holds and is wrong, so other nodes must hear of it
)

// entry is a patient who has a row, or may have.
type entry struct {
	standing         // the last known; the zero one holds for nobody
	save             saving
	suspect          bool      // the record must be read, whatever holds
	pendingSince     time.Time // zero if it has been checked since it changed
	changed, settled moment
}

// index is one node's list of the patients who are worth a glance. It may hold too many,
// since each is checked before use. It holds all who have a row for as long as it is
// trusted: from a whole sweep until pub/sub drops or the store fails.
//
// Its zero value is ready, and trusts nothing.
type index struct {
	// readers lets one at a time read a patient's record, and patientsAtOnce in all.
	readers [patientsAtOnce]sync.Mutex

	mu          sync.Mutex
	clock       moment
	entries     map[string]*entry
	wakes       map[string]time.Time // when a hint runs out, or earlier
	firstWake   time.Time
	unconfirmed map[string]bool
	doubts      uint64
	swept       era
}

// era is a stretch of time in which a node has missed no news.
type era struct{ subscription, doubts uint64 }

func (x *index) lock() (unlock func()) {
	x.mu.Lock()
	if x.entries == nil {
		x.entries, x.wakes, x.unconfirmed = map[string]*entry{}, map[string]time.Time{}, map[string]bool{}
	}
	return x.mu.Unlock
}

func (x *index) take(key string) (release func()) {
	var sum byte
	for _, b := range []byte(key) {
		sum += b
	}
	x.readers[sum%patientsAtOnce].Lock()
	return x.readers[sum%patientsAtOnce].Unlock
}

// tick returns the moment before a read, which then answers for every earlier change.
func (x *index) tick() moment {
	defer x.lock()()
	x.clock++
	return x.clock
}

func (x *index) era(subscription uint64) era {
	defer x.lock()()
	return era{subscription, x.doubts}
}

// doubt ends the era: a store that has failed may come back as it was earlier.
func (x *index) doubt() {
	defer x.lock()()
	x.doubts++
}

// trust records that a sweep began and ended in e.
func (x *index) trust(e era) {
	defer x.lock()()
	x.swept = e
}

func (x *index) trusted(subscription uint64) bool {
	defer x.lock()()
	return subscription != 0 && x.swept == era{subscription, x.doubts}
}

func (x *index) entry(key string) entry {
	defer x.lock()()
	if e := x.entries[key]; e != nil {
		return *e
	}
	return entry{}
}

// changed has the patient checked.
func (x *index) changed(key string) {
	defer x.lock()()
	x.changedLocked(key)
}

func (x *index) changedLocked(key string) *entry {
	e := x.entries[key]
	if e == nil {
		e = &entry{}
		x.entries[key] = e
	}
	if e.pendingSince.IsZero() {
		e.pendingSince = time.Now()
	}
	x.clock++
	e.changed = x.clock
	return e
}

// suspect has the patient's record read, unless it is known to be damaged.
func (x *index) suspect(key string) {
	defer x.lock()()
	e := x.changedLocked(key)
	e.suspect = !e.Damaged
}

func (x *index) acquit(key string) {
	defer x.lock()()
	if e := x.entries[key]; e != nil {
		e.suspect = false
	}
}

// settle records what a read that began at a moment has found.
func (x *index) settle(key string, began moment, st standing, save saving) {
	defer x.lock()()
	e := x.entries[key]
	if e == nil {
		e = &entry{}
	} else if e.settled > began {
		return
	}
	x.noteLocked(key, st.hint)
	if e.standing, e.save, e.settled = st, save, began; e.changed < began {
		e.pendingSince = time.Time{}
	}
	x.keepLocked(key, e)
}

func (x *index) keepLocked(key string, e *entry) {
	if e.Waiting || e.save != saved || !e.pendingSince.IsZero() {
		x.entries[key] = e
	} else {
		delete(x.entries, key)
	}
}

// forget is settle for a patient who does not exist.
func (x *index) forget(key string, began moment) {
	x.settle(key, began, standing{}, saved)
	defer x.lock()()
	if x.entries[key] == nil {
		delete(x.wakes, key)
	}
}

// note takes in a hint that held when a sweep passed.
func (x *index) note(key string, h hint) {
	defer x.lock()()
	if x.noteLocked(key, h); h.Waiting {
		x.changedLocked(key)
	}
}

// noteLocked never puts a wake off: the hint may be older than the one that set it.
func (x *index) noteLocked(key string, h hint) {
	if at, set := x.wakes[key]; !h.Until.IsZero() && (!set || h.Until.Before(at)) {
		if x.wakes[key] = h.Until; x.firstWake.IsZero() || h.Until.Before(x.firstWake) {
			x.firstWake = h.Until
		}
	}
	if h.Unconfirmed {
		x.unconfirmed[key] = true
	} else {
		delete(x.unconfirmed, key)
	}
}

func (x *index) wakeLocked(now time.Time) {
	if x.firstWake.IsZero() || now.Before(x.firstWake) {
		return
	}
	x.firstWake = time.Time{}
	for key, at := range x.wakes {
		if !now.Before(at) {
			delete(x.wakes, key)
			x.changedLocked(key)
		} else if x.firstWake.IsZero() || at.Before(x.firstWake) {
			x.firstWake = at
		}
	}
}

// candidates returns everyone who had a row, and up to limit others who may have one now.
func (x *index) candidates(limit int) (keys []string, all bool) {
	defer x.lock()()
	x.wakeLocked(time.Now())
	for key, e := range x.entries {
		if e.Waiting {
			keys = append(keys, key)
		} else if !e.pendingSince.IsZero() {
			if limit--; limit >= 0 {
				keys = append(keys, key)
			}
		}
	}
	for key := range x.unconfirmed { // any one, since a restore can take a patient away with no news
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
		break
	}
	return keys, limit >= 0
}

// pending returns up to limit patients who changed before a time, and have not been checked since.
func (x *index) pending(before time.Time, limit int) (keys []string) {
	defer x.lock()()
	x.wakeLocked(time.Now())
	for key, e := range x.entries {
		if !e.pendingSince.IsZero() && e.pendingSince.Before(before) {
			if keys = append(keys, key); len(keys) == limit {
				break
			}
		}
	}
	return keys
}

// oldestRow returns the row that was read longest ago, if that was before a time.
func (x *index) oldestRow(before time.Time) (oldest string) {
	defer x.lock()()
	for key, e := range x.entries {
		if e.Waiting && e.From.Before(before) {
			oldest, before = key, e.From
		}
	}
	return oldest
}

// unsaved returns the entries whose hints are to be stored.
func (x *index) unsaved() map[string]entry {
	defer x.lock()()
	all := map[string]entry{}
	for key, e := range x.entries {
		if e.save != saved {
			all[key] = *e
		}
	}
	return all
}

// saved records that h is stored, or has been given up: a sweep then finds it missing.
func (x *index) saved(key string, h hint) {
	defer x.lock()()
	if e := x.entries[key]; e != nil && e.hint == h {
		e.save = saved
		x.keepLocked(key, e)
	}
}

func (x *index) anyUnconfirmed() bool {
	defer x.lock()()
	return len(x.unconfirmed) > 0
}
