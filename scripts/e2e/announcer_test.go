//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/hatest"
	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// announcer starts `unsay announce` on the scene's home, and returns its output.
func (s *scene) announcer(args ...string) *rig.Log {
	s.t.Helper()
	output := new(rig.Log)
	cmd := rigtest.Must(rig.PluginBinary.Command(append([]string{"--home", s.home, "--log-level", "debug", "announce", "--quiet", "none"}, args...)...))(s.t)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(cmd.Env, "UNSAY_HA_TOKEN="+hatest.Token, "UNSAY_HTTP_TOKEN="+httpGivenToken), output, output
	process := rigtest.Must(rig.Start(cmd))(s.t)
	s.t.Cleanup(func() {
		rigtest.Check(s.t, process.Stop())
		wantAbsent(s.t, output.String(), hatest.Token, httpGivenToken, "Take ", "panic")
	})
	rigtest.Until(s.t, "the announcer to start", func() bool {
		return regexp.MustCompile("ready to announce|cannot announce").MatchString(output.String())
	})
	return output
}

func fileHolding(t *testing.T, path, want string) (text string) {
	t.Helper()
	rigtest.Until(t, path+" to hold "+want, func() bool {
		data, _ := os.ReadFile(path)
		text = string(data)
		return strings.Contains(text, want)
	})
	return text
}

func TestAnnounceRunsACommandBesideAStockHostAndSettlesNoOtherRoom(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient), h.room("Bedroom", wire.ForPatient)
	said := filepath.Join(t.TempDir(), "said")
	kitchen.announcer("--command", "sh", "--", "-c", `env >"$0.env"; tee -a "$0"`, said)
	bedroom.hear()
	h.shows("delivered/given: not_needed given")
	kitchen.hear()
	h.Publish(tablets, "Take 5 mg; exit (now).")
	wantInOrder(t, fileHolding(t, said, "\n"), stopPhrase, takeTwo, "Take 5 milligrams; exit (now).")
	d := h.shows("owed overdue: given received!")
	wantEqual(t, "the kitchen's evidence", d.Receipts[0].Evidence, wire.EvidenceAnnounced)
	wantAbsent(t, fileHolding(t, said+".env", "PATH"), hatest.Token, httpGivenToken)
	kitchen.nothingOwed()

	h.Publish(tablets, takeSix)
	fileHolding(t, said, takeSix)
	rigtest.Until(t, "the history to say announced", func() bool { return h.history()[1].Evidence == wire.EvidenceAnnounced })
}

func TestAnnounceStopsACommandAndItsPlayerForAChange(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen := h.room("Kitchen", wire.ForPatient)
	said := filepath.Join(t.TempDir(), "said")
	// The first run plays for ever, in a child.
	kitchen.announcer("--command", "sh", "--", "-c",
		`if [ -e "$0" ]; then cat >>"$0"; else exec 3<&0; trap 'wait; exit 1' TERM; `+
			`(trap 'echo stopped >"$0.player"; exit' TERM; sleep 600 & cat >"$0"; wait) <&3 & wait; fi`, said)
	kitchen.hear()
	h.Publish(tablets, takeOne)
	fileHolding(t, said, takeOne)
	h.Publish(tablets, takeSix)
	wantInOrder(t, fileHolding(t, said, takeSix), takeTwo, takeOne, "\n", takeTwo, takeOne, takeSix)
	fileHolding(t, said+".player", "stopped")
	h.shows("delivered/announced: given")
}

func TestAnnounceServesMCPAndOutlastsHomeAssistantsFaults(t *testing.T) {
	h := newHousehold(t)
	h.Publish(tablets, takeTwo)
	kitchen, bedroom := h.room("Kitchen", wire.ForPatient), h.room("Bedroom", wire.ForPatient)
	bedroom.hear() // so nobody has asked in the kitchen
	house := hatest.Start(t)
	house.Set(func(h *hatest.House) { h.Down, h.Busy, h.Reply = true, true, "yes" })
	output := kitchen.announcer("--home-assistant", house.URL, "--entity", hatest.Entity, "--http", ":0")
	logs := func(text string) {
		rigtest.Until(t, "the log to say "+text, func() bool { return strings.Contains(output.String(), text) })
	}
	h.Publish(tablets, takeOne)
	logs("it stays owed")
	house.Set(func(h *hatest.House) { h.Down = false })
	logs("busy")
	house.Set(func(h *hatest.House) { h.Busy = false })
	h.shows("delivered/acknowledged: played not_needed")
	wantEqual(t, "announcements", len(house.House().Said), 1)
	wantInOrder(t, house.House().Said[0], stopPhrase, takeTwo, takeOne)
	wantEqual(t, "questions", strings.Join(house.House().Asked, "|"), "Did you hear that?")
	wantInOrder(t, output.String(), "listening on http://127.0.0.1:")

	house.Set(func(h *hatest.House) { h.Reply = "" })
	h.Publish(tablets, takeSix)
	h.shows("owed overdue: interrupted! received!")
	wantEqual(t, "the history's evidence", h.history()[1].Evidence, wire.EvidenceAcknowledged)
	wantInOrder(t, kitchen.ask(tablets).Text, stopPhrase, takeOne, takeSix)
}

func TestAnnounceAndDoctorSayWhatToFix(t *testing.T) {
	h := newHousehold(t)
	kitchen, house := h.room("Kitchen", wire.ForPatient), hatest.Start(t)
	good, bad := filepath.Join(t.TempDir(), "good"), filepath.Join(t.TempDir(), "bad")
	rigtest.Check(t, os.WriteFile(good, []byte(hatest.Token+"\r\n"), 0o600))
	rigtest.Check(t, os.WriteFile(bad, []byte(hatest.Token+"-expired"), 0o600))
	at := " --home-assistant " + house.URL + " --entity "
	kitchen.announcer("--command", "cat")
	for args, want := range map[string]string{
		"doctor" + at + hatest.Entity + " --ha-token-file " + good:         "ok    announce   " + hatest.Entity + " can announce, and ask",
		"doctor" + at + hatest.Entity + " --ha-token-file " + bad:          "the token was refused",
		"doctor" + at + hatest.Entity + " --ha-token-file " + hatest.Token: "give the path of a file",
		"doctor" + at + "assist_satellite.hall --ha-token-file " + good:    "there is no assist_satellite.hall",
		"doctor --command no-such-program":                                 "FAIL  announce",
		"announce" + at + hatest.Entity:                                    "UNSAY_HA_TOKEN",
		"announce" + at + "media_player.kitchen --ha-token-file " + good:   "--entity must name one Assist satellite",
		"announce --home-assistant kitchen:8123 --ha-token-file " + good:   "--home-assistant must be",
		"announce":                           "give either",
		"announce --command cat --quiet 9pm": "such as 21:00-08:00",
		"announce --command cat":             "one announcer",
	} {
		out, _ := rig.PluginBinary.Run(append([]string{"--home", kitchen.home}, strings.Fields(args)...)...)
		wantInOrder(t, out.Stdout+out.Stderr, want)
		wantAbsent(t, out.Stdout+out.Stderr, hatest.Token)
	}
	wantEqual(t, "announcements", len(house.House().Said), 0)
}
