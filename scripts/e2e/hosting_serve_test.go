package e2e

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
)

// hostingGet returns status 0 if there is no answer.
func hostingGet(url string) (status int, body string) {
	resp, err := (&http.Client{Timeout: rig.Patience, Transport: &http.Transport{DisableKeepAlives: true}}).Get(url)
	if err != nil {
		return 0, ""
	}
	defer resp.Body.Close()
	data, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data)
}

// hostingCertificate writes a new certificate and its key to file, and returns settings that trust it alone.
func hostingCertificate(t *testing.T, file string) *tls.Config {
	key := rigtest.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: rigtest.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)})
	private := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: rigtest.Must(x509.MarshalPKCS8PrivateKey(key))(t)})
	rigtest.Check(t, os.WriteFile(file, append(cert, private...), 0o600))
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(cert)
	return trust
}

func TestOwnTLSCarriesACorrectionAndFollowsARenewal(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does SSL_CERT_FILE make the plugin trust a test certificate")
	}
	t.Parallel()
	file := filepath.Join(t.TempDir(), "tls.pem")
	trust := hostingCertificate(t, file)
	hostingRefused(t, rig.RelayConfig{Dir: t.TempDir()}, "--tls-key", "serve", "--listen", "127.0.0.1:0", "--tls-cert", file)
	relay := rigtest.Relay(t, rig.RelayConfig{Flags: []string{"--tls-cert", file, "--tls-key", file}})
	wantPrefix(t, relay.URL, "https://")
	clinic := rigtest.Must(rig.OpenClinic(rigtest.Must(relay.AdminInvite())(t), &http.Client{Transport: &http.Transport{TLSClientConfig: trust}}))(t)
	s := &scene{Patient: rigtest.NewPatient(t, clinic), t: t}
	invite := s.Invite(nil)
	wantPrefix(t, invite, "https://")
	if rig.Join(t.TempDir(), invite) == nil {
		t.Fatal("the plugin joined a relay whose certificate it does not trust")
	}
	s = s.start(rig.HostConfig{Home: t.TempDir(), Env: []string{"SSL_CERT_FILE=" + file, "UNSAY_INVITE=" + invite}})
	s.tell(weight, noWeight)
	s.Publish(weight, fullWeight)
	s.wantChange(s.ask(weight), weight, noWeight, fullWeight)

	renewed := hostingCertificate(t, file)
	rigtest.Until(t, "the renewed certificate", func() bool {
		time.Sleep(200 * time.Millisecond) // handshakes are costly
		conn, err := tls.Dial("tcp", relay.Addr, renewed)
		if err == nil {
			_ = conn.Close()
		}
		return err == nil
	})
	wantAbsent(t, relay.Log.String(), "handshake")
}

func hostingStream(t *testing.T, device rig.Member) *client.Stream {
	t.Helper()
	stream := rigtest.Must(device.Stream(t.Context(), ""))(t)
	t.Cleanup(func() { _ = stream.Close() })
	rigtest.Must(stream.Read())(t) // so the relay has counted it
	return stream
}

func TestADrainFinishesAWriteThenSendsDevicesElsewhere(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no SIGTERM")
	}
	t.Parallel()
	relay := rigtest.Relay(t, rig.RelayConfig{Flags: []string{"--drain-delay", "3s"}})
	ada := rigtest.NewPatient(t, rigtest.Clinic(t, relay))
	stream := hostingStream(t, rigtest.Must(ada.Clinic.NewDevice("Speaker", ada.ID, false))(t))
	jws := rigtest.Must(ada.Author.Sign(ada.Author.Draft(ada.ID, weight, noWeight)))(t).JWS
	conn := rigtest.Must(net.Dial("tcp", relay.Addr))(t)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /v1/patients/%s/revisions HTTP/1.1\r\nHost: relay\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/jose\r\nContent-Length: %d\r\n\r\n%s", ada.ID, ada.Author.Token, len(jws), jws[:10])

	rigtest.Check(t, relay.Signal(syscall.SIGTERM))
	for _, want := range []int{http.StatusServiceUnavailable, 0} {
		rigtest.Until(t, fmt.Sprint("/readyz to give ", want), func() bool {
			status, _ := hostingGet(relay.URL + "/readyz")
			return status == want
		})
	}
	fmt.Fprint(conn, jws[10:])
	resp, err := http.ReadResponse(bufio.NewReader(conn), nil)
	rigtest.Check(t, err)
	defer resp.Body.Close()
	wantEqual(t, "the write under way", resp.StatusCode, http.StatusCreated)
	for err == nil {
		_, err = stream.Read()
	}
	if !websocket.IsCloseError(err, websocket.CloseServiceRestart) {
		t.Errorf("the stream ended with %v", err)
	}
	rigtest.Check(t, relay.Wait())
}

