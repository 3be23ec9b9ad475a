package console

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
)

const prednisolone = "prednisolone"

func daily(mg int) string { return fmt.Sprintf("Take %d mg with breakfast.", mg) }

func march(day int) time.Time { return time.Date(2099, time.March, day, 0, 0, 0, 0, time.UTC) }

func stepTo(mg, day int) record.Stage { return record.Stage{From: march(day), Text: daily(mg)} }

func tapering(stages ...record.Stage) rig.Option {
	return func(c *record.Claims) { c.Stages, c.Needs = stages, []string{record.ClaimStages} }
}

func (b *tab) addStage(n int, from, text string) {
	b.t.Helper()
	b.click("Add a stage")
	b.fill(fmt.Sprintf("Stage %d starts", n), from)
	b.fill(fmt.Sprintf("Stage %d words", n), text)
}

func (c *clinic) wantTaper(text string, stages ...record.Stage) {
	c.t.Helper()
	r := c.history(prednisolone)[0]
	if r.Text != text || !slices.EqualFunc(r.Stages, stages, func(a, b record.Stage) bool { return a.From.Equal(b.From) && a.Text == b.Text }) {
		c.t.Errorf("the relay holds %q then %v, want %q then %v", r.Text, r.Stages, text, stages)
	}
}

func TestStagesAreAddedChangedAndRemovedWithAPreviewOfEachDay(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	b.click("New instruction")
	b.fill("Topic", "Prednisolone")
	b.fill("Instruction", daily(40))
	b.click("At the next chance")
	b.addStage(1, "15 Mar 2099", daily(20))
	b.click("Insert before stage 1")
	b.seeIn(".sign", "Give each stage a start and its words")
	b.fill("Stage 1 words", daily(30))
	b.fill("Stage 1 starts", "03/04/2099")
	b.seeOnScreen("is ambiguous")
	b.seeIn(".sign", "“Stage 1 starts”")
	b.fill("Stage 1 starts", "8 Mar 2099")
	b.fill("Stage 2 words", "Take 20.0 mg with breakfast.")
	b.seeIn(".stages + div", "Blocked", "20.0 mg")
	b.fill("Stage 2 words", daily(20))
	b.seeIn(".preview .later", "From 8 March 2099", "From 15 March 2099", daily(20), "Said as it starts")
	b.seeIn(".preview .later .speech", daily(30), daily(20))
	b.inspect("edit-stages")
	b.click("Sign and publish")
	b.see("Version 1 is published.")
	c.wantTaper(daily(40), stepTo(30, 8), stepTo(20, 15))

	b.edit(prednisolone, "edit")
	b.fill("Stage 2 words", daily(10))
	b.seeIn(".changes", daily(10))
	b.click("Remove stage 1")
	b.seeIn(".changes", "Stage from 8 March 2099 was "+daily(30)+" now Removed", "Stage from 15 March 2099 was "+daily(20)+" now "+daily(10))
	b.click("Sign and publish")
	b.see("Version 2 is published.")
	c.wantTaper(daily(40), stepTo(10, 15))
}

func TestFutureStagesAreKeptOrDroppedOnlyKnowingly(t *testing.T) {
	c := newClinic(t)
	c.publish(prednisolone, daily(40), tapering(stepTo(30, 8), stepTo(20, 15)))
	b := c.editing(prednisolone, "confirm")
	b.seeIn(".present", "From 8 March 2099")
	b.click("Sign and re-confirm")
	b.see("Version 2 is published.")
	c.wantTaper(daily(40), stepTo(30, 8), stepTo(20, 15))

	b.edit(prednisolone, "withdraw")
	b.seeIn(".changes", "Stage from 8 March 2099 was "+daily(30)+" now Removed")
	b.seeIn(".signing", "stages removed")

	b.edit(prednisolone, "edit")
	b.fill("Instruction", daily(35))
	b.seeIn(".sign", "Later stages would replace your new words")
	b.press("Sign and publish")
	b.seeOnScreen("Keep these stages")
	b.click("Keep these stages")
	b.click("Sign and publish")
	b.see("Version 3 is published.")
	c.wantTaper(daily(35), stepTo(30, 8), stepTo(20, 15))

	b.edit(prednisolone, "edit")
	b.click("Remove all stages")
	b.seeIn(".signing", "Changes: stages removed.")
	b.click("Sign and publish")
	b.see("Version 4 is published.")
	c.wantTaper(daily(35))
}

