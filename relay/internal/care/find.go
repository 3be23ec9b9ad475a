package care

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	// searchedAtOnce is few, so that a correction never queues behind many reads.
	searchedAtOnce = 10
	// A search rests after this many revisions. Without a break it holds a core, and on a small node corrections wait for the other.
	restEvery, rest = 20, time.Millisecond
	// maxFoundBytes of matching revisions end a page early.
	maxFoundBytes = 2 << 20
	recalledFor   = 7 * 24 * time.Hour
)

// search is a wire.Search under way.
type search struct {
	wire.Search
	query terms
	now   time.Time
}

// findings is what a search found of one patient.
type findings struct {
	patient         wire.Patient
	matches         []wire.Match
	inactive, bytes int
	unreadable      bool
}

// Find searches a page of the reader's patients. Words are sealed, so there is no index: it
// reads every plan, on one core.
func (s *Service) Find(ctx context.Context, reader store.Member, in wire.Search) (wire.Found, error) {
	if utf8.RuneCountInString(in.Text) > wire.MaxFindText {
		return wire.Found{}, &record.FieldError{Field: "text", Reason: fmt.Sprintf("is over %d characters; search for a word or two", wire.MaxFindText)}
	}
	q := search{in, termsOf(in.Text), time.Now()}
	if q.query == nil {
		return wire.Found{}, &record.FieldError{Field: "text", Reason: "has no letters or digits; give a word to search for, such as a medicine's name"}
	}
	// A page's token is the last key, then how many have been searched.
	after, count, _ := strings.Cut(in.Page, ".")
	searched, err := strconv.ParseUint(count, 10, 30)
	if in.Page != "" && err != nil {
		return wire.Found{}, store.ErrBadPage
	}
	keys, next, err := s.Store.PatientKeys(ctx, reader, after)
	if err != nil {
		return wire.Found{}, err
	}
	glances, err := s.Store.Glances(ctx, reader, "", keys...)
	if err != nil {
		return wire.Found{}, err
	}
	glances = slices.DeleteFunc(glances, func(g store.Glance) bool { return g.Gone || g.Hidden && !g.GrantsLost() })

	found, bytes := wire.Found{Matches: []wire.Match{}, Unreadable: []wire.Patient{}, Searched: int(searched)}, 0
	read := 0
	wants := func(r record.Revision) bool {
		if read++; read%restEvery == 0 {
			time.Sleep(rest)
		}
		return q.wants(r)
	}
	for some := range slices.Chunk(glances, searchedAtOnce) {
		worth, err := s.Store.Skim(ctx, some, wants)
		if err != nil {
			return wire.Found{}, err
		}
		for i, g := range some {
			f, err := s.searchPatient(ctx, g, q, worth[i])
			if err != nil {
				return wire.Found{}, err
			}
			found.Searched, found.Inactive, found.Matches = found.Searched+1, found.Inactive+f.inactive, append(found.Matches, f.matches...)
			if f.unreadable {
				found.Unreadable = append(found.Unreadable, f.patient)
			}
			if bytes += f.bytes; bytes > maxFoundBytes {
				return s.endPage(ctx, reader, found, g.Key)
			}
		}
	}
	return s.endPage(ctx, reader, found, next)
}

func (s *Service) endPage(ctx context.Context, reader store.Member, found wire.Found, next string) (wire.Found, error) {
	slices.SortStableFunc(found.Matches, func(a, b wire.Match) int { return cmp.Compare(a.Patient.ID, b.Patient.ID) })
	if found.Total = found.Searched; next == "" {
		return found, nil
	}
	total, err := s.Store.CountPatients(ctx, reader)
	found.Total, found.Next = max(total, found.Searched), next+"."+strconv.Itoa(found.Searched)
	return found, err
}

func (s *Service) searchPatient(ctx context.Context, g store.Glance, q search, worth bool) (f findings, err error) {
	if g.Hidden { // listed as the reader's, but nothing proves it
		return findings{unreadable: true}, nil
	}
	if f.patient, err = s.Store.Details(ctx, g); err != nil || f.patient.ID == "" {
		return findings{unreadable: true}, err
	}
	if f.unreadable = f.patient.Name == ""; !worth {
		return f, nil
	}
	plan, err := s.Store.Plan(ctx, f.patient.ID)
	if store.IsDamage(err) {
		return findings{patient: f.patient, unreadable: true}, nil
	} else if err != nil {
		return f, err
	}
	for _, head := range plan.Heads {
		if head.Unreadable {
			f.unreadable = true
			continue
		}
		m := wire.Match{Patient: f.patient}
		m.In, _ = q.match(head.At(q.now))
		if m.Before, err = s.recalled(ctx, head, q); err != nil {
			return f, err
		}
		switch {
		case m.Before != "":
			m.In = cmp.Or(m.In, "before")
		case m.In == "":
			continue
		case !q.All && head.StateAt(q.now) != record.Active:
			f.inactive++
			continue
		}
		zone, err := time.LoadLocation(f.patient.Timezone)
		if err != nil {
			zone = time.UTC
		}
		m.Revision, m.Rows = head.Describe(q.now), draft.Rows(head.Revision.Revision, q.now, zone)
		m.Revision.Envelope = ""
		f.matches, f.bytes = append(f.matches, m), f.bytes+len(head.Raw)
	}
	return f, nil
}

// wants reports whether a current revision matches, or may have been recalled.
func (q search) wants(r record.Revision) bool {
	in, _ := q.match(r.At(q.now))
	return in != "" || q.Recalled && r.Version > 1 && q.now.Sub(r.WrittenAt) <= recalledFor
}

// match returns where claims have the query, as Match.In, and that wording.
func (q search) match(c record.Claims) (in, words string) {
	wordings := []terms{termsOf(c.Text)}
	if q.query.in(wordings[0]) {
		return "text", c.Text
	}
	for _, stage := range c.Stages {
		if wordings = append(wordings, termsOf(stage.Text)); q.query.in(wordings[len(wordings)-1]) {
			return "stage", stage.Text
		}
	}
	// "warfarin 5 mg" is in a topic called Warfarin that says "Take 5 mg".
	names := termsOf(c.Topic + " " + c.Title + " " + strings.Join(c.Also, " "))
	if slices.ContainsFunc(wordings, func(wording terms) bool { return q.query.in(slices.Concat(names, wording)) }) {
		return "name", c.Text
	}
	return "", ""
}

// recalled returns the matching words that a topic had until a recent change, if the search asks for them.
func (s *Service) recalled(ctx context.Context, head store.Head, q search) (string, error) {
	changed := head.Origin.WrittenAt
	if !q.Recalled || head.Origin.Version < 2 || q.now.Sub(changed) > recalledFor {
		return "", nil
	}
	before, err := s.Store.Revisions(ctx, head.Patient, head.Topic, head.Origin.Version-1)
	if err != nil || before[0].Unreadable || before[0].StateAt(changed) != record.Active {
		return "", err
	}
	_, words := q.match(before[0].At(changed))
	return words, nil
}
