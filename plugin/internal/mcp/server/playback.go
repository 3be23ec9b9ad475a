package server

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/heard"
)

// bargeIn is how soon after a reply a cancellation still counts as an interruption.
const bargeIn = 10 * time.Second

// written is a recent reply that carried words.
type written struct {
	request string
	reopen  func() // nil unless it was assumed finished
	at      time.Time
}

// compose makes the call's reply, which deliver then settles.
func (c *Call) compose(v device.View, q dialogue.Question) reply {
	r := reply{Reply: c.session.server.dialogue.Compose(v, q)}
	c.serving = r.Serving
	for _, t := range r.Served {
		c.served = append(c.served, sight(v, t))
	}
	if c.session.server.reports {
		r.playbackID = r.Serving
	}
	return r
}

// reply is a reply as this host gets it.
type reply struct {
	*dialogue.Reply
	playbackID string // only for a host that reports
}

// deliver writes a reply and settles its serving.
func (c *Call) deliver(reply mcp.JSONRPCMessage) error {
	s, talk := c.session, c.session.server.dialogue
	if c.ctx.Err() != nil {
		if c.serving != "" {
			talk.Abandon(c.serving)
		}
		return nil
	}
	// Before the write: a host that hangs up as soon as it has the reply has still had it.
	departing := s.departing.Load()
	// After a failed write the serving stays open: part of it may have got through.
	if err := c.write(reply); err != nil {
		return err
	}
	if c.later != nil {
		*c.later = append(*c.later, func() { c.settle(departing) })
	} else {
		c.settle(departing)
	}
	return nil
}

// settle follows the writing of a reply.
func (c *Call) settle(departing bool) {
	s, talk := c.session, c.session.server.dialogue
	if c.reportedInterruption {
		s.notifyCorrections()
	}
	if c.serving == "" {
		return
	}
	s.learn(c.served)
	w := written{request: c.ID.String(), at: time.Now()}
	if s.server.reports || departing {
		talk.AwaitReport()
	} else {
		w.reopen = talk.AssumeFinished(c.serving)
		c.Unread = func() {
			defer talk.TakeTurn()()
			w.reopen()
		}
	}
	s.dropOldReplies()
	s.recent = append(s.recent, w)
}

func (s *Session) dropOldReplies() {
	for len(s.recent) > 0 && time.Since(s.recent[0].at) > bargeIn {
		s.recent = s.recent[1:]
	}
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
	if w.reopen != nil {
		w.reopen()
	}
	s.notifyCorrections()
}

// reportPlayback answers host code, not a listener, so it carries no correction.
func reportPlayback(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := callFrom(ctx)
	id, outcome := request.GetString("id", ""), heard.Outcome(request.GetString("outcome", ""))
	result := toolResult{fields: map[string]any{"corrections": []dialogue.Correction{}, "confirmed": false}}
	if id == "" || !slices.Contains([]heard.Outcome{heard.Finished, heard.Interrupted, heard.NotStarted}, outcome) {
		return result.fail("Nothing was recorded. Pass id, a reply's playbackId, and outcome: finished, interrupted or not_started.").encode(), nil
	}
	after, err := c.session.server.dialogue.Report(id, outcome)
	if err != nil {
		return result.fail(dialogue.Unavailable(err)).encode(), nil
	}
	result.fields["owed"], result.fields["known"], result.fields["confirmed"] = after.Owed, after.Known, after.Confirmed
	result.text = fmt.Sprintf("Recorded. Corrections owed: %d.", after.Owed)
	if !after.Known {
		result.text = fmt.Sprintf("No reply is waiting on that id: it is mistyped, or a later one has replaced it. Corrections owed: %d.", after.Owed)
	}
	c.reportedInterruption = outcome == heard.Interrupted
	return result.encode(), nil
}
