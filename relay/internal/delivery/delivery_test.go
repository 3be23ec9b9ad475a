package delivery

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/ledger"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const limit = 15 * time.Minute

var start = time.Date(2026, 9, 1, 9, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return start.Add(time.Duration(n) * time.Minute) }

// story builds a Topic as the store would, an event at a time.
type story struct {
	Topic
	t *testing.T
}

func newStory(t *testing.T, devices ...string) *story {
	s := &story{t: t, Topic: Topic{ID: "walking"}}
	for _, id := range devices {
		s.Devices = append(s.Devices, Device{Device: ledger.Device{ID: id}, Label: id, JoinedAt: minute(-1000)})
	}
	return s
}

func set(text string) record.Claims { return record.Claims{Action: record.Set, Text: text} }

func ending(text string, at int) record.Claims {
	return record.Claims{Action: record.Set, Text: text, EndsAt: minute(at)}
}

func (s *story) publish(at int, c record.Claims) record.Revision {
	c.Version, c.Prev = s.Current.Version+1, s.Current.Hash
	r := record.Revision{Signed: record.Signed{Claims: c}, WrittenAt: minute(at), Author: fmt.Sprint("Author ", c.Version), Hash: record.HashOf(fmt.Sprint(c)), Raw: "envelope"}
	if !s.SameWords(c, minute(at)) {
		s.Origin, s.Calls = r, nil
	}
	s.Earlier, s.Current = append(s.Earlier, s.Current), r
	return r
}

// receipt is a listener's report on r, when they may hold the words of told.
func receipt(r record.Revision, state wire.ReceiptState, told ...record.Revision) wire.Receipt {
	out := wire.Receipt{Version: r.Version, Hash: r.Hash, Listener: "default", State: state}
	for _, t := range told {
		out.Told = append(out.Told, wire.Told{Version: t.Version, Hash: t.Hash, State: t.StateAt(t.WrittenAt), At: t.WrittenAt})
		out.Owed = out.Owed || t.Text != r.Text
	}
	return out
}

// report takes receipts with no ledger, as a released plugin sends. Each is another listener's.
func (s *story) report(device int, receipts ...wire.Receipt) {
	d := &s.Devices[device]
	before := d.Receipts
	d.Receipts = nil
	for i, r := range receipts {
		if i > 0 {
			r.Listener = fmt.Sprint("listener", i)
		}
		report := ledger.Report{Receipt: r, From: d.Device, Stored: func(t wire.Told) bool { _, ok := s.find(t.Hash); return ok }}
		if i < len(before) {
			report.Before = before[i].Told
		}
		s.Ledger.Take(s.household(), report)
		d.Receipts = append(d.Receipts, Receipt{Receipt: r})
	}
}

func (s *story) call(at int) {
	call, settlement := s.NewCall(wire.Handled{At: minute(at)})
	s.Calls = append(s.Calls, call)
	s.Ledger.AddCall(settlement)
}

func (s *story) expect(at int, want string) {
	s.t.Helper()
	d := s.Delivery(minute(at), limit)
	got := []string{string(d.Status)}
	if d.Overdue {
		got = append(got, "OVERDUE")
	}
	if d.Handled != nil {
		got = append(got, "handled")
	}
	for _, r := range d.Receipts {
		got = append(got, r.Device+":"+string(r.State)+map[bool]string{true: "+owed"}[r.Owed])
	}
	if strings.Join(got, " ") != want {
		s.t.Errorf("at minute %d: %s; want %s", at, strings.Join(got, " "), want)
	}
}

func TestAChangeIsOverdueUntilItsCorrectionIsDelivered(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, set("Rest."))
	s.expect(14, "not_received k:pending")
	s.report(0, receipt(v1, wire.NotTold))
	s.expect(15, "not_told OVERDUE k:not_told")
	s.report(0, receipt(v1, wire.Interrupted, v1))
	s.expect(16, "not_told OVERDUE k:interrupted")
	s.report(0, receipt(v1, wire.Given, v1))
	s.expect(17, "delivered k:given")

	v2 := s.publish(20, set("Walk."))
	s.expect(34, "not_received k:pending+owed")
	s.expect(35, "not_received OVERDUE k:pending+owed")
	s.report(0, receipt(v2, wire.Received, v1))
	s.expect(36, "owed OVERDUE k:received+owed")
	s.report(0, receipt(v2, wire.Given, v1, v2)) // handed over, and playback never reported
	s.expect(37, "owed OVERDUE k:given+owed")
	s.report(0, receipt(v2, wire.Played, v2))
	s.expect(38, "delivered k:played")
}

