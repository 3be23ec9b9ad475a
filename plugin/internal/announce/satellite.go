package announce

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

const (
	connectLimit = 10 * time.Second
	unavailable  = "unavailable"
)

// satellite is a connection to Home Assistant's websocket API that follows one entity.
// Its actions take their data as it is, where a script's would be templates.
type satellite struct {
	conn   *websocket.Conn
	entity string
	lastID int

	state    string // empty if there is no such entity
	features int
	// Since the last action began, the state has shown the satellite at work, or gone.
	moved, dropped bool
}

// message is whatever Home Assistant sends.
type message struct {
	ID      int
	Type    string
	Success bool
	Error   struct{ Code, Message string }
	Result  struct{ Response struct{ ID string } }
	Event   struct {
		Added   map[string]entityState `json:"a"`
		Changed map[string]struct {
			To entityState `json:"+"`
		} `json:"c"`
		Removed []string `json:"r"`
	}
}

type entityState struct {
	State      string `json:"s"`
	Attributes struct {
		Features int `json:"supported_features"`
	} `json:"a"`
}

func dialSatellite(ctx context.Context, socket, token, entity string) (*satellite, error) {
	ctx, cancel := context.WithTimeout(ctx, connectLimit)
	defer cancel()
	conn, _, err := new(websocket.Dialer).DialContext(ctx, socket, nil)
	if errors.Is(err, websocket.ErrBadHandshake) {
		return nil, fmt.Errorf("cannot reach Home Assistant at %s, where something else answers; give its address with no page after it, such as http://homeassistant.local:8123", socket)
	} else if err != nil {
		return nil, fmt.Errorf("cannot reach Home Assistant at %s (%w); check the address, and that it is running", socket, err)
	}
	conn.SetReadLimit(1 << 20)
	s := &satellite{conn: conn, entity: entity}
	if err := s.enter(ctx, token); err != nil {
		s.Close()
		return nil, fmt.Errorf("sign in to Home Assistant: %w", err)
	}
	return s, nil
}

func (s *satellite) enter(ctx context.Context, token string) error {
	// The token goes only to something that greets as Home Assistant does.
	if _, err := s.exchange(ctx, nil, func(m message) bool { return m.Type == "auth_required" }); err != nil {
		return err
	}
	verdict, err := s.exchange(ctx, map[string]any{"type": "auth", "access_token": token}, func(message) bool { return true })
	if err != nil {
		return err
	}
	if verdict.Type != "auth_ok" {
		return errToken
	}
	s.lastID++
	_, err = s.exchange(ctx, map[string]any{"id": s.lastID, "type": "subscribe_entities", "entity_ids": []string{s.entity}},
		func(m message) bool { return m.Type == "event" })
	return err
}

// call runs one of the satellite's actions to its end.
func (s *satellite) call(ctx context.Context, action string, data map[string]any, respond bool) (message, error) {
	s.lastID++
	s.moved, s.dropped, data["entity_id"] = false, false, s.entity
	request := map[string]any{"id": s.lastID, "type": "call_service", "domain": "assist_satellite", "service": action, "service_data": data, "return_response": respond}
	return s.exchange(ctx, request, func(m message) bool { return m.Type == "result" && m.ID == s.lastID })
}

// exchange sends request, if there is one, and reads until the wanted message.
func (s *satellite) exchange(ctx context.Context, request map[string]any, wanted func(message) bool) (message, error) {
	defer context.AfterFunc(ctx, s.Close)()
	var err error
	if request != nil {
		err = s.conn.WriteJSON(request)
	}
	for err == nil {
		var m message
		if err = s.conn.ReadJSON(&m); err == nil {
			if s.follow(m); wanted(m) {
				return m, nil
			}
		}
	}
	if ctx.Err() != nil {
		err = fmt.Errorf("no answer: %w", ctx.Err())
	}
	return message{}, err
}

func (s *satellite) follow(m message) {
	if added, ok := m.Event.Added[s.entity]; ok {
		s.state, s.features = added.State, added.Attributes.Features
	}
	if to := m.Event.Changed[s.entity].To.State; to != "" {
		s.state, s.moved = to, s.moved || to != unavailable
	}
	s.dropped = s.dropped || s.state == unavailable || slices.Contains(m.Event.Removed, s.entity)
}

// Close implements Voice.
func (s *satellite) Close() { _ = s.conn.Close() }
