package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

const (
	wardProtocol = "example-hip-replacement" // 12 instructions, some with stages
	wardSeconds  = 15.0                      // for wardPatients
	wardPatients = 200
)

// apply admits a ward with one unsayctl apply, and then ten such wards, since a file holds 5,000 rows, within the default rate limit.
func (b *bench) apply() error {
	s := &relaySystem{}
	defer s.close()
	if err := s.open(b.folder()); err != nil {
		return err
	}
	ward := max(1, b.Devices*wardPatients/full.Devices)
	var firstCPU float64
	for _, size := range []int{ward, 10 * ward} {
		b.say("applying a table for %d patients", size)
		took, cpu, err := s.admit(b.folder(), size, ward)
		if err != nil {
			return err
		}
		at, inTime, asCheap := fmt.Sprintf(", %d patients of 12 instructions", size), target{}, target{}
		if size >= wardPatients {
			inTime = atMost(wardSeconds * float64(size) / wardPatients)
		}
		cpuEach := ms(cpu) / float64(size)
		if firstCPU == 0 {
			firstCPU = cpuEach
		} else if ward >= wardPatients {
			asCheap = atMost(1.1 * firstCPU) // a tenth for noise
		}
		b.add(row{Key: fmt.Sprint("apply_", size), Measure: "Apply" + at, Unit: "s", Unsay: took.Seconds()}, inTime)
		b.add(row{Key: fmt.Sprint("apply_cpu_", size), Measure: "Apply, relay CPU for each" + at, Unit: "ms", Unsay: cpuEach}, asCheap)
	}
	return nil
}

// admit adds patients at any rate, and times their tables with the relay's own limits.
func (s *relaySystem) admit(dir string, size, ward int) (took, cpu time.Duration, err error) {
	ctl := rig.Ctl{Home: filepath.Join(dir, "home")}
	ids := make([]string, size)
	if err := each(size, writers, func(i int) error {
		ids[i] = fmt.Sprintf("ward%d_%d", size, i)
		return s.clinic.AddPatient(ids[i])
	}); err != nil {
		return 0, 0, err
	}
	if err := s.enrolCtl(ctl, ids); err != nil {
		return 0, 0, err
	}
	var tables []string
	for some := range slices.Chunk(ids, ward) {
		table := filepath.Join(dir, some[0]+".csv")
		if err := writeWard(ctl, table, some); err != nil {
			return 0, 0, err
		}
		tables = append(tables, table)
	}
	unlimited := s.node.Flags
	s.node.Flags = nil
	if err := s.node.Restart(); err != nil {
		return 0, 0, err
	}
	began, before := time.Now(), cpuTime(s.process())
	for _, table := range tables {
		out, err := ctl.Run("apply", table, "--start", time.Now().Format(time.DateOnly))
		if n := strings.Count(out.Stdout, "Published 12 changes"); err != nil || n != ward {
			return 0, 0, fmt.Errorf("%d of %d patients were admitted: %.500s", n, ward, out.Stderr)
		}
	}
	took, cpu = time.Since(began), cpuTime(s.process())-before
	s.node.Flags = unlimited
	return took, cpu, s.node.Restart()
}

func (s *relaySystem) enrolCtl(ctl rig.Ctl, patients []string) error {
	invite, err := s.clinic.AuthorInvite("Your surgeon", patients[0])
	if err != nil {
		return err
	}
	out, err := ctl.Run("join", invite, "--json")
	if err != nil {
		return err
	}
	var me struct{ ID string }
	if err := json.Unmarshal([]byte(out.Stdout), &me); err != nil {
		return err
	}
	return each(len(patients), writers, func(i int) error {
		_, err := s.clinic.Admin.ChangeMember(context.Background(), wire.MemberChange{Member: me.ID, Action: wire.Grant, Patient: patients[i]})
		return err
	})
}

// writeWard writes the protocol's rows once for each patient.
func writeWard(ctl rig.Ctl, path string, patients []string) error {
	out, err := ctl.Run("protocol", "show", wardProtocol)
	if err != nil {
		return err
	}
	protocol, err := csv.NewReader(strings.NewReader(out.Stdout)).ReadAll()
	if err != nil {
		return err
	}
	rows := [][]string{append(protocol[0], "patient")}
	for _, id := range patients {
		for _, row := range protocol[1:] {
			rows = append(rows, append(slices.Clip(row), id))
		}
	}
	var file bytes.Buffer
	_ = csv.NewWriter(&file).WriteAll(rows) // into memory
	return os.WriteFile(path, file.Bytes(), 0o600)
}
