package e2e

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// An httpPlugin is `unsay serve --http` in a scene.
type httpPlugin struct {
	*scene
	*rig.Process
	url, token string
	output     rig.Log
}

var httpListening = regexp.MustCompile(`listening on (http://127\.0\.0\.1:\d+/mcp)\r?\n.*token is in (.*)\r?\n`)

// serveHTTP starts the plugin with no stdin, as a service manager does. settings are variables, as NAME=value.
func (s *scene) serveHTTP(settings ...string) *httpPlugin {
	s.t.Helper()
	p := &httpPlugin{scene: s}
	cmd := rigtest.Must(rig.PluginBinary.Command("--home", s.home, "--log-level", "debug", "serve", "--http", ":0"))(s.t)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, settings...), &p.output, &p.output
	p.Process = rigtest.Must(rig.Start(cmd))(s.t)
	s.t.Cleanup(func() {
		if !p.Exited() {
			rigtest.Check(s.t, p.Stop())
		}
		wantAbsent(s.t, p.output.String(), p.token, toTheGate, "panic")
	})
	var match []string
	rigtest.Until(s.t, "the plugin to listen on loopback", func() bool {
		match = httpListening.FindStringSubmatch(p.output.String())
		return match != nil
	})
	if p.url, p.token = match[1], httpGivenToken; match[2] != "UNSAY_HTTP_TOKEN" {
		wantEqual(s.t, "the token's file", match[2], filepath.Join(s.home, "http-token"))
		p.token = strings.TrimSpace(string(rigtest.Must(os.ReadFile(match[2]))(s.t)))
	}
	return p
}

const httpGivenToken = "a-token-from-the-environment"

// An httpClient is a session of the official SDK, with every message recorded.
type httpClient struct {
	*mcp.ClientSession
	plugin  *httpPlugin
	era     rig.Era
	updates chan string

	mu    sync.Mutex
	lines []rig.Line
}

func (c *httpClient) record(fromPlugin bool, data []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lines = append(c.lines, rig.Line{FromPlugin: fromPlugin, Data: data})
}

func (c *httpClient) count(method string) (n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range c.lines {
		if line.Message().Method == method {
			n++
		}
	}
	return n
}

func (c *httpClient) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+c.plugin.token)
	if r.Method == http.MethodPost {
		sent, _ := io.ReadAll(r.Body) // it is in memory
		c.record(false, sent)
		r.Body = io.NopCloser(bytes.NewReader(sent))
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	body, isJSON := response.Body, response.Header.Get("Content-Type") == "application/json"
	reader, writer := io.Pipe()
	response.Body = reader
	go func() {
		defer body.Close()
		for lines := bufio.NewReader(body); ; {
			line, err := lines.ReadBytes('\n')
			if data, isEvent := bytes.CutPrefix(line, []byte("data: ")); isJSON || (isEvent && err == nil) {
				c.record(true, data)
			}
			if _, gone := writer.Write(line); err != nil || gone != nil {
				writer.CloseWithError(err)
				return
			}
		}
	}()
	return response, nil
}

func (p *httpPlugin) dial(era rig.Era) (*httpClient, error) {
	c := &httpClient{plugin: p, era: era, updates: make(chan string, 100)}
	client := mcp.NewClient(&mcp.Implementation{Name: "unsay-e2e", Version: "1"}, &mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, r *mcp.ResourceUpdatedNotificationRequest) { c.updates <- r.Params.URI },
	})
	var err error
	transport := &mcp.StreamableClientTransport{Endpoint: p.url, HTTPClient: &http.Client{Transport: c, Timeout: rig.Patience}, MaxRetries: -1}
	if c.ClientSession, err = client.Connect(p.t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: string(era)}); err == nil {
		wantEqual(p.t, "the protocol version", c.InitializeResult().ProtocolVersion, string(era))
	}
	return c, err
}

// close holds all that the plugin sent to the era's schema.
func (c *httpClient) close() {
	_ = c.Close() // the plugin may have gone first
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := rig.Validate(c.era, c.lines); err != nil {
		c.plugin.t.Error(err)
	}
}

// connect opens a session that lasts as long as the test.
func (p *httpPlugin) connect(era rig.Era) *httpClient {
	p.t.Helper()
	c := rigtest.Must(p.dial(era))(p.t)
	p.t.Cleanup(c.close)
	return c
}

func httpReply[T any](result T, err error) (rig.Reply, error) {
	if err != nil {
		return rig.Reply{}, err
	}
	data, _ := json.Marshal(result) // it came from JSON
	return rig.Message{Result: data}.Reply()
}

