package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	// MaxOpen bounds a topic's unsettled tellings. Past it, the record is Incomplete.
	MaxOpen = 512
	// MaxVersions bounds the versions that they name, each of which every reader must fetch.
	MaxVersions = 32
	maxMarks    = 64
)

// Record is one topic's tellings that nothing has settled.
type Record struct {
	Topic   string            `json:"topic"`
	Open    []Telling         `json:"open,omitempty"`
	Seen    telling.Seen      `json:"seen,omitempty"`
	Sources map[string]Source `json:"sources,omitempty"` // of each run in Seen
	// Incomplete means that tellings are missing, through damage or a bound. Until a
	// call is recorded, someone may hold any words.
	Incomplete bool `json:"incomplete,omitempty"`
	// Heard is the newest version that the patient had by telephone, or on better
	// evidence than given. It outlasts the telling, which a weaker one may settle.
	Heard      record.Version `json:"heard,omitempty"`
	HeardStage int            `json:"heardStage,omitempty"`
}

// Telling is a wire.Telling as the relay keeps it: Device is set unless it is a call.
type Telling struct {
	wire.Telling
	Listener string   `json:"listener"`
	AsideAt  []string `json:"asideAt,omitempty"` // the devices that will not take it back again
	// Forgotten means that a released plugin has lost it, and cannot be reminded.
	Forgotten bool `json:"forgotten,omitempty"`
}

// Source says who told whom.
func (t Telling) Source() Source { return Source{t.Device, t.Listener} }

// Fingerprint stays the same if a device gives t another name.
func (t Telling) Fingerprint() string { return telling.Fingerprint(t.Listener, t.Told) }

// Report is a device's present receipt, and what is needed to weigh it.
type Report struct {
	wire.Receipt
	From Device
	// Stored reports whether the relay has a revision.
	Stored func(wire.Told) bool
	// For a receipt without a ledger: the Told of the one before, and whether the
	// device has since asked for the plan from the start.
	Before []wire.Told
	Blank  bool
}

// Take adds a report to the record.
func (r *Record) Take(h Household, report Report) {
	if report.Ledger != nil {
		r.merge(h, report)
	} else {
		r.infer(h, report)
	}
	r.hear(telling.Heard(r.Reach(h, time.Time{}, report.Stored)))
	r.settleUnsharedCalls(h, report)
	r.trim()
}

func (r *Record) hear(p telling.Place) {
	p = p.Latest(r.heard())
	r.Heard, r.HeardStage = p.Version, p.Stage
}

func (r *Record) heard() telling.Place { return telling.Place{Version: r.Heard, Stage: r.HeardStage} }

func (r *Record) index(run string, n int) int {
	return slices.IndexFunc(r.Open, func(t Telling) bool { return t.Run == run && t.N == n })
}

// fits reports whether more tellings would leave the record inside its bounds.
func (r *Record) fits(more ...wire.Telling) bool {
	versions := map[record.Version]bool{}
	for _, t := range r.Open {
		versions[t.Version] = true
	}
	before := len(versions) // calls can have taken it past the bound
	for _, t := range more {
		versions[t.Version] = true
	}
	return len(r.Open)+len(more) <= MaxOpen && len(versions) <= max(before, MaxVersions)
}

func (r *Record) merge(h Household, report Report) {
	theirs, seen := report.Ledger.Open, telling.Seen(nil).Merge(report.Ledger.Seen...)
	reaches := func(s Source) bool { return h.Reaches(s, report.From, report.Listener) }
	r.Open = slices.DeleteFunc(r.Open, func(t Telling) bool {
		held := slices.ContainsFunc(theirs, func(o wire.Telling) bool { return o.Run == t.Run && o.N == t.N })
		return reaches(t.Source()) && seen.Covers(t.Run, t.N) && !held
	})
	if !r.fits(theirs...) {
		r.Incomplete = true
		return
	}
	own := Source{report.From.ID, report.Listener}
	sources := map[string]Source{}
	for _, t := range theirs {
		source := own
		if t.Call || t.Device != "" {
			source.Device = t.Device
		}
		if sources[t.Run] = source; reaches(r.sourceOf(t.Run, source)) {
			r.mergeTelling(t, source, report)
		}
	}
	for _, mark := range seen {
		source, open := sources[mark.Run]
		if !open {
			source = own
		}
		if source = r.sourceOf(mark.Run, source); reaches(source) {
			r.cover(r.Seen.Merge(mark), mark.Run, source)
		}
	}
}

func (r *Record) sourceOf(run string, otherwise Source) Source {
	if known, ok := r.Sources[run]; ok {
		return known
	}
	return otherwise
}

func (r *Record) cover(seen telling.Seen, run string, source Source) {
	if r.Sources == nil {
		r.Sources = map[string]Source{}
	}
	r.Seen, r.Sources[run] = seen, source
}

