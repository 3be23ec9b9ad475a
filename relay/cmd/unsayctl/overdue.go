package main

import (
	"slices"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

type overdueCmd struct{}

func (overdueCmd) Run(a *app) error {
	deliveries, err := ask(a, anyone, func(relay *client.Client) ([]wire.Delivery, error) { return relay.Overdue(a.ctx) })
	if err != nil {
		return err
	}
	// One call covers all of a patient's topics, so they stay together, longest wait first.
	slices.SortStableFunc(deliveries, func(x, y wire.Delivery) int { return x.ChangedAt.Compare(y.ChangedAt) })
	rank := map[string]int{}
	for i, d := range slices.Backward(deliveries) {
		rank[d.Patient] = i
	}
	slices.SortStableFunc(deliveries, func(x, y wire.Delivery) int { return rank[x.Patient] - rank[y.Patient] })

	return a.report(deliveries, func(out printer) {
		if len(deliveries) == 0 {
			out.line("Nothing is overdue.")
			return
		}
		out.line("Telephone about %s.", count(len(deliveries), "change"))
		for i, d := range deliveries {
			if i == 0 || d.Patient != deliveries[i-1].Patient {
				out.line("")
				out.line("Patient: %s (%s)", d.PatientName, d.Patient)
			}
			out.delivery(d)
		}
	})
}
