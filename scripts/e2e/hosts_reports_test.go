package e2e

// Each test here is a failure that people have reported in another product, at the
// address above it. Orphans are in hosts_pipes_test.go, and stale audio in listen_audio_test.go.

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/wire"
)

// https://github.com/anthropics/claude-code/issues/47823
func TestHostReportAnUpdateIsAcceptedAndDropped(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)
		s.push(walking, toTheShop) // and the host does nothing about it
		s.wantChange(s.call("list_topics", nil), walking, toTheGate, toTheShop)
	})
}

// https://github.com/Bigsy/mcpmu/issues/4
func TestHostReportAProxyForwardsNoSubscriptions(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.Publish(walking, toTheShop)
		s.wantChange(s.call("whats_changed", nil), walking, toTheGate, toTheShop)
		if s.host.Host.Subscribe("proxy+"+s.URI(walking)) == nil {
			t.Error("a URI that the proxy renamed was accepted, and would never fire")
		}
	})
}

// https://github.com/CherryHQ/cherry-studio/issues/5761
func TestHostReportTheFirstReadIsKeptForEver(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Modern)
	s.tell(walking, toTheGate)
	wantInOrder(t, s.read(walking).Text, toTheGate, "as of ")
	wantInOrder(t, everythingSent(s.host.Plugin), `"contents"`)
	for _, line := range s.host.Lines() {
		if result := string(line.Message().Result); strings.Contains(result, `"contents"`) {
			wantInOrder(t, result, `"ttlMs":0`)
		}
	}
	s.follow(walking)
	s.push(walking, toTheShop)
	s.wantChange(s.host.Ask(walking), walking, toTheGate, toTheShop)
	wantWords(t, s.read(walking), toTheShop)
}

// https://github.com/anthropics/claude-code/issues/64316
func TestHostReportStructuredContentHidesTheText(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.push(walking, toTheShop)
	result := rigtest.Must(s.host.Session.CallTool(t.Context(), &mcp.CallToolParams{Name: "list_topics"}))(t)
	var blocks []string
	for _, block := range result.Content {
		blocks = append(blocks, block.(*mcp.TextContent).Text)
	}
	for _, view := range []string{blocks[0], strings.Join(blocks, ""), asJSON(t, result.StructuredContent)} {
		wantInOrder(t, view, stopPhrase, quoted(toTheGate), quoted(toTheShop), "Topics in the care plan")
	}
}

// https://github.com/bennypowers/cem/issues/129
func TestHostReportLogsOnStdoutBreakTheClient(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(*scene){
		"healthy":    func(*scene) {},
		"relay down": func(s *scene) { s.link.Refuse() },
		"bad token": func(s *scene) {
			file := filepath.Join(s.home, "device.json")
			saved := string(rigtest.Must(os.ReadFile(file))(s.t))
			rigtest.Check(s.t, os.WriteFile(file, []byte(strings.Replace(saved, deviceToken(s.t, s.home), strings.Repeat("x", 43), 1)), 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := hostScene(t)
			spoil(s)
			s = s.start(rig.HostConfig{Flags: []string{"--log-level", "debug"}})
			rigtest.Until(t, "the link to be tried", func() bool {
				return s.host.Ask(walking).Confirmed || strings.Contains(s.host.Log.String(), "no link")
			})
			rigtest.Check(t, s.host.Hangup())
			rigtest.Check(t, s.host.Validate())
		})
	}
}

func hostScene(t *testing.T) *scene {
	t.Helper()
	relay, clinic := commonRelay(t)
	return enrolled(t, relay, clinic)
}

// https://github.com/wireapp/wire-webapp/pull/21477
func TestHostReportAfterSleepTheSocketOnlyLooksOpen(t *testing.T) {
	t.Parallel()
	clock := filepath.Join(t.TempDir(), "clock")
	s := hostScene(t).start(rig.HostConfig{Binary: rig.ClockFaultPlugin, Env: []string{"UNSAY_CLOCK_FAULT_FILE=" + clock}})
	s.tell(walking, toTheGate)
	s.link.BlackHole()
	s.Publish(walking, toTheShop)
	rigtest.Check(t, os.WriteFile(clock, []byte("8h"), 0o600))

	// A resource read, because on a link that looks healthy it would not ask the relay.
	first := s.read(walking)
	wantUnconfirmed(t, first)
	wantInOrder(t, first.Speech, "8 hours ago", toTheGate)
	s.link.Heal()
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
}

// https://github.com/superset-sh/superset/issues/5130
func TestHostReportTheCloseNeverComes(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	s.tell(walking, toTheGate)
	s.follow()
	s.link.BlackHole()
	s.link.Heal() // the open link stays silent, and a new one would work
	s.Publish(walking, toTheShop)
	s.host.NextUpdate(rig.Corrections)
	s.wantChange(s.host.Read(rig.Corrections), walking, toTheGate, toTheShop)
}

// https://github.com/pingdotgg/t3code/pull/1718
func TestHostReportAGapIsNoticedOnlyAtTheNextEvent(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Modern)
	s.Publish(weight, noWeight)
	s.tell(weight, toeTouch)
	s.follow()
	s.link.Refuse()
	s.Publish(weight, partialWeight)
	s.Publish(weight, fullWeight)
	s.link.Heal()
	s.host.NextUpdate(rig.Corrections)
	s.wantChange(s.host.Read(rig.Corrections), weight, toeTouch, fullWeight)
	wantEqual(t, "the number of updates", s.notified(rig.Corrections), 1)
	wantAbsent(t, everythingSent(s.host.Plugin), partialWeight)
}