func TestDevicesAtTheConnectionLimitLeaveRoomToPublish(t *testing.T) {
	t.Parallel()
	relay := rigtest.Relay(t, rig.RelayConfig{Flags: []string{"--max-connections", "30"}})
	ada := rigtest.NewPatient(t, rigtest.Clinic(t, relay))
	var device rig.Member
	var last *client.Stream
	for i := range 27 {
		if i%4 == 0 {
			device = rigtest.Must(ada.Clinic.NewDevice("Speaker", ada.ID, false))(t)
		}
		last = hostingStream(t, device)
	}
	wantProblem(t, errorOf(device.Stream(t.Context(), "")), http.StatusServiceUnavailable)
	ada.Publish(weight, noWeight)

	var idle []net.Conn
	for range 5 {
		idle = append(idle, rigtest.Must(net.Dial("tcp", relay.Addr))(t))
	}
	status, _ := hostingGet(relay.URL + "/healthz")
	wantEqual(t, "the status past the limit", status, 0)
	for _, conn := range idle {
		_ = conn.Close()
	}
	_ = last.Close()
	rigtest.Until(t, "room for another stream", func() bool {
		stream, err := device.Stream(t.Context(), "")
		if err == nil {
			_ = stream.Close()
		}
		return err == nil
	})
}

func TestMetricsAndLogsFollowTheStoreAndHoldNoPatientData(t *testing.T) {
	t.Parallel()
	server := rigtest.Redis(t, rig.RedisConfig{})
	rigtest.Check(t, server.Do("ACL", "SETUSER", "relay", "on", ">correct-horse", "~unsay:*", "&unsay:*", "+@all", "-@dangerous", "+info").Err())
	s := ownScene(t, rig.Legacy, rig.RelayConfig{
		Redis: "redis://relay:correct-horse@" + server.Addr, Flags: []string{"--metrics-listen", "127.0.0.1:0", "--log-level", "debug"},
	})
	s.tell(weight, noWeight)
	status, _ := hostingGet(s.relay.URL + "/metrics")
	wantEqual(t, "/metrics on the public listener", status, http.StatusNotFound)
	hostingGet(s.relay.URL + "/" + s.ID + "/" + weight)
	url := regexp.MustCompile(`http://\S+?/metrics`).FindString(s.relay.Log.String())
	_, before := hostingGet(url)
	for _, line := range []string{
		"unsay_streams 1\n", "unsay_store_up 1\n", `_count{route="POST /v1/patients/{id}/revisions",status="201"} 1` + "\n",
		`_count{route="GET /v1/stream",status="101"}`, `_count{outcome="ok",script="append"}`,
	} {
		wantInOrder(t, before, line)
	}

	server.Kill()
	wantProblem(t, errorOf(s.Author.Publish(s.ID, weight, fullWeight)), http.StatusServiceUnavailable)
	_, after := hostingGet(url)
	wantInOrder(t, after, "unsay_store_up 0\n")
	log := s.relay.Log.String()
	wantInOrder(t, log, "a request failed")
	for line := range strings.Lines(log) {
		if !json.Valid([]byte(line)) {
			t.Errorf("a log line is not JSON: %s", line)
		}
	}
	wantHidden(t, after+log, s.ID, weight, noWeight, fullWeight, rig.PatientName, rigtest.AuthorLabel, rigtest.DeviceLabel, s.Author.Token, "correct-horse")
}
