package console

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/security"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// nginxConfig takes its own address, the prefix and the relay's URL.
const nginxConfig = `daemon off; master_process off; pid nginx.pid; events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	server {
		listen %s ssl http2;
		ssl_certificate cert.pem; ssl_certificate_key key.pem;
		location %s/ {
			proxy_pass %s/;
			proxy_http_version 1.1;
			proxy_set_header Host $host;
			proxy_set_header Upgrade $http_upgrade;
			proxy_set_header Connection $http_connection;
			proxy_set_header X-Forwarded-For $remote_addr;
			proxy_set_header X-Forwarded-Proto $scheme;
			client_max_body_size 6m;
		}
	}
}`

// hosted starts a relay behind nginx. It returns an admin's invite, and the environment in which a device trusts the certificate.
func hosted(t *testing.T) (invite string, trust []string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does a device take its certificates from SSL_CERT_FILE")
	}
	nginx, dir, port := program(t, "nginx", "/usr/sbin/nginx"), t.TempDir(), rigtest.Must(rig.ReservePort())(t)
	t.Cleanup(port.Release)
	url := "https://" + port.Addr + prefix
	relay := rigtest.Relay(t, rig.RelayConfig{Flags: []string{"--trust-proxy", "127.0.0.1/32"}})

	lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
	lender.Close()
	for name, content := range map[string][]byte{
		"cert.pem":   pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		"key.pem":    pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: rigtest.Must(x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey))(t)}),
		"nginx.conf": fmt.Appendf(nil, nginxConfig, port.Addr, prefix, relay.URL),
	} {
		rigtest.Check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	var log rig.Log
	cmd := exec.Command(nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	cmd.Stderr = &log
	process := rigtest.Must(rig.Start(cmd))(t)
	t.Cleanup(process.Kill)
	rigtest.Until(t, "nginx to start", func() bool {
		if process.Exited() {
			t.Fatalf("nginx exited:\n%s", log.String())
		}
		conn, err := net.Dial("tcp", port.Addr)
		return err == nil && conn.Close() == nil
	})
	return strings.TrimSpace(rigtest.Must(relay.Run("invite", "--url", url))(t).Stdout), []string{"SSL_CERT_FILE=" + filepath.Join(dir, "cert.pem")}
}

type browser interface {
	open(url string)
	click(name string)
	fill(label, text string)
	value(label string) string
	seeIn(css string, want ...string)
}

func TestTheMainPathOverHTTPSBehindNginx(t *testing.T) {
	t.Parallel()
	t.Run("Firefox", func(t *testing.T) {
		t.Parallel()
		mainPath(t, startFirefox(t))
	})
	t.Run("Chromium", func(t *testing.T) {
		needChromium(t)
		b := newTab(t)
		command(b, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
		mainPath(t, b)
	})
}

func mainPath(t *testing.T, b browser) {
	invite, trust := hosted(t)
	b.open(invite)
	b.click("Enrol this browser")
	b.seeIn("h1", "Worklist")
	b.click("Patients")
	b.click("Add a patient")
	b.fill("Full name", "Ben Sample (fictional)")
	b.fill("ID", "ben")
	b.click("Add this patient")
	b.click("Publish from this browser")
	b.fill("What the patient calls you", "Your nurse")
	b.click("Become an author")
	b.seeIn("main", "New instruction")

	b.click("Devices")
	b.click("Invite a device")
	b.fill("Name of the device", "Kitchen speaker")
	b.click("The patient’s")
	b.click("Make the invite")
	b.seeIn("dialog", "Invite for Kitchen speaker")
	link, home := b.value("Invite link"), t.TempDir()
	if base, _, _ := strings.Cut(invite, "#"); !strings.HasPrefix(link, base+"#") { // though the relay sees neither port nor prefix
		t.Fatalf("the device is sent to %s", link)
	}
	join := rigtest.Must(rig.PluginBinary.Command("--home", home, "join", link))(t)
	join.Env = append(rig.Environ(), trust...)
	rigtest.Must(rig.Run(join))(t)
	host := rigtest.StartHost(t, rig.HostConfig{Home: home, Env: trust, Flags: []string{"--playback-reports"}})
	b.click("Done")

	b.click("Care plan")
	b.click("New instruction")
	b.fill("Topic", "Weight bearing")
	b.fill("Instruction", partial)
	b.fill("End date", "3 Mar 2099")
	b.click("When they ask")
	b.click("Sign and publish")
	b.seeIn(card(weight), "Version 1 is published.")
	host.Sync()
	host.Report(host.Ask(weight).PlaybackID, "finished")

	// From a new page, so that the key has been through the browser's storage.
	base, _, _ := strings.Cut(invite, "join#")
	b.open(base + "#/patients/ben")
	b.click("Change")
	b.fill("Instruction", full)
	b.seeIn(".retraction", partial, full)
	b.click("Sign and publish")
	b.seeIn(card(weight), "Version 2 is published.", "End date 3 March 2099", "Not corrected yet")
	reply := host.Ask(weight)
	if len(reply.Corrections) != 1 || !strings.Contains(reply.Speech, partial) || !strings.Contains(reply.Speech, full) {
		t.Errorf("the patient heard %q", reply.Speech)
	}
	host.Report(reply.PlaybackID, "finished")
	b.seeIn(card(weight), "Delivered", "Played to the end")
}
