package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/unsay/unsay/scripts/chaos/history"
)

const (
	violationsShown = 3
	excerptLines    = 40
)

func total(counts map[history.FaultKind]int) (n int) {
	for _, count := range counts {
		n += count
	}
	return n
}

// report prints a run's figures and violations, and returns an error unless it passed.
func report(out io.Writer, h *history.History, r history.Result) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\nFault (seed %d)\tInjected\tBit\n", h.Seed)
	for _, kind := range history.FaultKinds {
		fmt.Fprintf(table, "%s\t%d\t%d\n", kind, r.Injected[kind], r.Bit[kind])
	}
	fmt.Fprintf(table, "all\t%d\t%d\n\n", total(r.Injected), total(r.Bit))
	fmt.Fprintf(table, "Revisions acknowledged\t%d (%d lost to a failover or restore)\n", r.Acknowledged, r.Lost)
	fmt.Fprintf(table, "Replies\t%d (%d confirmed, %d not)\n", r.Replies, r.Confirmed, r.Unconfirmed)
	fmt.Fprintf(table, "Retractions\t%d (%d warned of divergence, %d withheld the new words, %d were excused repeats)\n", r.Retractions, r.Doubts, r.Withheld, r.Repeats)
	fmt.Fprintf(table, "Quotations from elsewhere\t%d of another device or an earlier home, %d of a call\n", r.Relayed, r.Called)
	fmt.Fprintf(table, "Change sets stored\t%d (%d pairs of their topics compared in replies, %d replacements spoken)\n", r.Sets, r.Paired, r.Replacements)
	fmt.Fprintf(table, "Answers from a stage\t%d\n", r.Staged)
	fmt.Fprintf(table, "Announcements\t%d\n", r.Announcements)
	fmt.Fprintf(table, "Answers of delivered\t%d\n", r.Delivered)
	fmt.Fprintf(table, "Notifications\t%d\n", r.Notifications)
	fmt.Fprintf(table, "Writes refused without a grant\t%d\n", r.Forbidden)
	fmt.Fprintf(table, "Hosts audited after healing\t%d\n", r.Audits)
	fmt.Fprintf(table, "Alerts\t%d (%d patients needed one after healing)\n", r.AlertsChecked, r.Recalled)
	fmt.Fprintf(table, "Violations\t%d\n", len(r.Violations))
	if err := table.Flush(); err != nil {
		return err
	}
	for _, v := range r.Violations[:min(len(r.Violations), violationsShown)] {
		fmt.Fprintf(out, "\n%s, at %s %s %s: %s\n%s", v.Guarantee, seconds(v.At), v.Host, v.Topic, v.Detail, excerpt(h, v))
	}
	if len(r.Violations) > 0 {
		return fmt.Errorf("%d violations", len(r.Violations))
	}
	if gaps := r.Gaps(); len(gaps) > 0 {
		return fmt.Errorf("the run proves too little: %s", strings.Join(gaps, "; "))
	}
	return nil
}

func seconds(t time.Duration) string { return fmt.Sprintf("%.3fs", t.Seconds()) }

// excerpt returns what led up to a violation: its topic's writes and calls, its patient's hosts' events, and the faults.
func excerpt(h *history.History, v history.Violation) string {
	type line struct {
		at   time.Duration
		text string
	}
	var lines []line
	add := func(from, to time.Duration, format string, args ...any) {
		if from <= v.At {
			lines = append(lines, line{min(to, v.At), fmt.Sprintf("  %s-%s %s\n", seconds(from), seconds(to), fmt.Sprintf(format, args...))})
		}
	}
	for _, r := range h.Revisions {
		for _, a := range r.Attempts {
			if r.Patient == v.Patient && r.Topic == v.Topic && a.Outcome != history.Unavailable {
				add(a.Invoked, a.Returned, "write %d v%d after %d resolves %v set %d %v stages %v: %s %s", r.ID, r.Version, r.Prev, r.Resolves, r.Set, r.Words, r.Stages, a.Outcome, a.Code)
			}
		}
	}
	for _, host := range h.Hosts {
		for _, e := range host.Events {
			corrects := slices.ContainsFunc(e.Corrections, func(c history.Correction) bool { return c.Topic == v.Topic })
			bears := e.Topic == v.Topic && e.Kind != history.Notified || corrects || e.Kind == history.Crash || e.Kind == history.Report && e.Playback != "finished" || e.Unanswered
			if host.Patient == v.Patient && bears || host.Name == v.Host && (e.Topic == v.Topic || e.Returned == v.At) {
				add(e.Invoked, e.Returned, "%s: %s %s%s confirmed=%v owed=%v unanswered=%v %q", host.Name, e.Kind, e.Topic, e.Playback, e.Confirmed, e.Owed, e.Unanswered, e.Speech)
			}
		}
	}
	for _, c := range h.Calls {
		if c.Patient == v.Patient && c.Topic == v.Topic {
			add(c.Invoked, c.Returned, "telephoned %v: %s", c.Words, c.Outcome)
		}
	}
	for _, r := range h.Recalls {
		if r.Store == v.Host {
			add(r.Invoked, r.Returned, "%s: call=%v", r.Patient, r.Call)
		}
	}
	for _, a := range h.Alerts {
		if a.Store == v.Host {
			add(a.Read, a.Received, "alert: %d patients, %d urgent, clear=%v", a.Patients, a.Urgent, a.Clear)
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return int(a.at - b.at) })
	lines = lines[max(0, len(lines)-excerptLines):]
	for _, f := range h.Faults {
		if f.End > v.At-10*time.Second && (strings.HasPrefix(f.Target, v.Patient) || !strings.HasPrefix(f.Target, "patient")) {
			add(f.Start, f.End, "FAULT %s: %s", f.Kind, f.Target)
		}
	}
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text)
	}
	return text.String()
}
