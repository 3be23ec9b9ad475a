package dialogue_test

import (
	"testing"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/shared/record"
)

func replacedBy(topic string) func(*record.Claims) {
	return func(c *record.Claims) { c.Action, c.ReplacedBy = record.Withdraw, topic }
}

func whenAsked(c *record.Claims) { c.Tell = record.TellAsked }

// reads checks what a read of one topic says.
func (c *talk) reads(topic, want string) {
	c.t.Helper()
	defer c.TakeTurn()()
	_ = c.Device.View(func(v device.View) {
		reply := c.Compose(v, dialogue.Question{Topic: v.Plan.Topic(topic)})
		if c.serving = reply.Serving; reply.Speech() != want {
			c.t.Errorf("said %s\nwant %s", reply.Speech(), want)
		}
	})
}

const (
	stopWarfarin = "Wait — what I just told you is out of date. I said “Take one.” It has been withdrawn. Your physio withdrew it just now."
	apixaban     = "Instead, follow this instruction about apixaban: “Take two.”"
)

func swap(c *talk) {
	c.Publish("warfarin", "Take one.")
	c.hears("warfarin", "Take one.")
	c.Together(func() {
		c.Write("warfarin", "", replacedBy("apixaban"))
		c.Write("apixaban", "Take two.", whenAsked)
	})
}

func TestTogetherOrNotAtAllWhicheverDrugIsAskedAbout(t *testing.T) {
	for name, ask := range map[string]func(*talk, string){
		"unasked":         func(c *talk, want string) { c.says("", want) },
		"the old":         func(c *talk, want string) { c.says("warfarin", want) },
		"the new":         func(c *talk, want string) { c.says("apixaban", want) },
		"reading the old": func(c *talk, want string) { c.reads("warfarin", want) },
		"reading the new": func(c *talk, want string) { c.reads("apixaban", want) },
	} {
		t.Run(name, func(t *testing.T) {
			inMemory(t, func(c *talk) {
				swap(c)
				ask(c, stopWarfarin+" "+apixaban)
				c.report(heard.Finished)
				c.says("", "")
			})
		})
	}
}

func TestAReplacementThatWasCutShortIsSaidAgainWithItsWithdrawal(t *testing.T) {
	inMemory(t, func(c *talk) {
		swap(c)
		c.says("", stopWarfarin+" "+apixaban)
		c.report(heard.Interrupted)
		c.says("", "Wait — what I told you a moment ago about warfarin is out of date. I said “Take one.” It has been withdrawn. Your physio withdrew it just now. "+apixaban)
	})
}

func TestAReplacementGivenWithAnAnswerIsTakenBackLikeAnyWords(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("warfarin", "Take one.")
		c.Publish("apixaban", "Take two.")
		c.Publish("warfarin", "", replacedBy("apixaban"))
		c.says("", "")
		c.hears("warfarin", "The instruction about warfarin has been withdrawn. "+apixaban)
		c.Publish("apixaban", "", replacedBy(""))
		c.hears("", "Wait — what I told you a moment ago about apixaban is out of date. I said “Take two.” It has been withdrawn and not replaced. Your physio withdrew it just now. Ask your care team what to do now.")
		c.says("warfarin", "The instruction about warfarin has been withdrawn. Ask your care team what to do now.")
	})
}

func TestASetHasOneStopAndBringsItsNewTopics(t *testing.T) {
	inMemory(t, func(c *talk) {
		for _, topic := range []string{"diet", "stairs", "walking"} {
			c.Publish(topic, "Old "+topic+".")
			c.hears(topic, "Old "+topic+".")
		}
		c.Together(func() {
			c.Write("walking", "New walking.")
			c.Write("diet", "New diet.")
			c.Write("cream", "New cream.")
			c.Write("driving", "New driving.", whenAsked)
		})
		c.Publish("stairs", "New stairs.")
		const set = "Wait — what I just told you is out of date. I said “Old walking.” Your physio changed it just now: “New walking.” " +
			"What I told you a moment ago about diet is out of date too. I said “Old diet.” Your physio changed it just now: “New diet.” "
		const cream = "A message from your physio about cream: “New cream.”"
		c.reads("diet", set+cream)
		c.report(heard.NotStarted)
		c.hears("", set+"Wait — what I told you a moment ago about stairs is out of date. I said “Old stairs.” Your physio changed it just now: “New stairs.” "+cream)
		c.says("", "")
	})
}

func TestAReplacementThatAlsoChangedIsSaidOnce(t *testing.T) {
	inMemory(t, func(c *talk) {
		c.Publish("apixaban", "Take half.")
		c.hears("apixaban", "Take half.")
		swap(c)
		c.says("", stopWarfarin+" The instruction about apixaban takes its place. "+
			"What I told you a moment ago about apixaban is out of date too. I said “Take half.” Your physio changed it just now: “Take two.”")
	})
}