func (r *Record) mergeTelling(t wire.Telling, source Source, report Report) {
	i := r.index(t.Run, t.N)
	if i < 0 {
		if r.Seen.Covers(t.Run, t.N) {
			return
		}
		added := Telling{Telling: t, Listener: source.Listener}
		added.Device, added.Aside, added.Current = source.Device, false, false
		i, r.Open = len(r.Open), append(r.Open, added)
	}
	kept := &r.Open[i]
	if t.Edit > kept.Edit || t.Edit == kept.Edit && kept.Evidence == "" && !t.Playing {
		kept.Edit, kept.Evidence, kept.Playing = t.Edit, t.Evidence, t.Playing
	}
	if t.Device == "" {
		kept.Forgotten = false
	}
	if at := slices.Index(kept.AsideAt, report.From.ID); t.Aside && at < 0 {
		kept.AsideAt = append(kept.AsideAt, report.From.ID)
	} else if !t.Aside && at >= 0 {
		kept.AsideAt = slices.Delete(kept.AsideAt, at, at+1)
	}
	if t.Current {
		report.rebind(kept)
	}
}

// rebind points a telling of a lost revision at the receipt's, whose text is the same.
func (report Report) rebind(t *Telling) {
	if !report.Stored(t.Told) && report.Stored(wire.Told{Version: report.Version, Hash: report.Hash}) {
		t.Version, t.Hash, t.Stage = report.Version, report.Hash, report.Stage
	}
}

// settleUnsharedCalls is for a ledger that is sent no calls. A call is made while its
// words are current, so a later revision or stage, or their end, can only have been told after it.
func (r *Record) settleUnsharedCalls(h Household, report Report) {
	own := Source{report.From.ID, report.Listener}
	i := slices.IndexFunc(r.Open, func(t Telling) bool {
		return t.Source() == own && t.Evidence != "" && t.Hash == report.Hash && report.Stored(t.Told)
	})
	if shares := report.Ledger != nil && report.Listener == telling.DefaultListener; i < 0 || shares || !h.ToPatient(own) {
		return
	}
	told := r.Open[i]
	r.Open = slices.DeleteFunc(r.Open, func(t Telling) bool {
		return t.Call && (telling.PlaceOf(t.Told).Before(telling.PlaceOf(told.Told)) || t.Hash == told.Hash && t.State == record.Active && told.State == record.Ended)
	})
}

func (r *Record) trim() {
	r.Seen = r.Seen.Trim(maxMarks, func(run string) bool {
		return slices.ContainsFunc(r.Open, func(t Telling) bool { return t.Run == run })
	})
	maps.DeleteFunc(r.Sources, func(run string, _ Source) bool { return r.Seen.Last(run) == 0 })
}

// Call is a record that someone told the patient themselves.
type Call struct {
	wire.Handled
	// Version was current, with this end date. The first release recorded neither.
	Version record.Version `json:"version,omitempty"`
	EndsAt  time.Time      `json:"endsAt,omitzero"`
	// Knew holds the fingerprints of the tellings of other words that it came after.
	Knew []string `json:"knew,omitempty"`
}

// Settlement is what a call does to the record.
type Settlement struct {
	Told     wire.Told // the words passed on; no hash if the relay cannot read them
	Corrects bool
	Settles  []string // fingerprints
	Complete bool     // it also answers for the tellings that are missing
}

// AddCall makes a call a telling.
func (r *Record) AddCall(s Settlement) {
	r.Open = slices.DeleteFunc(r.Open, func(t Telling) bool { return slices.Contains(s.Settles, t.Fingerprint()) })
	r.Incomplete = r.Incomplete && !s.Complete
	if s.Told.Hash != "" {
		r.hear(telling.PlaceOf(s.Told))
		r.add(Telling{Listener: telling.DefaultListener, Telling: wire.Telling{Run: telling.NewRun(), N: 1, Told: s.Told, Call: true, Corrects: s.Corrects}})
	}
	r.trim()
}

func (r *Record) add(t Telling) {
	r.Open = append(r.Open, t)
	r.cover(r.Seen.Touch(t.Run, t.N), t.Run, t.Source())
}

// For returns the ledgers that a device is sent. A run with words that find cannot
// give is left out whole: they may be newer than any that the device holds.
func (r Record) For(h Household, d Device, find func(wire.Told) (record.Claims, bool)) (all []wire.Ledger) {
	for _, mark := range r.Seen {
		source := r.Sources[mark.Run]
		run := slices.DeleteFunc(slices.Clone(r.Open), func(t Telling) bool { return t.Run != mark.Run })
		if !h.Reaches(source, d, source.Listener) || slices.ContainsFunc(run, func(t Telling) bool { _, ok := find(t.Told); return !ok }) {
			continue
		}
		i := slices.IndexFunc(all, func(l wire.Ledger) bool { return l.Listener == source.Listener })
		if i < 0 {
			i, all = len(all), append(all, wire.Ledger{Topic: r.Topic, Listener: source.Listener, Words: map[record.Hash]string{}})
		}
		l := &all[i]
		l.Seen = append(l.Seen, mark)
		for _, t := range run {
			if t.Aside = slices.Contains(t.AsideAt, d.ID); h.SameHome(t.Device, d) {
				t.Device = ""
			}
			told, _ := find(t.Told)
			if told.Action == record.Withdraw { // a state that was inferred may not say so
				t.State = record.Withdrawn
			}
			l.Open, l.Words[t.Key()] = append(l.Open, t.Telling), told.AtStage(t.Stage).Text
		}
	}
	return all
}
