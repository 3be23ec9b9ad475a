package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

const outOfDate = "this page may be out of date"

// silence makes the relay take requests and never answer them.
func (c *clinic) silence() {
	c.meddle(func(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() })
}

// hide tells the page that its tab is hidden.
func (b *tab) hide() {
	b.t.Helper()
	eval[bool](b, `Object.defineProperty(doc, "hidden", { value: true, configurable: true }); return doc.dispatchEvent(new Event("visibilitychange"))`)
}

// later is script that moves the wall clock on by args[0] seconds and no other clock, as a sleep does.
const later = `const clock = Date.now; Date.now = () => clock() + args[0] * 1000;`

// comeBack shows the tab again after an absence, and returns the first thing that the page would paint.
func (b *tab) comeBack(seconds int) string {
	b.t.Helper()
	return eval[string](b, later+textOf+`delete doc.hidden; doc.dispatchEvent(new Event("visibilitychange")); return text("body")`, seconds)
}

func (b *tab) wantNoticeInView() {
	b.t.Helper()
	for _, top := range []int{0, 1e6} {
		if !eval[bool](b, `scrollTo(0, args[0]);
			const notice = doc.querySelector("#freshness"), box = notice.getBoundingClientRect();
			return box.top >= innerHeight / 2 && box.bottom <= innerHeight + 1 && notice.contains(doc.elementFromPoint(50, box.top + 10))`, top) {
			b.t.Errorf("scrolled to %d, the notice is out of view or fills the window", top)
		}
	}
}

func TestAPageNeverLooksFresherThanItIs(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	host, _ := c.speaker("Kitchen speaker", "--playback-reports")
	host.Report(host.Ask(weight).PlaybackID, "finished")
	b := c.physio()
	b.seeIn(card(weight), "Delivered")

	// A returning tab, before any request has had time to fail.
	b.hide()
	c.silence()
	if shown := b.comeBack(600); strings.Contains(shown, "Delivered") || strings.Contains(shown, "Played") || !strings.Contains(shown, outOfDate) {
		t.Errorf("ten minutes on, the tab first shows:\n%s", shown)
	}
	b.inspect("plan-stale")
	b.do(chromedp.EmulateViewport(640, 240))
	b.wantNoticeInView()

	// The request that hangs is not waited for once the network is back.
	c.meddle(nil)
	eval[bool](b, later+`return dispatchEvent(new Event("online"))`, 4)
	b.seeIn(card(weight), "Delivered")
	b.lacks(outOfDate)

	// A computer that wakes gets no event at all.
	c.silence()
	eval[bool](b, later+`return true`, 600)
	b.see("Waiting for the relay", "Not known now")
	b.lacks("Delivered")
	c.meddle(nil)
	c.publish(weight, full)
	eval[bool](b, later+`return true`, 20)
	b.seeIn(card(weight), full)
	b.lose(outOfDate)

	// A relay that falls silent while the page is watched.
	c.silence()
	b.see("Waiting for the relay")
}

func TestEveryPageThatShowsTheRelaysStateAgesAndRecovers(t *testing.T) {
	c := newClinic(t)
	c.publish(weight, partial)
	b := c.admin()
	b.open(c.url + "/#/patients/ada")
	b.click("Publish from this browser")
	b.fill("What the patient calls you", "Your nurse")
	b.click("Become an author")
	b.see("New instruction")
	for _, page := range [][2]string{
		{"", "Worklist"}, {"patients", "Patients"}, {"patients/ada/callbacks", "Requests for a call"}, {"people", "Admins"}, {"patients/ada/people", "Devices and authors"}, {"patients/ada/print", "Follow these"},
		{"patients/ada/topics/" + weight, "History:"}, {"patients/ada/topics/" + weight + "/edit", "Anyone who asks afresh"},
	} {
		b.visit(page[0])
		b.seeIn("main", page[1])
		b.hide()
		if shown := b.comeBack(600); !strings.Contains(shown, outOfDate) {
			t.Errorf("ten minutes on, #/%s first shows:\n%s", page[0], shown)
		}
		b.lose(outOfDate)
	}

	c.meddle(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusBadGateway) })
	b.visit("patients/ada")
	b.see("Could not load this page", "It will load by itself")
	c.meddle(nil)
	b.seeIn(card(weight), partial)
}
