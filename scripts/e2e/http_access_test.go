package e2e

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestNeedToKnowOverHTTPWithoutTheTokenOrFromAWebPage(t *testing.T) {
	t.Parallel()
	p := httpTold(t, rig.Legacy)
	p.owes()
	body, headers := httpModern("tools/call", "list_topics", `"name":"list_topics",`)
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Authorization", "", 401}, {"Authorization", "Bearer", 401}, {"Authorization", "Bearer " + p.token[1:], 401},
		{"Authorization", "Bearer " + p.token + "x", 401}, {"Authorization", p.token, 401}, {"Authorization", "Basic dW5zYXk6", 401},
		{"Origin", "https://other.example", 403}, {"Origin", "null", 403}, {"Origin", "http://127.0.0.1:1", 403},
		{"Host", "other.example", 403}, {"Host", "localhost.other.example", 403}, {"Host", "127.0.0.1.other.example", 403},
	} {
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete, http.MethodOptions} {
			answer := p.send(method, body, append(headers, c.header, c.value)...)
			wantEqual(t, method+" with "+c.header+": "+c.value, answer.status, c.status)
			wantEqual(t, "a challenge", strings.HasPrefix(answer.header.Get("WWW-Authenticate"), "Bearer"), c.status == 401)
			wantEqual(t, "the origins allowed", answer.header.Get("Access-Control-Allow-Origin"), "")
			wantAbsent(t, answer.text(), walking, p.token)
		}
	}
	p.wantChange(p.asks(rig.Legacy, walking), walking, toTheGate, toTheShop)
	if info := rigtest.Must(os.Stat(filepath.Join(p.home, "http-token")))(t); runtime.GOOS != "windows" {
		wantEqual(t, "the token file's mode", info.Mode().Perm(), 0o600)
	}
}

func TestHTTPTakesItsTokenFromAVariableAndInAURL(t *testing.T) {
	t.Parallel()
	p := (&scene{t: t, home: t.TempDir()}).serveHTTP("UNSAY_HTTP_TOKEN="+httpGivenToken, "UNSAY_HTTP_HOST=speaker.example")
	r := p.request(t.Context(), http.MethodPost, httpInitialize, "Authorization", "", "Host", "Speaker.example:8765", "Origin", "https://speaker.example:8765")
	r.URL.User = url.UserPassword("unsay", httpGivenToken)
	wantEqual(t, "the status", p.do(r).status, http.StatusOK)
	wantAbsent(t, everythingIn(t, p.home), httpGivenToken, "http-token")
}

func TestHTTPSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	p := (&scene{t: t, home: t.TempDir()}).serveHTTP()
	damaged := t.TempDir()
	rigtest.Check(t, os.WriteFile(filepath.Join(damaged, "http-token"), nil, 0o600))
	for setting, hint := range map[string]string{
		"UNSAY_HTTP=" + rigtest.Must(url.Parse(p.url))(t).Port(): "choose another address",
		"UNSAY_HTTP=localhost":                 "give a port",
		"UNSAY_HTTP=70000":                     "give a port",
		"UNSAY_HTTP_TOKEN=hunter2":             "at least 16",
		"UNSAY_HTTP_HOST=http://speaker.local": "no scheme or port",
		"UNSAY_HOME=" + damaged:                "delete the file",
	} {
		cmd := rigtest.Must(rig.PluginBinary.Command("serve"))(t)
		cmd.Env = append(cmd.Env, "UNSAY_HOME="+p.home, "UNSAY_HTTP=0", setting)
		out, _ := rig.Run(cmd)
		wantEqual(t, "the exit code with "+setting, out.Code, 1)
		wantInOrder(t, out.Stderr, hint)
		wantAbsent(t, out.Stderr, "hunter2")
	}
}

