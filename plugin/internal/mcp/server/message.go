package server

import (
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
)

// Writer sends one JSON-RPC message to the host. When it returns nil the message
// has left this process. It must be safe for concurrent use.
type Writer func(message []byte) error

func (w Writer) send(message any) error {
	if failure, ok := message.(mcp.JSONRPCError); ok && failure.ID.IsNil() {
		return w.Refuse(failure.Error.Code, failure.Error.Message)
	}
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	return w(data)
}

// Refuse answers input that has no usable id. MCP leaves the id out where JSON-RPC has null.
func (w Writer) Refuse(code int, message string) error {
	return w.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "error": map[string]any{"code": code, "message": message}})
}

// notify is used in place of the library's helpers, which discard _meta.
func (w Writer) notify(method string, params map[string]any) error {
	return w.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "method": method, "params": params})
}

// message is as much of the host's message as decides when it is handled.
type message struct {
	ID     mcp.RequestId `json:"id"`
	Method mcp.MCPMethod `json:"method"`
	Params struct {
		URI             string                 `json:"uri"`
		Name            string                 `json:"name"`
		RequestID       mcp.RequestId          `json:"requestId"`
		Notifications   mcp.SubscriptionFilter `json:"notifications"`
		ProtocolVersion string                 `json:"protocolVersion"` // of initialize
		Meta            struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
}

// decode returns false for an id that MCP does not allow. The library would answer
// such a request, and no host would match the reply. It reports all other faults itself.
func (m *message) decode(raw []byte) (ok bool) {
	err := json.Unmarshal(raw, m)
	if _, fractional := m.ID.Value().(float64); fractional {
		m.ID = mcp.RequestId{}
		return false
	}
	_, syntax := errors.AsType[*json.SyntaxError](err)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return err == nil || syntax || mistyped
}

// UnsupportedVersion returns the answer to a request in a protocol version, if that is given and not known.
func UnsupportedVersion(id mcp.RequestId, version string) (answer mcp.JSONRPCError, unsupported bool) {
	if version == "" || mcp.IsValidProtocolVersion(version) {
		return answer, false
	}
	answer = mcp.UnsupportedProtocolVersionError{Version: version, Supported: mcp.ValidProtocolVersions}.JSONRPCError()
	answer.JSONRPC, answer.ID = mcp.JSONRPC_VERSION, id
	return answer, true
}

// rpcError is a JSON-RPC error whose text is meant for the host.
type rpcError struct {
	code    int
	message string
}

func (e rpcError) Error() string { return e.message }

func (e rpcError) JSONRPCError() mcp.JSONRPCError {
	return mcp.JSONRPCError{Error: mcp.NewJSONRPCErrorDetails(e.code, e.message, nil)}
}
