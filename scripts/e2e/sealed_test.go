package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

// A cell is one value in Redis: a string, or one member, field or item of a key.
type cell struct {
	kind, key, field, value string
	score                   float64
}

// dumpRedis knows nothing of the relay's layout.
func dumpRedis(t *testing.T, db *redis.Client) (cells []cell) {
	t.Helper()
	ctx := t.Context()
	for _, key := range rigtest.Must(db.Keys(ctx, "*").Result())(t) {
		kind := rigtest.Must(db.Type(ctx, key).Result())(t)
		var values []string
		switch kind {
		case "string":
			values = []string{rigtest.Must(db.Get(ctx, key).Result())(t)}
		case "set":
			values = rigtest.Must(db.SMembers(ctx, key).Result())(t)
		case "list":
			values = rigtest.Must(db.LRange(ctx, key, 0, -1).Result())(t)
		case "hash":
			for field, value := range rigtest.Must(db.HGetAll(ctx, key).Result())(t) {
				cells = append(cells, cell{kind: kind, key: key, field: field, value: value})
			}
		case "zset":
			for _, z := range rigtest.Must(db.ZRangeWithScores(ctx, key, 0, -1).Result())(t) {
				cells = append(cells, cell{kind: kind, key: key, value: fmt.Sprint(z.Member), score: z.Score})
			}
		default:
			t.Fatalf("cannot dump a %s", kind)
		}
		for _, value := range values {
			cells = append(cells, cell{kind: kind, key: key, value: value})
		}
	}
	return cells
}

