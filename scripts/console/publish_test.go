package console

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
)

func (c *clinic) wantHistory(topic string, newestFirst ...string) {
	c.t.Helper()
	var texts []string
	for _, r := range c.history(topic) {
		texts = append(texts, r.Text)
	}
	if !slices.Equal(texts, newestFirst) {
		c.t.Errorf("the relay holds %q, want %q", texts, newestFirst)
	}
}

// rewriting edits the relay's answers to paths with this suffix.
func rewriting(suffix string, edit func(string) string) meddler {
	return func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if !strings.HasSuffix(r.URL.Path, suffix) {
			relay.ServeHTTP(w, r)
			return
		}
		answer := httptest.NewRecorder()
		relay.ServeHTTP(answer, r)
		w.WriteHeader(answer.Code)
		_, _ = io.WriteString(w, edit(answer.Body.String()))
	}
}

func TestABlockedDoseIsFixedOrOverriddenForThoseWordsAlone(t *testing.T) {
	c := newClinic(t)
	b := c.physio()
	b.click("New instruction")
	b.see("Write a topic and an instruction first.")
	b.inspect("edit-empty")
	b.fill("Topic", "Pain relief")
	b.click("At the next chance")
	b.fill("Instruction", "Take 5.0 mg of oxycodone at night.")
	b.seeIn(".notice.danger", "Blocked", "5.0 mg", "Fix:", "5 mg")
	b.seeIn(".sign", whoSheIs, "Fix the blocked wording")
	b.inspect("edit-blocked")
	b.press("Sign and publish")

	b.click("I have read the warnings")
	b.see("Signed in this browser as Your physio")
	b.fill("Instruction", "Take .5 mg of oxycodone at night.")
	b.see("0.5 mg", "Fix the blocked wording")

	b.fill("Instruction", "Take 5 mg of oxycodone at night.")
	b.fill("Review by", "03/04/2099")
	b.see("Could not preview this", "ambiguous")
	b.inspect("edit-bad-date")
	b.fill("Review by", "3 Apr 2099")
	b.click("Sign and publish")
	b.seeIn(card("pain_relief"), "Version 1 is published.", "Review by 3 April 2099", "No device")

	b.click("Change")
	b.fill("Instruction", "Take 1/2 a tablet at night.")
	b.click("I have read the warnings")
	b.click("Sign and publish")
	b.seeIn(card("pain_relief"), "Version 2 is published.", "Review by 3 April 2099")
	c.wantHistory("pain_relief", "Take 1/2 a tablet at night.", "Take 5 mg of oxycodone at night.")
}

func TestAConflictShowsTheOtherAuthorsWordsAndKeepsTheDraft(t *testing.T) {
	const theirs, theirsAgain = "No weight on the operated leg.", "Toe-touch weight-bearing."
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.physio()
	b.click("Change")
	b.fill("Instruction", full)
	c.publish(weight, theirs)
	b.seeIn(".sign", "Your surgeon changed this", theirs, "Read the other change first.")
	b.inspect("edit-conflict")
	b.press("Sign and publish")
	b.click("I have read this")

	// This time the surgeon gets in between the signature and the relay.
	var once sync.Once
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/revisions") {
			once.Do(func() {
				if _, err := c.surgeon.Publish(patientID, weight, theirsAgain); err != nil {
					t.Error(err)
				}
			})
		}
		relay.ServeHTTP(w, r)
	})
	b.click("Sign and publish")
	b.seeIn(".sign", "Your surgeon changed this", theirsAgain)

	b.click("Care plan")
	b.see("You have a draft that is not published")
	b.click("Open the draft")
	b.click("I have read this")
	if draft := b.value("Instruction"); draft != full {
		t.Errorf("the draft is now %q", draft)
	}
	b.click("Sign and publish")
	b.see("Version 4 is published.")
	c.wantHistory(weight, full, theirsAgain, theirs, partial)
}

func TestOnlyAPreviewOfWhatIsInTheBoxCanBeSigned(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.physio()
	b.click("Change")
	b.fill("Instruction", "No weight on the operated leg.")
	b.seeIn(".preview", "No weight on the operated leg.")

	held, release := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() { close(held) })
	c.meddle(func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/preview") {
			hold()
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		relay.ServeHTTP(w, r)
	})
	b.fill("Instruction", full)
	<-held
	b.press("Sign and publish")
	b.see("Checking these words…")

	c.meddle(rewriting("/preview", func(body string) string { return strings.ReplaceAll(body, "Full weight", "Non weight") }))
	close(release)
	b.see("does not match what you typed")
	b.press("Sign and publish")

	c.meddle(nil)
	b.click("Sign and publish")
	b.see("Version 2 is published.")
	c.wantHistory(weight, full, partial)
}

func TestALostReplyResendsTheSameSignature(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.physio()
	var sent sync.Map
	losing := func(lose bool) meddler {
		return func(w http.ResponseWriter, r *http.Request, relay http.Handler) {
			if strings.HasSuffix(r.URL.Path, "/revisions") {
				jws, _ := io.ReadAll(r.Body)
				sent.Store(string(jws), true)
				r.Body = io.NopCloser(bytes.NewReader(jws))
				if lose {
					relay.ServeHTTP(httptest.NewRecorder(), r)
					panic(http.ErrAbortHandler)
				}
			}
			relay.ServeHTTP(w, r)
		}
	}
	c.meddle(losing(true))
	b.click("Change")
	b.fill("Instruction", full)
	b.click("Sign and publish")
	b.see("It is not known whether this was published")
	b.inspect("edit-unknown")
	c.meddle(losing(false))
	b.click("Send it again")
	b.see("Version 2 is published.")
	c.wantHistory(weight, full, partial)
	signatures := 0
	for range sent.Range {
		signatures++
	}
	if signatures != 1 {
		t.Errorf("the browser sent %d different signatures", signatures)
	}
}

