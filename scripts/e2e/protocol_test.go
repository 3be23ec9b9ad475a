package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

var updateGolden = flag.Bool("update-tools", false, "rewrite testdata/tools.json")

func completions(t *testing.T, host *rigtest.Host, template, argument, typed string) []string {
	t.Helper()
	return rigtest.Must(host.Session.Complete(t.Context(), &mcp.CompleteParams{
		Ref:      &mcp.CompleteReference{Type: "ref/resource", URI: template},
		Argument: mcp.CompleteParamsArgument{Name: argument, Value: typed},
	}))(t).Completion.Values
}

func TestToolsKeepTheirSchemas(t *testing.T) {
	t.Parallel()
	golden := filepath.Join("testdata", "tools.json")
	for _, era := range rig.Eras {
		host := rigtest.StartHost(t, rig.HostConfig{Home: t.TempDir(), Era: era, Flags: []string{"--playback-reports"}})
		tools := rigtest.Must(host.Session.ListTools(t.Context(), nil))(t).Tools
		got := append(rigtest.Must(json.MarshalIndent(tools, "", "  "))(t), '\n')
		if *updateGolden && era == rig.Legacy {
			rigtest.Check(t, os.WriteFile(golden, got, 0o644))
		}
		if want := bytes.ReplaceAll(rigtest.Must(os.ReadFile(golden))(t), []byte("\r"), nil); !bytes.Equal(got, want) {
			t.Errorf("in MCP %s the tools differ from %s; if that is meant, run with -update-tools:\n%s", era, golden, got)
		}

		// Some hosts give up on a whole server over one input that is not flat and plainly typed.
		var names []string
		for _, tool := range tools {
			names = append(names, tool.Name)
			var input struct {
				Properties map[string]struct{ Type, Description string }
			}
			rigtest.Check(t, json.Unmarshal([]byte(asJSON(t, tool.InputSchema)), &input))
			wantAbsent(t, asJSON(t, tool.InputSchema), "$ref", "$defs", "anyOf", "oneOf", "allOf")
			for name, property := range input.Properties {
				if property.Type != "string" || property.Description == "" {
					t.Errorf("%s's %s is not a described string: %+v", tool.Name, name, property)
				}
			}
		}
		slices.Sort(names)
		wantEqual(t, "the tools", strings.Join(names, " "), "get_instruction list_topics repeat_last report_playback request_callback whats_changed")
	}
}

func TestResourcesCarryTheirRevision(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		first, second := s.Publish(weight, partialWeight), s.Publish(weight, fullWeight)
		s.nothingOwed()
		reply := s.read(weight)
		for key, want := range map[string]any{
			"unsay/version": 2.0, "unsay/versionHash": string(second.Hash), "unsay/prevHash": string(first.Hash),
			"unsay/audience": "user", "unsay/stale": false, "unsay/confirmed": true,
		} {
			wantEqual(t, key, reply.Meta[key], want)
		}
		modified := rigtest.Must(time.Parse(time.RFC3339, fmt.Sprint(reply.Meta["unsay/lastModified"])))(t)
		if modified.Sub(second.WrittenAt).Abs() > time.Second {
			t.Errorf("last modified %v, and written at %v", modified, second.WrittenAt)
		}
		wantInOrder(t, reply.Text, fullWeight, weightGloss(t, reply.Meta["unsay/gloss"]), "Version 2", rigtest.AuthorLabel, "as of")
		wantPrefix(t, reply.Speech, fullWeight)

		// A host that kept a read would repeat old words.
		result := rigtest.Must(s.host.Session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: s.URI(weight)}))(t)
		wantEqual(t, "ttlMs", result.TTLMs, 0)
	})
}

func TestToolsRepeatEverythingInStructuredContent(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.Publish(weight, partialWeight)
		for _, typed := range []string{weight, "Weight bearing", " WEIGHT  BEARING "} {
			reply := s.ask(typed)
			wantWords(t, reply, partialWeight)
			for key, want := range map[string]any{
				"text": reply.Text, "uri": s.URI(weight), "topic": weight, "version": 1.0, "state": "active",
				"instruction": partialWeight, "stale": false, "confirmed": true,
			} {
				wantEqual(t, key, reply.Structured[key], want)
			}
			wantEqual(t, "the corrections", asJSON(t, reply.Structured["corrections"]), "[]\n")
		}

		list := s.call("list_topics", nil)
		wantInOrder(t, asJSON(t, list.Structured["topics"]), `"age"`, `"audience":"user"`, `"changedAt"`, `"state":"active"`, `"topic":"`+weight, s.URI(weight), `"version":1`)
		changes := s.call("whats_changed", nil)
		wantInOrder(t, changes.Text, fmt.Sprint(changes.Structured["asOf"]))
		wantAbsent(t, asJSON(t, list)+asJSON(t, changes), partialWeight)

		unknown := s.ask("stairs")
		if !unknown.IsError || unknown.Structured["error"] == nil {
			t.Errorf("want an error for an unknown topic, got %v", unknown.Structured)
		}
		wantInOrder(t, unknown.Text, "weight") // the topics that there are
	})
}

