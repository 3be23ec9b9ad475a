package care

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

const rowsOnPage = 100

// Due is everyone who needs a person.
type Due struct {
	// Rows is in the worklist's order. Each was checked against the patient's record.
	Rows []wire.WorklistRow
	// Incomplete means that rows may be missing, so that having none proves nothing.
	Incomplete bool
	// Unconfirmed means that the store was restored, and a device has not reported since.
	Unconfirmed bool
}

// Due returns the rows of all patients. Its cost follows their number.
func (s *Service) Due(ctx context.Context) (Due, error) {
	return s.due(ctx, store.Member{Role: wire.Admin})
}

// Worklist returns a page of the reader's rows.
func (s *Service) Worklist(ctx context.Context, reader store.Member, page string) (wire.Worklist, error) {
	from, err := strconv.ParseUint(cmp.Or(page, "0"), 10, 31)
	if err != nil {
		return wire.Worklist{}, store.ErrBadPage
	}
	due, err := s.due(ctx, reader)
	out := wire.Worklist{Total: len(due.Rows), Incomplete: due.Incomplete, Time: time.Now().UTC()}
	if out.Items = append([]wire.WorklistRow{}, due.Rows[min(int(from), out.Total):]...); len(out.Items) > rowsOnPage {
		out.Items, out.Next = out.Items[:rowsOnPage], strconv.Itoa(int(from)+rowsOnPage)
	}
	return out, err
}

func (s *Service) due(ctx context.Context, reader store.Member) (due Due, err error) {
	for page, more := "", true; more; more = page != "" {
		var patients []wire.Patient
		if patients, page, err = s.Store.Patients(ctx, reader, page); err != nil {
			return Due{}, err
		}
		for _, p := range patients {
			c, err := s.chart(ctx, p)
			if err != nil {
				return Due{}, err
			}
			now := time.Now().UTC()
			if items := s.items(c, now); len(items) > 0 {
				due.Rows = append(due.Rows, wire.WorklistRow{Key: s.Store.Key(p.ID), Patient: p.ID, PatientName: p.Name, Phone: p.Phone, Born: p.Born, Timezone: p.Timezone, Items: items})
			}
			for _, t := range c.topics {
				due.Unconfirmed = due.Unconfirmed || t.Delivery(now, s.OverdueAfter).Unconfirmed
			}
		}
	}
	slices.SortFunc(due.Rows, func(a, b wire.WorklistRow) int {
		return cmp.Or(compareItems(a.Items[0], b.Items[0]), cmp.Compare(a.Key, b.Key))
	})
	return due, nil
}
