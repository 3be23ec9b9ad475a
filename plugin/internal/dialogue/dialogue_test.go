package dialogue_test

import (
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/device/devicetest"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

type talk struct {
	*devicetest.Relay
	*dialogue.Dialogue
	t       *testing.T
	serving string
}

func inMemory(t *testing.T, test func(*talk)) {
	synctest.Test(t, func(t *testing.T) {
		relay := devicetest.Start(t)
		test(&talk{Relay: relay, Dialogue: dialogue.New(relay.Device), t: t})
	})
}

// says checks the answer about a topic, or with none what is said unasked.
func (c *talk) says(topic, want string) {
	c.t.Helper()
	defer c.TakeTurn()()
	c.Device.Confirm(c.t.Context())
	err := c.Device.View(func(v device.View) {
		reply := c.Compose(v, dialogue.Question{Topic: v.Plan.Topic(topic), All: true})
		if c.serving = reply.Serving; reply.Speech() != want {
			c.t.Errorf("said %s\nwant %s", reply.Speech(), want)
		}
	})
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *talk) report(outcome heard.Outcome) {
	c.t.Helper()
	if _, err := c.Report(c.serving, outcome); err != nil {
		c.t.Fatal(err)
	}
}

// ledger returns the last that the relay was sent.
func (c *talk) ledger() (l wire.Ledger) {
	for _, r := range c.Receipts() {
		if r.Ledger != nil {
			l = *r.Ledger
		}
	}
	return l
}

func (c *talk) settled(t wire.Telling) bool {
	l := c.ledger()
	for _, open := range l.Open {
		if open.Run == t.Run && open.N == t.N {
			return false
		}
	}
	return telling.Seen(l.Seen).Covers(t.Run, t.N)
}

// elsewhere shares a telling of r by another room, or by telephone.
func (c *talk) elsewhere(r record.Revision, call bool) wire.Telling {
	t := wire.Telling{Run: telling.NewRun(), N: 1, Call: call, Told: wire.Told{Version: r.Version, Hash: r.Hash, State: record.Active, At: time.Now()}}
	if !call {
		t.Device, t.Evidence = "kitchen", wire.EvidencePlayed
	}
	c.Share(wire.Ledger{Topic: r.Topic, Listener: "default", Open: []wire.Telling{t}, Seen: []wire.Mark{{Run: t.Run, N: 1}}, Words: map[record.Hash]string{r.Hash: r.Text}})
	return t
}

const (
	justChanged = "Wait — what I just told you is out of date. I said “Rest.” Your physio changed it just now: “Walk.”"
	changed     = "Wait — what I told you a moment ago about walking is out of date. I said “Rest.” Your physio changed it just now: “Walk.”"
)

func TestNeverMissedAfterDays(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Rest.")
		c.says("walking", "Rest.")
		c.report(heard.Finished)
		time.Sleep(3 * time.Hour)
		c.Publish("walking", "Walk.")
		time.Sleep(time.Hour)
		c.says("", "Wait — what I told you 4 hours ago about walking is out of date. I said “Rest.” Your physio changed it 1 hour ago: “Walk.”")
		c.report(heard.Finished)
		c.says("", "")
	})
}

func TestOnceUnlessTheReplyIsReopened(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Rest.")
		c.says("walking", "Rest.")
		c.AssumeFinished(c.serving)
		first := c.ledger().Open[0]
		c.Publish("walking", "Walk.")
		c.says("", justChanged)
		reopen := c.AssumeFinished(c.serving)
		c.says("", "")
		if !c.settled(first) {
			c.t.Error("the relay was not told that the first words are settled")
		}
		reopen()
		if open := c.ledger().Open; len(open) != 2 || open[0].Hash != first.Hash || open[0].Run == first.Run || open[1].Evidence != "" {
			c.t.Errorf("the relay, which has settled them, would not take them back: %+v", open)
		}
		c.says("", changed)
	})
}

func TestOnlyWhatWasToldLeavesOutAnAbandonedReply(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Rest.")
		c.says("walking", "Rest.")
		c.Abandon(c.serving)
		c.Publish("walking", "Walk.")
		c.says("walking", "Walk.")
	})
}

func TestDeliveredMeansToldAReplySettlesOnlyWhatItKnewOf(t *testing.T) {
	inMemory(t, func(c *talk) {
		rest := c.Publish("walking", "Rest.")
		c.Publish("walking", "Walk.")
		c.says("walking", "Walk.")
		late := c.elsewhere(rest, false) // while the answer is playing
		if c.report(heard.Finished); c.settled(late) {
			c.t.Error("settled by a reply that did not take it back")
		}
		c.says("", changed)
		if c.report(heard.Finished); !c.settled(late) {
			c.t.Error("not settled by the retraction")
		}
	})
}

func TestNeverBackwardsOnWordsThatAnotherRoomHadFirst(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Sit.")
		c.elsewhere(c.Write("walking", "Rest."), false)
		_ = c.Device.View(func(v device.View) {
			if owed := dialogue.Due(v); len(owed) > 0 {
				c.t.Error("it would take back words newer than its own")
			}
		})
		c.Write("walking", "Walk.")
		c.says("", changed)
	})
}

func TestOnlyWhatWasToldByTelephoneIsNotClaimed(t *testing.T) {
	inMemory(t, func(c *talk) {
		call := c.elsewhere(c.Publish("walking", "Rest."), true)
		c.says("", "")
		c.Publish("walking", "Walk.")
		c.says("", strings.NewReplacer("I told you", "your care team told you", "I said", "Your care team told you").Replace(changed))
		if c.AssumeFinished(c.serving); !c.settled(call) {
			c.t.Error("a host that reports nothing could never settle a call")
		}
	})
}

func TestDeliveredMeansToldAFileThatGoesBackSettlesNothing(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Rest.")
		c.says("walking", "Rest.")
		c.report(heard.Finished)
		c.Publish("walking", "Walk.")
		c.Receipts()
		path := c.Device.Home.Path("state.log")
		image, _ := os.ReadFile(path)
		c.says("", justChanged)
		c.report(heard.Finished)
		lost := c.ledger().Open[0]

		if err := os.WriteFile(path, image, 0o600); err != nil {
			c.t.Fatal(err)
		}
		c.Publish("walking", "Sit.")
		c.says("", strings.Replace(justChanged, "Walk.", "Sit.", 1))
		if c.report(heard.Finished); c.settled(lost) {
			c.t.Error("words that the device has forgotten count as taken back")
		}
	})
}
