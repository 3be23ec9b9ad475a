package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
)

const peerSecret = "bench"

type object = map[string]any

// peerSystem is Centrifugo on its Redis engine, with history and recovery on.
// Tuned, it has the buffers that take the least memory.
type peerSystem struct {
	binary string
	tuned  bool
	dir    string
	store  *rig.Redis
	port   *rig.Port
	node   *rig.Process
	made   int
}

func (s *peerSystem) name() string {
	if s.tuned {
		return "centrifugo_tuned"
	}
	return "centrifugo"
}

func (s *peerSystem) redis() *rig.Redis     { return s.store }
func (s *peerSystem) process() *rig.Process { return s.node }
func (s *peerSystem) kill()                 { s.node.Kill() }
func (s *peerSystem) url() string           { return "http://" + s.port.Addr }

func (s *peerSystem) open(dir string) (err error) {
	s.dir = dir
	if s.store, err = startRedis(dir); err != nil {
		return err
	}
	if s.port, err = rig.ReservePort(); err != nil {
		return err
	}
	return s.start()
}

func (s *peerSystem) start() (err error) {
	s.node, err = s.launch(s.port)
	return err
}

func (s *peerSystem) launch(port *rig.Port) (*rig.Process, error) {
	config := object{
		"http_server": object{"address": "127.0.0.1", "port": port.Number},
		"usage_stats": object{"disabled": true},
		"log":         object{"level": "warn"},
		"http_api":    object{"key": peerSecret},
		"client":      object{"token": object{"hmac_secret_key": peerSecret}},
		"engine":      object{"type": "redis", "redis": object{"address": s.store.Addr}},
		"channel": object{"without_namespace": object{
			"allow_subscribe_for_client": true, "history_size": 300, "history_ttl": "1h", "force_recovery": true,
		}},
	}
	if s.tuned {
		config["websocket"] = object{"use_write_buffer_pool": true, "read_buffer_size": 256, "write_buffer_size": 1024}
	}
	path := filepath.Join(s.dir, fmt.Sprintf("centrifugo-%d.json", port.Number))
	data, _ := json.Marshal(config)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return nil, err
	}
	var log rig.Log
	cmd := exec.Command(s.binary, "-c", path)
	cmd.Stdout, cmd.Stderr = &log, &log
	node, err := rig.Start(cmd)
	if err != nil {
		return nil, err
	}
	for deadline := time.Now().Add(rig.Patience); !node.Exited() && time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if conn, err := net.Dial("tcp", port.Addr); err == nil {
			return node, conn.Close()
		}
	}
	node.Kill()
	return nil, fmt.Errorf("%s did not start listening: %s", s.binary, &log)
}

func (s *peerSystem) close() {
	if s.node != nil {
		s.node.Kill()
	}
	if s.store != nil {
		s.store.Close()
	}
}

func (s *peerSystem) elsewhere(fn func(url string) error) error {
	port, err := rig.ReservePort()
	if err != nil {
		return err
	}
	defer port.Release()
	second, err := s.launch(port)
	if err != nil {
		return err
	}
	defer second.Kill()
	return fn("http://" + port.Addr)
}

func (s *peerSystem) channels(n, _ int) ([]channel, error) {
	channels := make([]channel, n)
	for i := range channels {
		s.made++
		id := fmt.Sprintf("patient%d", s.made)
		token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.MapClaims{"sub": id}).SignedString([]byte(peerSecret))
		if err != nil {
			return nil, err
		}
		channels[i] = &peerChannel{system: s, id: id, token: token}
	}
	return channels, nil
}

type peerChannel struct {
	system    *peerSystem
	id, token string
	offset    uint64
	epoch     string
}

// prepare sends the claims of a revision, unsigned.
func (c *peerChannel) prepare(text string) (func(string) error, error) {
	body, err := json.Marshal(object{"channel": c.id, "data": record.Claims{
		Patient: c.id, Topic: topic, Audience: record.User, Version: 2, Prev: record.Hash(strings.Repeat("a", 64)), Action: record.Set, Text: text, IssuedAt: time.Now().Unix(),
	}})
	return func(url string) error {
		req, err := http.NewRequest(http.MethodPost, url+"/api/publish", bytes.NewReader(body))
		if err != nil {
			return err
		}
		req.Header.Set("X-API-Key", peerSecret)
		resp, err := httpClient.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		answer, err := io.ReadAll(resp.Body)
		if err == nil && !bytes.Contains(answer, []byte(`"offset"`)) {
			err = fmt.Errorf("the peer refused a write: %s", answer)
		}
		return err
	}, err
}

func (c *peerChannel) subscription() []byte {
	request, _ := json.Marshal(object{"id": 2, "subscribe": object{"channel": c.id, "recover": c.epoch != "", "offset": c.offset, "epoch": c.epoch}})
	return request
}

func (c *peerChannel) connect() (*websocket.Conn, error) {
	conn, err := dialSocket(c.system.url()+"/connection/websocket", nil)
	if err != nil {
		return nil, err
	}
	return conn, conn.WriteMessage(websocket.TextMessage, fmt.Appendf(nil, `{"id":1,"connect":{"token":%q}}`+"\n%s", c.token, c.subscription()))
}

func (c *peerChannel) receive(conn *websocket.Conn, frame []byte) (messages int, live bool, err error) {
	type publication struct{ Offset uint64 }
	for line := range bytes.Lines(frame) {
		var reply struct {
			Error     json.RawMessage
			Subscribe *struct {
				Epoch        string
				Offset       uint64
				Publications []publication
			}
			Push struct {
				Pub         *publication
				Unsubscribe *struct{}
			}
		}
		switch err = json.Unmarshal(line, &reply); {
		case err != nil:
		case reply.Error != nil:
			err = fmt.Errorf("the peer refused a device: %s", reply.Error)
		case reply.Push.Pub != nil:
			c.offset, messages = reply.Push.Pub.Offset, messages+1
		case reply.Subscribe != nil:
			c.epoch, c.offset, live = reply.Subscribe.Epoch, reply.Subscribe.Offset, true
			for _, p := range reply.Subscribe.Publications {
				c.offset, messages = p.Offset, messages+1
			}
		case reply.Push.Unsubscribe != nil: // it has noticed a gap
			err = conn.WriteMessage(websocket.TextMessage, c.subscription())
		case string(bytes.TrimSpace(line)) == "{}": // a ping
			err = conn.WriteMessage(websocket.TextMessage, []byte("{}"))
		}
		if err != nil {
			break
		}
	}
	return messages, live, err
}
