package main

import (
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

const (
	topicsEach = 10
	mostRows   = 50
	// authorsEach is how many patients each seeded author has.
	authorsEach = 20
)

// caseload is a relay of its own, whose patients have each been told all of their topics.
type caseload struct {
	*relaySystem
	size, waiting int
}

// restart gives Redis this appendfsync, and starts the relay anew with these variables.
func (c *caseload) restart(syncs string, env ...string) error {
	if err := c.store.Do("CONFIG", "SET", "appendfsync", syncs).Err(); err != nil {
		return err
	}
	c.node.Env = env
	return c.node.Restart()
}

// grow adds patients up to size, of whom the first few miss a change, and waits for their
// index. It trades durability and memory for speed, so restart before measuring.
func (c *caseload) grow(size int) error {
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	if err := c.restart("no", "GOGC=1000"); err != nil {
		return err
	}
	from := c.size
	c.size = size
	if err := each((size-from+authorsEach-1)/authorsEach, writers, func(group int) error {
		first := from + group*authorsEach
		var ids []string
		for i := first; i < min(first+authorsEach, size); i++ {
			ids = append(ids, fmt.Sprint("case", i))
			if err := c.clinic.AddPatient(ids[len(ids)-1]); err != nil {
				return err
			}
		}
		author, err := c.clinic.NewAuthor("Your physio", ids...)
		for i := 0; err == nil && i < len(ids); i++ {
			if err = c.tellAll(author, ids[i]); err == nil && first+i < c.waiting {
				_, err = author.Publish(ids[i], "topic_a", instruction())
			}
		}
		return err
	}); err != nil {
		return err
	}
	return c.settle()
}

// tellAll writes a patient's plan, and has a device report that it played each topic.
func (c *caseload) tellAll(author *rig.Author, patient string) error {
	device, err := c.clinic.NewDevice("Speaker", patient, false)
	if err != nil {
		return err
	}
	frame := wire.Frame{Type: wire.FrameReceipts, ID: 1}
	for i := range topicsEach {
		name := "topic_" + string(rune('a'+i))
		w, err := author.Publish(patient, name, instruction())
		if err != nil {
			return err
		}
		frame.Receipts = append(frame.Receipts, played(w, int64(i+1)))
	}
	conn, err := dialSocket(c.url()+"/v1/stream", http.Header{"Authorization": {"Bearer " + device.Token}, "Sec-WebSocket-Protocol": {wire.Subprotocol}})
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(rig.Patience))
	var answer struct{ Type wire.FrameType }
	for err = conn.WriteJSON(frame); err == nil && answer.Type != wire.FrameAck; {
		err = conn.ReadJSON(&answer)
	}
	return err
}

func played(w rig.Written, seq int64) wire.Receipt {
	told := wire.Told{Version: w.Version, Hash: w.Hash, State: record.Active, At: time.Now().UTC()}
	return wire.Receipt{Topic: w.Claims.Topic, Version: w.Version, Hash: w.Hash, Listener: "default", Seq: seq, State: wire.Played, At: told.At, Told: []wire.Told{told}}
}
