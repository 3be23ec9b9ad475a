package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// TestUnsayctl runs each script against a relay of its own, whose first admin's invite is $ADMIN.
func TestUnsayctl(t *testing.T) {
	t.Parallel()
	var path []string
	for _, binary := range []*rig.Binary{rig.CtlBinary, rig.RelayBinary, rig.PluginBinary} {
		path = append(path, filepath.Dir(rigtest.Must(binary.Path())(t)))
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/ctl",
		Setup: func(env *testscript.Env) error {
			relay, err := rig.StartRelay(rig.RelayConfig{Dir: filepath.Join(env.WorkDir, "data"), Flags: []string{"--overdue-after", "1ms"}})
			if err != nil {
				return err
			}
			env.Defer(relay.Close)
			invite, err := relay.AdminInvite()
			env.Setenv("ADMIN", invite)
			env.Setenv("RELAY", relay.URL)
			env.Setenv("UNSAY_HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("PATH", strings.Join(append(path, os.Getenv("PATH")), string(os.PathListSeparator)))
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// ctl ARGS... must succeed.
			"ctl": func(ts *testscript.TestScript, _ bool, args []string) { ts.Check(ts.Exec("unsayctl", args...)) },
			// exits CODE ARGS... must fail with that code.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec("unsayctl", args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("got %v, want exit status %s", err, args[0])
				}
			},
			// keep NAME puts the last stdout in a variable.
			"keep": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
			},
			// enrol makes the home an admin, and the author of one patient.
			"enrol": func(ts *testscript.TestScript, _ bool, _ []string) {
				ts.Check(ts.Exec("unsayctl", "join", ts.Getenv("ADMIN")))
				ts.Check(ts.Exec("unsayctl", "patient", "add", "ada", "--name", "Ada Example", "--timezone", "America/New_York", "--born", "4 Mar 1948"))
				ts.Check(ts.Exec("unsayctl", "invite", "author", "--label", "Your physio", "--patient", "ada"))
				ts.Check(ts.Exec("unsayctl", "join", ts.ReadFile("stdout")))
			},
		},
	})
}

// ctlAuthor enrols an unsayctl as an author of p, who reaches the relay through via unless that is nil.
func ctlAuthor(t *testing.T, p *rigtest.Patient, via *rig.Proxy) rig.Ctl {
	t.Helper()
	ctl := rig.Ctl{Home: t.TempDir()}
	invite := rigtest.Must(p.Clinic.AuthorInvite("Your surgeon", p.ID))(t)
	if via != nil {
		invite = rigtest.Must(via.Invite(invite))(t)
	}
	rigtest.Must(ctl.Run("join", invite))(t)
	return ctl
}

// ctlExits runs a command that must exit with code and print each of wants.
func ctlExits(t *testing.T, ctl rig.Ctl, code int, args []string, wants ...string) rig.Output {
	t.Helper()
	out, _ := ctl.Run(args...)
	ctlCheck(t, out, code, wants...)
	return out
}

func ctlCheck(t *testing.T, out rig.Output, code int, wants ...string) {
	t.Helper()
	if out.Code != code {
		t.Fatalf("exit code %d, want %d:\n%s%s", out.Code, code, out.Stdout, out.Stderr)
	}
	for _, want := range wants {
		if !strings.Contains(out.Stdout+out.Stderr, want) {
			t.Errorf("no %q in:\n%s%s", want, out.Stdout, out.Stderr)
		}
	}
}

func TestAnUnreachableRelayIsNeverTakenForGoodNews(t *testing.T) {
	t.Parallel()
	relay, _ := commonRelay(t)
	ada, link := commonPatient(t), rigtest.Proxy(t, relay.Addr)
	ctl := ctlAuthor(t, ada, link)
	link.Refuse()
	ctlExits(t, ctl, 1, []string{"publish", ada.ID, "walking", "Rest."}, "cannot reach the relay", "Nothing was published.")
	for _, args := range [][]string{{"overdue"}, {"overdue", "--json"}, {"receipts", ada.ID}, {"verify", ada.ID}} {
		if out := ctlExits(t, ctl, 1, args, "cannot reach the relay"); out.Stdout != "" {
			t.Errorf("%v printed %q", args, out.Stdout)
		}
	}
}
