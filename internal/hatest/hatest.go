// Package hatest stands in for Home Assistant's websocket API and one Assist
// satellite, as they behave in 2026.2. .ci/real runs the real one.
package hatest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// The stand-in's only satellite, and the token that it takes.
const (
	Entity = "assist_satellite.kitchen"
	Token  = "a-fictional-long-lived-token"
)

// House is how the stand-in behaves.
type House struct {
	State    string // of the satellite; empty if there is none
	Features int
	Reply    string        // the id of the answer to a question; empty for silence
	Word     time.Duration // how long each word plays
	Down     bool          // it is restarting
	Busy     bool          // another announcement is playing
	NoVoice  bool          // the assistant has no text-to-speech
	// During is what happens as an announcement plays: "restart", or "unplug" the satellite.
	During string

	Said, Asked []string
}

// Server is a running stand-in.
type Server struct {
	URL string

	mu    sync.Mutex
	house House
}

// Start returns a stand-in with an idle satellite that can also ask questions.
func Start(t testing.TB) *Server {
	s := &Server{house: House{State: "idle", Features: 3, Word: 160 * time.Millisecond}}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/websocket", s.serve)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Set changes the house.
func (s *Server) Set(change func(*House)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.house)
}

// House returns the house as it is now.
func (s *Server) House() (h House) {
	s.Set(func(now *House) { h = *now })
	return h
}

type object = map[string]any

type request struct {
	ID                    int
	Type, Domain, Service string
	Token                 string   `json:"access_token"`
	Entities              []string `json:"entity_ids"`
	Respond               bool     `json:"return_response"`
	Data                  struct {
		Entity            string `json:"entity_id"`
		Message, Question string
	} `json:"service_data"`
}

type connection struct {
	*Server
	conn         *websocket.Conn
	subscription int
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if s.House().Down {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	c := &connection{Server: s, conn: conn}
	c.send(object{"type": "auth_required"})
	var first request
	if conn.ReadJSON(&first) != nil || first.Type != "auth" || first.Token != Token {
		c.send(object{"type": "auth_invalid", "message": "Invalid access token or password"})
		return
	}
	c.send(object{"type": "auth_ok"})
	for {
		var next request
		if conn.ReadJSON(&next) != nil {
			return
		}
		c.handle(next, s.House())
	}
}

func (c *connection) handle(r request, h House) {
	succeed := func(result any) { c.send(object{"id": r.ID, "type": "result", "success": true, "result": result}) }
	fail := func(code, message string) {
		c.send(object{"id": r.ID, "type": "result", "success": false, "error": object{"code": code, "message": message}})
	}
	asks := r.Service == "ask_question"
	switch {
	case r.Type == "subscribe_entities":
		succeed(nil)
		found := object{}
		if h.State != "" && slices.Contains(r.Entities, Entity) {
			found[Entity] = object{"s": h.State, "a": object{"supported_features": h.Features}}
		}
		c.subscription = r.ID
		c.send(object{"id": r.ID, "type": "event", "event": object{"a": found}})
	case r.Type != "call_service" || r.Domain != "assist_satellite" || r.Service != "announce" && !asks || r.Respond != asks:
		fail("invalid_format", "not a request that the stand-in knows")
	case r.Data.Entity != Entity || h.State == "" || h.State == "unavailable":
		succeed(object{}) // an entity's action passes over what is not there
	case h.NoVoice:
		fail("home_assistant_error", "TTS engine None not found")
	case h.Busy:
		fail("home_assistant_error", "")
	case asks:
		c.Set(func(h *House) { h.Asked = append(h.Asked, r.Data.Question) })
		if h.Reply == "" {
			fail("home_assistant_error", "No answer from question")
		} else {
			succeed(object{"response": object{"id": h.Reply, "sentence": h.Reply, "slots": object{}}})
		}
	default:
		c.play(r.Data.Message, h)
		succeed(object{})
	}
}

func (c *connection) play(text string, h House) {
	c.Set(func(h *House) { h.Said = append(h.Said, text) })
	if h.State != "responding" {
		c.becomes("responding")
	}
	if h.During == "restart" {
		_ = c.conn.Close()
		return
	}
	time.Sleep(time.Duration(len(strings.Fields(text))) * h.Word)
	if h.During == "unplug" {
		c.becomes("unavailable")
	} else {
		c.becomes("idle")
	}
}

func (c *connection) becomes(state string) {
	c.Set(func(h *House) { h.State = state })
	c.send(object{"id": c.subscription, "type": "event", "event": object{"c": object{Entity: object{"+": object{"s": state}}}}})
}

func (c *connection) send(message object) { _ = c.conn.WriteJSON(message) }
