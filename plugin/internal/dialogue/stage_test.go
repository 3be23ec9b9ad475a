package dialogue_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/device/devicetest"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/shared/record"
)

// stage starts some minutes from now. A bubble's clock starts at midnight.
func stage(minutes int, text string) func(*record.Claims) {
	from := time.Now().Add(time.Duration(minutes) * time.Minute).Truncate(time.Second)
	return func(c *record.Claims) {
		c.Stages, c.Needs = append(c.Stages, record.Stage{From: from, Text: text}), []string{record.ClaimStages}
	}
}

func (c *talk) hears(topic, want string) {
	c.t.Helper()
	c.says(topic, want)
	c.report(heard.Finished)
}

func TestAStageIsAPlannedChangeAndNeverEarly(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("steroid", "Take four.", stage(10, "Take three."), stage(20, "take three"), stage(30, "Take two."))
		c.hears("steroid", "Take four.")
		time.Sleep(10*time.Minute - 2*time.Second)
		c.hears("steroid", "Take four.")
		time.Sleep(3 * time.Minute)
		c.hears("", "Wait — what I told you 3 minutes ago about steroid is out of date. I said “Take four.” As your physio planned, it changed 2 minutes ago: “Take three.”")
		time.Sleep(10 * time.Minute)
		c.says("", "")
	})
}

func TestStagesThatWereMissedAreNeverSpoken(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("steroid", "Take four.", stage(10, "Take three."), stage(20, "Take two."))
		c.Publish("cream", "Twice a day.", stage(10, "Once a day."))
		c.hears("steroid", "Take four.")
		time.Sleep(25 * time.Minute)
		c.hears("", "Wait — what I told you 25 minutes ago about steroid is out of date. I said “Take four.” As your physio planned, it changed 5 minutes ago: “Take two.” "+
			"A message from your physio about cream: as planned, the instruction is now “Once a day.”")
		c.says("", "")
	})
}

func TestAStageStartsOfflineAndWakesTheWatchers(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("steroid", "Take four.", stage(10, "Take three."))
		c.hears("steroid", "Take four.")
		c.Silence(true)
		time.Sleep(9*time.Minute + 30*time.Second)
		changed, stop := c.Device.Watch()
		defer stop()
		time.Sleep(31 * time.Second)
		synctest.Wait()
		if len(changed) == 0 {
			t.Error("nobody was woken")
		}
		c.says("steroid", "Wait — what I told you 10 minutes ago about steroid is out of date. I said “Take four.” As your physio planned, it changed just now: “Take three.” "+
			"I couldn’t check for changes just now. I last checked 10 minutes ago, so there may be newer instructions.")
	})
}

func TestAStageThatWasCalledOffWhileTheDeviceWasAwayIsTakenBack(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("steroid", "Take four.", stage(10, "Take three."))
		c.Silence(true)
		c.Write("steroid", "Take four.")
		time.Sleep(11 * time.Minute)
		c.hears("", "A message from your physio about steroid: as planned, the instruction is now “Take three.” "+
			"I couldn’t check for changes just now. I last checked 11 minutes ago, so there may be newer instructions.")
		c.Silence(false)
		time.Sleep(3 * time.Minute)
		c.hears("", "Wait — what I told you 3 minutes ago about steroid is out of date. I said “Take three.” Your physio changed it 14 minutes ago: “Take four.”")
	})
}

func TestAnUntoldStageBindsItsReconfirmation(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("steroid", "Take four.", stage(1, "Take three."))
		time.Sleep(5 * time.Minute)
		c.Publish("steroid", "Take three.")
		c.hears("", "A message from your physio about steroid: as planned, the instruction is now “Take three.”")
		c.says("", "")
	})
}

func TestNobodyIsWokenForAStageAtMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(24*time.Hour - 5*time.Minute)
		relay := devicetest.Start(t)
		relay.Publish("steroid", "Take four.", stage(5, "Take three."))
		time.Sleep(6 * time.Minute)
		_ = relay.Device.View(func(v device.View) {
			topic, morning := v.Plan.Topic("steroid"), v
			morning.Now = v.Now.Add(8 * time.Hour)
			if !dialogue.Resting(v, topic) || dialogue.Resting(morning, topic) {
				t.Error("want it to rest until eight")
			}
			if v.Heard.Asked(v.Now); dialogue.Resting(v, topic) {
				t.Error("it rests during a conversation")
			}
		})
	})
}
