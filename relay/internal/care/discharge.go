package care

import (
	"context"
	"slices"
	"time"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// OwedError means that a patient cannot be discharged until someone has seen to these.
type OwedError struct{ Items []wire.WorklistItem }

func (*OwedError) Error() string { return "the patient is still owed something" }

// Discharge discharges a patient who has nothing on the worklist, nor anything that
// would be there but for the wait.
func (s *Service) Discharge(ctx context.Context, by store.Member, patient wire.Patient) error {
	impatient := &Service{Store: s.Store}
	return s.Store.Discharge(ctx, by.ID, patient.ID, func() error {
		glances, err := s.Store.Glances(ctx, everyone, "", s.Store.Key(patient.ID))
		if err != nil {
			return err
		}
		st, err := impatient.readStanding(ctx, glances[0], time.Time{})
		if err != nil || st.row == nil {
			return err
		}
		return &OwedError{st.row.Items}
	})
}

// Summaries adds their counts to patients that the reader may see. A discharged one has none.
func (s *Service) Summaries(ctx context.Context, reader store.Member, patients []wire.Patient) ([]wire.PatientSummary, error) {
	keys := make([]string, len(patients))
	for i, patient := range patients {
		keys[i] = s.Store.Key(patient.ID)
	}
	all, err := s.check(ctx, reader, keys, patientsAtOnce)
	summaries := make([]wire.PatientSummary, len(patients))
	for i, patient := range patients {
		summaries[i].Patient = patient
	}
	for _, c := range all {
		i := slices.Index(keys, c.glance.Key)
		summaries[i] = wire.PatientSummary{Patient: patients[i], Devices: c.Devices, Overdue: c.Overdue, ReviewsDue: c.ReviewsDue, Unreadable: c.Damaged}
	}
	return summaries, err
}
