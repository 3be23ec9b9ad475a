package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// A speaker lends the try-it page a real plugin process, which a browser cannot launch.
// The page is the voice host: it decides when to stop, and reports what it played.
type speaker struct {
	clinic  *rig.Clinic
	host    *rig.Host
	surgeon *rig.Author
	pace    time.Duration

	mu     sync.Mutex
	hangUp context.CancelFunc // ends the page that is listening, if any
}

func newSpeaker(w *ward, pace time.Duration) (s *speaker, err error) {
	s = &speaker{clinic: w.clinic, pace: pace, hangUp: func() {}}
	if s.surgeon, err = w.clinic.NewAuthor("Your surgeon", patientID); err != nil {
		return nil, err
	}
	if s.host, err = w.addDevice("Kitchen speaker", rig.Legacy, "--playback-reports"); err != nil {
		return nil, err
	}
	return s, s.host.Subscribe(rig.Corrections)
}

type speakerRequest struct{ Topic, ID, Outcome string }

func (s *speaker) routes() *http.ServeMux {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /notices", s.streamNotices)
	for path, call := range map[string]func(speakerRequest) (any, error){
		"/setup": s.setup, "/invite": s.invite, "/fetch": s.fetch, "/report": s.report, "/change": s.change,
	} {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			var req speakerRequest
			if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, wire.MaxRequestBytes)).Decode(&req); err != nil {
				http.Error(w, "The request is not a JSON object.", http.StatusBadRequest)
			} else if answer, err := call(req); err != nil {
				http.Error(w, err.Error(), http.StatusBadGateway)
			} else {
				w.Header().Set("Content-Type", "application/json")
				_ = json.NewEncoder(w).Encode(answer) // the page has gone
			}
		})
	}
	return mux
}

// setup lists topics from the relay: list_topics would also hand over any correction owed.
func (s *speaker) setup(speakerRequest) (any, error) {
	plan, err := s.surgeon.Plan(context.Background(), patientID)
	topics, suggestion := []string{}, ""
	for _, r := range plan.Topics {
		if r.Topic == weightTopic {
			suggestion = otherWeight(r.Text)
		}
		if r.Audience == record.User {
			topics = append(topics, r.Topic)
		}
	}
	return map[string]any{"patient": patientID, "topics": topics, "suggestion": suggestion, "paceMs": s.pace.Milliseconds()}, err
}

func (s *speaker) invite(speakerRequest) (any, error) {
	return s.clinic.AuthorInvite("Your physio", patientID)
}

// fetch gets a topic's words, or with no topic the corrections owed. The reply
// allows for the first "covers" notices, so only a later one is a reason to stop.
func (s *speaker) fetch(req speakerRequest) (any, error) {
	covers := len(s.host.Updates())
	var reply rig.Reply
	var err error
	if req.Topic == "" {
		reply, err = s.host.Read(rig.Corrections)
	} else {
		reply, err = s.host.Ask(req.Topic)
	}
	if err == nil && reply.IsError && reply.Speech == "" {
		err = errors.New(reply.Text)
	}
	spoken, _ := reply.Meta["unsay/spoken"].(string) // the page is a voice
	return map[string]any{"speech": spoken, "id": reply.PlaybackID, "retracts": len(reply.Corrections) > 0, "covers": covers}, err
}

func (s *speaker) report(req speakerRequest) (any, error) {
	reply, err := s.host.Report(req.ID, req.Outcome)
	if err == nil && reply.IsError {
		err = errors.New(reply.Text)
	}
	return nil, err
}

// change has the surgeon publish other words on weight bearing than those in force.
func (s *speaker) change(speakerRequest) (any, error) {
	history, err := s.surgeon.History(context.Background(), patientID, weightTopic)
	if err == nil {
		err = s.surgeon.Refresh(patientID)
	}
	if err != nil {
		return nil, err
	}
	_, err = s.surgeon.Publish(patientID, weightTopic, otherWeight(history[0].Text))
	return nil, err
}

func otherWeight(inForce string) string {
	if inForce == partialWeight {
		return "Full weight-bearing as tolerated."
	}
	return partialWeight
}

// listen ends the stream of the page that was listening, and keeps the way to end the next.
func (s *speaker) listen(hangUp context.CancelFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hangUp()
	s.hangUp = hangUp
}

// streamNotices writes a line with the count of the plugin's notifications, at
// once and whenever it grows. There is one speaker, so a new page ends the last one's stream.
func (s *speaker) streamNotices(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	s.listen(cancel)
	w.Header().Set("Content-Type", "application/x-ndjson")
	for {
		updates, more := s.host.Watch()
		fmt.Fprintln(w, len(updates))
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-more:
		}
	}
}
