package server

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
)

const (
	// batchVersion is the one protocol version that has batches.
	batchVersion = "2025-03-26"
	maxBatch     = 64
)

// TakesBatches reports whether the host began the session in a version that has them.
func (s *Session) TakesBatches() bool { return s.batches.Load() }

// acceptBatch gives c its parts, if it is a batch.
func (c *Call) acceptBatch() {
	var messages []json.RawMessage
	if !c.session.TakesBatches() || json.Unmarshal(c.raw, &messages) != nil || messages == nil {
		return
	}
	if c.isBatch = true; len(messages) > maxBatch {
		return
	}
	for _, raw := range messages {
		c.parts = append(c.parts, c.session.accept(c.ctx, raw, func(reply []byte) error {
			c.replies = append(c.replies, reply)
			return nil
		}))
	}
}

// runBatch answers the parts in one turn, with one message. Nothing is settled until that is
// written, so each result carries the corrections: a host may use any one of them.
func (c *Call) runBatch() error {
	if len(c.parts) == 0 {
		return c.out.Refuse(mcp.INVALID_REQUEST, fmt.Sprintf("a batch must hold from 1 to %d messages", maxBatch))
	}
	var waiting sync.WaitGroup
	for _, part := range c.parts {
		defer c.session.forget(part)
		waiting.Go(part.consultRelay)
	}
	waiting.Wait()
	defer c.session.server.dialogue.TakeTurn()()
	var settle []func()
	for _, part := range c.parts {
		part.later = &settle
		if part.raw[0] != '{' || part.Method == mcp.MethodInitialize || part.Method == mcp.MethodSubscriptionsListen {
			_ = part.write(mcp.NewJSONRPCError(part.ID, mcp.INVALID_REQUEST, "this cannot be part of a batch; send it alone", nil))
		} else if done, _ := part.answerAtOnce(); !done {
			_ = part.answer() // into replies
		}
	}
	if len(c.replies) == 0 {
		return nil
	}
	if err := c.out.send(c.replies); err != nil {
		return err
	}
	for _, fn := range settle {
		fn()
	}
	c.Unread = func() {
		for _, part := range slices.Backward(c.parts) {
			if part.Unread != nil {
				part.Unread()
			}
		}
	}
	return nil
}
