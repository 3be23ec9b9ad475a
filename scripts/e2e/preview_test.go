package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

var previewAge = regexp.MustCompile(`just now|a moment ago|\d+ minutes? ago`)

// previewThenPublish runs a command dry and then in earnest, and returns the preview.
func previewThenPublish(t *testing.T, ctl rig.Ctl, args ...string) (preview wire.Preview) {
	t.Helper()
	out := ctlExits(t, ctl, 0, slices.Concat(args, []string{"--dry-run", "--json"}))
	rigtest.Check(t, json.Unmarshal([]byte(out.Stdout), &preview))
	ctlExits(t, ctl, 0, args)
	return preview
}

func previewMatches(t *testing.T, preview wire.Preview, said []rig.Correction) {
	t.Helper()
	got := ""
	for _, c := range said {
		got += c.Retraction
	}
	if want := preview.Listeners[0].Retraction; previewAge.ReplaceAllString(got, "AGE") != previewAge.ReplaceAllString(want, "AGE") {
		t.Errorf("the preview: %s\nthe plugin:  %s", want, got)
	}
}

func TestThePreviewIsWhatThePluginThenSays(t *testing.T) {
	t.Parallel()
	const partial, full = "Partial weight-bearing on the operated leg.", "Full weight-bearing as tolerated."
	for name, test := range map[string]struct {
		before  func(*rigtest.Patient, *rigtest.Host)
		command []string
		silent  bool
	}{
		"a change, just after it was told": {command: []string{"publish", full}},
		"a withdrawal":                     {command: []string{"withdraw", "Stay in your chair."}},
		"an end date":                      {command: []string{"publish", partial, "--ends", "1 Jan 2020"}},
		"a review date that has passed":    {command: []string{"publish", full, "--stale-after", "1 Jan 2020"}},
		"a re-confirmation":                {command: []string{"confirm", "--stale-after", "1 Jan 2099"}, silent: true},
		"after another topic": {command: []string{"publish", full}, before: func(_ *rigtest.Patient, host *rigtest.Host) {
			host.Report(host.Ask("water").PlaybackID, "finished")
		}},
		"two versions behind": {command: []string{"publish", full}, before: func(p *rigtest.Patient, _ *rigtest.Host) {
			p.Publish("weight_bearing", "No weight on that leg.")
		}},
		"a re-confirmation of words still owed": {command: []string{"confirm", "--stale-after", "none"}, before: func(p *rigtest.Patient, _ *rigtest.Host) {
			p.Publish("weight_bearing", full)
		}},
		"back to what was told": {command: []string{"publish", partial}, silent: true, before: func(p *rigtest.Patient, _ *rigtest.Host) {
			p.Publish("weight_bearing", full)
		}},
		"after an interrupted correction": {command: []string{"publish", full}, before: func(p *rigtest.Patient, host *rigtest.Host) {
			p.Publish("weight_bearing", "No weight on that leg.")
			rigtest.Until(t, "the correction", func() bool {
				reply := host.Ask("weight_bearing")
				host.Report(reply.PlaybackID, map[bool]string{true: "interrupted", false: "not_started"}[reply.Version == 2])
				return reply.Version == 2
			})
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ada := commonPatient(t)
			ada.Publish("weight_bearing", partial)
			ada.Publish("water", "Drink plenty.")
			host := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil), Flags: []string{"--playback-reports"}})
			host.Sync()
			host.Report(host.Ask("weight_bearing").PlaybackID, "finished")
			if test.before != nil {
				test.before(ada, host)
			}
			// The receipt for a later topic shows that those before it have arrived.
			ada.Publish("zz", "A marker.")
			rigtest.Until(t, "the receipts", func() bool {
				return rigtest.Must(ada.Author.Receipts(t.Context(), ada.ID))(t)[2].Status == wire.StatusNotTold
			})

			preview := previewThenPublish(t, ctlAuthor(t, ada, nil), slices.Insert(slices.Clone(test.command), 1, ada.ID, "Weight bearing")...)
			if silent := preview.Listeners[0].Retraction == ""; silent != test.silent {
				t.Errorf("the preview: %+v", preview.Listeners)
			}
			var reply rig.Reply
			rigtest.Until(t, "the plugin to confirm its plan", func() bool {
				reply = host.Call("list_topics", nil)
				return reply.Confirmed
			})
			previewMatches(t, preview, reply.Corrections)

			newcomer := rigtest.StartHost(t, rig.HostConfig{Home: ada.Enrol(nil)})
			newcomer.Sync()
			if said := newcomer.Ask("weight_bearing").Speech; said != preview.Answer {
				t.Errorf("the preview's answer: %s\nthe plugin's: %s", preview.Answer, said)
			}
		})
	}
}

