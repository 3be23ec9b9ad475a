package console

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// A tab is a browser profile of its own, used as a person would: by what is written on the page.
type tab struct {
	t   *testing.T
	ctx context.Context
	// doc is the script for the document to act on, which a frame replaces.
	doc string
}

const desktopWidth, desktopHeight = 1280, 860

// newTab fails the test on any uncaught exception or breach of the content security policy.
func newTab(t *testing.T) *tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(chromium.ctx, chromedp.WithNewBrowserContext())
	b := &tab{t, ctx, "document"}
	rigtest.Check(t, chromedp.Do(ctx))
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for m, err := range messages {
			if err == nil && (m.IsException() || m.Source == "security") {
				t.Errorf("the browser reported: %s (%s:%d)", m, m.URL, m.Line)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-done })
	command(b, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	b.do(chromedp.EmulateViewport(desktopWidth, desktopHeight))
	return b
}

// frame returns the page's one frame.
func (b *tab) frame() *tab {
	return &tab{b.t, b.ctx, `document.querySelector("iframe").contentDocument`}
}

func act[T any](b *tab, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, 2*rig.Patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	rigtest.Must(act(b, chromedp.Steps(steps...)))(b.t)
}

func command[P, R any](b *tab, cmd cdp.Command[P, R], params P) {
	b.t.Helper()
	rigtest.Must(chromedp.Call(b.ctx, cmd, params))(b.t)
}

// try runs the body of an async function, in which doc is the document and args holds the arguments.
func try[T any](b *tab, body string, args ...any) (T, error) {
	encoded, _ := json.Marshal(args)
	return act(b, chromedp.Evaluate[T](fmt.Sprintf("(async (doc, args) => {%s})(%s, %s)", body, b.doc, encoded), chromedp.EvalAwaitPromise))
}

func eval[T any](b *tab, body string, args ...any) T {
	b.t.Helper()
	return rigtest.Must(try[T](b, body, args...))(b.t)
}

func (b *tab) until(what, body string, args ...any) {
	b.t.Helper()
	var last error
	if err := rig.Until(what, func() (ok bool) { ok, last = try[bool](b, body, args...); return ok }); err != nil {
		b.t.Fatalf("%v (last error: %v). The page says:\n%s", err, last, b.text("body"))
	}
}

// open loads the address afresh, even if only its fragment differs.
func (b *tab) open(url string) {
	b.t.Helper()
	if path, _, _ := strings.Cut(url, "#"); eval[string](b, `return location.href.split("#")[0]`) == path {
		b.do(chromedp.Navigate("about:blank"))
	}
	b.do(chromedp.Navigate(url))
}

// visit goes to an address within the console, and clears the page that was there.
func (b *tab) visit(address string) {
	b.t.Helper()
	eval[bool](b, `history.pushState(null, "", "#/" + args[0]); return dispatchEvent(new Event("hashchange"))`, address)
}

