package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/internal/testbed"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// firefoxPrefs leave it nothing to report or fetch, and no name to look up.
const firefoxPrefs = `
user_pref("toolkit.telemetry.enabled", false);
user_pref("toolkit.telemetry.unified", false);
user_pref("datareporting.healthreport.uploadEnabled", false);
user_pref("datareporting.policy.dataSubmissionEnabled", false);
user_pref("datareporting.usage.uploadEnabled", false);
user_pref("app.normandy.enabled", false);
user_pref("app.update.disabledForTesting", true);
user_pref("extensions.update.enabled", false);
user_pref("media.gmp-manager.updateEnabled", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.dns.disabled", true);
user_pref("network.trr.mode", 5);
user_pref("network.proxy.type", 0);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

// A firefox is a new profile with one tab, driven over WebDriver BiDi, which needs no other program.
type firefox struct {
	t      *testing.T
	conn   *websocket.Conn
	tab    string
	lastID int
}

type object = map[string]any

// program finds the first of these that is installed.
func program(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	rigtest.Missing(t, fmt.Errorf("found none of %q: install one", names))
	return ""
}

func startFirefox(t *testing.T) *firefox {
	t.Helper()
	path, profile := program(t, cmp.Or(os.Getenv("UNSAY_FIREFOX"), "firefox-esr"), "firefox"), t.TempDir()
	rigtest.Check(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxPrefs), 0o600))
	var log rig.Log
	cmd := exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	cmd.Env, cmd.Stderr = []string{"HOME=" + profile, "PATH=" + os.Getenv("PATH"), "MOZ_CRASHREPORTER_DISABLE=1"}, &log
	process, address, err := testbed.StartServer(cmd, &log, &log, regexp.MustCompile(`BiDi listening on (ws://\S+)\s`))
	rigtest.Check(t, err)
	t.Cleanup(process.Kill)
	conn, resp, err := websocket.DefaultDialer.Dial(address[1]+"/session", nil)
	rigtest.Check(t, err)
	resp.Body.Close()
	t.Cleanup(func() { conn.Close() })

	f := &firefox{t: t, conn: conn}
	f.must("session.new", object{"capabilities": object{"alwaysMatch": object{"acceptInsecureCerts": true}}}, nil)
	f.must("session.subscribe", object{"events": []string{"log.entryAdded"}}, nil)
	var created struct{ Context string }
	f.must("browsingContext.create", object{"type": "tab"}, &created)
	f.tab = created.Context
	return f
}

// call fails the test on any uncaught exception that it hears of meanwhile.
func (f *firefox) call(method string, params object, result any) error {
	f.t.Helper()
	f.lastID++
	rigtest.Check(f.t, f.conn.SetReadDeadline(time.Now().Add(2*rig.Patience)))
	rigtest.Check(f.t, f.conn.WriteJSON(object{"id": f.lastID, "method": method, "params": params}))
	for {
		var m struct {
			ID             int
			Error, Message string
			Result         json.RawMessage
			Params         struct{ Type, Level, Text string }
		}
		rigtest.Check(f.t, f.conn.ReadJSON(&m))
		switch {
		case m.Params.Type == "javascript" && m.Params.Level == "error":
			f.t.Errorf("Firefox reported: %s", m.Params.Text)
		case m.ID != f.lastID:
		case m.Error != "":
			return fmt.Errorf("%s: %s: %s", method, m.Error, m.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
}

func (f *firefox) must(method string, params object, result any) {
	f.t.Helper()
	rigtest.Check(f.t, f.call(method, params, result))
}

// await runs body, as a tab's scripts are run, until it returns something, which it decodes into result.
func (f *firefox) await(what string, result any, body string, args ...any) {
	f.t.Helper()
	encoded, _ := json.Marshal(args)
	run := func(body string) (value string) {
		var answer struct{ Result struct{ Value string } }
		script := fmt.Sprintf(`(async (doc, args) => {%s})(document, %s).then((value) => value ? JSON.stringify(value) : "")`, body, encoded)
		_ = f.call("script.evaluate", object{"expression": script, "target": object{"context": f.tab}, "awaitPromise": true}, &answer) // the page may be changing
		return answer.Result.Value
	}
	var value string
	if err := rig.Until(what, func() bool { value = run(body); return value != "" }); err != nil {
		f.t.Fatalf("%v. The page says:\n%s", err, run(`return doc.body.innerText`))
	}
	rigtest.Check(f.t, json.Unmarshal([]byte(value), result))
}

func (f *firefox) perform(source string, actions ...object) {
	f.t.Helper()
	f.must("input.performActions", object{"context": f.tab, "actions": []object{{"type": source, "id": source, "actions": actions}}}, nil)
}

func (f *firefox) open(url string) {
	f.t.Helper()
	for _, to := range []string{"about:blank", url} {
		f.must("browsingContext.navigate", object{"context": f.tab, "url": to, "wait": "complete"}, nil)
	}
}

func (f *firefox) seeIn(css string, want ...string) {
	f.t.Helper()
	f.await(fmt.Sprintf("%s to show %q", css, want), new(bool), textOf+`return args[1].every((w) => text(args[0]).includes(w))`, css, want)
}

func (f *firefox) click(name string) {
	f.t.Helper()
	var at [2]int
	f.await("a control named "+name, &at, control+`if (!control || control.ariaDisabled === "true") return;
		control.scrollIntoView({ block: "center" });
		await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
		const [box] = control.getClientRects();
		return [box.x + box.width / 2, box.y + box.height / 2].map(Math.round)`, name)
	f.perform("pointer", object{"type": "pointerMove", "x": at[0], "y": at[1]}, object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0})
}

func (f *firefox) fill(label, text string) {
	f.t.Helper()
	f.await("a field labelled "+label, new(bool), control+`control?.control.focus(); control?.control.select(); return !!control`, label)
	var keys []object
	for _, key := range text {
		keys = append(keys, object{"type": "keyDown", "value": string(key)}, object{"type": "keyUp", "value": string(key)})
	}
	f.perform("key", keys...)
}

func (f *firefox) value(label string) (value string) {
	f.t.Helper()
	f.await("a value for "+label, &value, control+`return control?.control.value`, label)
	return value
}
