package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// This holds no figure to a target. It shows that every measure runs, and the run checks the words.
func TestEveryMeasureRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the benchmark reads /proc")
	}
	if _, err := exec.LookPath("espeak-ng"); err != nil {
		rigtest.Missing(t, err)
	}
	rigtest.Redis(t, rig.RedisConfig{})
	quick = sizes{5, 5, 1, 1, 50 * time.Millisecond, 40, 1, time.Millisecond, 1, 0, 2, 50 * time.Millisecond, 100, 2, 1}
	var out bytes.Buffer
	rigtest.Check(t, run([]string{"--quick", "--json"}, &out, io.Discard))
	var got report
	rigtest.Check(t, json.Unmarshal(out.Bytes(), &got))
	figures := map[string]float64{}
	for _, row := range got.Rows {
		figures[row.Key] = row.Unsay
	}
	for _, key := range []string{"delivery_p95", "retraction_p95", "writes_per_second", "restart_recovery", "outage_recovery", "plugin_memory", "history_read", "abuse_reads", "embedded_abuse_receipts", "listen_sound_p95", "worklist_commands_80", "tabs_retraction", "find", "embedded_find_bystander", "embedded_compaction_80", "backup_80", "reporting_restart"} {
		if figures[key] <= 0 {
			t.Errorf("no figure for %s", key)
		}
	}
	if figures["far_retraction_p95"] < ms(2*hop) || len(got.Ratios) > 0 {
		t.Errorf("the slow link added too little, or there are ratios with no peer: %s", &out)
	}
}

func TestARatioIsAgainstTheBetterPeerAndAMissIsSaid(t *testing.T) {
	b := &bench{unsay: &relaySystem{}, report: newReport(quick)}
	b.systems = []system{b.unsay, &peerSystem{}, &peerSystem{tuned: true}}
	figures := func(s system) float64 {
		return map[string]float64{"unsay": 4, "centrifugo": 8, "centrifugo_tuned": 2}[s.name()]
	}
	b.compare("cost", "Cost", "ms", atMost(1), figures)
	b.compare("rate", "Rate", "a second", atLeast(0.5), figures)
	var table strings.Builder
	rigtest.Check(t, b.table(&table))
	if b.Ratios["cost"] != 2 || b.Ratios["rate"] != 0.5 || strings.Count(table.String(), "MISSED") != 1 || !strings.Contains(b.chart(), "2.00x, missed") {
		t.Errorf("%v\n%s", b.Ratios, &table)
	}
}

func TestTheSinkPlaysOutWhatItHoldsAndWaitsForAnAudibleSample(t *testing.T) {
	const beat = bytesASecond / 50 // 20 ms
	answer := bytes.Repeat([]byte{1, 9}, bytesASecond)
	retraction := slices.Concat(make([]byte, beat), bytes.Repeat([]byte{2, 9}, bytesASecond))
	start := time.Now()
	at := func(n time.Duration) time.Time { return start.Add(n * time.Millisecond) }
	for arrival, want := range map[time.Duration]float64{25: 60, 70: 90} {
		s := sink{
			audio:  slices.Concat(answer[:2*beat], retraction[:opening]),
			pieces: []piece{{0, beat, at(0)}, {beat, 2 * beat, at(20)}, {2 * beat, 2*beat + opening, at(arrival)}},
		}
		silence, sound, err := s.gap(answer, retraction)
		if err != nil || ms(silence.Sub(start)) != 40 || ms(sound.Sub(start)) != want {
			t.Errorf("arriving at %d ms: silence at %s and sound at %s, %v", arrival, silence.Sub(start), sound.Sub(start), err)
		}
		if _, _, err := s.gap(answer[:2*beat], retraction); err == nil {
			t.Error("an answer that played to its end counted as cut")
		}
	}
}
