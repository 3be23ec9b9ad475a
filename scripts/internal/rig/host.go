package rig

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Corrections is the resource that holds every correction owed.
const Corrections = "unsay://corrections"

const (
	methodUpdated = "notifications/resources/updated"
	methodAck     = "notifications/subscriptions/acknowledged"
)

// ErrRefused means that a listen was acknowledged without the URI asked for.
var ErrRefused = errors.New("the subscription was left out of the acknowledgement")

// Update is a notification that a resource changed.
type Update struct {
	URI  string
	Owed bool
	Meta map[string]any
	At   time.Time // when it was handed over
}

func newUpdate(uri string, meta map[string]any) Update {
	return Update{uri, meta["unsay/owed"] == true, meta, time.Now()}
}

// Host is the real plugin behind the official Go SDK, which makes every use a check
// against an independent client. Changes to its HostConfig take effect at the next
// Restart. Calls may be concurrent, but not with Restart.
type Host struct {
	HostConfig
	*Plugin // the latest run
	Session *mcp.ClientSession
	Log     Log // stderr, across restarts

	inbox   *inbox
	invalid error // what Validate found in earlier runs
}

// An inbox holds one run's notifications.
type inbox struct {
	updates     feed[Update]
	listChanges feed[time.Time]

	mu    sync.Mutex
	taken map[string]int // by URI: where NextUpdate goes on from
}

// StartHost launches the plugin and shakes hands.
func StartHost(config HostConfig) (*Host, error) {
	h := &Host{HostConfig: config}
	if err := h.start(); err != nil {
		return nil, err
	}
	return h, nil
}

func (h *Host) start() error {
	reader, writer := io.Pipe()
	plugin, err := startPlugin(h.HostConfig, &h.Log, writer)
	if err != nil {
		return err
	}
	in := &inbox{taken: map[string]int{}}
	client := mcp.NewClient(&mcp.Implementation{Name: "unsay-rig", Version: "1"}, in.handlers())
	ctx, cancel := patiently()
	defer cancel()
	era := string(cmp.Or(h.Era, Legacy))
	session, err := client.Connect(ctx, &mcp.IOTransport{Reader: reader, Writer: stdinTap{plugin}}, &mcp.ClientSessionOptions{ProtocolVersion: era})
	if err == nil && session.InitializeResult().ProtocolVersion != era {
		err = fmt.Errorf("asked for MCP %s and got %s", era, session.InitializeResult().ProtocolVersion)
	}
	if err == nil && h.Era == Modern { // the SDK has opened a listen for list changes, and does not wait for it
		_, err = plugin.AwaitMessage("the first listen's acknowledgement", 0, func(m Message) bool { return m.Method == methodAck })
	}
	if err != nil {
		_ = reader.Close()
		plugin.Kill()
		return fmt.Errorf("connect to the plugin: %w\n%s", err, h.Log.String())
	}
	h.Plugin, h.Session, h.inbox = plugin, session, in
	return nil
}

// Restart is kill -9, then a new session with no subscriptions and no updates.
func (h *Host) Restart() error {
	h.Kill()
	_ = h.Session.Close()
	h.invalid = errors.Join(h.invalid, h.Validate())
	return h.start()
}

// Close hangs up. It reports a plugin that then fails to exit cleanly, and any
// invalid message in any run.
func (h *Host) Close() error {
	err := h.finish()
	_ = h.Session.Close()
	return errors.Join(err, h.invalid, h.Validate())
}

// Read reads a resource.
func (h *Host) Read(uri string) (Reply, error) {
	ctx, cancel := patiently()
	defer cancel()
	result, err := h.Session.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return Reply{}, fmt.Errorf("read %s: %w", uri, err)
	}
	return resourceReply(result)
}

// Call calls a tool. A result with isError is a Reply, not an error. args may be nil.
func (h *Host) Call(tool string, args map[string]any) (Reply, error) {
	ctx, cancel := patiently()
	defer cancel()
	params := &mcp.CallToolParams{Name: tool}
	if args != nil {
		params.Arguments = args
	}
	result, err := h.Session.CallTool(ctx, params)
	if err != nil {
		return Reply{}, fmt.Errorf("call %s: %w", tool, err)
	}
	return toolReply(result)
}

// Ask calls get_instruction.
func (h *Host) Ask(topic string) (Reply, error) {
	return h.Call("get_instruction", map[string]any{"topic": topic})
}

// Report calls report_playback.
func (h *Host) Report(playbackID, outcome string) (Reply, error) {
	return h.Call("report_playback", map[string]any{"id": playbackID, "outcome": outcome})
}

// Subscribe returns once the subscription is in force, or with its refusal. Make
// one at a time, and one for each URI.
func (h *Host) Subscribe(uri string) error {
	ctx, cancel := patiently()
	defer cancel()
	from := len(h.Lines())
	if err := h.Session.Subscribe(ctx, &mcp.SubscribeParams{URI: uri}); err != nil || h.Era != Modern {
		return err
	}
	return h.awaitListen(from, uri)
}

// NextUpdate waits for the first update of uri that it has not yet returned.
func (h *Host) NextUpdate(uri string) (Update, error) {
	in := h.inbox
	in.mu.Lock()
	from := in.taken[uri]
	in.mu.Unlock()
	update, index, err := in.updates.await("an update of "+uri, from, h.drained, func(u Update) bool { return u.URI == uri })
	if err == nil {
		in.mu.Lock()
		in.taken[uri] = index + 1
		in.mu.Unlock()
	}
	return update, err
}

// Updates returns this run's updates. The SDK hands them over in its own time, so
// it first waits for all that the plugin wrote before the latest reply.
func (h *Host) Updates() []Update {
	written := 0
	for _, l := range h.Lines() {
		if l.FromPlugin && bytes.Contains(l.Data, []byte(methodUpdated)) && l.Message().Method == methodUpdated {
			written++
		}
	}
	if written > 0 {
		_, _, _ = h.inbox.updates.await("the SDK", written-1, h.drained, func(Update) bool { return true })
	}
	return h.inbox.updates.all()
}

// Watch returns the updates handed over so far, and a channel that is closed at the next.
func (h *Host) Watch() ([]Update, <-chan struct{}) { return h.inbox.updates.watch() }

// ListChanges counts this run's notifications that the list of resources changed.
func (h *Host) ListChanges() int { return len(h.inbox.listChanges.all()) }

func (in *inbox) handlers() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, req *mcp.ResourceUpdatedNotificationRequest) {
			in.updates.add(newUpdate(req.Params.URI, req.Params.Meta))
		},
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { in.listChanges.add(time.Now()) },
	}
}
