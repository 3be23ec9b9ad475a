package e2e

import (
	"encoding/json"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

func TestAnUnenrolledPluginStartsAndExplains(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		host := rigtest.StartHost(t, rig.HostConfig{Home: filepath.Join(t.TempDir(), "new"), Era: era})
		for _, reply := range []rig.Reply{host.Ask(walking), host.Call("list_topics", nil), host.Call("whats_changed", nil)} {
			wantEqual(t, "isError", reply.IsError, true)
			wantEqual(t, "confirmed", reply.Confirmed, false)
			wantInOrder(t, reply.Text, "unsay join")
		}
		wantEqual(t, "confirmed", host.Read(rig.Corrections).Confirmed, false)
	})
}

func TestADeviceThatHasNeverSyncedDoesNotSayThePlanIsEmpty(t *testing.T) {
	t.Parallel()
	relay, clinic := commonRelay(t)
	s := enrolled(t, relay, clinic)
	s.link.Refuse()
	s.Publish(walking, toTheGate)
	s = s.start(rig.HostConfig{})
	for _, reply := range []rig.Reply{s.host.Ask(walking), s.host.Call("list_topics", nil), s.host.Call("whats_changed", nil)} {
		wantEqual(t, "confirmed", reply.Confirmed, false)
		wantInOrder(t, reply.Text, "[UNCONFIRMED")
	}
	s.link.Heal()
	wantWords(t, s.ask(walking), toTheGate)
}

func TestJoiningAgainIsHarmless(t *testing.T) {
	t.Parallel()
	s := &scene{Patient: commonPatient(t), t: t, home: filepath.Join(t.TempDir(), "new")}
	invite := s.Invite(nil)
	rigtest.Check(t, rig.Join(s.home, invite))
	s = s.start(rig.HostConfig{})
	s.tell(walking, toTheGate)
	rigtest.Check(t, rig.Join(s.home, invite))

	if rig.Join(t.TempDir(), invite) == nil {
		t.Error("one invite enrolled two homes")
	}
	// An invite that does not fit this home is refused, and still works where it does.
	other := commonPatient(t)
	otherInvite := other.Invite(nil)
	if rig.Join(s.home, otherInvite) == nil {
		t.Error("a home took a second patient")
	}
	rigtest.Check(t, rig.Join(t.TempDir(), otherInvite))
	authorInvite := rigtest.Must(s.Clinic.AuthorInvite("Your nurse", s.ID))(t)
	if rig.Join(t.TempDir(), authorInvite) == nil {
		t.Error("a device joined as an author")
	}
	rigtest.Must(rig.Ctl{Home: t.TempDir()}.Run("join", authorInvite))(t)

	s.host.Restart()
	s.Publish(walking, toTheShop)
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
	wantEqual(t, "the number of devices", rigtest.Must(s.Author.Patients(t.Context()))(t)[0].Devices, 1)

	if runtime.GOOS != "windows" {
		rigtest.Check(t, filepath.Walk(s.home, func(path string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().Perm()&0o077 != 0 {
				t.Errorf("others can use %s: its mode is %v", path, info.Mode())
			}
			return err
		}))
	}
}

func TestABadInviteIsExplainedAndNotRepeated(t *testing.T) {
	t.Parallel()
	p, home := commonPatient(t), t.TempDir()
	expired := rigtest.Must(p.Clinic.Admin.Invite(t.Context(), wire.InviteRequest{Role: wire.Device, Label: "Tablet", Patients: []string{p.ID}, ExpiresIn: 1}))(t)
	waitPast(expired.ExpiresAt.Add(time.Second))
	good := p.Invite(nil)
	address, secret, _ := strings.Cut(good, "#")
	for invite, hint := range map[string]string{expired.URL: "expired", address: "invite", secret: "invite", good[:len(good)-4]: "invite"} {
		out, _ := rig.PluginBinary.Run("--home", home, "join", "--", invite)
		if out.Code <= 0 {
			t.Errorf("joining with %q exited with %d", invite, out.Code)
		}
		wantInOrder(t, out.Stderr, hint)
		wantAbsent(t, out.Stdout+out.Stderr, secret[:len(secret)-4])
	}
	rigtest.Check(t, rig.Join(home, good))
}

