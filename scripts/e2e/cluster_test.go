package e2e

import (
	"slices"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func TestNeverMissedOnAThreeMasterCluster(t *testing.T) {
	t.Parallel()
	cluster := startGroup(t, rig.StartCluster)
	first, second := twoNodes(t, cluster.URL)
	clinic := rigtest.Clinic(t, first)
	keys := func() (counts []int) {
		for _, master := range cluster.Masters {
			counts = append(counts, rigtest.Must(master.Do("DBSIZE").Int())(t))
		}
		return counts
	}

	// Where a patient lives depends on the relay's key, so add them until each master has had the whole job.
	done, patients := make([]bool, len(cluster.Masters)), 0
	for ; slices.Contains(done, false); patients++ {
		ada := rigtest.NewPatient(t, clinic)
		before := keys()
		ada.Publish(weight, noWeight)
		home := 0
		after := keys()
		for i := range after {
			if after[i]-before[i] > after[home]-before[home] {
				home = i
			}
		}
		if patients > 100 {
			t.Fatalf("patients are not spread over the masters, which hold %v keys", after)
		} else if done[home] {
			continue
		}
		done[home] = true

		s := &scene{Patient: ada, t: t, relay: second, link: rigtest.Proxy(t, second.Addr)}
		s = s.start(rig.HostConfig{Home: ada.Enrol(s.link), Era: rig.Eras[home%len(rig.Eras)]})
		wantWords(t, s.ask(weight), noWeight)
		s.follow(weight)
		wantEqual(t, "owed", s.push(weight, toeTouch).Owed, true)
		s.wantChange(s.read(weight), weight, noWeight, toeTouch)

		s.link.Refuse()
		s.Publish(weight, partialWeight)
		s.Publish(weight, fullWeight)
		s.link.Heal()
		s.wantChange(s.ask(weight), weight, toeTouch, fullWeight)
		wantAbsent(t, everythingSent(s.host.Plugin), partialWeight)
		s.nothingOwed()
		rigtest.Until(t, "the receipt", func() bool {
			return rigtest.Must(s.Author.Receipts(t.Context(), s.ID))(t)[0].Status == wire.StatusDelivered
		})
		wantEqual(t, "verified", rigtest.Must(s.Author.Verify(t.Context(), s.ID))(t).OK, true)
	}
	wantEqual(t, "the number of patients listed", len(rigtest.Must(clinic.Admin.Patients(t.Context()))(t)), patients)
}
