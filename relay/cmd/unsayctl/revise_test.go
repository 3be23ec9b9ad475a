package main

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unsay/unsay/relay/internal/draft"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// faultyRelay answers as no sound relay can be made to on demand.
type faultyRelay struct {
	tamper   func(*record.Claims)
	answers  []wire.Code // to each post in turn; the last repeats
	receipts []wire.Delivery

	mu     sync.Mutex
	posted []string
}

const (
	stored    wire.Code = "stored"
	replyLost wire.Code = "reply lost"
)

var writtenAt = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

func (f *faultyRelay) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	reply := json.NewEncoder(w)
	switch r.URL.Path {
	case "/v1/patients/ada/preview":
		var d wire.Draft
		_ = json.Unmarshal(body, &d)
		claims, _ := draft.Claims(d, draft.Base{Patient: "ada", Topic: d.Topic, Zone: time.UTC, Now: writtenAt})
		if f.tamper != nil {
			f.tamper(&claims)
		}
		_ = reply.Encode(wire.Preview{Claims: claims})
	case "/v1/patients/ada/receipts":
		_ = reply.Encode(wire.Page[wire.Delivery]{Items: f.receipts})
	default:
		code := f.answers[min(len(f.posted), len(f.answers)-1)]
		f.posted = append(f.posted, string(body))
		switch code {
		case stored:
			_ = reply.Encode(wire.Published{Version: 1, Hash: "mine", WrittenAt: writtenAt})
		case replyLost:
			panic(http.ErrAbortHandler)
		default:
			status := map[wire.Code]int{wire.CodeRateLimited: 429, wire.CodeRevoked: 403, wire.CodeConflict: 409, wire.CodeUnavailable: 503, wire.CodeOutcomeUnknown: 503}[code]
			w.WriteHeader(status)
			_ = reply.Encode(wire.Problem{Status: status, Code: code, Detail: string(code)})
		}
	}
}

// distinct returns the different JWSs posted.
func (f *faultyRelay) distinct() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Compact(slices.Clone(f.posted))
}

func TestPublishResendsTheSameJWSAndIsHonestAboutTheOutcome(t *testing.T) {
	const unknown, no = "may or may not have been published", "Nothing was published."
	for name, test := range map[string]struct {
		answers []wire.Code
		retry   string
		code    int
		log     string
	}{
		"settled in the end":         {[]wire.Code{wire.CodeRateLimited, replyLost, wire.CodeOutcomeUnknown, wire.CodeUnavailable, stored}, "1m", 0, ""},
		"never settled":              {[]wire.Code{wire.CodeOutcomeUnknown}, "200ms", exitUnknown, unknown},
		"lost, then unavailable":     {[]wire.Code{replyLost, wire.CodeUnavailable}, "200ms", exitUnknown, unknown},
		"lost, then revoked":         {[]wire.Code{replyLost, wire.CodeRevoked}, "1m", exitUnknown, unknown},
		"lost, then beaten":          {[]wire.Code{replyLost, wire.CodeConflict}, "1m", exitFailed, no},
		"never more than turned off": {[]wire.Code{wire.CodeRateLimited, wire.CodeUnavailable}, "200ms", exitFailed, no},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			relay := &faultyRelay{answers: test.answers}
			got := ctl(t, joinedTo(t, relay), "", "publish", "ada", "walking", "Rest.", "--retry-for", test.retry)
			if got.code != test.code || !strings.Contains(got.log, test.log) || (got.code == exitFailed) != strings.Contains(got.log, no) || (got.code == 0) != (got.out != "") {
				t.Errorf("%+v", got)
			}
			if n := len(relay.distinct()); n != 1 {
				t.Errorf("%d different revisions were sent", n)
			}
		})
	}
}

func TestOnlyWhatWasTypedIsSigned(t *testing.T) {
	for name, tamper := range map[string]func(*record.Claims){
		"text":     func(c *record.Claims) { c.Text = "Run." },
		"patient":  func(c *record.Claims) { c.Patient = "bob" },
		"topic":    func(c *record.Claims) { c.Topic = "diet" },
		"action":   func(c *record.Claims) { c.Action = record.Withdraw },
		"audience": func(c *record.Claims) { c.Audience = record.User },
		"resolves": func(c *record.Claims) { c.Resolves = []record.Hash{record.HashOf("lost")} },
	} {
		relay := &faultyRelay{tamper: tamper, answers: []wire.Code{stored}}
		if got := ctl(t, joinedTo(t, relay), "", "publish", "ada", "walking", "Rest.", "--audience", "assistant"); got.code != exitFailed || len(relay.distinct()) != 0 {
			t.Errorf("a changed %s was signed: %+v", name, got)
		}
	}
}

func TestTextFromAFileIsSignedAsItsEditorShowedIt(t *testing.T) {
	for stdin, want := range map[string]string{
		"\ufeffRest.\r\nIce it.\r\n":                  "Rest.\nIce it.",
		"\xff\xfe\xbd\x00 \x00a\x00\r\x00\n\x00":      "½ a",
		"Take \xbd a tablet.":                         "",
		strings.Repeat("a", wire.MaxRequestBytes+100): "",
	} {
		relay := &faultyRelay{answers: []wire.Code{stored}}
		got := ctl(t, joinedTo(t, relay), stdin, "publish", "ada", "walking", "-")
		signed, _ := record.Parse(strings.Join(relay.distinct(), ""))
		if signed.Text != want || (got.code == 0) != (want != "") {
			t.Errorf("%.30q was signed as %q: %+v", stdin, signed.Text, got)
		}
	}
}

func TestWaitFollowsItsOwnChangeAndNoOther(t *testing.T) {
	for name, test := range map[string]struct {
		now  wire.Delivery
		code int
	}{
		"re-confirmed by a colleague": {wire.Delivery{Version: 2, Hash: "theirs", ChangedAt: writtenAt}, 0},
		"changed by a colleague":      {wire.Delivery{Version: 2, Hash: "theirs", ChangedAt: writtenAt.Add(time.Millisecond)}, exitNotDelivered},
		"lost in a failover":          {wire.Delivery{Version: 1, Hash: "theirs", ChangedAt: writtenAt}, exitUnknown},
	} {
		test.now.Topic, test.now.Status = "walking", wire.StatusDelivered
		relay := &faultyRelay{answers: []wire.Code{stored}, receipts: []wire.Delivery{test.now}}
		if got := ctl(t, joinedTo(t, relay), "", "publish", "ada", "walking", "Rest.", "--wait"); got.code != test.code {
			t.Errorf("%s: %+v", name, got)
		}
	}
}