func TestAPatientWithNoDeviceIsNeverDelivered(t *testing.T) {
	s := newStory(t)
	s.publish(0, set("Rest."))
	s.expect(0, "no_device")
	s.expect(15, "no_device OVERDUE")
	s.call(16)
	s.expect(16, "no_device handled")
}

func TestAReconfirmationNeitherRestartsTheClockNorUndoesADelivery(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, set("Rest."))
	s.publish(14, set("rest"))
	s.expect(15, "not_received OVERDUE k:pending")
	s.report(0, receipt(v1, wire.Played, v1))
	s.expect(100, "delivered k:played")
	if d := s.Delivery(minute(100), limit); d.Version != 2 || d.Author != "Author 1" || d.ChangedAt != minute(0) {
		t.Errorf("%+v", d)
	}
}

func TestWordsThatChangeBackMustBeReportedAgain(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, set("Rest."))
	s.report(0, receipt(v1, wire.Played, v1))
	s.publish(10, set("Walk."))
	v3 := s.publish(20, set("Rest."))
	s.expect(34, "not_received k:pending")
	s.report(0, receipt(v3, wire.NotNeeded, v1))
	s.expect(60, "delivered k:not_needed")
}

func TestADeviceEnrolledLaterGetsItsOwnTimeButExcusesNothing(t *testing.T) {
	s := newStory(t, "k", "new")
	s.Devices[1].JoinedAt = minute(100)
	v1 := s.publish(0, set("Rest."))
	s.report(0, receipt(v1, wire.NotTold))
	s.expect(101, "not_received OVERDUE k:not_told new:pending")
	s.report(0, receipt(v1, wire.Played, v1))
	s.expect(114, "not_received k:played new:pending")
	s.expect(115, "not_received OVERDUE k:played new:pending")
	s.report(1, receipt(v1, wire.NotTold))
	s.expect(116, "delivered k:played new:not_told")
}

func TestEveryListenerWhoWasToldMustBeCorrected(t *testing.T) {
	s := newStory(t, "k")
	v1, v2 := s.publish(0, set("Rest.")), s.publish(1, set("Walk."))
	corrected := receipt(v2, wire.Played, v2)
	s.report(0, corrected, receipt(v2, wire.Received, v1))
	s.expect(20, "owed OVERDUE k:played k:received+owed")
	s.report(0, corrected, receipt(v1, wire.Played, v1))
	s.expect(20, "not_received OVERDUE k:played k:pending+owed")
	s.report(0, corrected, receipt(v2, wire.NotTold)) // forgetting is no evidence
	s.expect(20, "owed OVERDUE k:played k:received+owed")
	s.report(0, corrected, receipt(v2, wire.Played, v1, v2))
	s.report(0, corrected, corrected, receipt(v1, wire.NotTold))
	s.expect(20, "delivered k:played k:played")
}

func TestAnEndDateIsAChangeOfItsOwn(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, ending("Take one.", 100))
	s.report(0, receipt(v1, wire.Played, v1))
	s.call(1)
	s.expect(99, "delivered handled k:played")
	s.expect(114, "not_received k:pending+owed :pending+owed") // the call is out of date too
	s.expect(115, "not_received OVERDUE k:pending+owed :pending+owed")
	s.call(116)
	s.expect(116, "not_received handled k:pending+owed")
	ended := receipt(v1, wire.Given)
	ended.Ended = true
	s.report(0, ended)
	s.expect(117, "owed handled k:given") // a released plugin is sent no call, so cannot be known to follow it
}

func TestAnEndDateInThePastCountsFromWhenItWasPublished(t *testing.T) {
	s := newStory(t)
	s.publish(0, set("Take one."))
	s.publish(100, ending("Take one.", 50))
	s.expect(114, "no_device")
	s.expect(115, "no_device OVERDUE")
}

func TestADeviceThatMissedAnExtensionIsOverdueOnceItEndsTheInstruction(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, ending("Take one.", 100))
	s.report(0, receipt(v1, wire.Played, v1))
	s.call(1)
	s.publish(50, ending("Take one.", 1000))
	s.expect(64, "not_received handled k:pending")
	s.expect(65, "not_received OVERDUE handled k:pending")
	s.expect(100, "not_received OVERDUE k:pending")
	s.call(101)
	s.expect(101, "not_received handled k:pending")
}

func TestAWithdrawalMustBeDeliveredToo(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, ending("Take one.", 100))
	s.report(0, receipt(v1, wire.Played, v1))
	v2 := s.publish(10, record.Claims{Action: record.Withdraw, EndsAt: v1.EndsAt})
	s.expect(25, "not_received OVERDUE k:pending+owed")
	s.report(0, receipt(v2, wire.Played, v2))
	s.expect(200, "delivered k:played")
}