// beforeLoad runs script ahead of every later page.
func (b *tab) beforeLoad(script string) {
	b.t.Helper()
	command(b, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
}

const textOf = `const text = (css) => [...doc.querySelectorAll(css)].map((e) => e.innerText).join(" ").replace(/\s+/g, " ").trim();`

func (b *tab) text(css string) string {
	b.t.Helper()
	return eval[string](b, textOf+`return text(args[0])`, css)
}

// seeIn waits until what css selects shows all of want.
func (b *tab) seeIn(css string, want ...string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%s to show %q", css, want), textOf+`return args[1].every((w) => text(args[0]).includes(w))`, css, want)
}

func (b *tab) see(want ...string) {
	b.t.Helper()
	b.seeIn("body", want...)
}

// lose waits until the page has loaded and does not show words.
func (b *tab) lose(words string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q to go", words), textOf+`return !!doc.querySelector("h1") && !text("body").includes(args[0])`, words)
}

// lacks checks at once that the page shows none of these.
func (b *tab) lacks(unwanted ...string) {
	b.t.Helper()
	shown := b.text("body")
	for _, words := range unwanted {
		if strings.Contains(shown, words) {
			b.t.Errorf("the page shows %q:\n%s", words, shown)
		}
	}
}

// control finds the button, link or label whose text starts with args[0], within any open dialog.
const control = `const control = [...(doc.querySelector("dialog[open]") ?? doc).querySelectorAll("button, a, label")]
	.find((e) => e.checkVisibility() && e.textContent.startsWith(args[0]));`

// click waits for the control to be ready, and clicks it with the mouse.
func (b *tab) click(name string) {
	b.t.Helper()
	b.until(fmt.Sprintf("a control named %q", name), control+`return !!control && !control.disabled && control.ariaDisabled !== "true"`, name)
	b.press(name)
}

// press clicks a control even if it says that it is not ready.
func (b *tab) press(name string) {
	b.t.Helper()
	at := eval[[2]float64](b, control+`for (let y; y !== control.getBoundingClientRect().y;) { // or a preview could push it under the signing bar
			control.scrollIntoView({ block: "nearest" });
			y = control.getBoundingClientRect().y;
			await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
		}
		const [box] = control.getClientRects(), frame = doc.defaultView.frameElement?.getBoundingClientRect() ?? { x: 0, y: 0 };
		// The page may move the control before the mouse lands. A person would follow it; one that is only covered is still missed.
		doc.defaultView.addEventListener("click", (event) => {
			const [moved] = control.getClientRects();
			if (!event.detail || control.contains(event.target) || !moved || (moved.x === box.x && moved.y === box.y)) return;
			event.preventDefault();
			event.stopImmediatePropagation();
			control.focus();
			control.click();
		}, { capture: true, once: true });
		return [frame.x + box.x + box.width / 2, frame.y + box.y + box.height / 2]`, name)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
}

// fill replaces what is in the field with this label.
func (b *tab) fill(label, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("a field labelled %q", label), control+`control?.control.focus(); control?.control.select(); return !!control`, label)
	command(b, input.InsertText, input.InsertTextParams{Text: text})
}

// choose picks the option that starts with text, in the list with this label.
func (b *tab) choose(label, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("%q among the choices of %q", text, label), control+`
		const option = [...control?.control.options ?? []].find((o) => o.text.startsWith(args[1]));
		return !!option && (option.selected = true) && control.control.dispatchEvent(new Event("change", { bubbles: true }))`, label, text)
}

func (b *tab) value(label string) string {
	b.t.Helper()
	return eval[string](b, control+`return control.control.value`, label)
}

// wantLink waits until what css selects holds a link to this address.
func (b *tab) wantLink(css, address string) {
	b.t.Helper()
	b.until("a link to "+address, `return [...doc.querySelectorAll(args[0] + " a")].some((a) => a.href === args[1])`, css, address)
}

// inspect runs axe-core on the page as it stands, at desktop width in light colours
// and at the narrowest phone width in dark ones, and checks that nothing spills sideways.
func (b *tab) inspect(name string) {
	b.t.Helper()
	if !eval[bool](b, `return !!window.axe`) {
		rigtest.Must(act(b, chromedp.Evaluate[bool](chromium.axe+";true")))(b.t)
	}
	for _, screen := range []struct {
		name, colours string
		width, height int64
	}{{"phone", "dark", 320, 700}, {"desktop", "light", desktopWidth, desktopHeight}} {
		command(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.colours}}})
		b.do(chromedp.EmulateViewport(screen.width, screen.height))
		for _, fault := range eval[[]string](b, `
			const tags = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"];
			// What a bar that sticks happens to cover depends on how far the page is scrolled.
			const bars = doc.querySelectorAll(".banner, .banner p, .signing");
			for (const bar of bars) bar.style.position = "static";
			const { violations } = await axe.run(doc, { runOnly: tags, resultTypes: ["violations"], iframes: false, preload: false });
			for (const bar of bars) bar.removeAttribute("style");
			const faults = violations.flatMap((v) => v.nodes.map((n) => v.id + ": " + n.html.slice(0, 200) + " " + n.failureSummary));
			const spills = [doc.documentElement, ...doc.querySelectorAll("dialog")].some((e) => e.scrollWidth > e.clientWidth);
			return spills ? [...faults, "it scrolls sideways"] : faults`) {
			b.t.Errorf("%s, on a %s: %s", name, screen.name, fault)
		}
		if dir := os.Getenv("UNSAY_SCREENSHOTS"); dir != "" {
			png := rigtest.Must(act(b, chromedp.FullScreenshot(100)))(b.t)
			rigtest.Check(b.t, os.WriteFile(filepath.Join(dir, name+"-"+screen.name+".png"), png, 0o600))
		}
	}
}
