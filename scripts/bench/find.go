package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

const (
	planTopics = 12
	// One patient in recalledEvery is on the drug that is searched for.
	recalledEvery = 50
	// shareRefill lets the searcher's share come back, as it would between a person's searches.
	shareRefill = 4 * time.Second
)

// find times a search of a fifth as many patients as the crowd, within the default read
// share, and a bystander's corrections beside it.
func (b *bench) find() error {
	for _, s := range []*relaySystem{{}, {embedded: true}} {
		err := s.open(b.folder())
		if err == nil {
			err = b.findOn(s, b.Devices/5)
		}
		if s.close(); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) findOn(s *relaySystem, size int) error {
	key, where := "find", "on Redis"
	if s.embedded {
		key, where = "embedded_find", "embedded"
	}
	b.say("seeding %d plans to search, %s", size, where)
	author, err := s.seedPlans(size)
	if err != nil {
		return err
	}
	h, err := (&bench{dir: b.dir, unsay: s}).newHost(nil)
	if err != nil {
		return err
	}
	defer h.close()
	if err := (&caseload{relaySystem: s}).settle(); err != nil {
		return err
	}
	var searches, cpu, quiet, beside sample
	for range b.Rounds {
		before, err := h.timeRetractionsFor(min(shareRefill, b.Idle/4), s.url())
		if err != nil {
			return err
		}
		quiet = append(quiet, before...)
		searching, done := context.WithCancel(context.Background())
		var searcher errgroup.Group
		searcher.Go(func() error {
			defer done()
			began, used := time.Now(), cpuTime(s.process())
			err := searchAll(author, size)
			searches, cpu = append(searches, time.Since(began).Seconds()), append(cpu, ms(cpuTime(s.process())-used)/float64(size))
			return err
		})
		for first := true; err == nil && (first || searching.Err() == nil); first = false {
			var one sample
			one, err = h.timeRetractionsFor(0, s.url())
			beside = append(beside, one...)
		}
		if err := errors.Join(err, searcher.Wait()); err != nil {
			return err
		}
	}
	b.add(row{Key: key, Measure: fmt.Sprintf("Find: %d patients of %d instructions, median, %s", size, planTopics, where), Unit: "s", Unsay: searches.at(50)}, atMost(3))
	b.add(row{Key: key + "_cpu", Measure: "Find: relay CPU for each patient, " + where, Unit: "ms", Unsay: cpu.at(50)}, target{})
	b.add(row{Key: key + "_quiet", Measure: "Find: a bystander's retraction, p95, quiet, " + where, Unit: "ms", Unsay: quiet.at(95)}, target{})
	b.add(row{Key: key + "_bystander", Measure: "Find: a bystander's retraction, p95, beside a search, " + where, Unit: "x", Unsay: beside.at(95) / quiet.at(95)}, atMost(1.5))
	return nil
}

// seedPlans returns an author who has this many patients, each with a plan.
func (s *relaySystem) seedPlans(size int) (*rig.Author, error) {
	name := func(i int) string { return fmt.Sprint("plan", i) }
	if err := each(size, writers, func(i int) error { return s.clinic.AddPatient(name(i)) }); err != nil {
		return nil, err
	}
	author, err := s.clinic.NewAuthor("Your pharmacist", name(0))
	if err != nil {
		return nil, err
	}
	return author, each(size, writers, func(i int) error {
		if _, err := s.clinic.Admin.ChangeMember(context.Background(), wire.MemberChange{Member: author.ID, Action: wire.Grant, Patient: name(i)}); err != nil {
			return err
		}
		var set wire.ChangeSet
		for n := range planTopics {
			text := instruction()
			if n == 0 && i%recalledEvery == 0 {
				text = "Take one 10 mg rivaroxaban tablet each evening with food."
			}
			w, err := author.Sign(author.Draft(name(i), "topic_"+string(rune('a'+n)), text))
			if err != nil {
				return err
			}
			set.Revisions = append(set.Revisions, w.JWS)
		}
		_, err := author.PublishSet(context.Background(), name(i), set)
		return err
	})
}

func searchAll(author *rig.Author, size int) error {
	search, matches := wire.Search{Text: "Rivaroxaban 10mg"}, 0
	for {
		page, err := author.Find(context.Background(), search)
		if err != nil {
			return err
		}
		if matches, search.Page = matches+len(page.Matches), page.Next; page.Next != "" {
			continue
		}
		if want := (size + recalledEvery - 1) / recalledEvery; matches != want || page.Searched != size {
			return fmt.Errorf("found %d among %d patients, and %d among %d are on the drug", matches, page.Searched, want, size)
		}
		return nil
	}
}