func TestAReceiptForOtherWordsUnderTheSameVersionCountsForNothing(t *testing.T) {
	s := newStory(t, "k")
	lost := s.publish(0, set("Rest."))
	lost.Hash = record.HashOf("lost")
	s.report(0, receipt(lost, wire.Played, lost))
	s.expect(1, "not_received k:pending+owed")
}

func TestADivergenceIsOverdueAtOnceAndUntilResolved(t *testing.T) {
	s := newStory(t, "k")
	lost := s.publish(0, set("Rest."))
	lost.Hash, lost.Text = record.HashOf("lost"), "Walk."
	s.report(0, receipt(lost, wire.Diverged, lost))
	s.Diverged = []wire.Divergence{{Device: "k", Held: wire.Describe(lost, start)}}
	s.call(0)
	s.expect(0, "diverged OVERDUE handled k:diverged")
	if got := s.Listeners(set("Sit."), "Dr Lee", minute(1), time.UTC)[0].Retraction; !strings.Contains(got, "I said “Walk.”") {
		t.Errorf("the preview does not quote the lost words: %s", got)
	}
	s.Diverged = nil
	s.publish(2, set("Sit."))
	s.expect(3, "not_received k:pending+owed :pending+owed")
}

func TestThePreviewTakesBackWhatEachListenerWasTold(t *testing.T) {
	s := newStory(t, "behind", "current", "never asked", "silent")
	v1, v2 := s.publish(0, set("Rest.")), s.publish(10, set("Walk."))
	justTold := receipt(v2, wire.Played, v2)
	justTold.Last = true
	s.report(0, receipt(v1, wire.Played, v1))
	s.report(1, justTold)
	s.report(2, receipt(v2, wire.NotTold))
	if got := fmt.Sprint(s.Wanted(start)); got != "[1]" {
		t.Errorf("wanted %s", got)
	}
	const behind = "Wait — what I told you 11 minutes ago about walking is out of date. I said “Rest.” "
	for text, want := range map[string][4]string{
		"Sit.": {behind + "Dr Lee changed it just now: “Sit.”", "Wait — what I just told you is out of date. I said “Walk.” Dr Lee changed it just now: “Sit.”"},
		"walk": {behind + "Author 2 changed it 1 minute ago: “walk”."},
	} {
		var got [4]string
		for i, l := range s.Listeners(set(text), "Dr Lee", minute(11), time.UTC) {
			got[i] = l.Retraction
		}
		if got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestACallDoesNotCoverOtherWordsThatADeviceGaveAfterIt(t *testing.T) {
	s := newStory(t, "k")
	v1, v2 := s.publish(0, set("Rest.")), s.publish(10, set("Walk."))
	s.report(0, receipt(v2, wire.Received, v1))
	s.call(30)
	s.expect(60, "owed handled k:received+owed")
	again := receipt(v2, wire.Received, v1)
	again.Told[0].At = minute(20) // asked again while offline; only the report is after the call
	s.report(0, again)
	s.expect(60, "owed OVERDUE k:received+owed")
	s.call(61)
	s.expect(61, "owed handled k:received+owed")
}

func TestAFurtherChangeDoesNotRestartTheClockOnWordsStillHeld(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, set("Walk."))
	s.report(0, receipt(v1, wire.Played, v1))
	s.publish(5, set("walk"))
	s.publish(20, set("Stay in bad."))
	v4 := s.publish(30, set("Stay in bed."))
	s.expect(34, "not_received k:pending+owed")
	s.expect(35, "not_received OVERDUE k:pending+owed")
	s.report(0, receipt(v4, wire.Received, v1))
	s.expect(36, "owed OVERDUE k:received+owed")
	if got := fmt.Sprint(s.Wanted(start)); got != "[1 2 3]" {
		t.Errorf("wanted %s", got)
	}
	s.call(37)
	s.expect(37, "owed handled k:received+owed")

	s.report(0, receipt(v4, wire.Played, v4))
	s.publish(40, set("Sit."))
	s.expect(54, "not_received k:pending+owed :pending+owed")
}

func TestWordsThatCameBackAreOutOfDateOnlyFromTheirLastChange(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, set("Walk."))
	s.publish(10, set("Rest."))
	s.report(0, receipt(s.publish(11, set("Walk.")), wire.NotNeeded, v1))
	s.publish(100, set("Sit."))
	s.expect(114, "not_received k:pending+owed")
}

func TestNewWordsDoNotRestartTheClockOnAnEndThatWasNeverTold(t *testing.T) {
	s := newStory(t, "k")
	v1 := s.publish(0, ending("Take one.", 100))
	s.report(0, receipt(v1, wire.Played, v1))
	s.publish(110, set("Take two."))
	s.expect(114, "not_received k:pending+owed")
	s.expect(115, "not_received OVERDUE k:pending+owed")
}
