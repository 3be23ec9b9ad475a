// Package server is the plugin's MCP face: resources, tools and subscriptions
// in both protocol eras, over any transport.
//
// A transport opens a Session, hands each message to Session.Accept and runs the
// Call that comes back. The library parses and validates; this package decides
// the order of things, and package dialogue what is said. Composing a reply,
// writing it and settling it are one turn, so no notification overtakes the reply it outdates.
package server

import (
	"github.com/mark3labs/mcp-go/server"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/shared/version"
)

// MaxMessageBytes bounds one message from the host.
const MaxMessageBytes = 1 << 20

const instructions = "Unsay relays a patient's care instructions in the clinician's own words. " +
	"When a result opens with a correction or an announcement, stop and say it first, word for word. " +
	"Fetch an instruction only when you are about to say it, every time, and never answer from memory. " +
	"An update with no retraction means the words did not change: carry on. Give no advice of your own."

// Server serves one listener of one device.
type Server struct {
	device   *device.Device
	dialogue *dialogue.Dialogue
	// reports means that the host says what was played; otherwise written means finished.
	reports bool
	mcp     *server.MCPServer

	running map[*Session]bool // the sessions that are sending notifications; the turn guards it
}

// New returns a server for the device's listener.
func New(d *device.Device, playbackReports bool) *Server {
	s := &Server{device: d, dialogue: dialogue.New(d), reports: playbackReports, running: map[*Session]bool{}}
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

// Dialogue is for another caller in this process, which must share the server's turn.
func (s *Server) Dialogue() *dialogue.Dialogue { return s.dialogue }
