package client

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/shared/wire"
)

const streamWriteTimeout = 5 * time.Second

// Stream is a device's websocket. One goroutine may call Read while another calls Write.
type Stream struct {
	conn *websocket.Conn
}

// Stream dials the relay, which starts by sending what came after since.
// Cancelling ctx abandons the dial; it does not close a stream already returned.
// If c.HTTP has an *http.Transport, its dialer, proxy and TLS settings are used.
func (c *Client) Stream(ctx context.Context, since wire.Cursor) (*Stream, error) {
	t, via, err := c.route()
	if err != nil {
		return nil, c.unreachable(err)
	}
	dialer := websocket.Dialer{Subprotocols: []string{wire.Subprotocol}, TLSClientConfig: t.TLSClientConfig.Clone()}
	if dialer.TLSClientConfig != nil {
		dialer.TLSClientConfig.NextProtos = nil
	}
	keep, dial := func() bool { return true }, t.DialContext
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	// The library stops watching ctx once it has a connection, so a silent
	// peer would hold the handshake open.
	watched := func(dialCtx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(dialCtx, network, addr)
		if err == nil {
			keep = context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}
	if dialer.NetDialContext = watched; via != nil {
		dialer.NetDialContext = func(ctx context.Context, _, addr string) (net.Conn, error) {
			return tunnel(ctx, watched, via, dialer.TLSClientConfig, addr)
		}
	}
	address := "ws" + strings.TrimPrefix(strings.TrimRight(c.URL, "/"), "http") + "/v1/stream?since=" + url.QueryEscape(string(since))
	conn, resp, err := dialer.DialContext(ctx, address, c.header())
	keep()
	if resp != nil {
		defer resp.Body.Close()
	}
	switch {
	case errors.Is(err, websocket.ErrBadHandshake):
		return nil, c.refusal(resp)
	case err != nil:
		return nil, c.unreachable(err)
	}
	conn.SetReadLimit(wire.MaxFrameBytes)
	return &Stream{conn}, nil
}

// Read returns the next frame, skipping any that it cannot decode: the cursor in
// the next heartbeat shows whether one mattered. Revocation is a *wire.Problem.
func (s *Stream) Read() (wire.Frame, error) {
	for {
		_, data, err := s.conn.ReadMessage()
		if websocket.IsCloseError(err, wire.CloseRevoked) {
			return wire.Frame{}, &wire.Problem{Status: http.StatusForbidden, Code: wire.CodeRevoked, Detail: "This device has been revoked."}
		}
		if err != nil {
			return wire.Frame{}, err
		}
		var frame wire.Frame
		if json.Unmarshal(data, &frame) == nil {
			return frame, nil
		}
	}
}

// Write sends a frame.
func (s *Stream) Write(frame wire.Frame) error {
	if err := s.conn.SetWriteDeadline(time.Now().Add(streamWriteTimeout)); err != nil {
		return err
	}
	return s.conn.WriteJSON(frame)
}

// Close ends the stream, and any Read or Write under way.
func (s *Stream) Close() error { return s.conn.Close() }
