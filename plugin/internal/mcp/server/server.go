// Package server is the plugin's MCP face: resources, tools and subscriptions
// in both protocol eras, over any transport.
//
// A transport opens a Session, hands each message to Session.Accept and runs the
// Call that comes back. The library parses and validates; this package decides
// the order of things. Deciding what to say, writing it and settling the ledger
// are one turn, so no notification overtakes the reply it outdates and no two
// replies carry the same correction.
package server

import (
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/shared/version"
)

// MaxMessageBytes bounds one message from the host.
const MaxMessageBytes = 1 << 20

// siblingPatience is how long a turn waits for another process that serves the
// same listener. Past it, a correction may be repeated rather than held up.
const siblingPatience = 300 * time.Millisecond

const instructions = "Unsay relays a patient's care instructions in the clinician's own words. " +
	"When a result opens with a correction, stop and say it first, word for word. " +
	"Fetch an instruction only when you are about to say it, every time, and never answer from memory. " +
	"An update with no retraction means the words did not change: carry on. Give no advice of your own."

// Server serves one listener of one device.
type Server struct {
	device *device.Device
	// reports means that the host says what was played; otherwise written means finished.
	reports bool
	mcp     *server.MCPServer

	turn sync.Mutex
	// digression is a topic spoken of after the last serving: an old version, or a reply
	// on a full disk. The ledger lacks it, but it may have been the last thing said.
	digression string
	running    map[*Session]bool // the sessions that are sending notifications
}

func (s *Server) digressed(from string) bool { return s.digression != "" && s.digression != from }

// New returns a server for the device's listener.
func New(d *device.Device, playbackReports bool) *Server {
	s := &Server{device: d, reports: playbackReports, running: map[*Session]bool{}}
	s.mcp = server.NewMCPServer("unsay", version.String(),
		server.WithInstructions(instructions),
		server.WithToolCapabilities(false),
		server.WithResourceCapabilities(true, true),
		server.WithCompletions(),
		server.WithResourceCompletionProvider(completer{d}),
		server.WithRecovery(),
		server.WithResourceRecovery(),
	)
	s.mcp.AddTools(s.tools()...)
	return s
}

// takeTurn shuts out other sessions, and other processes of the same listener.
func (s *Server) takeTurn() (release func()) {
	s.turn.Lock()
	unlock, err := s.device.Home.LockListener(s.device.Listener, siblingPatience)
	return func() {
		if err == nil {
			unlock()
		}
		s.turn.Unlock()
	}
}