func redisClient(t *testing.T, server *rig.Redis) *redis.Client {
	db := redis.NewClient(&redis.Options{Addr: server.Addr})
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestVerifyLocatesAnAlteredRevision(t *testing.T) {
	t.Parallel()
	server := rigtest.Redis(t, rig.RedisConfig{})
	db := redisClient(t, server)
	relay, p := ownPatient(t, rig.RelayConfig{Redis: server.URL})
	ctl := rig.Ctl{Home: t.TempDir()}
	rigtest.Must(ctl.Run("join", rigtest.Must(relay.AdminInvite())(t)))(t)
	p.Publish(weight, partialWeight)
	p.Publish(walking, toTheGate)
	before := dumpRedis(t, db)
	altered := p.Publish(walking, toTheShop)
	added := slices.DeleteFunc(dumpRedis(t, db), func(c cell) bool { return slices.Contains(before, c) })
	p.Publish(walking, toThePark)
	wantStored(t, p, altered)
	rigtest.Must(ctl.Run("verify", p.ID))(t)

	// Whatever that write left which is long enough to hold it has one bit flipped.
	for _, c := range dumpRedis(t, db) {
		if !slices.Contains(added, c) || len(c.value) < len(altered.JWS) {
			continue
		}
		value := []byte(c.value)
		value[len(value)-len(altered.JWS)/2] ^= 1
		switch c.kind {
		case "zset":
			rigtest.Check(t, db.ZRem(t.Context(), c.key, c.value).Err())
			rigtest.Check(t, db.ZAdd(t.Context(), c.key, redis.Z{Score: c.score, Member: value}).Err())
		case "hash":
			rigtest.Check(t, db.HSet(t.Context(), c.key, c.field, value).Err())
		default:
			t.Fatalf("cannot alter a %s", c.kind)
		}
	}

	result := rigtest.Must(p.Author.Verify(t.Context(), p.ID))(t)
	if result.OK || len(result.Faults) == 0 || result.Faults[0].Topic != walking || result.Faults[0].Version != 2 {
		t.Fatalf("want a fault at version 2 of %s, got %+v", walking, result)
	}
	wantAbsent(t, asJSON(t, result.Faults), weight)
	out, _ := ctl.Run("verify", p.ID)
	if out.Code <= 0 {
		t.Errorf("unsayctl verify exited with %d", out.Code)
	}
	wantInOrder(t, out.Stdout+out.Stderr, walking, "2")

	// A new device trusts the sound topic, and does not pass the other off as confirmed.
	host := rigtest.StartHost(t, rig.HostConfig{Home: p.Enrol(nil)})
	rigtest.Until(t, "the sound topic", func() bool { return host.Ask(weight).Confirmed })
	if reply := host.Ask(walking); reply.Confirmed && !strings.Contains(reply.Text, toThePark) {
		t.Errorf("old words are given as confirmed:\n%s", reply.Text)
	}
}

// deviceToken finds the bearer token in a plugin's home.
func deviceToken(t *testing.T, home string) string {
	t.Helper()
	var enrolment struct{ Token string }
	rigtest.Check(t, json.Unmarshal(rigtest.Must(os.ReadFile(filepath.Join(home, "device.json")))(t), &enrolment))
	if enrolment.Token == "" {
		t.Fatal("device.json has no token")
	}
	return enrolment.Token
}

func TestNeedToKnowNothingReadableIsStoredOrLogged(t *testing.T) {
	eachStore(t, func(t *testing.T, config rig.RelayConfig, server *rig.Redis) {
		const note, handledNote = "She is anxious about stairs.", "Telephoned her daughter."
		var published *redis.PubSub
		if server != nil {
			published = redisClient(t, server).PSubscribe(t.Context(), "*")
			defer published.Close()
			rigtest.Must(published.Receive(t.Context()))(t)
		}
		config.Flags = []string{"--log-level", "debug"}
		s := ownScene(t, rig.Legacy, config, "--log-level", "debug", "--listener", "grandmother")
		unusedInvite := rigtest.Must(wire.ParseInvite(s.Invite(nil)))(t).Secret

		s.tell(weight, partialWeight)
		s.Publish("private_note", note, rig.Internal)
		s.link.Cut()
		s.tell(weight, fullWeight)
		rigtest.Until(t, "the receipt", func() bool {
			return rigtest.Must(s.Author.Receipts(t.Context(), s.ID))(t)[0].Status == wire.StatusDelivered
		})
		s.Publish(weight, noWeight)
		rigtest.Must(s.Author.Handled(t.Context(), s.ID, weight, wire.HandledRequest{Note: handledNote}))(t)
		s.host.Ask(toTheShop)
		wantInvalid(t, errorOf(s.Author.Publish(s.ID, woundCare, toeTouch+"\x00")), "text")
		stranger := client.Client{URL: s.relay.URL, Token: "a-token-that-was-never-registered"}
		wantProblem(t, errorOf(stranger.Plan(t.Context(), s.ID)), http.StatusUnauthorized)
		rigtest.Check(t, s.host.Hangup())
		rigtest.Check(t, s.relay.Stop())

		secrets := []string{
			partialWeight, fullWeight, noWeight, toeTouch, toTheShop, note, handledNote, unusedInvite, stranger.Token,
			s.Author.Token, s.Clinic.Admin.Token, deviceToken(t, s.home), rig.PatientName,
		}
		wantHidden(t, s.host.Log.String(), secrets...)
		secrets = append(secrets, s.ID, weight, woundCare, "private_note", "grandmother", "1948-03-04", rigtest.AuthorLabel, rigtest.DeviceLabel)
		wantHidden(t, s.relay.Log.String()+s.relay.Stdout.String(), secrets...)
		for line := range strings.Lines(s.relay.Log.String()) {
			if !json.Valid([]byte(line)) {
				t.Errorf("a line of the relay's log is not JSON: %s", line)
			}
		}

		stored := everythingIn(t, s.relay.Dir)
		if server != nil { // what it holds, all it was ever sent to hold, and all that was published
			db := redisClient(t, server)
			stored += fmt.Sprint(dumpRedis(t, db)) + everythingIn(t, server.Dir)
			rigtest.Check(t, db.Publish(t.Context(), "end", "").Err())
			for channel := ""; channel != "end"; {
				message := rigtest.Must(published.ReceiveMessage(t.Context()))(t)
				channel, stored = message.Channel, stored+message.Channel+message.Payload
			}
		}
		if len(stored) < 2000 {
			t.Fatalf("only %d bytes are stored: is this the right place to look?", len(stored))
		}
		wantHidden(t, stored, secrets...)
	})
}