func TestTopicsCanBeListedAndCompleted(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		const template = "care://{patient}/{topic}"
		s := newScene(t, era)
		s.Publish(weight, partialWeight)
		s.Publish(walking, toTheGate)
		s.follow(walking)

		var templates []string
		for _, each := range rigtest.Must(s.host.Session.ListResourceTemplates(t.Context(), nil))(t).ResourceTemplates {
			templates = append(templates, each.URITemplate)
		}
		if !slices.Contains(templates, template) || !slices.ContainsFunc(templates, func(u string) bool { return strings.HasPrefix(u, template+"/v{") }) {
			t.Errorf("want templates for a topic and for a version, got %q", templates)
		}
		wantEqual(t, "the patients", fmt.Sprint(completions(t, s.host, template, "patient", "")), "["+s.ID+"]")
		wantEqual(t, "the topics", fmt.Sprint(completions(t, s.host, template, "topic", "w")), "[walking weight_bearing]")
		wantEqual(t, "the topics", fmt.Sprint(completions(t, s.host, template, "topic", "we")), "[weight_bearing]")
		wantEqual(t, "the topics", fmt.Sprint(completions(t, s.host, template, "topic", "x")), "[]")

		from := len(s.host.Lines())
		s.Publish(woundCare, keepItDry)
		rigtest.Must(s.host.AwaitMessage("list_changed", from, func(m rig.Message) bool { return m.Method == "notifications/resources/list_changed" }))(t)
		rigtest.Until(t, "the SDK to pass list_changed on", func() bool { return s.host.ListChanges() > 0 })
		var uris []string
		for _, resource := range rigtest.Must(s.host.Session.ListResources(t.Context(), nil))(t).Resources {
			uris = append(uris, resource.URI)
		}
		slices.Sort(uris)
		wantEqual(t, "the resources", fmt.Sprint(uris), fmt.Sprint([]string{s.URI(walking), s.URI(weight), s.URI(woundCare), rig.Corrections}))
		wantAbsent(t, everythingSent(s.host.Plugin), partialWeight, toTheGate, keepItDry)
	})
}

func TestASubscriptionThatCouldNeverFireIsRefused(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		for uri, right := range map[string]string{
			s.URI(walking) + "/":   s.URI(walking),
			s.URI(walking) + "/v1": s.URI(walking),
			rig.Corrections + "/":  rig.Corrections,
			s.URI("stairs"):        "",
			"care://bob/walking":   "",
			"walking":              "",
		} {
			err := s.host.Host.Subscribe(uri)
			switch {
			case err == nil:
				t.Errorf("a subscription to %s was accepted", uri)
			case era == rig.Modern && !errors.Is(err, rig.ErrRefused):
				t.Errorf("%s should be left out of the acknowledgement, got: %v", uri, err)
			case era == rig.Legacy:
				wantInOrder(t, strings.ReplaceAll(err.Error(), uri, ""), right)
			}
		}
		for _, uri := range []string{s.URI(walking) + "/v2", s.URI(walking) + "/v0", s.URI("stairs")} {
			if reply, err := s.host.Host.Read(uri); err == nil {
				t.Errorf("%s was read: %s", uri, reply.Text)
			}
		}
		s.host.Subscribe(s.URI(walking))
		s.push(walking, toTheShop)
		wantEqual(t, "the number of updates", len(s.host.Updates()), 1)
	})
}

func TestUnsubscribingStopsUpdatesAndLosesNoCorrection(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		s := newScene(t, era)
		s.tell(walking, toTheGate)
		s.follow(walking)
		from := len(s.host.Lines())
		rigtest.Check(t, s.host.Session.Unsubscribe(t.Context(), &mcp.UnsubscribeParams{URI: s.URI(walking)}))
		rigtest.Until(t, "the SDK to send it", func() bool {
			return slices.ContainsFunc(s.host.Lines()[from:], func(l rig.Line) bool { return !l.FromPlugin })
		})
		s.nothingOwed()

		s.Publish(walking, toTheShop)
		s.host.NextUpdate(rig.Corrections)
		wantEqual(t, "the number of updates", s.notified(s.URI(walking)), 0)
		s.wantChange(s.read(walking), walking, toTheGate, toTheShop)
	})
}

func TestOlderHostsAreCorrectedToo(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	for _, version := range []rig.Era{"2024-11-05", "2025-03-26", "2025-06-18"} {
		s := s.start(rig.HostConfig{Era: version, Flags: []string{"--listener", string(version)}})
		topic := "walk_" + string(version)
		s.tell(topic, toTheGate)
		s.follow(topic)
		s.push(topic, toTheShop)
		s.wantChange(s.ask(topic), topic, toTheGate, toTheShop)
	}
}

// A host that got an update and then old words would say them, and have no reason to read again.
func TestAnUpdateNeverOvertakesTheReplyThatItCorrects(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		const last = 40
		s := newScene(t, era)
		s.tell(walking, "Walk for 1 minute.")
		s.follow(walking)
		from := len(s.host.Lines())
		var author sync.WaitGroup
		defer author.Wait()
		author.Go(func() {
			for version := 2; version <= last; version++ {
				if _, err := s.Author.Publish(s.ID, walking, fmt.Sprintf("Walk for %d minutes.", version)); err != nil {
					t.Error(err)
				}
			}
		})
		for deadline := time.Now().Add(rig.Patience); s.read(walking).Version < last && time.Now().Before(deadline); {
			s.host.Ask(walking)
		}

		served, owed := 1, false
		for _, line := range s.host.Lines()[from:] {
			m := line.Message()
			if line.FromPlugin && m.Method == "notifications/resources/updated" {
				owed = owed || bytes.Contains(m.Params, []byte(`"unsay/owed":true`))
			} else if reply, err := m.Reply(); err == nil {
				if reply.Version < served || owed && reply.Version == served {
					t.Fatalf("after version %d and an update, the reply is: %s", served, reply.Text)
				}
				wantEqual(t, "whether it retracts", len(reply.Corrections) > 0, reply.Version > served)
				served, owed = reply.Version, false
			}
		}
		wantEqual(t, "the last version served", served, last)
	})
}