func TestAPreviewIsRefusedWithTheCodeThatTheWriteWouldGet(t *testing.T) {
	t.Parallel()
	ada := commonPatient(t)
	ada.Publish("walking", "Rest.")
	for name, test := range map[string]struct {
		draft  wire.Draft
		claims rig.Option
	}{
		"a misspelt audience":  {wire.Draft{Audience: "Assistant"}, func(c *record.Claims) { c.Audience = "Assistant" }},
		"a change of audience": {wire.Draft{Audience: record.Assistant}, rig.Internal},
		"a stale version":      {wire.Draft{Expect: new(record.Version)}, func(c *record.Claims) { c.Version, c.Prev = 1, "" }},
	} {
		test.draft.Topic, test.draft.Text = "walking", "Walk."
		_, err := ada.Author.Preview(t.Context(), ada.ID, test.draft)
		previewed, _ := errors.AsType[*wire.Problem](err)
		_, err = ada.Author.Publish(ada.ID, "walking", "Walk.", test.claims)
		written, _ := errors.AsType[*wire.Problem](err)
		if previewed == nil || written == nil || previewed.Code != written.Code || previewed.Status != written.Status || (previewed.Current == nil) != (written.Current == nil) {
			t.Errorf("%s: the preview got %#v, and the write %#v", name, previewed, written)
		}
	}
}

func TestADivergenceIsShownWithBothWordingsAndResolvedAsPreviewed(t *testing.T) {
	t.Parallel()
	const kept, lost = "Walk to the gate.", "Stay in bed."
	for name, text := range map[string]string{"to the relay's words": kept, "to the device's words": lost, "to new words": "Sit in your chair."} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			older := t.TempDir()
			relay := rigtest.Relay(t, rig.RelayConfig{})
			ada := rigtest.NewPatient(t, rigtest.Clinic(t, relay))
			ctl, home := ctlAuthor(t, ada, nil), ada.Enrol(nil)
			ada.Publish("walking", kept)
			rigtest.Check(t, os.CopyFS(older, os.DirFS(relay.Dir)))

			ada.Publish("walking", lost)
			host := rigtest.StartHost(t, rig.HostConfig{Home: home})
			host.Sync()
			host.Ask("walking")
			relay.Dir = older
			rigtest.Check(t, relay.Restart())
			receiptsBecome(t, ada, "diverged: diverged")

			ctlExits(t, ctl, 0, []string{"overdue"}, "OVERDUE, diverged", "| "+lost, "--resolve")
			publish := []string{"publish", ada.ID, "walking", text}
			ctlExits(t, ctl, 1, publish, "| "+kept, "| "+lost, "--resolve", "Nothing was published.")
			ctlExits(t, ctl, 1, append(publish, "--dry-run"), "| "+kept, "| "+lost, "--resolve")
			preview := previewThenPublish(t, ctl, append(publish, "--resolve")...)
			if silent := preview.Listeners[0].Retraction == ""; silent != (text == lost) {
				t.Errorf("the preview: %+v", preview.Listeners)
			}
			previewMatches(t, preview, host.Sync())
			rigtest.Until(t, "delivery", func() bool {
				return rigtest.Must(ada.Author.Receipts(t.Context(), ada.ID))(t)[0].Status == wire.StatusDelivered
			})
		})
	}
}
