package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

var hostingNewFixtures = flag.String("relay-fixtures", "", "a new folder in which to record the relay's stored formats")

// hostingFixture is how to get into a recorded store, and what it must then show.
type hostingFixture struct {
	Patient, AdminToken, DeviceToken, RevokedToken string
	Cursor                                         wire.Cursor
	Facts                                          []string
}

// hostingFacts lists what a relay holds, without anything that depends on today's date.
func hostingFacts(t *testing.T, admin *client.Client, patient string) (facts []string) {
	ctx, add := t.Context(), func(parts ...any) { facts = append(facts, strings.TrimSpace(fmt.Sprintln(parts...))) }
	for _, m := range rigtest.Must(admin.Members(ctx))(t) {
		add("member", m.ID, m.Role, m.Label, m.Patients, m.Internal, m.PublicKey, m.RevokedAt.IsZero())
	}
	plan := rigtest.Must(admin.Plan(ctx, patient))(t)
	add("patient", plan.Patient.Name, plan.Patient.Timezone, plan.Cursor, rigtest.Must(admin.Verify(ctx, patient))(t).OK)
	for _, topic := range plan.Topics {
		for _, r := range rigtest.Must(admin.History(ctx, patient, topic.Topic))(t) {
			add("revision", r.Topic, r.Version, r.Hash, r.Audience, r.Action, r.Text, r.Author, r.StaleAfter.UTC())
		}
	}
	for _, d := range rigtest.Must(admin.Receipts(ctx, patient))(t) {
		add("delivery", d.Topic, d.Version, d.Status, d.Handled != nil)
		for _, r := range d.Receipts {
			add("receipt", r.Device, r.Listener, r.State)
		}
	}
	for _, e := range rigtest.Must(admin.Audit(ctx, patient, ""))(t).Items {
		add("event", e.Action, e.Actor, e.Topic)
	}
	return facts
}

func TestVersion1RelayFilesStillOpen(t *testing.T) {
	t.Parallel()
	const dir = "testdata/relay-v1"
	for _, format := range []string{"journal", "backup", "redis"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			config, expected := rig.RelayConfig{Dir: t.TempDir()}, "redis.want.json"
			hostingCopy(t, filepath.Join(dir, "relay.key"), filepath.Join(config.Dir, "relay.key"))
			switch format {
			case "journal":
				hostingCopy(t, filepath.Join(dir, "journal"), filepath.Join(config.Dir, "journal"))
				expected = "journal.want.json"
			case "backup":
				rigtest.Must(config.Run("restore", filepath.Join(dir, "backup")))(t)
			case "redis":
				server := rigtest.Redis(t, rig.RedisConfig{})
				config.Redis = server.URL
				for line := range strings.Lines(string(rigtest.Must(os.ReadFile(filepath.Join(dir, "redis.jsonl")))(t))) {
					var command []any
					rigtest.Check(t, json.Unmarshal([]byte(line), &command))
					rigtest.Check(t, server.Do(command...).Err())
				}
			}
			var want hostingFixture
			rigtest.Check(t, json.Unmarshal(rigtest.Must(os.ReadFile(filepath.Join(dir, expected)))(t), &want))
			relay := rigtest.Relay(t, config)
			as := func(token string) *client.Client { return &client.Client{URL: relay.URL, Token: token} }
			wantEqual(t, "what is stored", strings.Join(hostingFacts(t, as(want.AdminToken), want.Patient), "\n"), strings.Join(want.Facts, "\n"))
			wantEqual(t, "revoked", client.HasCode(errorOf(as(want.RevokedToken).Me(t.Context())), wire.CodeRevoked), true)
			wantProblem(t, errorOf(as(want.AdminToken).AddPatient(t.Context(), wire.Patient{ID: "erased", Name: rig.PatientName, Timezone: "UTC"})), 409)

			// The chain goes on, and a device's old cursor leads to just the new revision.
			author := rigtest.Must(rigtest.Clinic(t, relay).NewAuthor("Your nurse", want.Patient))(t)
			rigtest.Check(t, author.Refresh(want.Patient))
			rigtest.Must(author.Publish(want.Patient, weight, toeTouch))(t)
			changes := rigtest.Must(as(want.DeviceToken).Changes(t.Context(), want.Patient, want.Cursor))(t)
			wantEqual(t, "revisions since the old cursor", len(changes.Revisions), 1)
		})
	}
}

