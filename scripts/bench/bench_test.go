package main

import (
	"bytes"
	"encoding/json"
	"io"
	"runtime"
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
	rigtest.Redis(t, rig.RedisConfig{})
	quick = sizes{5, 5, 1, 1, 50 * time.Millisecond, 40, 1, time.Millisecond, 1, 0, 2, 50 * time.Millisecond, 100, 2}
	var out bytes.Buffer
	rigtest.Check(t, run([]string{"--quick", "--json"}, &out, io.Discard))
	var got report
	rigtest.Check(t, json.Unmarshal(out.Bytes(), &got))
	figures := map[string]float64{}
	for _, row := range got.Rows {
		figures[row.Key] = row.Unsay
	}
	for _, key := range []string{"delivery_p95", "retraction_p95", "writes_per_second", "restart_recovery", "outage_recovery", "plugin_memory", "history_read"} {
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
