package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func TestLimitsOnAnInstruction(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	longest := strings.Repeat("𝒜", record.MaxTextLength) // four bytes each: the limit is in characters
	wantWords(t, s.tell(walking, longest), longest)

	for _, text := range []string{longest + "a", "Rest.\x1b[2J", "Take \u202e21 tablets.", "Rest.\r", "", " . "} {
		wantInvalid(t, errorOf(s.Author.Publish(s.ID, walking, text)), "text")
	}
	for _, topic := range []string{"Walking", "a/b", "_a", strings.Repeat("a", 65)} {
		wantInvalid(t, errorOf(s.Author.Publish(s.ID, topic, toTheGate)), "topic")
	}
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		problem := wantInvalid(t, errorOf(s.Author.Publish(s.ID, walking, toTheGate, func(c *record.Claims) { c.IssuedAt = time.Now().Add(skew).Unix() })), "iat")
		if !regexp.MustCompile(`hour|minute|\dm`).MatchString(problem.Detail) {
			t.Errorf("the refusal does not name the difference: %s", problem.Detail)
		}
	}
	wording := wantProblem(t, errorOf(s.Author.Publish(s.ID, walking, "Take .5 mg.")), http.StatusUnprocessableEntity)
	if wording.Code != wire.CodeWording || len(wording.Findings) == 0 {
		t.Errorf("want findings, got %+v", wording)
	}
	post := func(body string) error { return errorOf(s.Author.Client.Publish(t.Context(), s.ID, body)) }
	wantProblem(t, post(strings.Repeat("a", wire.MaxRequestBytes+1)), http.StatusRequestEntityTooLarge)
	wantProblem(t, post(`{"text": "Rest."}`), http.StatusBadRequest, http.StatusUnprocessableEntity)

	wantEqual(t, "the version after all that", s.ask(walking).Version, 1)
}

func TestLimitOnTopicsLeavesTheOthersWritable(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Modern)
	s.tell(walking, toTheGate)
	for i := range 199 {
		s.Publish(fmt.Sprint("topic_", i), keepItDry)
	}
	wantInOrder(t, wantInvalid(t, errorOf(s.Author.Publish(s.ID, "one_more", keepItDry)), "topic").Detail, "200")
	s.Publish(walking, toTheShop)
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)

	// A new device catches up on them all.
	topics, _ := s.start(rig.HostConfig{Home: s.Enrol(nil)}).call("list_topics", nil).Structured["topics"].([]any)
	wantEqual(t, "the number of topics", len(topics), 200)
}

func TestLimitOnWritesIsPerMember(t *testing.T) {
	t.Parallel()
	_, p := ownPatient(t, rig.RelayConfig{Flags: []string{"--write-rate", "1", "--write-burst", "5"}})
	var refused rig.Written
	var err error
	for i := 0; err == nil && i < 200; i++ {
		refused, err = p.Author.Publish(p.ID, walking, fmt.Sprintf("Walk for %d minutes.", i+2))
	}
	wantEqual(t, "the code", wantProblem(t, err, http.StatusTooManyRequests).Code, wire.CodeRateLimited)
	if refused.Claims.Version <= 5 {
		t.Errorf("write %d was refused, inside the burst", refused.Claims.Version)
	}
	nurse := rigtest.Must(p.Clinic.NewAuthor("Your nurse", p.ID))(t)
	rigtest.Must(nurse.Publish(p.ID, woundCare, keepItDry))(t)

	rigtest.Until(t, "the same write to be accepted", func() bool {
		refused, err = p.Author.Post(refused)
		return err == nil
	})
	wantStored(t, p, refused)
}

func TestLimitOnAnMCPLineLosesNoCorrection(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newRawScene(t, era)
		s.Publish(walking, toTheGate)
		s.call(askWalking)
		s.Publish(walking, toTheShop)

		_, tooLong := s.raw.Request("tools/call", toolParams("get_instruction", map[string]any{"topic": strings.Repeat("a", 1<<20)}))
		for _, line := range []string{tooLong, "not JSON", `[]`} {
			from := len(s.raw.Lines())
			rigtest.Check(t, s.raw.Send(line))
			rigtest.Must(s.raw.AwaitMessage("a refusal", from, func(m rig.Message) bool { return m.Error != nil }))(t)
		}
		reply, _ := s.call(listTopics)
		s.wantChange(reply, walking, toTheGate, toTheShop)
	})
}

func TestTheRelayDescribesItsRoutes(t *testing.T) {
	t.Parallel()
	relay, _ := commonRelay(t)
	response, err := http.Get(relay.URL + "/openapi.json")
	rigtest.Check(t, err)
	defer response.Body.Close()
	var document struct{ Paths map[string]any }
	rigtest.Check(t, json.NewDecoder(response.Body).Decode(&document))
	for _, route := range []string{
		"join", "invites", "members", "patients", "overdue", "stream", "patients/{id}/revisions", "patients/{id}/preview",
		"patients/{id}/plan", "patients/{id}/topics/{topic}", "patients/{id}/changes", "patients/{id}/receipts", "patients/{id}/verify",
	} {
		if document.Paths["/v1/"+route] == nil {
			t.Errorf("/v1/%s is not described", route)
		}
	}
}
