package stdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/home"
	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
)

// FuzzLines holds the reader to a plain split, wherever padding puts a line against the buffer and the limit.
func FuzzLines(f *testing.F) {
	for _, padding := range []uint32{0, 4095, 4096, mcpserver.MaxMessageBytes - 1, mcpserver.MaxMessageBytes, 2 * mcpserver.MaxMessageBytes} {
		f.Add([]byte("\uFEFF{}\r\n\n \n"), padding, []byte("a\r\nlast"))
		f.Add([]byte{}, padding, []byte{})
	}
	f.Fuzz(func(t *testing.T, before []byte, padding uint32, after []byte) {
		input := slices.Concat(before, bytes.Repeat([]byte("x"), int(padding%(3*mcpserver.MaxMessageBytes))), after)
		var got, want []string // an empty string is a refusal
		for line := range strings.Lines(string(input)) {
			if bare, ended := strings.CutSuffix(line, "\n"); ended {
				line = strings.TrimSuffix(bare, "\r")
			}
			if trimmed := strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF")); len(line) > mcpserver.MaxMessageBytes {
				want = append(want, "")
			} else if trimmed != "" {
				want = append(want, trimmed)
			}
		}
		err := readLines(iotest.HalfReader(bytes.NewReader(input)), func(line []byte, _ bool) error {
			got = append(got, string(line))
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %.40q and %v, want %.40q", got, err, want)
		}
	})
}

// FuzzSession checks that whatever a host sends, it gets only JSON-RPC back, its
// next request is answered, and the session ends with its input, leaving no goroutine.
// Coverage varies with scheduling, so run it with -fuzzminimizetime 0.
func FuzzSession(f *testing.F) {
	const modern = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`
	for _, seed := range []string{
		`"id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"a","version":"1"}}`,
		`"method":"notifications/initialized"`,
		`"id":2,"method":"resources/subscribe","params":{"uri":"unsay://corrections"}`,
		`"id":"a","method":"resources/read","params":{"uri":"care://ada/walking/v1"}`,
		`"id":3,"method":"tools/call","params":{"name":"get_instruction","arguments":{"topic":"walking"}}`,
		`"id":4,"method":"tools/call","params":{"name":"report_playback","arguments":{"id":"a","outcome":"finished"}}`,
		`"id":5,"method":"completion/complete","params":{"ref":{"type":"ref/resource","uri":"care://{patient}/{topic}"},"argument":{"name":"topic","value":""}}`,
		`"id":6,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["unsay://corrections"]},` + modern + `}`,
		`"id":true,"method":"resources/read","params":{"uri":"unsay://corrections"}`, `"id":1.5,"method":"ping"`, `"id":7,"result":{}`, `"id":`,
	} {
		f.Add(`{"jsonrpc":"2.0",` + seed + "}\n" + `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":6}}`)
	}
	folder := home.Home(f.TempDir())
	f.Fuzz(func(t *testing.T, input string) {
		// On the bubble's clock, waiting for the relay takes no time.
		synctest.Test(t, func(t *testing.T) {
			const last = `{"jsonrpc":"2.0","id":"the last request","method":"ping"}`
			d := device.New(device.Config{Home: folder, Listener: "default", Log: slog.New(slog.DiscardHandler)})
			stdin, requests := io.Pipe()
			replies, stdout := io.Pipe()
			go func() { _, _ = io.WriteString(requests, input+"\n"+last+"\n") }()
			go func() { stdout.CloseWithError(Serve(t.Context(), mcpserver.New(d, true), stdin, stdout)) }()
			// With no answer, the bubble reports a deadlock.
			for lines := bufio.NewReader(replies); ; {
				line, err := lines.ReadString('\n')
				if errors.Is(err, io.EOF) && line == "" {
					break
				} else if err != nil {
					t.Fatal(err)
				}
				if checkMessage(t, line); strings.Contains(line, `"the last request","result"`) {
					_ = requests.Close()
				}
			}
			time.Sleep(time.Minute) // for calls that outlast the farewell
		})
	})
}

func checkMessage(t *testing.T, line string) {
	var m struct {
		JSONRPC, Method string
		ID              json.RawMessage
		Result, Error   json.RawMessage
	}
	err := json.Unmarshal([]byte(line), &m)
	validID := m.ID == nil || m.ID[0] == '"' || strings.Trim(string(m.ID), "-0123456789") == ""
	answers := (m.Result != nil && m.ID != nil) != (m.Error != nil)
	if err != nil || m.JSONRPC != "2.0" || !validID || answers == (m.Method != "") || bytes.Contains(m.Error, []byte("runtime error")) {
		t.Fatalf("the plugin wrote %s", line)
	}
}
