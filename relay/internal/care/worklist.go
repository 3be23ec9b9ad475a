package care

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

const (
	rowsOnPage = 100
	// maxUnknown is how many patients without a row one request checks. Run sees to the rest.
	maxUnknown = 256
)

// Due is everyone who needs a person.
type Due struct {
	// Rows is in the worklist's order. Each was checked against the patient's record.
	// Their items are shared, and must not be changed.
	Rows []wire.WorklistRow
	// Incomplete means that rows may be missing, so that having none proves nothing.
	Incomplete bool
	// Unconfirmed means that the store was restored, and a device has not reported since.
	Unconfirmed bool
}

// Due returns the rows of all patients. Its cost follows their number.
func (s *Service) Due(ctx context.Context) (Due, error) {
	if err := s.Store.Ping(ctx); err != nil { // with no rows, nothing else would be read
		return Due{}, err
	}
	return s.due(ctx, everyone)
}

var placeForm = regexp.MustCompile(`^\d\.\d{20}\.[0-9a-f]+$`)

// place sorts as the row does. As a page token, it skips nobody when an earlier row is cleared.
func place(row wire.WorklistRow) string {
	first := row.Items[0]
	return fmt.Sprintf("%d.%020d.%s", slices.Index(reasons, first.Reason), max(0, first.Since.UnixMicro()), row.Key)
}

// Worklist returns a page of the reader's rows.
func (s *Service) Worklist(ctx context.Context, reader store.Member, page string) (wire.Worklist, error) {
	if page != "" && !placeForm.MatchString(page) {
		return wire.Worklist{}, store.ErrBadPage
	}
	due, err := s.due(ctx, reader)
	from, found := slices.BinarySearchFunc(due.Rows, page, func(row wire.WorklistRow, page string) int { return strings.Compare(place(row), page) })
	if found {
		from++
	}
	out := wire.Worklist{Total: len(due.Rows), Incomplete: due.Incomplete, Unconfirmed: due.Unconfirmed, Time: time.Now().UTC()}
	if out.Items = append([]wire.WorklistRow{}, due.Rows[from:min(from+rowsOnPage, out.Total)]...); from+rowsOnPage < out.Total {
		out.Next = place(out.Items[rowsOnPage-1])
	}
	return out, err
}

func (s *Service) due(ctx context.Context, reader store.Member) (Due, error) {
	keys, complete, err := s.candidates(ctx, reader)
	if err != nil {
		return Due{}, err
	}
	checked, err := s.check(ctx, reader, keys, patientsAtOnce)
	if err != nil {
		return Due{}, err
	}
	due := Due{Incomplete: !complete, Unconfirmed: s.index.anyUnconfirmed()}
	for _, c := range checked {
		if c.row != nil {
			due.Rows = append(due.Rows, *c.row)
		}
	}
	slices.SortFunc(due.Rows, func(a, b wire.WorklistRow) int {
		x, y := a.Items[0], b.Items[0]
		x.Since, y.Since = x.Since.Truncate(time.Microsecond), y.Since.Truncate(time.Microsecond) // as in place
		return cmp.Or(compareItems(x, y), strings.Compare(a.Key, b.Key))
	})
	return due, nil
}

// candidates returns the reader's patients who may have a row, and whether that is all of them.
func (s *Service) candidates(ctx context.Context, reader store.Member) (keys []string, complete bool, err error) {
	trusted := s.index.trusted(s.Store.Subscription())
	if keys, complete = s.index.candidates(maxUnknown); !trusted || !complete {
		// A page of patients needs no index.
		if all, next, err := s.Store.PatientKeys(ctx, reader, ""); err != nil || next == "" {
			return all, true, err
		}
	}
	keys, err = s.Store.Listed(ctx, reader, keys)
	return keys, trusted && complete, err
}