// A new format gets a new folder. One that a release has written is never made again.
func TestRecordRelayFixtures(t *testing.T) {
	dir := *hostingNewFixtures
	if dir == "" {
		t.Skip("only with -relay-fixtures")
	}
	rigtest.Check(t, os.Mkdir(dir, 0o755))
	server, keyFile := rigtest.Redis(t, rig.RedisConfig{}), filepath.Join(dir, "relay.key")
	embedded := hostingRecord(t, rig.RelayConfig{KeyFile: keyFile}, filepath.Join(dir, "journal.want.json"))
	hostingCopy(t, filepath.Join(embedded.Dir, "journal"), filepath.Join(dir, "journal"))
	hosted := hostingRecord(t, rig.RelayConfig{KeyFile: keyFile, Redis: server.URL}, filepath.Join(dir, "redis.want.json"))
	rigtest.Must(hosted.Run("backup", filepath.Join(dir, "backup")))(t)

	var commands strings.Builder
	for _, key := range rigtest.Must(server.Do("KEYS", "*").StringSlice())(t) {
		command := rigtest.Must(server.Do("EVAL", `
if redis.call('TYPE', KEYS[1]).ok == 'hash' then return {'HSET', KEYS[1], unpack(redis.call('HGETALL', KEYS[1]))} end
local out = {'ZADD', KEYS[1]}
for _, member in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
  out[#out + 1] = redis.call('ZSCORE', KEYS[1], member)
  out[#out + 1] = member
end
return out`, 1, key).StringSlice())(t)
		rigtest.Check(t, json.NewEncoder(&commands).Encode(command))
	}
	rigtest.Check(t, os.WriteFile(filepath.Join(dir, "redis.jsonl"), []byte(commands.String()), 0o644))
}

func hostingRecord(t *testing.T, config rig.RelayConfig, wantFile string) *rig.Relay {
	ctx, s := t.Context(), ownScene(t, rig.Legacy, config)
	admin := s.Clinic.Admin.Client
	s.tell(weight, noWeight)
	s.Publish("falls_risk", "Lives alone.", rig.Internal)
	s.Publish(woundCare, keepItDry)
	s.Withdraw(woundCare, mayShower)
	s.tell(weight, fullWeight, rig.StaleAfter(time.Now().AddDate(0, 1, 0).Truncate(time.Second)))
	rigtest.Until(t, "the receipts", func() bool {
		facts := strings.Join(hostingFacts(t, admin, s.ID), "\n")
		return strings.Contains(facts, weight+" 2 delivered") && !strings.Contains(facts, "pending")
	})
	s.link.Refuse()
	rigtest.Must(s.Author.Handled(ctx, s.ID, woundCare, wire.HandledRequest{Note: "Telephoned."}))(t)
	device := rigtest.Must(s.Clinic.NewDevice("Bedroom speaker", s.ID, false))(t)
	former := rigtest.Must(s.Clinic.NewAuthor("A former nurse", s.ID))(t)
	rigtest.Check(t, s.Clinic.Revoke(former.ID))
	rigtest.Check(t, s.Clinic.AddPatient("erased"))
	rigtest.Check(t, admin.ErasePatient(ctx, "erased"))
	want := hostingFixture{
		Patient: s.ID, AdminToken: admin.Token, DeviceToken: device.Token, RevokedToken: former.Token,
		Cursor: rigtest.Must(device.Plan(ctx, s.ID))(t).Cursor, Facts: hostingFacts(t, admin, s.ID),
	}
	s.relay.Kill()
	rigtest.Check(t, os.WriteFile(wantFile, rigtest.Must(json.MarshalIndent(want, "", "  "))(t), 0o644))
	return s.relay
}