// https://github.com/django/channels_redis/issues/256
func TestHostReportPubSubReconnectsSilently(t *testing.T) {
	t.Parallel()
	redis := rigtest.Redis(t, rig.RedisConfig{})
	toRedis, key := rigtest.Proxy(t, redis.Addr), filepath.Join(t.TempDir(), "relay.key")
	writer := rigtest.Relay(t, rig.RelayConfig{Redis: redis.URL, KeyFile: key})
	reader := rigtest.Relay(t, rig.RelayConfig{Redis: "redis://" + toRedis.Addr, KeyFile: key})
	s := enrolled(t, reader, rigtest.Clinic(t, writer)).start(rig.HostConfig{})
	s.tell(walking, toTheGate)
	s.follow()

	toRedis.Refuse()
	s.Publish(walking, toTheShop)
	// Reads on a healthy link are local, so only the heartbeats decide this.
	rigtest.Until(t, "the device to stop claiming freshness", func() bool { return !s.host.Read(rig.Corrections).Confirmed })
	wantUnconfirmed(t, s.host.Ask(walking))
	toRedis.Heal()
	s.host.NextUpdate(rig.Corrections)
	s.wantChange(s.host.Read(rig.Corrections), walking, toTheGate, toTheShop)
}

func needEspeak(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("espeak-ng"); err != nil {
		rigtest.Missing(t, err)
	}
}

func runEspeak(t *testing.T, text string, flags ...string) string {
	t.Helper()
	cmd := exec.Command("espeak-ng", append(flags, "--stdin", "-b", "1")...)
	cmd.Stdin = strings.NewReader(text + "\n")
	return rigtest.Must(rig.Run(cmd))(t).Stdout
}

// https://github.com/lucasjinreal/Kokoros/issues/138
func TestHostReportADecimalIsSplitInTwo(t *testing.T) {
	t.Parallel()
	needEspeak(t)
	s := newScene(t, rig.Legacy)
	// One dose ends its sentence and one its quotation, where our own punctuation meets them.
	const before, after = "Take 2.5 mg. At night, in mg, take 0.5", "1.25 mg at night, and in the morning 7.5."
	s.tell("tablets", before, rig.AcceptWording)
	s.Publish("tablets", after, rig.AcceptWording)
	retraction := s.wantChange(s.ask("tablets"), "tablets", before, after)
	phonemes := func(text string) string {
		return strings.NewReplacer("'", "", ",", "", "_", "", ":", "").Replace(strings.TrimSpace(runEspeak(t, text, "-q", "-x")))
	}
	wantInOrder(t, phonemes(retraction), phonemes("two point five"), phonemes("zero point five"), phonemes("one point two five"), phonemes("seven point five"))
}

// https://github.com/hasscc/hass-edge-tts/issues/76
func TestHostReportADecimalCommaIsReadAsTwoNumbers(t *testing.T) {
	t.Parallel()
	p := commonPatient(t)
	for text, words := range map[string]string{
		"Keep the room at 22,1 degrees.": "22,1", "Take 2,5 mg.": "2,5 mg", "Take 1/2 tablet.": "1/2", "Stop on 03/04/2026.": "03/04/2026",
	} {
		written, err := p.Author.Publish(p.ID, "tablets", text)
		findings := written.Warnings
		if _, refused := errors.AsType[*wire.Problem](err); refused {
			findings = wantProblem(t, err, http.StatusUnprocessableEntity).Findings
			p.Publish("tablets", text, rig.AcceptWording)
		}
		if !slices.ContainsFunc(findings, func(f wire.Finding) bool { return f.Words == words && f.Fix != "" }) {
			t.Errorf("%q was not flagged in %q: %v %v", words, text, findings, err)
		}
		wantEqual(t, "the stored text", rigtest.Must(p.Author.Plan(t.Context(), p.ID))(t).Topics[0].Text, text)
	}
}

// https://github.com/pipecat-ai/pipecat/issues/4996
func TestHostReportPlayedWordsVanishFromTheTranscript(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy, "--playback-reports")
	s.Publish(walking, toTheGate)
	s.host.Call("report_playback", map[string]any{"id": s.ask(walking).PlaybackID, "outcome": "interrupted", "transcript": ""})
	s.Publish(walking, toTheShop)
	s.wantChange(s.ask(walking), walking, toTheGate, toTheShop)
}

// https://github.com/livekit/agents/issues/2201
func TestHostReportTheTranscriptHoldsWordsNeverSpoken(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy, "--playback-reports")
	s.tell(walking, toTheGate)
	s.Publish(walking, toTheShop)
	cut := s.ask(walking)
	s.host.Call("report_playback", map[string]any{"id": cut.PlaybackID, "outcome": "interrupted", "transcript": cut.Speech})
	s.wantChange(s.host.Read(rig.Corrections), walking, toTheGate, toTheShop)
}

// https://github.com/home-assistant/core/issues/175628
func TestHostReportOneUntypedPropertyDisablesTheServer(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		host := rigtest.StartHost(t, rig.HostConfig{Home: t.TempDir(), Era: era, Flags: []string{"--playback-reports"}})
		tools := rigtest.Must(host.Session.ListTools(t.Context(), nil))(t).Tools
		wantEqual(t, "the number of tools", len(tools), 6)
		for _, tool := range tools {
			// All that an input may use: any other keyword, or a list of types, fails to decode.
			var schema struct {
				Type       string
				Required   []string
				Properties map[string]struct {
					Type, Description string
					Enum              []string
				}
			}
			decoder := json.NewDecoder(strings.NewReader(asJSON(t, tool.InputSchema)))
			decoder.DisallowUnknownFields()
			rigtest.Check(t, decoder.Decode(&schema))
			wantEqual(t, tool.Name+"'s input type", schema.Type, "object")
			for name, property := range schema.Properties {
				wantEqual(t, "the type of "+name, property.Type, "string")
			}
		}
	})
}
