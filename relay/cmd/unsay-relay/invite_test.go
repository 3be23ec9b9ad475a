package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"strings"
	"testing"

	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

func TestInviteWorksBesideARunningRelay(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	invite := func(args ...string) (code int, stdout, stderr string) {
		var out, notes strings.Builder
		code = run(t.Context(), append([]string{"invite", "--data", data}, args...), &out, &notes)
		return code, out.String(), notes.String()
	}
	for hint, args := range map[string][]string{
		"no key":           {"--url", "http://127.0.0.1:8080"},
		"such as https://": {"--url", "127.0.0.1:8080"},
		"at most 720h":     {"--url", "http://127.0.0.1:8080", "--expires-in", "1000h"},
	} {
		if code, out, notes := invite(args...); code == 0 || out != "" || !strings.Contains(notes, hint) {
			t.Errorf("%v: exit %d, %q, %q", args, code, out, notes)
		}
	}

	ctx, stop := context.WithCancel(t.Context())
	lines, stdout := io.Pipe()
	exited := make(chan int, 1)
	go func() {
		exited <- run(ctx, []string{"serve", "--data", data, "--listen", "127.0.0.1:0"}, stdout, t.Output())
		_ = stdout.Close()
	}()
	defer func() {
		if stop(); <-exited != 0 {
			t.Error("the relay did not stop cleanly")
		}
	}()
	line, _ := bufio.NewReader(lines).ReadString('\n')
	_, link, notes := invite("--url", strings.TrimSpace(strings.TrimPrefix(line, "listening on "))+"/", "--label", "Ward sister")
	parsed, err := wire.ParseInvite(link)
	if err != nil {
		t.Fatal(err, notes)
	}
	self, err := (&client.Client{URL: parsed.Relay}).Join(ctx, wire.Join{Secret: parsed.Secret, Token: rand.Text()})
	if err != nil || self.Role != wire.Admin || self.Label != "Ward sister" {
		t.Errorf("joined as %+v, %v", self, err)
	}
}
