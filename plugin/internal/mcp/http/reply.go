package http

import (
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
)

// reply is the one JSON response to a POST.
type reply struct {
	w       http.ResponseWriter
	modern  bool
	session string // the id to hand out, if the request succeeds

	mu        sync.Mutex
	closed    bool
	succeeded bool
}

func (r *reply) write(data []byte) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return errors.New("the request has been answered")
	}
	r.closed = true
	var m message
	_ = json.Unmarshal(data, &m) // our own encoding
	if m.Error == nil && r.session != "" {
		r.w.Header().Set(mcp.HeaderSessionID, r.session)
	}
	err := writeJSON(r.w, r.status(m), data)
	r.succeeded = err == nil && m.Error == nil
	return err
}

// close refuses further writes, and reports whether there was one.
func (r *reply) close() (written bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	written, r.closed = r.closed, true
	return written
}

// status is 200 for a legacy error, since a 404 would tell that client that its session has ended.
func (r *reply) status(m message) int {
	switch {
	case m.Error == nil:
		return http.StatusOK
	case m.ID.IsNil():
		return http.StatusBadRequest
	case !r.modern || m.Error.Code == mcp.INTERNAL_ERROR:
		return http.StatusOK
	case m.Error.Code == mcp.METHOD_NOT_FOUND:
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}

// writeJSON gives the length, so that the client has a whole response once this returns.
func writeJSON(w http.ResponseWriter, status int, data []byte) error {
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Content-Length", strconv.Itoa(len(data)))
	w.WriteHeader(status)
	return send(w, data, writeLimit)
}

// send returns nil once data has left this process.
func send(w http.ResponseWriter, data []byte, limit time.Duration) error {
	control := http.NewResponseController(w)
	if err := control.SetWriteDeadline(time.Now().Add(limit)); err != nil {
		return err
	}
	if _, err := w.Write(data); err != nil {
		return err
	}
	return control.Flush()
}

func fail(w http.ResponseWriter, status int, id mcp.RequestId, code int, text string) {
	failWith(w, status, id, mcp.NewJSONRPCErrorDetails(code, text, nil))
}

func failWith(w http.ResponseWriter, status int, id mcp.RequestId, failure mcp.JSONRPCErrorDetails) {
	response := map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "error": failure}
	if !id.IsNil() {
		response["id"] = id
	}
	data, _ := json.Marshal(response) // it holds only strings and numbers
	_ = writeJSON(w, status, data)    // the client may be gone
}

// refuse answers a request that never reached the MCP server.
func refuse(w http.ResponseWriter, status int, text string) {
	fail(w, status, mcp.RequestId{}, mcp.INVALID_REQUEST, text)
}

func refuseBusy(w http.ResponseWriter, what string) {
	w.Header().Set("Retry-After", "1")
	refuse(w, http.StatusServiceUnavailable, "too many "+what+" are in use; close one, or try again")
}
