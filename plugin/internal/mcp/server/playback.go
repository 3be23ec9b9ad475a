package server

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/heard"
)

// bargeIn is how soon after a reply a cancellation still counts as an interruption.
const bargeIn = 10 * time.Second

// written is a recent reply that carried words.
type written struct {
	request   string
	serving   string
	displaced heard.Displaced
	at        time.Time
}

// deliver writes a reply and settles its serving.
func (c *Call) deliver(reply mcp.JSONRPCMessage) error {
	s, d := c.session, c.session.server.device
	if c.ctx.Err() != nil {
		if c.serving != "" {
			s.settle(func(v device.View) { v.Heard.Report(c.serving, heard.NotStarted, false) })
		}
		return nil
	}
	// After a failed write the serving stays open: part of it may have got through.
	if err := c.write(reply); err != nil {
		return err
	}
	if c.recut {
		s.announceCorrections()
	}
	if c.serving == "" {
		return nil
	}
	s.learn(c.served)
	w := written{request: c.ID.String(), serving: c.serving, at: time.Now()}
	if s.server.reports || s.departing.Load() {
		d.LedgerChanged()
	} else {
		s.settle(func(v device.View) { w.displaced, _ = v.Heard.Report(c.serving, heard.Finished, false) })
		c.Unread = func() {
			defer s.server.takeTurn()()
			s.reopen(w)
		}
	}
	s.dropOldReplies()
	s.recent = append(s.recent, w)
	return nil
}

func (s *Session) dropOldReplies() {
	for len(s.recent) > 0 && time.Since(s.recent[0].at) > bargeIn {
		s.recent = s.recent[1:]
	}
}

func (s *Session) settle(change func(device.View)) {
	d := s.server.device
	if err := d.View(change); err != nil {
		d.Log.Warn("cannot record a reply's outcome; a correction may be repeated", "error", err)
	}
	d.LedgerChanged()
}

// cancelled ends a listen, or treats a reply that has just gone out as interrupted.
func (s *Session) cancelled(request string) {
	delete(s.listens, request)
	s.dropOldReplies()
	i := slices.IndexFunc(s.recent, func(w written) bool { return w.request == request })
	if i < 0 {
		return
	}
	w := s.recent[i]
	s.recent = slices.Delete(s.recent, i, i+1)
	if !s.server.reports {
		s.reopen(w)
	}
	s.announceCorrections()
}

func (s *Session) reopen(w written) {
	s.settle(func(v device.View) { _ = v.Heard.Reopen(w.serving, w.displaced) }) // it is owed in memory either way
}

// reportPlayback answers host code, not a listener, so it carries no correction.
func reportPlayback(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := callFrom(ctx)
	id, outcome := request.GetString("id", ""), heard.Outcome(request.GetString("outcome", ""))
	result := toolResult{fields: map[string]any{"corrections": []correction{}, "confirmed": false}}
	if id == "" || !slices.Contains([]heard.Outcome{heard.Finished, heard.Interrupted, heard.NotStarted}, outcome) {
		return result.fail("Nothing was recorded. Pass id, a reply's playbackId, and outcome: finished, interrupted or not_started.").encode(), nil
	}
	d := c.session.server.device
	err := d.View(func(v device.View) {
		_, known := v.Heard.Report(id, outcome, true)
		owed := len(owedTopics(v))
		if v.Heard.Gap() {
			owed++
		}
		result.fields["owed"], result.fields["known"], result.fields["confirmed"] = owed, known, v.Confirmed
		result.text = fmt.Sprintf("Recorded. Corrections owed: %d.", owed)
		if !known {
			result.text = fmt.Sprintf("No reply is waiting on that id: it is mistyped, or a later one has replaced it. Corrections owed: %d.", owed)
		}
	})
	if err != nil {
		return result.fail(unavailable(err)).encode(), nil
	}
	d.LedgerChanged()
	c.recut = outcome == heard.Interrupted
	return result.encode(), nil
}
