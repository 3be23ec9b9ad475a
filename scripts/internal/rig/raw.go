package rig

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"strconv"
	"strings"
	"sync/atomic"
)

// RawHost talks to the plugin line by line, for what an SDK would hide or refuse to send.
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
