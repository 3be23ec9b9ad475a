package backend_test

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store/backend"
)

var (
	// put writes nothing when it is repeated, as the store's scripts do.
	put = &backend.Script{Name: "put", Source: `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then redis.call('SET', KEYS[1], ARGV[1]) end
return ARGV[1]`}
	get = &backend.Script{Name: "get", Source: `return redis.call('GET', KEYS[1])`}
)

func open(t *testing.T, url string, minReplicas int) *backend.Redis {
	t.Helper()
	b, err := backend.Open(t.Context(), backend.Config{URL: url, MinReplicas: minReplicas})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func write(t *testing.T, b backend.Backend, key, value string) error {
	reply, err := b.Write(t.Context(), put, []string{key}, value)
	if err == nil && reply != value {
		t.Errorf("the write of %q got the reply %q", value, reply)
	}
	return err
}

func mustWrite(t *testing.T, b backend.Backend, key, value string) {
	t.Helper()
	if err := write(t, b, key, value); err != nil {
		t.Fatal(err)
	}
}

func wantValue(t *testing.T, b backend.Backend, key string, want any) {
	t.Helper()
	if got, err := b.Read(t.Context(), get, []string{key}); err != nil || got != want {
		t.Errorf("%s holds %v (error %v), want %v", key, got, err, want)
	}
}

func wantUnknown(t *testing.T, err error) {
	t.Helper()
	if !errors.Is(err, backend.ErrOutcomeUnknown) {
		t.Errorf("got %v, want an unknown outcome", err)
	}
}

func wantRefused(t *testing.T, err error, mentions string) {
	t.Helper()
	if err == nil || errors.Is(err, backend.ErrOutcomeUnknown) || !strings.Contains(err.Error(), mentions) {
		t.Errorf("got %v, want a definite refusal that mentions %q", err, mentions)
	}
}

// crowd writes and reads back 200 keys at once.
func crowd(t *testing.T, b backend.Backend) {
	var callers sync.WaitGroup
	for i := range 200 {
		callers.Go(func() {
			key := fmt.Sprintf("unsay:{%d}:k", i)
			if err := write(t, b, key, key); err != nil {
				t.Error(err)
			}
			wantValue(t, b, key, key)
		})
	}
	callers.Wait()
	found := 0
	if err := b.Scan(t.Context(), "unsay:*", func(string) error { found++; return nil }); err != nil || found != 200 {
		t.Errorf("Scan found %d of 200 keys (error %v)", found, err)
	}
}

func TestConcurrentCallersEachGetTheirOwnReply(t *testing.T) {
	t.Parallel()
	server := redistest.StartServer(t)
	b := open(t, server.URL(), 0)
	wantValue(t, b, "absent", nil)
	crowd(t, b)
	server.Do("SCRIPT", "FLUSH")
	crowd(t, b)
}

func TestAReadCannotWrite(t *testing.T) {
	t.Parallel()
	b := open(t, redistest.Start(t), 0)
	_, err := b.Read(t.Context(), put, []string{"k"}, "v")
	wantRefused(t, err, "read-only")
}

func TestADefiniteRefusalIsNotAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	server := redistest.StartServer(t)
	b := open(t, server.URL(), 0)
	mustWrite(t, b, "k", "kept")

	server.Do("CONFIG", "SET", "maxmemory", 1)
	wantRefused(t, write(t, b, "k", "no room"), "OOM")
	wantValue(t, b, "k", "kept")
	server.Do("CONFIG", "SET", "maxmemory", 0)

	master := redistest.StartServer(t)
	server.Do("REPLICAOF", "127.0.0.1", master.Port)
	wantRefused(t, write(t, b, "k", "demoted"), "READONLY")

	server.Kill()
	_, _ = b.Read(t.Context(), get, []string{"k"}) // finds that the pooled connection is dead
	wantRefused(t, write(t, b, "k", "gone"), "dial")
}

func TestAScriptThatFailsPartWayIsAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	b := open(t, redistest.Start(t), 0)
	_, err := b.Write(t.Context(), &backend.Script{Source: "redis.call('SET', KEYS[1], 'v') redis.call('HSET', KEYS[1], 'f', 'v')"}, []string{"k"})
	wantUnknown(t, err)
	wantValue(t, b, "k", "v")
}

func TestALostReplyIsAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	server := redistest.StartServer(t)
	link := redistest.NewLink(t, server.Addr)
	b := open(t, "redis://"+link.Addr, 0)
	mustWrite(t, b, "k", "first")

	link.DropReplies(true)
	wantUnknown(t, write(t, b, "k", "second")) // with no deadline of its own
	if got := server.Do("GET", "k"); got != "second" {
		t.Errorf("Redis holds %v: the test did not lose only the reply", got)
	}
	link.DropReplies(false)
	mustWrite(t, b, "k", "second")
}

