package dialogue_test

import (
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/internal/telling"
	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func tell(when record.Tell) func(*record.Claims) { return func(c *record.Claims) { c.Tell = when } }

func withdraw(c *record.Claims) { c.Action = record.Withdraw }

func message(topic, words string) string {
	return "A message from your physio about " + topic + ": “" + words + "”"
}

func (c *talk) urgent(want bool) {
	c.t.Helper()
	_ = c.Device.View(func(v device.View) {
		if got := dialogue.Urgent(v); got != want {
			c.t.Errorf("urgent is %t", got)
		}
	})
}

func TestAnAnnouncementIsOwedUntilItFinishes(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("diet", "Eat.", tell(record.TellAsked))
		c.Publish("sleep", "Nap.")
		c.says("", "")
		c.Publish("walking", "Rest.", tell(record.TellNext))
		c.urgent(false)
		c.says("", message("walking", "Rest."))
		if after, _ := c.Report(c.serving, heard.Interrupted); after.Owed != 1 {
			c.t.Errorf("%d owed after an interruption", after.Owed)
		}
		c.says("walking", message("walking", "Rest."))
		c.report(heard.Finished)
		c.Publish("walking", "Rest.", tell(record.TellNow))
		c.says("", "")
	})
}

func TestAnnouncementsFollowCorrectionsWithTheUrgentFirst(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("sleep", "Nap.")
		c.Publish("walking", "Rest.")
		c.says("walking", "Rest.")
		c.report(heard.Finished)
		c.Publish("diet", "Eat.", tell(record.TellNext))
		c.Publish("ice", "Stop.", tell(record.TellNow))
		c.Publish("walking", "Walk.", tell(record.TellNext))
		c.says("sleep", strings.Join([]string{justChanged, message("ice", "Stop."), message("diet", "Eat."), "Now, about sleep: Nap."}, " "))
	})
}

func TestAnUntoldNowBindsLaterRevisionsAndAToldOneDoesNot(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Rset.", tell(record.TellNow))
		c.Publish("walking", "Rest.", tell(record.TellAsked))
		c.urgent(true)
		c.says("", message("walking", "Rest."))
		c.report(heard.Finished)
		c.Publish("walking", "Walk.")
		c.urgent(false)
		c.Publish("walking", "Walk.", tell(record.TellNow))
		c.urgent(true)
		c.says("", justChanged)
	})
}

func TestAWithdrawalIsAnnouncedAndEndedWordsAreNot(t *testing.T) {
	const withdrawn = "A message from your physio about ice: any instruction you were given about this has been withdrawn"
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Rest.", tell(record.TellNow), func(claims *record.Claims) { claims.EndsAt = time.Now().Add(time.Minute) })
		time.Sleep(time.Hour)
		c.urgent(false)
		c.Publish("ice", "Use ice.")
		c.Publish("ice", "", withdraw, tell(record.TellNow))
		c.says("", withdrawn+" and not replaced. Ask your care team what to do now.")
		c.Abandon(c.serving)
		c.Publish("ice", "Use heat.", withdraw)
		c.says("", withdrawn+", with this note: “Use heat.”")
	})
}

func TestACallOrPlaybackElsewhereSettlesAnAnnouncementAndGivenDoesNot(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.elsewhere(c.Publish("diet", "Eat.", tell(record.TellNow)), true)
		c.elsewhere(c.Publish("ice", "Stop.", tell(record.TellNow)), false)
		r := c.Publish("walking", "Rest.", tell(record.TellNow))
		given := wire.Telling{Run: telling.NewRun(), N: 1, Device: "kitchen", Evidence: wire.EvidenceGiven, Told: wire.Told{Version: 1, Hash: r.Hash, State: record.Active, At: time.Now()}}
		c.Share(wire.Ledger{Topic: r.Topic, Listener: "default", Open: []wire.Telling{given}, Seen: []wire.Mark{{Run: given.Run, N: 1}}, Words: map[record.Hash]string{r.Hash: r.Text}})
		c.says("", message("walking", "Rest."))
	})
}

func TestABacklogCoversOnlyWhatWasWrittenBeforeTheDeviceJoined(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("walking", "Rest.", tell(record.TellNext))
		time.Sleep(time.Minute)
		c.Share(wire.Ledger{Topic: "walking", Listener: "default", Backlog: wire.Backlog{JoinedAt: time.Now(), Told: 1, Heard: 1}})
		c.says("", "")
		c.Publish("walking", "Rest.", tell(record.TellNext))
		c.says("", message("walking", "Rest."))
	})
}
