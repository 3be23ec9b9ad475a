package server_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unsay/unsay/plugin/internal/dialogue"
)

// A second notification would make the host cut off the retraction that the first began.
func TestAChangeDuringASubscriptionIsNotifiedOnce(t *testing.T) {
	const list = `{"jsonrpc":"2.0","id":2,"method":"resources/list"}`
	subscribe := fmt.Sprintf(`{"jsonrpc":"2.0","id":"s","method":"resources/subscribe","params":{"uri":%q}}`, dialogue.CorrectionsURI)
	for name, moment := range map[string]string{"before the reply": "list_changed", "with the reply": `"id":"s"`} {
		t.Run(name, func(t *testing.T) {
			inSession(t, "2025-11-25", func(h *host) {
				h.send(notified)
				h.Publish("walking", "Rest.")
				h.send(ask)
				h.send(list)
				h.Publish("diet", "Eat well.")
				notifications := 0
				h.reads = func(message string) {
					if strings.Contains(message, moment) {
						h.Publish("walking", "Walk.")
					}
					notifications += strings.Count(message, `"uri":"`+dialogue.CorrectionsURI+`"}`)
				}
				h.send(subscribe)
				h.send(list) // as the session's own loop would
				if notifications != 1 {
					t.Errorf("got %d notifications of one correction", notifications)
				}
			})
		})
	}
}