func TestADeadlineBoundsCallsOnASilentLink(t *testing.T) {
	t.Parallel()
	link := redistest.NewLink(t, redistest.StartServer(t).Addr)
	b := open(t, "redis://"+link.Addr+"?read_timeout=1h", 0)
	link.BlackHole()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if _, err := b.Write(ctx, put, []string{"k"}, "v"); err == nil {
				t.Error("a write was acknowledged")
			}
			_, err := b.Read(ctx, get, []string{"k"})
			wantRefused(t, err, "deadline")
		})
	}
	callers.Wait()
}

func TestARedisThatCouldLoseDataIsRefusedOrWarnedOf(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ args, refusal, warning string }{
		{"--maxmemory-policy allkeys-lru", "noeviction", ""},
		{"--maxmemory-policy allkeys-lfu --rename-command CONFIG hidden", "noeviction", ""},
		{"--maxmemory-policy volatile-lru --appendonly yes --appendfsync always", "", ""},
		{"--appendonly no", "", "no append-only file"},
		{"--appendonly yes", "", "appendfsync to always"},
		{"--appendonly yes --rename-command CONFIG hidden", "", "cannot read"},
		{"--appendonly yes --appendfsync always", "", ""},
	} {
		t.Run(c.args, func(t *testing.T) {
			var log bytes.Buffer
			url := redistest.StartServer(t, strings.Fields(c.args)...).URL()
			b, err := backend.Open(t.Context(), backend.Config{URL: url, Log: slog.New(slog.NewTextHandler(&log, nil))})
			if c.refusal != "" {
				wantRefused(t, err, c.refusal)
				return
			} else if err != nil {
				t.Fatal(err)
			}
			defer b.Close()
			if got := log.String(); !strings.Contains(got, c.warning) || c.warning == "" && got != "" {
				t.Errorf("logged %q, want %q", got, c.warning)
			}
		})
	}
}

func TestABadURLIsRefusedWithoutQuotingItsPassword(t *testing.T) {
	t.Parallel()
	addr := redistest.StartServer(t, "--requirepass", "right").Addr
	for raw, mentions := range map[string]string{
		"ADDR":                                            "not valid",
		"redis://":                                        "not valid",
		"valkey://:hunter2@ADDR":                          "not valid",
		"redis://:hunter2%zz@ADDR":                        "not valid",
		"redis://:hunter2/x@ADDR":                         "not valid",
		"redis://ADDR?hunter2=1":                          "not valid",
		"redis+ring://:hunter2@ADDR":                      "not valid",
		"redis+cluster://:hunter2@ADDR/3":                 "database 0",
		"redis+cluster://ADDR?read_only=true":             "not valid",
		"redis+sentinel://:hunter2@ADDR":                  "master_name",
		"redis://:hunter2@ADDR?tls_ca=ca.pem":             "rediss",
		"rediss://:hunter2@ADDR?tls_ca=missing.pem":       "tls_ca",
		"rediss://:hunter2@ADDR?skip_verify=true":         "tls_ca",
		"redis://:hunter2@ADDR":                           "password",
		"redis://ADDR":                                    "password",
		"redis+cluster://:hunter2@ADDR":                   "password",
		"redis+cluster://:right@ADDR?addr=ADDR&x=hunter2": "not valid",
	} {
		_, err := backend.Open(t.Context(), backend.Config{URL: strings.ReplaceAll(raw, "ADDR", addr)})
		if err == nil || !strings.Contains(err.Error(), mentions) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want a mention of %q and no password", raw, err, mentions)
		}
	}
}

func TestAMistypedMasterNameIsNotBlamedOnTheNetwork(t *testing.T) {
	t.Parallel()
	url := "redis+sentinel://" + redistest.StartServer(t, "--sentinel").Addr + "/?master_name=typo"
	_, err := backend.Open(t.Context(), backend.Config{URL: url})
	wantRefused(t, err, "master_name")
}

func TestTLSWithAPasswordAndAClientCertificate(t *testing.T) {
	t.Parallel()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), NotBefore: time.Now().Add(-time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "test"
	cert, _ := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	file := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(file, both, 0o600); err != nil {
		t.Fatal(err)
	}
	server, port := redistest.StartServer(t), redistest.FreePort(t)
	if len(server.Do("CONFIG", "GET", "tls-port").([]any)) == 0 {
		t.Skip("this Redis was built without TLS")
	}
	server.Do("CONFIG", "SET", "tls-cert-file", file, "tls-key-file", file, "tls-ca-cert-file", file, "tls-port", port, "requirepass", "p@ss/word")

	base, quoted := "rediss://:p%40ss%2Fword@127.0.0.1:"+port, url.QueryEscape(file)
	_, err := backend.Open(t.Context(), backend.Config{URL: base})
	wantRefused(t, err, "certificate")
	crowd(t, open(t, base+"?tls_ca="+quoted+"&tls_cert="+quoted+"&tls_key="+quoted, 0))
}
