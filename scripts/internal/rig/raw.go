package rig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// RawHost is the MCP client of the scripts. It talks to the plugin line by line,
// for what an SDK would hide, refuse to send, or add to a measured time.
type RawHost struct {
	*Plugin
	Log    Log
	era    Era
	lastID atomic.Int64
}

// StartRawHost launches the plugin and sends nothing.
func StartRawHost(config HostConfig) (*RawHost, error) {
	h := &RawHost{era: cmp.Or(config.Era, Legacy)}
	var err error
	if h.Plugin, err = startPlugin(config, &h.Log, nil); err != nil {
		return nil, err
	}
	return h, nil
}

var rawClient = map[string]any{"name": "unsay-rig", "version": "1"}

// Handshake opens the session as the era requires.
func (h *RawHost) Handshake() error {
	method, params := "server/discover", map[string]any(nil)
	if h.era != Modern {
		method, params = "initialize", map[string]any{"protocolVersion": h.era, "capabilities": struct{}{}, "clientInfo": rawClient}
	}
	answer, err := h.Call(method, params)
	switch {
	case err != nil:
		return err
	case answer.Error != nil:
		return answer.Error
	case h.era == Modern:
		return nil
	}
	return h.Send(Notification("notifications/initialized", map[string]any{}))
}

// Send writes lines, exactly as given, in one write.
func (h *RawHost) Send(lines ...string) error {
	_, err := io.WriteString(stdinTap{h.Plugin}, strings.Join(lines, "\n")+"\n")
	return err
}

// Request returns a new id and a request to Send, with the _meta that the era requires.
func (h *RawHost) Request(method string, params map[string]any) (id int, line string) {
	all := map[string]any{}
	if h.era == Modern {
		all["_meta"] = map[string]any{
			"io.modelcontextprotocol/protocolVersion":    h.era,
			"io.modelcontextprotocol/clientCapabilities": struct{}{},
			"io.modelcontextprotocol/clientInfo":         rawClient,
		}
	}
	maps.Copy(all, params)
	id = int(h.lastID.Add(1))
	return id, encode(map[string]any{"jsonrpc": "2.0", "id": id, "method": method, "params": all})
}

// ReadRequest is Request for a resource.
func (h *RawHost) ReadRequest(uri string) (id int, line string) {
	return h.Request("resources/read", map[string]any{"uri": uri})
}

// ToolRequest is Request for a tool.
func (h *RawHost) ToolRequest(tool string, args map[string]any) (id int, line string) {
	return h.Request("tools/call", map[string]any{"name": tool, "arguments": args})
}

// Subscribe returns once the subscriptions are in force, or with a refusal.
func (h *RawHost) Subscribe(uris ...string) error {
	if h.era == Modern {
		from := len(h.Lines())
		_, listen := h.Request("subscriptions/listen", map[string]any{"notifications": map[string]any{"resourceSubscriptions": uris}})
		if err := h.Send(listen); err != nil {
			return err
		}
		return h.awaitListen(from, uris...)
	}
	for _, uri := range uris {
		answer, err := h.Call("resources/subscribe", map[string]any{"uri": uri})
		if answer.Error != nil {
			err = answer.Error
		}
		if err != nil {
			return fmt.Errorf("subscribe to %s: %w", uri, err)
		}
	}
	return nil
}

// awaitListen requires the first acknowledgement at or after index from of Lines to hold these URIs.
func (p *Plugin) awaitListen(from int, uris ...string) error {
	ack, err := p.AwaitMessage("the listen's acknowledgement", from, func(m Message) bool { return m.Method == methodAck })
	if err != nil {
		return err
	}
	var params struct {
		Notifications struct{ ResourceSubscriptions []string }
	}
	missing := func(uri string) bool { return !slices.Contains(params.Notifications.ResourceSubscriptions, uri) }
	if json.Unmarshal(ack.Params, &params) != nil || slices.ContainsFunc(uris, missing) {
		return ErrRefused
	}
	return nil
}

// Update reads m as a notification that a resource changed, if it is one.
func (m Message) Update() (update Update, ok bool) {
	var params struct {
		URI  string
		Meta map[string]any `json:"_meta"`
	}
	if m.Method != methodUpdated || json.Unmarshal(m.Params, &params) != nil {
		return Update{}, false
	}
	return newUpdate(params.URI, params.Meta), true
}

// Notification returns a notification to Send.
func Notification(method string, params map[string]any) string {
	return encode(map[string]any{"jsonrpc": "2.0", "method": method, "params": params})
}

// Cancellation returns the notification that cancels a request.
func Cancellation(id int) string {
	return Notification("notifications/cancelled", map[string]any{"requestId": id})
}

func encode(message map[string]any) string {
	data, err := json.Marshal(message)
	if err != nil {
		panic(err) // the caller's params cannot be JSON
	}
	return string(data)
}

// Answers reports whether m is the response to request id.
func (m Message) Answers(id int) bool { return m.Method == "" && string(m.ID) == strconv.Itoa(id) }

// Await waits for the response to request id, be it a result or an error.
func (h *RawHost) Await(id int) (Message, error) {
	return h.AwaitMessage("the answer to request "+strconv.Itoa(id), 0, func(m Message) bool { return m.Answers(id) })
}

// Call sends a request and waits for its response.
func (h *RawHost) Call(method string, params map[string]any) (Message, error) {
	id, line := h.Request(method, params)
	if err := h.Send(line); err != nil {
		return Message{}, err
	}
	return h.Await(id)
}

// Close hangs up. It reports a plugin that then fails to exit cleanly, and any invalid message.
func (h *RawHost) Close() error { return errors.Join(h.finish(), h.Validate()) }