func TestReconfirmingInterruptsNobodyAndWithdrawingCorrects(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial, rig.StaleAfter(time.Now().Add(-time.Hour)))
	host, _ := c.speaker("Kitchen speaker")
	host.Ask(weight)
	b := c.physio()
	b.seeIn(card(weight), "Review due", "Given to the assistant")
	b.lacks("heard", "Played")

	b.click("Re-confirm")
	b.see("interrupts nobody")
	b.inspect("confirm")
	b.click("Sign and re-confirm")
	b.see("Version 2 is published.")
	b.lacks("Review due")
	if said := host.Sync(); len(said) > 0 {
		t.Errorf("a re-confirmation retracted: %v", said)
	}

	b.click("Withdraw")
	b.fill("What to do in the meantime", "Rest the leg until I call.")
	b.seeIn(".retraction", partial, "Rest the leg until I call.")
	b.inspect("withdraw")
	previewed := b.text(".retraction")
	b.click("Sign and withdraw")
	b.seeIn(card(weight), "Withdrawn. In the meantime", "Rest the leg until I call.")
	if said := host.Sync(); len(said) != 1 || ageless(said[0].Retraction) != ageless(previewed) {
		t.Errorf("the preview was %q, and the plugin said %v", previewed, said)
	}
	if r := c.history(weight)[0]; r.Action != record.Withdraw {
		t.Errorf("the latest revision is a %s", r.Action)
	}
}

func TestAChangeCanBeMadeByKeyboardAlone(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.physio()
	tabTo := func(name string) {
		t.Helper()
		for range 20 {
			b.do(chromedp.KeyEvent(kb.Tab))
			if eval[bool](b, `const e = doc.activeElement; return (e.labels?.[0] ?? e).textContent.startsWith(args[0])`, name) {
				return
			}
		}
		t.Fatalf("Tab never reached %q", name)
	}
	tabTo("Change")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.seeIn(":focus", "Change: Weight bearing")
	tabTo("Instruction")
	b.do(chromedp.KeyEvent(kb.End), chromedp.KeyEvent(" Use a frame."))
	b.see("Signed in this browser")
	tabTo("Review by")
	b.do(chromedp.KeyEvent(kb.Enter)) // must not publish
	tabTo("Sign and publish")
	c.wantHistory(weight, partial)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.see("Version 2 is published.")
	b.seeIn("h2:focus", "Weight bearing")
	c.wantHistory(weight, partial+" Use a frame.", partial)
}

func TestMarkupStaysTextEverywhere(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><b>bold</b>&amp;`
	c := newClinic(t, "--overdue-after", "1s")
	b := c.admin()
	plain := func(want ...string) {
		t.Helper()
		b.see(append(want, markup)...)
		if n := eval[int](b, `return doc.querySelectorAll("b, img[src=x]").length`); n > 0 {
			t.Fatalf("%d elements were made of users' text on the page with %q", n, want)
		}
	}
	b.click("Patients")
	b.click("Add a patient")
	b.fill("Full name", "Name "+markup)
	b.fill("ID", "mallory")
	b.click("Add this patient")
	b.click("Publish from this browser")
	b.fill("What the patient calls you", "Author "+markup)
	b.click("Become an author")
	b.click("Devices")
	b.click("Invite a device")
	b.fill("Name of the device", "Device "+markup)
	b.click("The patient’s")
	b.click("Make the invite")
	plain("Invite for Device " + markup)
	home := t.TempDir()
	rigtest.Check(t, rig.Join(home, c.direct(b.value("Invite link"))))
	b.click("Done")
	plain("Device "+markup, "Author "+markup)

	b.click("Care plan")
	b.click("New instruction")
	b.fill("Topic", "Walking")
	b.click("At the next chance")
	b.fill("Instruction", "Words "+markup)
	b.seeIn(".preview", "Words "+markup, "Device "+markup)
	plain()
	if strings.Contains(b.text(".editor"), "Blocked") {
		b.click("I have read the warnings")
	}
	b.click("Sign and publish")
	plain("is published", "Overdue")
	b.click("Patients")
	plain("1 change overdue")
	b.click("Worklist")
	plain("Words " + markup)
	b.click("Name ")
	b.click("I told them myself")
	b.fill("Note", "Note "+markup)
	b.click("Mark as handled")
	plain("Note "+markup, "Words "+markup, "Device "+markup)
	for _, page := range [][2]string{
		{"History", "History: Walking"}, {"Print", "Follow these"}, {"Check records", "Each revision"}, {"Name ", "nothing altered"},
		{"Devices", "Devices and authors"}, {"Read their audit trail", "By Author"}, {"People and devices", "Admins"}, {"This browser", "Author:"},
	} {
		b.click(page[0])
		plain(page[1])
	}
}
