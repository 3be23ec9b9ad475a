package rigtest

import (
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// Host is a rig.Host whose calls fail the test on an error.
type Host struct {
	*rig.Host
	t testing.TB
}

func closeLater(t testing.TB, closeHost func() error, log *rig.Log) {
	t.Cleanup(func() {
		if err := closeHost(); err != nil {
			t.Error(err)
		}
		showIfFailed(t, "the plugin", log)
	})
}

// StartHost launches the plugin. When the test ends it must exit cleanly, and
// all that it wrote must be valid MCP.
func StartHost(t testing.TB, config rig.HostConfig) *Host {
	t.Helper()
	h := Must(rig.StartHost(config))(t)
	closeLater(t, h.Close, &h.Log)
	return &Host{h, t}
}

// StartRawHost is StartHost for a raw host. It shakes hands.
func StartRawHost(t testing.TB, config rig.HostConfig) *rig.RawHost {
	t.Helper()
	h := Must(rig.StartRawHost(config))(t)
	closeLater(t, h.Close, &h.Log)
	Check(t, h.Handshake())
	return h
}

// Read reads a resource.
func (h *Host) Read(uri string) rig.Reply {
	h.t.Helper()
	return Must(h.Host.Read(uri))(h.t)
}

// Call calls a tool.
func (h *Host) Call(tool string, args map[string]any) rig.Reply {
	h.t.Helper()
	return Must(h.Host.Call(tool, args))(h.t)
}

// Ask calls get_instruction.
func (h *Host) Ask(topic string) rig.Reply {
	h.t.Helper()
	return Must(h.Host.Ask(topic))(h.t)
}

// Report calls report_playback.
func (h *Host) Report(playbackID, outcome string) rig.Reply {
	h.t.Helper()
	return Must(h.Host.Report(playbackID, outcome))(h.t)
}

// Subscribe subscribes to each URI.
func (h *Host) Subscribe(uris ...string) {
	h.t.Helper()
	for _, uri := range uris {
		Check(h.t, h.Host.Subscribe(uri))
	}
}

// NextUpdate waits for the first update of uri that it has not yet returned.
func (h *Host) NextUpdate(uri string) rig.Update {
	h.t.Helper()
	return Must(h.Host.NextUpdate(uri))(h.t)
}

// Restart is kill -9, then a new session.
func (h *Host) Restart() {
	h.t.Helper()
	Check(h.t, h.Host.Restart())
}

// Sync returns once the plugin holds all that the relay held at the call. It
// calls list_topics, so it delivers any correction owed, and returns those.
func (h *Host) Sync() []rig.Correction {
	h.t.Helper()
	var delivered []rig.Correction
	Until(h.t, "the plugin to confirm its plan", func() bool {
		reply := h.Call("list_topics", nil)
		delivered = append(delivered, reply.Corrections...)
		return reply.Confirmed
	})
	return delivered
}
