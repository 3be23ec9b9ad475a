package history

import (
	"fmt"
	"slices"
	"time"
)

const (
	// DueAfter is the relays' --overdue-after.
	DueAfter = time.Second
	// AlertWithin counts from when the faults were healed.
	AlertWithin = 30 * time.Second
)

// Recall is an urgent change for a patient who has no device, or the telephone call
// that settles one. Nothing else in a run is urgent, so these alone say what an
// alert's count of urgent patients should be. Each was repeated until acknowledged.
type Recall struct {
	Store, Patient    string
	Call              bool `json:",omitempty"`
	Invoked, Returned Time
}

// Alert is a signed webhook about the worklist, as its receiver got it.
type Alert struct {
	Store            string
	Read, Received   Time // Read is when the relay says that it looked
	Clear            bool `json:",omitempty"`
	Patients, Urgent int
}

// lasts reports whether no failover or restore can have undone r.
func (h *History) lasts(r Recall) bool {
	return !slices.ContainsFunc(h.Faults, func(f Fault) bool {
		return f.lossy() && f.Target == r.Store && r.Returned >= f.Start && r.Invoked <= f.End
	})
}

// surelyWaiting returns, by patient, the recalls that were stored before one time and had no call until another.
func (h *History) surelyWaiting(store string, from, to Time) map[string]Recall {
	waiting := map[string]Recall{}
	for _, r := range h.Recalls {
		if r.Store == store && r.Call && r.Invoked <= to {
			delete(waiting, r.Patient)
		} else if r.Store == store && !r.Call && r.Returned < from && h.lasts(r) {
			waiting[r.Patient] = r
		}
	}
	return waiting
}

// maybeWaiting counts the recalled patients who can have been unsettled between two times.
func (h *History) maybeWaiting(store string, from, to Time) int {
	waiting := map[string]bool{}
	for _, r := range h.Recalls {
		if r.Store == store && !r.Call && r.Invoked <= to {
			waiting[r.Patient] = true
		} else if r.Store == store && r.Call && r.Returned < from && h.lasts(r) {
			delete(waiting, r.Patient)
		}
	}
	return len(waiting)
}

// Alerted returns how many of a store's patients surely waited when the faults were healed, and
// whether an alert counted that many in time. One from before the last of them was recalled cannot have.
func (h *History) Alerted(store string, healed Time) (patients int, alerted bool) {
	waiting, last := h.surelyWaiting(store, healed, healed), Time(0)
	for _, r := range waiting {
		last = max(last, r.Invoked)
	}
	return len(waiting), len(waiting) == 0 || slices.ContainsFunc(h.Alerts, func(a Alert) bool {
		return a.Store == store && a.Urgent >= len(waiting) && a.Received > last && a.Received <= healed+AlertWithin
	})
}

// checkAlerts holds the alerts against the recalls. It never sees the relays' worklists.
func (c *checker) checkAlerts() {
	broke := func(at Time, store, format string, args ...any) {
		c.Violations = append(c.Violations, Violation{Guarantee: SomeoneIsCalled, At: at, Host: store, Detail: fmt.Sprintf(format, args...)})
	}
	var stores []string
	for _, r := range c.Recalls {
		if !slices.Contains(stores, r.Store) {
			stores = append(stores, r.Store)
		}
	}
	for _, point := range c.Checkpoints {
		for _, store := range stores {
			patients, alerted := c.Alerted(store, point.Healed)
			if c.Recalled += patients; !alerted {
				broke(point.Healed+AlertWithin, store, "%d patients had an urgent change, and no alert counted them within %v of healing", patients, AlertWithin)
			}
		}
	}
	for _, a := range c.Alerts {
		withDevices := map[string]bool{} // authors never leave them settled for long
		for _, host := range c.Hosts {
			if host.Store == a.Store {
				withDevices[host.Patient] = true
			}
		}
		read := max(a.Read, a.Received-longestCall)
		most, fewest := c.maybeWaiting(a.Store, read, a.Received), len(c.surelyWaiting(a.Store, read-DueAfter, a.Received))
		if c.AlertsChecked++; a.Urgent > most || a.Patients > most+len(withDevices) {
			broke(a.Received, a.Store, "an alert counts %d patients, %d urgent, though all but %d, %d urgent, were settled", a.Patients, a.Urgent, most+len(withDevices), most)
		} else if a.Clear && fewest > 0 {
			broke(a.Received, a.Store, "an all-clear came while %d patients had an urgent change", fewest)
		}
	}
}