func TestUntouchedStagesFollowAColleague(t *testing.T) {
	c := newClinic(t)
	c.publish(prednisolone, daily(40), tapering(stepTo(30, 8), stepTo(20, 15)))
	b := c.editing(prednisolone, "edit")
	b.fill("Stage 2 words", daily(15))
	theirs := c.editing(prednisolone, "edit")
	theirs.fill("Stage 1 words", daily(25))
	theirs.seeIn(".changes", daily(25))
	theirs.addStage(3, "22 Mar 2099", daily(5))
	theirs.click("Sign and publish")
	b.seeIn(".sign .notice", "Stage from 8 March 2099 was "+daily(30)+" now "+daily(25), "Stage from 22 March 2099 now "+daily(5))
	b.lacks("overrules")
	b.click("I have read this")
	b.click("Sign and publish")
	b.see("Version 3 is published.")
	c.wantTaper(daily(40), stepTo(25, 8), stepTo(15, 15), stepTo(5, 22))
}

func TestAStageThatStartsUnderTheEditorIsLikeAColleaguesChange(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	// The page is held at the first stage, so that no slow machine can miss it.
	c.meddle(rewriting("/plan", func(body string) string {
		return strings.NewReplacer(`"stage":1,`, "", `"text":"`+daily(30)+`","stages"`, `"text":"`+daily(40)+`","stages"`).Replace(body)
	}))
	c.publish(prednisolone, daily(40), tapering(record.Stage{From: time.Now().Add(3 * time.Second).Truncate(time.Second), Text: daily(30)}, stepTo(20, 15)))
	b.edit(prednisolone, "edit")
	b.fill("End date", "20 Mar 2099")
	b.seeIn(".sign", "A planned stage started while you were writing", "was "+daily(40)+" now "+daily(30))
	b.inspect("edit-stage-started")
	b.click("I have read this")
	b.click("Sign and publish")
	b.see("Version 2 is published.")
	c.wantTaper(daily(30), stepTo(20, 15))
}

func TestResolveKeepsTheLostVersionsStages(t *testing.T) {
	c := newClinic(t)
	c.publish(prednisolone, daily(40))
	host, _ := c.speaker("Kitchen speaker")
	b := c.physio()
	c.losing(host, func() { c.publish(prednisolone, daily(40), tapering(stepTo(30, 8))) })
	b.click("Resolve")
	b.seeIn(".editor .notice.danger", "From 8 March 2099", daily(30))
	b.click("I have compared both")
	b.click("Sign and publish")
	b.see("is published.")
	c.wantTaper(daily(40), stepTo(30, 8))
}

func TestAWithdrawalNamesItsReplacement(t *testing.T) {
	const apixaban = "Take 5 mg of apixaban twice a day."
	c := newClinic(t)
	c.publish("warfarin", "Take 3 mg of warfarin at six.")
	c.publish("apixaban", apixaban)
	c.publish("hearing", "Deaf in the left ear.", rig.Internal)
	c.publish("aspirin", "Take one a day.")
	rigtest.Must(c.surgeon.Withdraw(patientID, "aspirin", ""))(t)
	host, _ := c.speaker("Kitchen speaker")
	host.Ask("warfarin")
	b := c.editing("warfarin", "withdraw")
	b.wantLink(".editor", c.url+"/#/patients/"+patientID+"/admit")
	if offered := b.text("select"); offered != "Nothing Apixaban" {
		t.Errorf("the choices are %q", offered)
	}
	eval[bool](b, `const list = doc.querySelector("select"); list.value = "apixaban"; return list.dispatchEvent(new Event("input", { bubbles: true }))`)
	b.seeIn(".changes", "Replaced by now Apixaban")
	b.seeIn(".retraction", apixaban)
	b.inspect("withdraw-replaced")
	b.click("Sign and withdraw")
	b.see("Version 2 is published.")
	if said := fmt.Sprint(host.Sync()); c.history("warfarin")[0].ReplacedBy != "apixaban" || !strings.Contains(said, apixaban) {
		t.Errorf("the patient heard %s", said)
	}
}
