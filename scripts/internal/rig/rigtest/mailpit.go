package rigtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// Mailbox is a real SMTP server, Mailpit, which keeps what it is sent.
type Mailbox struct {
	Addr string // for SMTP
	api  string
	t    testing.TB
}

// Letter is a mail as its reader would get it.
type Letter struct {
	ID, Subject, Text string
	From              struct{ Address string }
	To                []struct{ Address string }
}

// StartMailbox runs the program that UNSAY_TEST_MAILPIT names, or else mailpit on the PATH.
func StartMailbox(t testing.TB, flags ...string) *Mailbox {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("UNSAY_TEST_MAILPIT"), "mailpit"))
	if err != nil {
		Missing(t, fmt.Errorf("no mailpit: install it, or name one in UNSAY_TEST_MAILPIT (%w)", err))
	}
	smtp, api := Must(rig.ReservePort())(t), Must(rig.ReservePort())(t)
	cmd := exec.Command(program, append([]string{
		"--smtp", smtp.Addr, "--listen", api.Addr, "--database", filepath.Join(t.TempDir(), "mail.db"), "--disable-version-check", "--smtp-disable-rdns",
	}, flags...)...)
	var log rig.Log
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, &log, &log // its variables can make it pass mail on
	process := Must(rig.Start(cmd))(t)
	t.Cleanup(func() {
		process.Kill()
		smtp.Release()
		api.Release()
		showIfFailed(t, "mailpit", &log)
	})
	for _, addr := range []string{smtp.Addr, api.Addr} {
		Until(t, "mailpit to start", func() bool {
			conn, err := net.Dial("tcp", addr)
			return err == nil && conn.Close() == nil
		})
	}
	return &Mailbox{smtp.Addr, "http://" + api.Addr + "/api/v1/", t}
}

// Letters waits for at least n, and returns them all, oldest first.
func (m *Mailbox) Letters(n int) []Letter {
	m.t.Helper()
	var list struct{ Messages []Letter }
	Until(m.t, fmt.Sprint(n, " mails"), func() bool { m.get("messages", &list); return len(list.Messages) >= n })
	for i, letter := range list.Messages {
		m.get("message/"+letter.ID, &list.Messages[i])
	}
	slices.Reverse(list.Messages)
	return list.Messages
}

func (m *Mailbox) get(path string, into any) {
	m.t.Helper()
	resp, err := (&http.Client{Timeout: rig.Patience}).Get(m.api + path)
	Check(m.t, err)
	defer resp.Body.Close()
	Check(m.t, json.NewDecoder(resp.Body).Decode(into))
}
