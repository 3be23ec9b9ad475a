package main

import (
	"fmt"
	"io"
	"maps"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

type sample []float64

// at returns a percentile, by nearest rank.
func (s sample) at(percent float64) float64 {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(percent/100*float64(len(s))))-1]
}

func ms(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

// target is a bound on a figure or on its ratio. The zero value is none.
type target struct {
	limit float64
	floor bool
}

func atMost(limit float64) target  { return target{limit: limit} }
func atLeast(limit float64) target { return target{limit: limit, floor: true} }

func (t target) judge(value float64, unit string) (words string, met *bool) {
	switch {
	case t.limit == 0:
		return "", nil
	case t.floor:
		return "at least " + figure(t.limit) + unit, new(value >= t.limit)
	}
	return "at most " + figure(t.limit) + unit, new(value <= t.limit)
}

type row struct {
	Key     string             `json:"key"`
	Measure string             `json:"measure"`
	Unit    string             `json:"unit"`
	Unsay   float64            `json:"unsay"`
	Peers   map[string]float64 `json:"peers,omitempty"`
	Ratio   float64            `json:"ratio,omitempty"`
	Target  string             `json:"target,omitempty"`
	Met     *bool              `json:"met,omitempty"`

	bound target
}

type report struct {
	Started time.Time          `json:"started"`
	Machine string             `json:"machine"`
	Sizes   sizes              `json:"sizes"`
	Rows    []row              `json:"rows"`
	Ratios  map[string]float64 `json:"ratios,omitempty"`
}

func newReport(s sizes) report {
	machine := fmt.Sprintf("%d cores of %s, %s", runtime.NumCPU(), procField("/proc/cpuinfo", "model name"), runtime.Version())
	return report{Started: time.Now(), Machine: machine, Sizes: s, Ratios: map[string]float64{}}
}

func (r *report) add(result row, t target) {
	result.Target, result.Met = t.judge(result.Unsay, "")
	r.Rows = append(r.Rows, result)
}

// addRatio judges a row against a peer's figure, if there is one.
func (r *report) addRatio(result row, t target, peer float64) {
	if peer > 0 {
		result.Ratio, result.bound = result.Unsay/peer, t
		if result.Target, result.Met = t.judge(result.Ratio, "x"); result.Met != nil {
			r.Ratios[result.Key] = result.Ratio
		}
	}
	r.Rows = append(r.Rows, result)
}

func lowest(peers map[string]float64) float64 {
	if len(peers) == 0 {
		return 0
	}
	return slices.Min(slices.Collect(maps.Values(peers)))
}

// compare adds a figure of every system, against whichever peer did better.
func (b *bench) compare(key, measure, unit string, t target, of func(system) float64) row {
	result := row{Key: key, Measure: measure, Unit: unit, Unsay: of(b.unsay), Peers: map[string]float64{}}
	for _, s := range b.systems[1:] {
		result.Peers[s.name()] = of(s)
	}
	best := lowest(result.Peers)
	if t.floor && best > 0 {
		best = slices.Max(slices.Collect(maps.Values(result.Peers)))
	}
	b.addRatio(result, t, best)
	return result
}

// figure keeps three significant digits, and every whole one.
func figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// table writes Markdown, lined up for a terminal.
func (r *report) table(w io.Writer) error {
	optional := func(value float64, unit string) string {
		if value == 0 {
			return ""
		}
		return figure(value) + unit
	}
	cells := [][]string{{"Measure", "Unsay", "Centrifugo", "Tuned", "Ratio", "Target", "Met"}, make([]string, 7)}
	for _, row := range r.Rows {
		met := ""
		if row.Met != nil {
			met = map[bool]string{true: "yes", false: "MISSED"}[*row.Met]
		}
		cells = append(cells, []string{
			row.Measure, figure(row.Unsay) + strings.Replace(" "+row.Unit, " x", "x", 1),
			optional(row.Peers["centrifugo"], ""), optional(row.Peers["centrifugo_tuned"], ""), optional(row.Ratio, "x"), row.Target, met,
		})
	}
	widths := make([]int, len(cells[0]))
	for _, line := range cells {
		for i, cell := range line {
			widths[i] = max(widths[i], len([]rune(cell)))
		}
	}
	for i := range widths {
		cells[1][i] = strings.Repeat("-", widths[i])
	}
	var out strings.Builder
	for _, line := range cells {
		for i, cell := range line {
			fmt.Fprintf(&out, "| %-*s ", widths[i], cell)
		}
		out.WriteString("|\n")
	}
	_, err := fmt.Fprintf(w, "%s\n%s. A ratio is against the better of the two Centrifugos.\n", &out, r.Machine)
	return err
}
