package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// speechWindow is how long a short instruction takes to say.
const speechWindow = 3400 * time.Millisecond

// host is the real plugin behind the least MCP client that can be corrected. The
// rig's hosts record and validate every line, which would be timed too.
type host struct {
	*rig.Process
	patient   *patient
	in        io.WriteCloser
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

func launch(p *patient, home string) (*host, error) {
	cmd, err := rig.PluginBinary.Command("serve", "--home", home)
	if err != nil {
		return nil, err
	}
	h := &host{patient: p, replies: make(chan heard, 1)}
	var out io.Reader
	if h.in, err = cmd.StdinPipe(); err == nil {
		out, err = cmd.StdoutPipe()
	}
	began := time.Now()
	if err == nil {
		h.Process, err = rig.Start(cmd)
	}
	if err != nil {
		return nil, err
	}
	go h.read(out)
	reply, err := h.call("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	h.handshake = reply.at.Sub(began)
	if err != nil {
		h.Kill()
	}
	return h, err
}

func (h *host) send(method, params string) {
	fmt.Fprintf(h.in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params) // a failure shows as no reply
}

func (h *host) call(method, params string) (heard, error) {
	h.send(method, params)
	return await(h.replies, rig.Patience, "the plugin's reply")
}

// read answers an update by reading the corrections, as an adapter does.
func (h *host) read(out io.Reader) {
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var m struct {
			Method string
			Result struct{ Contents, Content []struct{ Text string } }
		}
		_ = json.Unmarshal(lines.Bytes(), &m) // the words are checked by whoever waits for them
		switch m.Method {
		case "notifications/resources/updated":
			h.send("resources/read", `{"uri":"`+rig.Corrections+`"}`)
		case "":
			reply := heard{at: time.Now()}
			for _, item := range append(m.Result.Contents, m.Result.Content...) {
				reply.text += item.Text
			}
			h.replies <- reply
		}
	}
}

func (h *host) ask() (heard, error) {
	return h.call("tools/call", `{"name":"get_instruction","arguments":{"topic":"`+topic+`"}}`)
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
	_, err := h.call("resources/subscribe", `{"uri":"`+rig.Corrections+`"}`)
	return err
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
	want := "Wait — what I just told you is out of date. I said “" + old + "” Your physio changed it just now: “" + text + "”"
	if err == nil && reply.text != want {
		err = errors.New("wrong retraction: " + reply.text)
	}
	h.told = text
	return reply.at.Sub(began), err
}

func (h *host) close() {
	_ = h.in.Close()
	_ = h.Wait()
}
