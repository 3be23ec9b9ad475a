package main

import (
	"context"
	"fmt"
	"time"
)

// patientWithHistory spreads n revisions over ten topics, one of them the usual one.
func (s *relaySystem) patientWithHistory(n int) (*patient, error) {
	p, err := s.patient()
	if err != nil {
		return nil, err
	}
	const topics = 10
	return p, each(topics, topics, func(i int) (err error) {
		name := topic
		if i > 0 {
			name = fmt.Sprintf("topic%d", i)
		}
		for j := 0; j < n/topics && err == nil; j++ {
			_, err = p.author.Publish(p.id, name, instruction())
		}
		return err
	})
}

// history compares a patient with ten times another's revisions, on both stores.
func (b *bench) history() error {
	b.say("comparing histories of %d and %d revisions", b.History/10, b.History)
	if err := b.compareHistories(b.unsay, "", "on Redis", atMost(1.2)); err != nil {
		return err
	}
	embedded := &relaySystem{embedded: true}
	defer embedded.close()
	if err := embedded.open(b.folder()); err != nil {
		return err
	}
	if err := b.compareHistories(embedded, "embedded_", "embedded", target{}); err != nil {
		return err
	}
	channels, err := embedded.channels(writers, writers)
	if err != nil {
		return err
	}
	readers, err := listenAll(channels)
	defer closeAll(readers)
	if err != nil {
		return err
	}
	rate, _, err := b.flood(embedded, readers)
	b.add(row{Key: "embedded_writes_per_second", Measure: "Embedded: writes a second, 32 authors", Unit: "a second", Unsay: rate}, target{})
	return err
}

func (b *bench) compareHistories(s *relaySystem, prefix, where string, limit target) (err error) {
	var patients [2]*patient
	for i, n := range []int{b.History / 10, b.History} {
		if patients[i], err = s.patientWithHistory(n); err != nil {
			return err
		}
	}
	var writes, reads [2]sample
	for probe := range 2 * b.Probes {
		i := (probe + probe/2) % 2
		write, read, err := patients[i].probe()
		if err != nil {
			return err
		}
		writes[i], reads[i] = append(writes[i], ms(write)), append(reads[i], ms(read))
	}
	b.add(row{Key: prefix + "history_write", Measure: "Ten times the history: cost of a write, " + where, Unit: "x", Unsay: writes[1].at(50) / writes[0].at(50)}, limit)
	b.add(row{Key: prefix + "history_read", Measure: "Ten times the history: cost of a read, " + where, Unit: "x", Unsay: reads[1].at(50) / reads[0].at(50)}, limit)
	return nil
}

// probe times a write, and the two reads that follow one: the plan, and the changes since.
func (p *patient) probe() (write, read time.Duration, err error) {
	ctx := context.Background()
	send, err := p.prepare(instruction())
	if err != nil {
		return 0, 0, err
	}
	began := time.Now()
	plan, err := p.device.Plan(ctx, p.id)
	if read = time.Since(began); err != nil {
		return 0, 0, err
	}
	began = time.Now()
	err = send(p.system.url())
	if write = time.Since(began); err != nil {
		return 0, 0, err
	}
	began = time.Now()
	changes, err := p.device.Changes(ctx, p.id, plan.Cursor)
	if read += time.Since(began); err == nil && len(changes.Revisions) != 1 {
		err = fmt.Errorf("%d changes follow one write", len(changes.Revisions))
	}
	return write, read, err
}
