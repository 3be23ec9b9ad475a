package rig_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/scripts/internal/rig"
	. "github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// The test binary doubles as a parent that starts a child and then waits for ever.
func TestMain(m *testing.M) {
	switch os.Getenv("RIG_ROLE") {
	case "":
		os.Exit(m.Run())
	case "parent":
		child := role("child")
		child.Stdout = os.Stdout
		if _, err := rig.Start(child); err != nil {
			os.Exit(1)
		}
	case "child":
		fmt.Printf("leaked=%q\n", os.Getenv("UNSAY_HOME"))
	}
	time.Sleep(2 * rig.Patience)
}

func role(name string) *exec.Cmd {
	self, _ := os.Executable()
	cmd := exec.Command(self)
	cmd.Env = append(rig.Environ(), "RIG_ROLE="+name)
	return cmd
}

func TestChildInheritsNoSettingsAndDiesWithItsParent(t *testing.T) {
	reader, writer, err := os.Pipe()
	Check(t, err)
	defer reader.Close()
	cmd := role("parent")
	cmd.Env, cmd.Stdout = append(cmd.Env, "UNSAY_HOME=elsewhere"), writer
	parent := Must(rig.Start(cmd))(t)
	Check(t, writer.Close())
	_ = reader.SetDeadline(time.Now().Add(rig.Patience))
	lines := bufio.NewReader(reader)
	if got := Must(lines.ReadString('\n'))(t); got != "leaked=\"\"\n" {
		t.Errorf("the child printed %s", got)
	}
	parent.Kill()
	if _, err := lines.ReadByte(); !errors.Is(err, io.EOF) {
		t.Errorf("the child still holds its stdout: %v", err)
	}
}

func TestRedisKeepsItsPortAndDataAcrossAKill(t *testing.T) {
	server := Redis(t, rig.RedisConfig{})
	client := redis.NewClient(&redis.Options{Addr: server.Addr})
	defer client.Close()
	Check(t, client.Set(t.Context(), "key", "kept", 0).Err())
	Check(t, server.Restart())
	if got := Must(client.Get(t.Context(), "key").Result())(t); got != "kept" {
		t.Errorf("got %q", got)
	}
}

func TestProxyFailsAsTold(t *testing.T) {
	echo := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer echo.Close()
	go func() {
		for conn, err := echo.Accept(); err == nil; conn, err = echo.Accept() {
			go func() { _, _ = io.Copy(conn, conn); _ = conn.Close() }()
		}
	}()
	proxy := Proxy(t, echo.Addr().String())
	dial := func() net.Conn {
		conn := Must(net.Dial("tcp", proxy.Addr))(t)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	expect := func(conn net.Conn, want string) {
		t.Helper()
		wait := rig.Patience
		if want == "silence" {
			wait = 100 * time.Millisecond
		}
		_ = conn.SetDeadline(time.Now().Add(wait))
		_, _ = conn.Write([]byte{1})
		got := "an echo"
		if _, err := conn.Read(make([]byte, 1)); os.IsTimeout(err) {
			got = "silence"
		} else if err != nil {
			got = "a close"
		}
		if got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}

	old := dial()
	expect(old, "an echo")
	proxy.BlackHole()
	expect(old, "silence")
	expect(dial(), "silence")
	proxy.Heal()
	expect(old, "silence")
	expect(dial(), "an echo")
	proxy.Cut()
	expect(old, "a close")
	proxy.Refuse()
	expect(dial(), "a close")
	proxy.Heal()
	proxy.SetDelay(30 * time.Millisecond)
	start := time.Now()
	expect(dial(), "an echo")
	if took := time.Since(start); took < 60*time.Millisecond {
		t.Errorf("a round trip took %v, less than two delays", took)
	}
}

func TestValidateHoldsEachMessageToItsMethod(t *testing.T) {
	if os.Getenv("UNSAY_MCP_SCHEMAS") == "" {
		t.Skip("UNSAY_MCP_SCHEMAS is not set") // in CI too: the schemas are not ours to ship
	}
	const read = `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"care://a/b"}}`
	const contents = `{"jsonrpc":"2.0","id":1,"result":{"contents":[{"uri":"care://a/b","text":"x"}]}}`
	for _, c := range []struct {
		era    rig.Era
		answer string
		valid  bool
	}{
		{rig.Legacy, contents, true},
		{rig.Legacy, `{"jsonrpc":"2.0","id":1,"error":{"code":-32002,"message":"no"}}`, true},
		{rig.Modern, strings.Replace(contents, `{"contents"`, `{"resultType":"complete","ttlMs":0,"cacheScope":"private","contents"`, 1), true},
		{rig.Modern, contents, false},
		{rig.Legacy, contents + "\n" + contents, false},
		{rig.Legacy, `{"jsonrpc":"2.0","id":1,"result":{}}`, false},
		{rig.Legacy, `{"jsonrpc":"2.0","method":"notifications/resources/updated","params":{}}`, false},
		{rig.Legacy, `{"jsonrpc":"2.0","method":"notifications/subscriptions/acknowledged","params":{"notifications":{}}}`, false},
		{rig.Legacy, `starting up`, false},
	} {
		lines := []rig.Line{{Data: []byte(read)}}
		for line := range strings.Lines(c.answer) {
			lines = append(lines, rig.Line{FromPlugin: true, Data: []byte(line)})
		}
		if err := rig.Validate(c.era, lines); (err == nil) != c.valid {
			t.Errorf("%s, %s: got %v, want valid %v", c.era, c.answer, err, c.valid)
		}
	}
}
