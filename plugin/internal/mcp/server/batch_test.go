package server_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/unsay/unsay/plugin/internal/device/devicetest"
	"github.com/unsay/unsay/plugin/internal/mcp/server"
)

const (
	ask      = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_instruction","arguments":{"topic":"walking"}}}`
	ping     = `{"jsonrpc":"2.0","id":"p","method":"ping"}`
	notified = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
)

type host struct {
	*devicetest.Relay
	t       *testing.T
	session *server.Session
	broken  error
	reads   func(message string) // anything that is written, notifications too
}

func inSession(t *testing.T, version string, test func(*host)) {
	synctest.Test(t, func(t *testing.T) {
		h := &host{Relay: devicetest.Start(t), t: t, reads: func(string) {}}
		h.session = server.New(h.Device, false).NewSession(func(message []byte) error {
			h.reads(string(message))
			return nil
		})
		h.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`, version))
		test(h)
	})
}

// send returns all that was written in answer, a line each.
func (h *host) send(line string) (written string) {
	_ = h.session.Accept(h.t.Context(), []byte(line), func(message []byte) error {
		written += string(message) + "\n"
		h.reads(string(message))
		return h.broken
	}).Run()
	return written
}

func (h *host) wants(line string, parts ...string) {
	h.t.Helper()
	got := h.send(line)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			h.t.Errorf("want %s in the answer to %s:\n%s", part, line, got)
		}
	}
}

func TestABatchGetsOneAnswerAndSettlesOnlyOnceThatIsWritten(t *testing.T) {
	inSession(t, "2025-03-26", func(h *host) {
		h.Publish("walking", "Rest.")
		var answers []struct{ ID any }
		if got := h.send("[" + notified + "," + ask + "," + ping + "]"); json.Unmarshal([]byte(got), &answers) != nil || fmt.Sprint(answers) != "[{1} {p}]" {
			t.Errorf("got %s", got)
		}
		h.Publish("walking", "Walk.")
		h.broken = errors.New("the host has gone")
		h.wants("["+ask+"]", "I said “Rest.”")
		h.broken = nil
		h.wants("["+ask+"]", "I said “Rest.”")
		if got := h.send(ask); strings.Contains(got, "Rest.") {
			t.Errorf("the correction was repeated: %s", got)
		}
	})
}

func TestBatchesThatCannotBeAnswered(t *testing.T) {
	inSession(t, "2025-03-26", func(h *host) {
		h.wants("[]", "-32600")
		h.wants("["+strings.Repeat(ping+",", 64)+ping+"]", "from 1 to 64")
		h.wants("[7,["+ping+"],"+ping+"]", "cannot be part of a batch", `"id":"p","result"`)
		if got := h.send("[" + notified + "]"); got != "" {
			t.Errorf("notifications got %s", got)
		}
	})
	inSession(t, "2025-06-18", func(h *host) { h.wants("["+ping+"]", `{"error"`) })
}

func TestAnUnknownVersionIsToldThoseThatAreSupported(t *testing.T) {
	inSession(t, "2025-11-25", func(h *host) {
		for _, version := range []string{"1900-01-01", "2099-01-01", "draft"} {
			for _, method := range []string{"server/discover", "tools/list", "resources/list"} {
				h.wants(fmt.Sprintf(`{"jsonrpc":"2.0","id":3,"method":%q,"params":{"_meta":{"io.modelcontextprotocol/protocolVersion":%q}}}`, method, version),
					`"id":3`, "-32022", `"supported":["2026-07-28"`, `"requested":"`+version)
			}
		}
	})
}
