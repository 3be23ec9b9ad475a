package console

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// startDemo returns the one line that demo --serve prints.
func startDemo(t *testing.T) string {
	t.Helper()
	needChromium(t)
	for _, binary := range []*rig.Binary{rig.RelayBinary, rig.PluginBinary} {
		rigtest.Must(binary.Path())(t) // so that a first build does not count against the wait for the link
	}
	demo := filepath.Join(t.TempDir(), "demo.exe")
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", demo, "../demo").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var stdout, stderr rig.Log
	cmd := exec.Command(demo, "--serve", "--pace", "50ms")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	process := rigtest.Must(rig.Start(cmd))(t)
	t.Cleanup(func() {
		if err := process.Stop(); err != nil && runtime.GOOS != "windows" || strings.Count(stdout.String(), "\n") != 1 {
			t.Errorf("the demo ended with %v, and printed:\n%s%s", err, stdout.String(), stderr.String())
		}
	})
	rigtest.Until(t, "the demo's link", func() bool { return process.Exited() || strings.HasSuffix(stdout.String(), "\n") })
	return strings.TrimSpace(stdout.String())
}

// testVoice is a speech engine that talks until the test lets it finish, so that no test races an answer.
const testVoice = `
	window.spoken = [];
	window.SpeechSynthesisUtterance = class extends EventTarget { constructor(text) { super(); this.text = text; } };
	Object.defineProperty(window, "speechSynthesis", { value: Object.assign(new EventTarget(), {
		getVoices: () => [{ localService: true, lang: "en-GB" }],
		speak(utterance) { spoken.push(utterance); utterance.dispatchEvent(new Event("start")); },
		cancel() { if (spoken.length) spoken.at(-1).cut = !spoken.at(-1).finished; },
		finish() { spoken.at(-1).finished = true; spoken.at(-1).dispatchEvent(new Event("end")); },
	}) });`

// noVoice leaves the paced text, and holds the first answer at its tenth word until it is cut.
const noVoice = `
	speechSynthesis.getVoices = () => [];
	const later = setTimeout;
	window.setTimeout = (next, ms) => document.querySelector(".turn:only-of-type:not(.cut)")?.innerText.split(" ").length >= 10 ? 0 : later(next, ms);`

func TestTryItStopsTheVoiceRetractsAndShowsTheReceipt(t *testing.T) {
	link := startDemo(t)
	page := newTab(t)
	page.beforeLoad(testVoice)
	page.open(link)
	console := page.frame()
	console.fill("Instruction", full)
	page.click("Can I stand on my leg?")
	page.seeIn("#transcript", "Partial weight-bearing on the operated")
	console.seeIn(".retraction", partial, full)
	console.click("Sign and publish")

	page.seeIn("#transcript", "Stopped: the plan changed")
	page.until("the retraction to start", `return spoken.length === 2`)
	if !eval[bool](page, `return spoken[0].cut && spoken[1].text.startsWith("Wait") && args.every((words) => spoken[1].text.includes(words))`, partial, full) {
		t.Errorf("the voice did this: %s", eval[string](page, `return JSON.stringify(spoken)`))
	}
	console.seeIn(card(weight), "Not corrected yet")
	eval[bool](page, `speechSynthesis.finish(); return true`)
	page.seeIn("#transcript", "Correction played")
	console.seeIn(card(weight), full, "Delivered", "Played to the end")
	page.inspect("try-it")
	if n := eval[int](page, `return spoken.length`); n != 2 {
		t.Errorf("the voice spoke %d times, not twice", n)
	}

	base, _, _ := strings.Cut(link, "#")
	for _, path := range []string{"speaker/invite", "speaker/fetch", "speaker/notices", "relay/v1/invites"} {
		resp, err := http.Post(base+path, "application/json", strings.NewReader("{}"))
		rigtest.Check(t, err)
		resp.Body.Close()
		if resp.StatusCode != http.StatusUnauthorized {
			t.Errorf("%s answered %d without the link's secret", path, resp.StatusCode)
		}
	}

	// The same again with no voice, by the one button.
	silent := newTab(t)
	silent.beforeLoad(noVoice)
	silent.open(link)
	page.see("The speaker is now in another tab")
	silent.see("the words appear at speaking pace")
	silent.click("Show me")
	silent.seeIn("#transcript", "Stopped: the plan changed", "Your surgeon changed it", "Correction played")
	silent.frame().seeIn(card(weight), partial, "Played to the end")
	silent.open(base)
	silent.see("Open the whole link")
}

// snap saves the window as it stands, where inspect saves whole pages.
func (b *tab) snap(name string) {
	b.t.Helper()
	if dir := os.Getenv("UNSAY_SCREENSHOTS"); dir != "" {
		rigtest.Check(b.t, os.WriteFile(filepath.Join(dir, name+".png"), rigtest.Must(act(b, chromedp.CaptureScreenshot()))(b.t), 0o600))
	}
}

func TestTryItFitsALaptopAndWorksASecondTime(t *testing.T) {
	link := startDemo(t)
	page := newTab(t)
	page.beforeLoad(testVoice)
	console := page.frame()
	// round follows the three steps, with the words that the first suggests.
	round := func(was, now string) {
		t.Helper()
		page.seeIn(".intro", now)
		console.fill("Instruction", now)
		const buttons = `return JSON.stringify(doc.querySelector("#questions").getBoundingClientRect())`
		before := eval[string](page, buttons)
		page.click("Can I stand on my leg?")
		page.seeIn(".turn:last-child[aria-busy=true]", was[:10])
		if after := eval[string](page, buttons); after != before {
			t.Errorf("the buttons moved from %s to %s", before, after)
		}
		console.seeIn(".retraction", was, now)
		console.seeOnScreen("Sign and publish")
		page.snap(fmt.Sprint("try-it-", eval[int](page, `return innerWidth`)))
		console.click("Sign and publish")
		page.until("the retraction to start", `return args.every((words) => spoken.at(-1).text.includes(words)) && spoken.at(-2).cut`, was, now)
		eval[bool](page, `speechSynthesis.finish(); return true`)
		console.seeIn(card(weight), now, "Played to the end")
	}
	fits := func(width, height int64) {
		t.Helper()
		page.do(chromedp.EmulateViewport(width, height))
		console.seeIn(".preview", "Anyone who asks afresh")
		console.seeOnScreen("Sign and publish")
		console.seeOnScreen("It is spoken word for word")
		page.until("the whole frame to be in view", `return doc.documentElement.scrollHeight <= innerHeight`)
	}
	page.open(link)
	fits(1366, 657)
	round(partial, full)
	page.click("change Weight bearing")
	fits(1280, 720)
	round(full, partial)

	page.click("Start again")
	console.seeIn(".present", "version 1", partial)
	page.lacks("Correction played")
	round(partial, full)
}