func TestHTTPAnswersWithTheStatusThatTheProtocolGives(t *testing.T) {
	t.Parallel()
	p := (&scene{t: t, home: t.TempDir()}).serveHTTP()
	session := p.session()
	list, modern := httpModern("tools/list", "", "")
	call, callHeaders := httpModern("tools/call", "get_instruction", `"name":"list_topics",`)
	unknown, unknownHeaders := httpModern("nonesuch", "", "")
	listen, listenHeaders := httpModern("subscriptions/listen", "", `"notifications":{"resourceSubscriptions":["unsay://corrections"]},`)
	for name, c := range map[string]struct {
		method, body string
		headers      []string
		status       int
		holds        string
	}{
		"a legacy request":            {"", httpPing, session, 200, `"result"`},
		"a legacy notification":       {"", rig.Notification("notifications/initialized", nil), session, 202, ""},
		"a legacy response":           {"", `{"jsonrpc":"2.0","id":1,"result":{}}`, session, 202, ""},
		"a legacy unknown method":     {"", strings.Replace(httpPing, "ping", "nonesuch", 1), session, 200, "-32601"},
		"a legacy listen":             {"", `{"jsonrpc":"2.0","id":1,"method":"subscriptions/listen","params":{}}`, session, 200, "-32601"},
		"a bad initialize":            {"", `{"jsonrpc":"2.0","id":1,"method":"initialize","params":7}`, nil, 200, `"error"`},
		"no session":                  {"", httpPing, nil, 400, "initialize"},
		"an unknown session":          {"", httpPing, []string{httpSession, "nonesuch"}, 404, "initialize"},
		"an unknown legacy version":   {"", httpPing, append(session, httpVersion, "1999-01-01"), 400, "2025-11-25"},
		"a modern request":            {"", list, modern, 200, "get_instruction"},
		"a modern one with a session": {"", list, append(modern, httpSession, "ignored", "Last-Event-ID", "1"), 200, "get_instruction"},
		"a modern notification":       {"", rig.Cancellation(3), modern, 202, ""},
		"a modern unknown method":     {"", unknown, unknownHeaders, 404, "-32601"},
		"no version header":           {"", list, append(modern, httpVersion, ""), 400, "-32020"},
		"no version in the body":      {"", httpPing, modern, 400, "-32602"},
		"no method header":            {"", list, append(modern, "Mcp-Method", ""), 400, "-32020"},
		"the wrong name header":       {"", call, callHeaders, 400, "-32020"},
		"a future version":            {"", strings.Replace(list, "2026", "2099", 1), append(modern, httpVersion, "2099-07-28"), 400, "supported"},
		"a future listen":             {"", strings.Replace(listen, "2026", "2099", 1), append(listenHeaders, httpVersion, "2099-07-28"), 400, "supported"},
		"a modern GET":                {http.MethodGet, "", append(modern, session...), 405, "POST"},
		"a modern DELETE":             {http.MethodDelete, "", append(modern, session...), 405, "POST"},
		"a GET with no session":       {http.MethodGet, "", nil, 405, "POST"},
		"a PUT":                       {http.MethodPut, httpPing, session, 405, "POST"},
		"not JSON":                    {"", "{", session, 400, "-32700"},
		"a batch":                     {"", "[" + httpPing + "]", session, 200, `[{"jsonrpc"`},
		"a modern batch":              {"", "[" + list + "]", modern, 400, "batches"},
		"a version from the past":     {"", httpPing, append(session, httpVersion, "1900-01-01"), 400, "-32022"},
		"a form":                      {"", httpPing, append(session, "Content-Type", "text/plain"), 415, "application/json"},
		"only HTML accepted":          {"", httpPing, append(session, "Accept", "text/html"), 406, "Accept"},
		"a listen without streams":    {"", listen, append(listenHeaders, "Accept", "application/json"), 406, "Accept"},
		"a body over the limit":       {"", httpPing + strings.Repeat(" ", 1<<20), session, 413, "1048576"},
	} {
		answer := p.send(cmp.Or(c.method, http.MethodPost), c.body, c.headers...)
		text := answer.text()
		if answer.status != c.status || !strings.Contains(text, c.holds) || (c.holds == "") != (text == "") {
			t.Errorf("%s got %d %.200s, want %d with %q", name, answer.status, text, c.status, c.holds)
		}
		wantEqual(t, "the session id given for "+name, answer.header.Get(httpSession), "")
	}
}
