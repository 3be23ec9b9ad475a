package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/wire"
)

const topic = "walking"

var unlimited = []string{"--write-rate", "1000000", "--write-burst", "1000000"}

// relaySystem is Unsay. Only its rate limit is changed from the defaults.
type relaySystem struct {
	embedded bool
	flags    []string // more, for a relay that one measure has to itself
	store    *rig.Redis
	node     *rig.Relay
	clinic   *rig.Clinic
	patients atomic.Int64
}

func (s *relaySystem) name() string          { return "unsay" }
func (s *relaySystem) redis() *rig.Redis     { return s.store }
func (s *relaySystem) process() *rig.Process { return s.node.Process }
func (s *relaySystem) kill()                 { s.node.Kill() }
func (s *relaySystem) start() error          { return s.node.Start() }
func (s *relaySystem) url() string           { return s.node.URL }

func (s *relaySystem) open(dir string) (err error) {
	config := rig.RelayConfig{Dir: filepath.Join(dir, "relay"), Flags: slices.Concat(unlimited, s.flags)}
	if !s.embedded {
		if s.store, err = startRedis(dir); err != nil {
			return err
		}
		config.Redis = s.store.URL
	}
	if s.node, err = rig.StartRelay(config); err != nil {
		return err
	}
	invite, err := s.node.AdminInvite()
	if err == nil {
		s.clinic, err = rig.OpenClinic(invite, httpClient)
	}
	return err
}

// startRedis syncs every write, as a relay's Redis must. A rewrite of its file would fall on one system's turn.
func startRedis(dir string) (*rig.Redis, error) {
	return rig.StartRedis(rig.RedisConfig{Dir: dir, Args: []string{"--auto-aof-rewrite-percentage", "0"}})
}

func (s *relaySystem) close() {
	if s.node != nil {
		s.node.Close()
	}
	if s.store != nil {
		s.store.Close()
	}
}

func (s *relaySystem) elsewhere(fn func(url string) error) error {
	second, err := rig.StartRelay(s.node.RelayConfig)
	if err != nil {
		return err
	}
	defer second.Close()
	return fn(second.URL)
}

func (s *relaySystem) channels(n, writers int) ([]channel, error) {
	channels, authors := make([]channel, n), make([]*rig.Author, writers)
	enrol := func(i int) (err error) {
		p := &patient{system: s, id: fmt.Sprintf("patient%d", s.patients.Add(1))}
		if err := s.clinic.AddPatient(p.id); err != nil {
			return err
		}
		if i < writers {
			authors[i], err = s.clinic.NewAuthor("Your physio", p.id)
		} else {
			_, err = s.clinic.Admin.ChangeMember(context.Background(), wire.MemberChange{Member: authors[i%writers].ID, Action: wire.Grant, Patient: p.id})
		}
		if err != nil {
			return err
		}
		p.author, channels[i] = authors[i%writers], p
		p.device, err = s.clinic.NewDevice("Speaker", p.id, false)
		return err
	}
	if err := each(writers, 32, enrol); err != nil {
		return nil, err
	}
	return channels, each(n-writers, 32, func(i int) error { return enrol(writers + i) })
}

func (s *relaySystem) patient() (*patient, error) {
	channels, err := s.channels(1, 1)
	if err != nil {
		return nil, err
	}
	return channels[0].(*patient), nil
}

type patient struct {
	system *relaySystem
	id     string
	author *rig.Author
	device rig.Member
	cursor wire.Cursor
	last   rig.Written
}

func (p *patient) prepare(text string) (func(string) error, error) {
	signed, err := p.author.Sign(p.author.Draft(p.id, topic, text))
	return func(url string) (err error) {
		p.last, err = p.author.Via(url).Post(signed)
		return err
	}, err
}

func (p *patient) connect() (*websocket.Conn, error) { return p.connectAs(wire.Profile{}) }

func (p *patient) connectAs(profile wire.Profile) (*websocket.Conn, error) {
	header := http.Header{"Authorization": {"Bearer " + p.device.Token}, "Sec-WebSocket-Protocol": {wire.Subprotocol}}
	profile.AddTo(header)
	return dialSocket(p.system.url()+"/v1/stream?since="+string(p.cursor), header)
}

func (p *patient) receive(_ *websocket.Conn, data []byte) (int, bool, error) {
	var frame struct {
		Type         wire.FrameType
		From, Cursor wire.Cursor
		More         bool
		Revisions    []struct{}
	}
	if err := json.Unmarshal(data, &frame); err != nil || frame.Type != wire.FrameChanges {
		return 0, false, err
	}
	if frame.From != p.cursor {
		return 0, false, fmt.Errorf("a gap in %s's stream", p.id)
	}
	p.cursor = frame.Cursor
	return len(frame.Revisions), !frame.More, nil
}
