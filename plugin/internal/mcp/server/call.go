package server

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/shared/record"
)

// Call is one message from the host.
type Call struct {
	message
	session *Session
	raw     []byte
	out     Writer
	ctx     context.Context
	cancel  context.CancelFunc
	badID   bool

	fetched  record.Revision   // an old version that the replica no longer has
	callback dialogue.Callback // what became of a request for a call
	accepted []string          // URIs that may be subscribed to
	serving  string            // the playback id, if the reply carries words
	served   []sighting        // the topics whose words those are

	reportedInterruption bool

	isBatch bool
	parts   []*Call
	replies []json.RawMessage // to the parts
	later   *[]func()         // in a part: what to do once the batch is written

	// Unread is set once the reply has been counted as finished. A transport calls
	// it on finding that the host never took the reply.
	Unread func()
}

// Concurrent reports whether later messages may go ahead of this one. That is so
// for the tool calls that wait on the relay; all else keeps its order.
func (c *Call) Concurrent() bool {
	return c.Method == mcp.MethodToolsCall && c.Params.Name != toolReportPlayback
}

// Run handles the message and writes its reply, if it has one.
func (c *Call) Run() error {
	defer c.cancel()
	defer c.session.forget(c)
	if c.isBatch {
		return c.runBatch()
	}
	if done, err := c.answerAtOnce(); done {
		return err
	}
	c.consultRelay()
	defer c.session.server.dialogue.TakeTurn()()
	return c.answer()
}

// answerAtOnce handles what needs no turn.
func (c *Call) answerAtOnce() (done bool, err error) {
	if c.badID {
		return true, c.write(mcp.NewJSONRPCError(c.ID, mcp.INVALID_REQUEST, "an id must be a string or an integer", nil))
	}
	if answer, unsupported := UnsupportedVersion(c.ID, c.Params.Meta.Version); unsupported && !c.ID.IsNil() {
		return true, c.write(answer)
	}
	switch c.Method {
	case mcp.MethodNotificationInitialized:
		c.session.initialized.Store(true)
		return true, nil
	case mcp.MethodInitialize, mcp.MethodServerDiscover, mcp.MethodToolsList:
		return true, c.write(c.handle()) // start-up never waits for the disk or the relay
	}
	return c.Method == "" && !c.ID.IsNil() && isResponse(c.raw), nil // this server asks nothing
}

// answer handles the rest. The caller has the turn.
func (c *Call) answer() error {
	s := c.session
	if c.Method == mcp.MethodNotificationCancelled && c.ID.IsNil() {
		s.cancelled(c.Params.RequestID.String())
		return nil
	}
	if c.ctx.Err() != nil {
		return nil
	}
	switch c.Method {
	case mcp.MethodResourcesSubscribe, mcp.MethodSubscriptionsListen:
		return c.subscribe()
	case mcp.MethodResourcesList:
		s.notifyChanges()
	}
	return c.deliver(c.handle())
}

func isResponse(raw []byte) bool {
	var m struct{ Result, Error json.RawMessage }
	return json.Unmarshal(raw, &m) == nil && (m.Result != nil || m.Error != nil)
}

// handle passes the message to the library. Its context is already cancelled:
// every handler is local, and the library's listen returns instead of blocking.
func (c *Call) handle() mcp.JSONRPCMessage {
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.ctx))
	cancel()
	library := c.session.server.mcp
	return library.HandleMessage(library.WithContext(ctx, librarySession{c}), c.raw)
}

func (c *Call) write(reply mcp.JSONRPCMessage) error {
	if reply == nil {
		return nil
	}
	return c.out.send(reply)
}

// consultRelay does the waiting that a request needs, before its turn.
func (c *Call) consultRelay() {
	d := c.session.server.device
	uris := []string{c.Params.URI}
	switch c.Method {
	case mcp.MethodToolsCall:
		if c.Params.Name == toolRequestCallback && !c.ID.IsNil() {
			c.callback = c.session.server.dialogue.RequestCallback(c.ctx, topicArgument(c.raw))
		}
		if c.Concurrent() {
			d.Confirm(c.ctx)
		}
		return
	case mcp.MethodResourcesRead, mcp.MethodResourcesList, mcp.MethodResourcesTemplatesList, mcp.MethodCompletionComplete:
		if !d.Healthy() {
			d.Confirm(c.ctx)
			uris = nil
		}
	case mcp.MethodSubscriptionsListen:
		uris = c.Params.Notifications.ResourceSubscriptions
	case mcp.MethodResourcesSubscribe:
	default:
		return
	}
	// A topic or version that the device lacks may be on its way.
	for _, raw := range uris {
		if uri, err := record.ParseURI(raw); err == nil && !has(d, uri) {
			d.Confirm(c.ctx)
			break
		}
	}
	if uri, err := record.ParseURI(c.Params.URI); err == nil && c.Method == mcp.MethodResourcesRead && d.Healthy() && tooOld(d, uri) {
		c.fetched, _ = d.Fetch(c.ctx, uri) // the read says that it is out of reach
	}
}

func has(d *device.Device, uri record.URI) (found bool) {
	_ = d.View(func(v device.View) { found = v.Plan.Topic(uri.Topic).Head.Version >= max(1, uri.Version) })
	return found
}

func tooOld(d *device.Device, uri record.URI) (old bool) {
	if uri.Version == 0 {
		return false
	}
	_ = d.View(func(v device.View) {
		t := v.Plan.Topic(uri.Topic)
		_, kept := v.Plan.Replaced(uri.Topic, uri.Version)
		old = !kept && t.Follows() && uri.Version < t.Head.Version
	})
	return old
}