func TestAHostCanPassTheInviteOnEveryStart(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		relay, _ := commonRelay(t)
		s := &scene{Patient: commonPatient(t), t: t, home: t.TempDir(), link: rigtest.Proxy(t, relay.Addr)}
		invite := s.Invite(s.link)
		config := rig.HostConfig{Era: era, Env: []string{"UNSAY_INVITE=" + invite}, Flags: []string{"--log-level", "debug"}}

		// The handshake does not wait for the relay, and two first starts make one device.
		s.link.Refuse()
		s = s.start(config)
		twin := s.start(config)
		s.host.Subscribe(rig.Corrections)
		s.link.Heal()
		s.tell(walking, toTheGate)
		twin.nothingOwed()
		s.Publish(walking, toTheShop)
		s.host.NextUpdate(rig.Corrections)

		s.host.Restart()
		s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
		wantEqual(t, "the number of devices", rigtest.Must(s.Author.Patients(t.Context()))(t)[0].Devices, 1)
		wantHidden(t, s.host.Log.String()+twin.host.Log.String(), rigtest.Must(wire.ParseInvite(invite))(t).Secret)
	})
}

func TestDoctorSaysWhatIsWrongAndConsumesNothing(t *testing.T) {
	t.Parallel()
	doctor := func(home string, healthy bool, args ...string) string {
		t.Helper()
		out, _ := rig.PluginBinary.Run(append([]string{"--home", home, "doctor"}, args...)...)
		if (out.Code == 0) != healthy {
			t.Errorf("doctor exited with %d:\n%s%s", out.Code, out.Stdout, out.Stderr)
		}
		return out.Stdout
	}
	wantInOrder(t, doctor(t.TempDir(), false), "unsay join")

	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.Publish(walking, toTheShop)
	report, structured := doctor(s.home, true), doctor(s.home, true, "--json")
	for _, part := range []string{s.ID, s.link.URL, "mcpServers", `"serve"`} {
		wantInOrder(t, report, part)
	}
	wantInOrder(t, strings.ToLower(report), "clock")
	if !json.Valid([]byte(structured)) {
		t.Errorf("--json printed:\n%s", structured)
	}
	wantHidden(t, report+structured, deviceToken(t, s.home), toTheGate, toTheShop)
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)

	s.link.Refuse()
	wantInOrder(t, doctor(s.home, false), "reach")
}

func TestDoctorsBlockKeepsTheSettingsThatReachTheRelay(t *testing.T) {
	t.Parallel()
	cmd := rigtest.Must(rig.PluginBinary.Command("--home", t.TempDir(), "doctor", "--json"))(t)
	cmd.Dir = rigtest.Must(filepath.EvalSymlinks(t.TempDir()))(t)
	cmd.Env = append(cmd.Env, "HTTPS_PROXY=", "https_proxy=socks5h://127.0.0.1:9", "SSL_CERT_FILE=ward.pem")
	out, _ := rig.Run(cmd)
	var report struct {
		Config struct {
			McpServers map[string]struct{ Env map[string]string }
		}
	}
	rigtest.Check(t, json.Unmarshal([]byte(out.Stdout), &report))
	env := report.Config.McpServers["unsay"].Env
	wantEqual(t, "the proxy", env["HTTPS_PROXY"], "socks5h://127.0.0.1:9")
	wantEqual(t, "the certificate", env["SSL_CERT_FILE"], filepath.Join(cmd.Dir, "ward.pem"))
}

func TestFromAnEmptyRelayToARetractionByCommandsAlone(t *testing.T) {
	t.Parallel()
	relay, home := rigtest.Relay(t, rig.RelayConfig{}), t.TempDir()
	ctl := func(args ...string) string {
		t.Helper()
		return strings.TrimSpace(rigtest.Must(rig.Ctl{Home: home}.Run(args...))(t).Stdout)
	}
	ctl("join", rigtest.Must(relay.AdminInvite())(t))
	ctl("patient", "add", "ada", "--name", rig.PatientName, "--timezone", "Europe/London")
	ctl("join", ctl("invite", "author", "--label", "Your physio", "--patient", "ada"))
	ctl("publish", "ada", "Weight bearing", partialWeight)

	s := &scene{Patient: &rigtest.Patient{ID: "ada"}, t: t, home: t.TempDir()}
	rigtest.Check(t, rig.Join(s.home, ctl("invite", "device", "--label", "Kitchen speaker", "--patient", "ada")))
	s = s.start(rig.HostConfig{})
	wantWords(t, s.ask(weight), partialWeight)
	ctl("confirm", "ada", weight, "--stale-after", time.Now().AddDate(0, 1, 0).Format("2 Jan 2006"))
	s.nothingOwed()
	ctl("publish", "ada", weight, fullWeight)
	s.wantChange(s.ask(weight), weight, partialWeight, fullWeight)
	ctl("withdraw", "ada", weight)
	wantRetraction(t, s.ask(weight), s.URI(weight), quoted(fullWeight), "withdrawn")
}
