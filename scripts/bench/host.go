package main

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// speechWindow is how long a short instruction takes to say.
const speechWindow = 3400 * time.Millisecond

// host is the real plugin behind the least that can be corrected. It takes each line
// from the tap, so that neither the rig's record nor an SDK's checks are timed.
type host struct {
	*rig.RawHost
	patient   *patient
	replies   chan heard
	told      string
	handshake time.Duration
}

type heard struct {
	text string
	at   time.Time
}

func (b *bench) enrol(p *patient, via *rig.Proxy) (home string, err error) {
	invite, err := p.system.clinic.DeviceInvite("Plugin", p.id, false)
	if err == nil && via != nil {
		invite, err = via.Invite(invite)
	}
	if err != nil {
		return "", err
	}
	home = b.folder()
	return home, rig.Join(home, invite)
}

// newHost returns a subscribed host that has been told an instruction.
func (b *bench) newHost(via *rig.Proxy) (*host, error) {
	p, err := b.unsay.patient()
	if err != nil {
		return nil, err
	}
	home, err := b.enrol(p, via)
	if err != nil {
		return nil, err
	}
	h, err := launch(p, home)
	if err != nil {
		return nil, err
	}
	if err := h.tell(); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func launch(p *patient, home string) (h *host, err error) {
	h = &host{patient: p, replies: make(chan heard, 1)}
	began := time.Now()
	if h.RawHost, err = rig.StartRawHost(rig.HostConfig{Home: home, Tap: h.hear}); err != nil {
		return nil, err
	}
	if err := h.Handshake(); err != nil {
		h.Kill()
		return nil, err
	}
	h.handshake = (<-h.replies).at.Sub(began)
	return h, nil
}

// hear answers an update by reading the corrections, as an adapter does.
func (h *host) hear(line rig.Line) {
	if !line.FromPlugin {
		return
	}
	var m struct {
		Method string
		Result struct{ Contents, Content []struct{ Text string } }
	}
	_ = json.Unmarshal(line.Data, &m) // the words are checked by whoever waits for them
	switch m.Method {
	case "notifications/resources/updated":
		_, read := h.ReadRequest(rig.Corrections)
		_ = h.Send(read) // a failure shows as no reply
	case "":
		reply := heard{at: time.Now()}
		for _, item := range append(m.Result.Contents, m.Result.Content...) {
			reply.text += item.Text
		}
		h.replies <- reply
	}
}

func (h *host) ask() (heard, error) {
	_, call := h.ToolRequest("get_instruction", map[string]any{"topic": topic})
	_ = h.Send(call) // a failure shows as no reply
	return await(h.replies, rig.Patience, "the plugin's reply")
}

func (h *host) tell() error {
	h.told = instruction()
	if _, err := h.patient.author.Publish(h.patient.id, topic, h.told); err != nil {
		return err
	}
	if err := rig.Until("the first instruction", func() bool {
		reply, _ := h.ask()
		return strings.HasPrefix(reply.text, h.told) // once any earlier words are taken back
	}); err != nil {
		return err
	}
	if err := h.Subscribe(rig.Corrections); err != nil {
		return err
	}
	<-h.replies // the subscription's
	return nil
}

func retractionOf(old, text string) string {
	return "Wait — what I just told you is out of date. I said “" + old + "” Your physio changed it just now: “" + text + "”"
}

// timeRetraction returns how long a change takes to become the right retraction in the host's hands.
func (h *host) timeRetraction(url string) (time.Duration, error) {
	old, text := h.told, instruction()
	send, err := h.patient.prepare(text)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := send(url); err != nil {
		return 0, err
	}
	reply, err := await(h.replies, rig.Patience, "a retraction")
	if err == nil && reply.text != retractionOf(old, text) {
		err = errors.New("wrong retraction: " + reply.text)
	}
	h.told = text
	return reply.at.Sub(began), err
}

func (h *host) close() { _ = h.Hangup() }
