//go:build real

package homeassistant

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

// patience covers an announcer's first retry, and Python's start on a busy machine.
const patience = 3 * time.Minute

// house is a patient, their Home Assistant, and one unsay that serves it and announces through it.
type house struct {
	*rigtest.Patient
	t             *testing.T
	folder, voice string
	port          *rig.Port

	process     *rig.Process
	orders      io.Writer
	events, log rig.Log
	read        int // events so far
}

// event is a line from house.py.
type event struct {
	Kind, File string
	At, Part   float64
}

func (e event) since(t time.Time) time.Duration {
	return time.UnixMilli(int64(e.At * 1000)).Sub(t).Round(time.Millisecond)
}

func newHouse(t *testing.T) *house {
	relay := rigtest.Relay(t, rig.RelayConfig{})
	h := &house{Patient: rigtest.NewPatient(t, rigtest.Clinic(t, relay)), t: t, folder: t.TempDir(), port: rigtest.Must(rig.ReservePort())(t)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s\n%s", &h.log, &h.events)
		}
	})
	ear := os.Getenv("UNSAY_EAR")
	voice := exec.Command(filepath.Join(ear, "bin", "python"), "voice.py", ear)
	voice.Env, voice.Stdout = append(os.Environ(), "PYTHONPATH=../ear"), &h.log
	h.run(voice)
	h.voice = h.logged(`(http://127\.0\.0\.1:\d+)\n`)
	h.start()

	home := h.Enrol(rigtest.Proxy(t, relay.Addr))
	route := []string{"--home", home, "--home-assistant", "http://" + h.port.Addr, "--entity", "assist_satellite.kitchen", "--ha-token-file", filepath.Join(h.folder, "token")}
	unsay := rigtest.Must(rig.PluginBinary.Command(append([]string{"announce", "--quiet", "none", "--http", ":0"}, route...)...))(t)
	unsay.Stdout = &h.log
	h.run(unsay)
	address := h.logged(`listening on http://(\S+)\n`)
	token := rigtest.Must(os.ReadFile(filepath.Join(home, "http-token")))(t)
	h.order("mcp", "http://unsay:"+strings.TrimSpace(string(token))+"@"+address)
	h.next("create_entry")
	if out, _ := rig.PluginBinary.Run(append([]string{"doctor"}, route...)...); !strings.Contains(out.Stdout, "can announce, and ask") {
		t.Fatalf("doctor said %s%s", out.Stdout, out.Stderr)
	}
	return h
}

func (h *house) run(cmd *exec.Cmd) *rig.Process {
	cmd.Stderr = &h.log
	process := rigtest.Must(rig.Start(cmd))(h.t)
	h.t.Cleanup(process.Kill)
	return process
}

func (h *house) start() {
	cmd := exec.Command("python", "house.py", h.folder, strconv.Itoa(h.port.Number), h.voice)
	cmd.Env, cmd.Stdout, h.orders = os.Environ(), &h.events, rigtest.Must(cmd.StdinPipe())(h.t)
	h.process = h.run(cmd)
	h.next("ready")
}

func (h *house) order(kind, text string) {
	rigtest.Check(h.t, json.NewEncoder(h.orders).Encode(map[string]string{kind: text}))
}

// replies sets what the patient says to a question.
func (h *house) replies(text string) {
	rigtest.Check(h.t, os.WriteFile(filepath.Join(h.folder, "reply"), []byte(text), 0o600))
}

func (h *house) until(what func() string, done func() bool) {
	h.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.t.Fatalf("waited %v for %s", patience, what())
		}
	}
}

func (h *house) logged(pattern string) string {
	h.t.Helper()
	wanted := regexp.MustCompile(pattern)
	h.until(wanted.String, func() bool { return wanted.MatchString(h.log.String()) })
	return wanted.FindStringSubmatch(h.log.String())[1]
}

// next returns the next event of a kind.
func (h *house) next(kind string) (e event) {
	h.t.Helper()
	h.until(func() string { return kind }, func() bool {
		for lines := strings.Split(h.events.String(), "\n"); h.read < len(lines)-1 && e.Kind != kind; h.read++ {
			rigtest.Check(h.t, json.Unmarshal([]byte(lines[h.read]), &e))
		}
		return e.Kind == kind
	})
	return e
}

// heard checks that Whisper finds these phrases, in order, in what was played.
func (h *house) heard(e event, phrases ...string) {
	h.t.Helper()
	response, err := http.Post(h.voice+"/hear", "audio/wav", bytes.NewReader(rigtest.Must(os.ReadFile(e.File))(h.t)))
	rigtest.Check(h.t, err)
	defer response.Body.Close()
	transcript := string(rigtest.Must(io.ReadAll(response.Body))(h.t))
	h.t.Logf("    %s", transcript)
	words := regexp.MustCompile(`[a-z]+`).FindAllString(strings.ToLower(transcript), -1)
	if !regexp.MustCompile(strings.Join(phrases, ".*")).MatchString(strings.Join(words, " ")) {
		h.t.Errorf("want %q", phrases)
	}
}

// shows waits for the clinician to see "status/evidence state" for a topic's latest words.
func (h *house) shows(topic, want string) {
	h.t.Helper()
	var got string
	h.until(func() string { return want + ", and the last was " + got }, func() bool {
		d := rigtest.Must(h.Author.TopicReceipts(h.t.Context(), h.ID, topic))(h.t)[0]
		got = fmt.Sprintf("%s/%s %s", d.Status, d.Evidence, d.Receipts[0].State)
		time.Sleep(200 * time.Millisecond)
		return got == want
	})
}