// once makes one call in a session of its own, as Home Assistant does.
func (p *httpPlugin) once(era rig.Era, tool string, args map[string]any) (rig.Reply, error) {
	c, err := p.dial(era)
	if err != nil {
		return rig.Reply{}, err
	}
	defer c.close()
	return httpReply(c.CallTool(p.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args}))
}

// asks is scene.ask, with a new session for each call.
func (p *httpPlugin) asks(era rig.Era, topic string) (reply rig.Reply) {
	p.t.Helper()
	rigtest.Until(p.t, "a confirmed answer", func() bool {
		reply = rigtest.Must(p.once(era, "get_instruction", map[string]any{"topic": topic}))(p.t)
		return reply.Confirmed || len(reply.Corrections) > 0
	})
	return reply
}

func (c *httpClient) read(uri string) rig.Reply {
	c.plugin.t.Helper()
	return rigtest.Must(httpReply(c.ReadResource(c.plugin.t.Context(), &mcp.ReadResourceParams{URI: uri})))(c.plugin.t)
}

// subscribe returns once the subscription is in force.
func (c *httpClient) subscribe(uri string) {
	t := c.plugin.t
	t.Helper()
	const ack = "notifications/subscriptions/acknowledged"
	before := c.count(ack)
	rigtest.Check(t, c.Subscribe(t.Context(), &mcp.SubscribeParams{URI: uri}))
	rigtest.Until(t, "the acknowledgement", func() bool { return c.era == rig.Legacy || c.count(ack) > before })
}

func (c *httpClient) wantUpdate(uri string) {
	c.plugin.t.Helper()
	select {
	case got := <-c.updates:
		wantEqual(c.plugin.t, "the updated resource", got, uri)
	case <-time.After(rig.Patience):
		c.plugin.t.Fatalf("no update of %s came", uri)
	}
}

// request makes a request by hand. Headers come in pairs, and an empty value removes one.
func (p *httpPlugin) request(ctx context.Context, method, body string, headers ...string) *http.Request {
	p.t.Helper()
	r := rigtest.Must(http.NewRequestWithContext(ctx, method, p.url, strings.NewReader(body)))(p.t)
	headers = append([]string{"Authorization", "Bearer " + p.token, "Content-Type", "application/json", "Accept", "application/json, text/event-stream"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			r.Header.Del(headers[i])
		}
	}
	r.Host = r.Header.Get("Host")
	return r
}

// An httpAnswer is a response whose body is closed with the test.
type httpAnswer struct {
	t      *testing.T
	status int
	header http.Header
	body   io.ReadCloser
	lines  *bufio.Reader
}

func (p *httpPlugin) do(r *http.Request) httpAnswer {
	p.t.Helper()
	response := rigtest.Must((&http.Client{Timeout: rig.Patience}).Do(r))(p.t) //nolint:bodyclose // by the clean-up
	p.t.Cleanup(func() { _ = response.Body.Close() })
	return httpAnswer{p.t, response.StatusCode, response.Header, response.Body, bufio.NewReader(response.Body)}
}

func (p *httpPlugin) send(method, body string, headers ...string) httpAnswer {
	p.t.Helper()
	return p.do(p.request(p.t.Context(), method, body, headers...))
}

// text waits for the end of the body.
func (a httpAnswer) text() string {
	a.t.Helper()
	return string(rigtest.Must(io.ReadAll(a.lines))(a.t))
}

func (a httpAnswer) event() string {
	a.t.Helper()
	for {
		if data, ok := strings.CutPrefix(rigtest.Must(a.lines.ReadString('\n'))(a.t), "data: "); ok {
			return data
		}
	}
}

const (
	httpInitialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"e2e","version":"1"}}}`
	httpPing       = `{"jsonrpc":"2.0","id":2,"method":"ping"}`
	httpSession    = "Mcp-Session-Id"
	httpVersion    = "Mcp-Protocol-Version"
)

// session opens a legacy session by hand, and returns its header.
func (p *httpPlugin) session() []string {
	p.t.Helper()
	answer := p.send(http.MethodPost, httpInitialize)
	wantInOrder(p.t, answer.text(), "serverInfo")
	return []string{httpSession, answer.header.Get(httpSession)}
}

// httpModern returns a modern request's body and headers. params are JSON members, each with a comma after it.
func httpModern(method, name, params string) (string, []string) {
	const meta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	return `{"jsonrpc":"2.0","id":3,"method":"` + method + `","params":{` + params + meta + `}}`,
		[]string{httpVersion, string(rig.Modern), "Mcp-Method", method, "Mcp-Name", name}
}
