package http

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
)

// message is as much of a JSON-RPC message as the transport needs.
type message struct {
	ID     mcp.RequestId   `json:"id"`
	Method mcp.MCPMethod   `json:"method"`
	Params json.RawMessage `json:"params"`
	Error  *struct {
		Code int `json:"code"`
	} `json:"error"`

	isBatch bool
}

func (m message) isRequest() bool { return m.Method != "" && !m.ID.IsNil() }

// version returns the protocol version in the body, which only the modern era puts there.
func (m message) version() string {
	var params struct {
		Meta *mcp.Meta `json:"_meta"`
	}
	_ = json.Unmarshal(m.Params, &params) // the library says what is wrong with them
	return params.Meta.ProtocolVersion()
}

func (h *handler) post(w http.ResponseWriter, r *http.Request) {
	select {
	case h.calls <- struct{}{}:
	case <-r.Context().Done():
		return
	}
	release := sync.OnceFunc(func() { <-h.calls })
	defer release()
	raw, m, ok := readMessage(w, r)
	if !ok {
		return
	}
	// A client that starts with initialize has yet to learn which version is in force.
	modern := mcp.IsModernProtocol(m.version()) || (m.Method != mcp.MethodInitialize && mcp.IsModernProtocol(r.Header.Get(mcp.HeaderProtocolVersion)))
	switch {
	case !knownVersion(w, m.ID, m.version()):
	case m.Method != mcp.MethodInitialize && !knownVersion(w, m.ID, r.Header.Get(mcp.HeaderProtocolVersion)):
	case modern && m.isBatch:
		refuse(w, http.StatusBadRequest, noBatches)
	case modern && !m.isRequest():
		// With no session, a cancellation's id could be any client's. Hanging up cancels.
		w.WriteHeader(http.StatusAccepted)
	case modern && !checkHeaders(w, r, m):
	case modern && m.Method == mcp.MethodSubscriptionsListen:
		release()
		h.listen(w, r, raw)
	case modern:
		call(&reply{w: w, modern: true}, r, h.server.NewSession(discard), raw, m)
	case m.Method == mcp.MethodInitialize && m.isRequest():
		h.initialize(w, r, raw, m)
	default:
		if s := h.session(w, r); s != nil {
			defer h.sessions.release(s)
			if m.isBatch && !s.TakesBatches() {
				refuse(w, http.StatusBadRequest, noBatches)
			} else {
				call(&reply{w: w}, r, s.Session, raw, m)
			}
		}
	}
}

const noBatches = "only protocol version 2025-03-26 has batches; send one message at a time"

// knownVersion answers a request in a protocol version that is not supported.
func knownVersion(w http.ResponseWriter, id mcp.RequestId, version string) bool {
	answer, unsupported := mcpserver.UnsupportedVersion(id, version)
	if unsupported {
		failWith(w, http.StatusBadRequest, id, answer.Error)
	}
	return !unsupported
}

func discard([]byte) error { return nil }

func readMessage(w http.ResponseWriter, r *http.Request) (raw []byte, m message, ok bool) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != jsonType {
		refuse(w, http.StatusUnsupportedMediaType, "send Content-Type: "+jsonType)
		return nil, m, false
	}
	raw, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mcpserver.MaxMessageBytes))
	switch _, tooLong := errors.AsType[*http.MaxBytesError](err); {
	case tooLong:
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Sprintf("the message is over %d bytes; send a shorter one", mcpserver.MaxMessageBytes))
	case err != nil:
		refuse(w, http.StatusRequestTimeout, "the message did not arrive whole; send it again")
	case !json.Valid(raw):
		fail(w, http.StatusBadRequest, mcp.RequestId{}, mcp.PARSE_ERROR, "the body is not JSON")
	case bytes.TrimSpace(raw)[0] == '[':
		return raw, message{isBatch: true}, accepts(w, r, jsonType)
	case json.Unmarshal(raw, &m) != nil || (m.Method == "" && m.ID.IsNil() && m.Error == nil):
		refuse(w, http.StatusBadRequest, "the body must be a JSON-RPC message")
	default:
		return raw, m, m.Method == mcp.MethodSubscriptionsListen || accepts(w, r, jsonType)
	}
	return nil, m, false
}

// checkHeaders holds a modern request's headers to its body. The library checks the version itself.
func checkHeaders(w http.ResponseWriter, r *http.Request, m message) bool {
	version := m.version()
	if version == "" {
		fail(w, http.StatusBadRequest, m.ID, mcp.INVALID_PARAMS, "params._meta must hold "+mcp.MetaKeyProtocolVersion)
		return false
	}
	err := mcp.ValidateStandardHeaders(r.Header.Get, version, m.Method, m.Params)
	if r.Header.Get(mcp.HeaderProtocolVersion) != version {
		err = mcp.HeaderMismatchError{Header: mcp.HeaderProtocolVersion, Reason: "it must repeat the version in params._meta"}
	}
	if err != nil {
		fail(w, http.StatusBadRequest, m.ID, mcp.HEADER_MISMATCH, err.Error())
	}
	return err == nil
}

func (h *handler) initialize(w http.ResponseWriter, r *http.Request, raw []byte, m message) {
	s := h.sessions.open(h.life, h.server)
	if s == nil {
		refuseBusy(w, "sessions")
		return
	}
	defer h.sessions.release(s)
	out := &reply{w: w, session: s.id}
	if call(out, r, s.Session, raw, m); !out.succeeded {
		h.sessions.end(s)
	}
}

// call runs one message. A client that hangs up cancels it in either era: no reply
// can be fetched again, so one written to nobody must not count as told.
func call(out *reply, r *http.Request, s *mcpserver.Session, raw []byte, m message) {
	_ = s.Accept(r.Context(), raw, out.write).Run() // what was not written stays owed
	switch {
	case out.close():
	case m.isRequest(): // it was cancelled, and gets a stream that ends with no response
		out.w.Header().Set("Content-Type", eventsType)
	default:
		out.w.WriteHeader(http.StatusAccepted)
	}
}
