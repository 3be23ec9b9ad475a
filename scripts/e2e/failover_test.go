package e2e

import (
	"context"
	"errors"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

// startGroup starts several Redis servers, in a temporary folder.
func startGroup[G interface{ Close() }](t *testing.T, start func(dir string) (G, error)) G {
	t.Helper()
	group, err := start(t.TempDir())
	if errors.Is(err, exec.ErrNotFound) {
		rigtest.Missing(t, err)
	}
	rigtest.Check(t, err)
	t.Cleanup(group.Close)
	return group
}

// twoNodes starts two relays on one Redis.
func twoNodes(t *testing.T, url string, flags ...string) (first, second *rig.Relay) {
	t.Helper()
	config := rig.RelayConfig{Redis: url, KeyFile: filepath.Join(t.TempDir(), "relay.key"), Flags: flags}
	return rigtest.Relay(t, config), rigtest.Relay(t, config)
}

// postUntilAnswered sends one signed revision until the relay can say what became of it.
func postUntilAnswered(t *testing.T, author *rig.Author, signed rig.Written) (written rig.Written, err error) {
	t.Helper()
	rigtest.Until(t, "the relay to reach its store", func() bool {
		written, err = author.Post(signed)
		return !client.HasCode(err, wire.CodeUnavailable) && !client.HasCode(err, wire.CodeOutcomeUnknown)
	})
	return written, err
}

func (s *scene) publishAfterFailover(topic, text string) rig.Written {
	s.t.Helper()
	rigtest.Until(s.t, "the relay to reach the new primary", func() bool { return s.Author.Refresh(s.ID) == nil })
	return rigtest.Must(postUntilAnswered(s.t, s.Author, rigtest.Must(s.Author.Sign(s.Author.Draft(s.ID, topic, text)))(s.t)))(s.t)
}

func TestNeverBackwardsWhenAFailoverReusesAVersion(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		group := startGroup(t, rig.StartSentinel)
		s := ownScene(t, era, rig.RelayConfig{Redis: group.URL})
		ctl := s.ctlAuthor()
		s.tell(weight, partialWeight)
		s.follow(weight)

		rigtest.Check(t, group.CutReplication())
		lost := s.Publish(weight, fullWeight)
		s.wantChange(s.ask(weight), weight, partialWeight, fullWeight)
		s.host.NextUpdate(s.URI(weight))

		// The device is away until the other words have the same version, at the same place in the log.
		s.link.Refuse()
		rigtest.Check(t, group.Failover())
		wantEqual(t, "the version of the other words", s.publishAfterFailover(weight, noWeight).Version, lost.Version)
		s.link.Heal()

		wantEqual(t, "owed", s.host.NextUpdate(s.URI(weight)).Owed, true)
		s.wantDiverged(weight, fullWeight, noWeight)
		s.wantResolved(ctl, weight, fullWeight, noWeight, noWeight)
	})
}

func TestNeverMissedThroughASentinelFailover(t *testing.T) {
	t.Parallel()
	group := startGroup(t, rig.StartSentinel)
	s := ownScene(t, rig.Modern, rig.RelayConfig{Redis: group.URL})
	s.tell(walking, toTheGate)
	s.follow(walking)
	s.push(walking, toTheShop)
	s.wantChange(s.read(walking), walking, toTheGate, toTheShop)

	// There and back, with nothing lost: each server is the primary after having been the replica.
	for _, change := range [][2]string{{toTheShop, toThePark}, {toThePark, toTheGate}} {
		rigtest.Check(t, group.CutReplication())
		rigtest.Check(t, group.Failover())
		s.publishAfterFailover(walking, change[1])
		wantEqual(t, "owed", s.host.NextUpdate(s.URI(walking)).Owed, true)
		wantAbsent(t, s.wantChange(s.read(walking), walking, change[0], change[1]), "no longer confirm")
		s.nothingOwed()
	}
}

func TestAcknowledgedIsStoredThroughAFailoverWithMinReplicas(t *testing.T) {
	t.Parallel()
	primary := rigtest.Redis(t, rig.RedisConfig{})
	replication, address := rigtest.Proxy(t, primary.Addr), rigtest.Proxy(t, primary.Addr)
	replica := rigtest.Must(rig.StartReplica(rig.RedisConfig{Dir: t.TempDir()}, primary, replication.Addr))(t)
	t.Cleanup(replica.Close)
	first, second := twoNodes(t, "redis://"+address.Addr, "--min-replicas", "1")
	s := enrolled(t, first, rigtest.Clinic(t, first)).start(rig.HostConfig{})
	s.tell(walking, toTheGate)
	s.tell(weight, fullWeight)

	// The revision is already on the primary when it is sent again, and on the second
	// node by a connection that has written nothing. Neither may pass for replicated.
	replication.BlackHole()
	signed := rigtest.Must(s.Author.Sign(s.Author.Draft(s.ID, weight, noWeight)))(t)
	for _, node := range []*rig.Relay{first, first, second} {
		problem := wantProblem(t, errorOf(s.Author.Via(node.URL).Post(signed)), http.StatusServiceUnavailable)
		wantEqual(t, "the code", problem.Code, wire.CodeOutcomeUnknown)
		wantInOrder(t, problem.Detail, "unknown", "again")
	}

	primary.Kill()
	rigtest.Check(t, replica.Do("REPLICAOF", "NO", "ONE").Err())
	next := rigtest.Must(rig.StartReplica(rig.RedisConfig{Dir: t.TempDir()}, replica, replica.Addr))(t)
	t.Cleanup(next.Close)
	s.link.Refuse()
	address.SetTarget(replica.Addr)

	stored := rigtest.Must(postUntilAnswered(t, s.Author, signed))(t)
	again := rigtest.Must(postUntilAnswered(t, s.Author.Via(second.URL), signed))(t)
	wantEqual(t, "the hash of a resend", again.Hash, stored.Hash)
	var texts []string
	for _, topic := range []string{walking, weight} {
		for _, revision := range rigtest.Must(s.Author.History(t.Context(), s.ID, topic))(t) {
			texts = append(texts, revision.Text)
		}
	}
	wantEqual(t, "what survived", asJSON(t, texts), asJSON(t, []string{toTheGate, noWeight, fullWeight}))

	s.link.Heal()
	wantAbsent(t, s.wantChange(s.ask(weight), weight, fullWeight, noWeight), "no longer confirm")
	s.nothingOwed()
}

func TestNeverMissedOnAnotherNode(t *testing.T) {
	rigtest.EachEra(t, func(t *testing.T, era rig.Era) {
		first, second := twoNodes(t, rigtest.Redis(t, rig.RedisConfig{}).URL)
		s := enrolled(t, second, rigtest.Clinic(t, first)).start(rig.HostConfig{Era: era})
		s.tell(weight, partialWeight)
		s.follow(weight)
		wantEqual(t, "owed", s.push(weight, fullWeight).Owed, true)
		s.wantChange(s.read(weight), weight, partialWeight, fullWeight)

		// Its node dies, and the device carries on from its cursor at the other.
		second.Kill()
		s.Publish(weight, noWeight)
		s.link.SetTarget(first.Addr)
		wantEqual(t, "owed", s.host.NextUpdate(s.URI(weight)).Owed, true)
		s.wantChange(s.read(weight), weight, fullWeight, noWeight)
		s.nothingOwed()
	})
}

// refuseSubscriptions closes the relays' subscriptions, and keeps them closed until the function returned is called.
func refuseSubscriptions(t *testing.T, server *rig.Redis, nodes int) (allow func()) {
	t.Helper()
	subscribers := func() int64 {
		channels, _ := server.Do("PUBSUB", "CHANNELS").Slice()
		if len(channels) == 0 {
			return 0
		}
		return rigtest.Must(server.Do("PUBSUB", "NUMSUB", channels[0]).Slice())(t)[1].(int64)
	}
	rigtest.Until(t, "every node to subscribe", func() bool { return subscribers() == int64(nodes) })
	rigtest.Check(t, server.Do("ACL", "SETUSER", "default", "-subscribe").Err())
	rigtest.Check(t, server.Do("CLIENT", "KILL", "TYPE", "pubsub").Err())
	return func() {
		t.Helper()
		wantEqual(t, "the number of subscribers in the gap", subscribers(), 0)
		rigtest.Check(t, server.Do("ACL", "SETUSER", "default", "+subscribe").Err())
	}
}

func TestNeverMissedWhenPubSubLosesTheLastRevision(t *testing.T) {
	t.Parallel()
	for name, brief := range map[string]bool{"briefly": true, "for good": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := rigtest.Redis(t, rig.RedisConfig{})
			first, second := twoNodes(t, server.URL)
			s := enrolled(t, second, rigtest.Clinic(t, first)).start(rig.HostConfig{})
			s.tell(weight, fullWeight)
			s.follow(weight)
			dials := s.link.Accepted()

			allow := refuseSubscriptions(t, server, 2)
			s.Publish(weight, noWeight)
			if brief {
				allow()
			}
			wantEqual(t, "owed", s.host.NextUpdate(s.URI(weight)).Owed, true)
			s.wantChange(s.read(weight), weight, fullWeight, noWeight)
			wantEqual(t, "the device's connections", s.link.Accepted(), dials)
		})
	}
}

func TestNeedToKnowRevocationClosesTheStreamOnEveryNode(t *testing.T) {
	t.Parallel()
	for name, deaf := range map[string]bool{"with pub/sub": false, "without": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := rigtest.Redis(t, rig.RedisConfig{})
			first, second := twoNodes(t, server.URL)
			ada := rigtest.NewPatient(t, rigtest.Clinic(t, first))
			device := rigtest.Must(ada.Clinic.NewDevice("Old speaker", ada.ID, false))(t)
			ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
			defer cancel()
			var streams []*client.Stream
			for _, node := range []*rig.Relay{first, second} {
				stream := rigtest.Must((&client.Client{URL: node.URL, Token: device.Token}).Stream(ctx, ""))(t)
				context.AfterFunc(ctx, func() { _ = stream.Close() })
				rigtest.Must(stream.Read())(t)
				streams = append(streams, stream)
			}
			if deaf {
				refuseSubscriptions(t, server, 2)
			}

			rigtest.Check(t, ada.Clinic.Revoke(device.ID))
			ada.Publish(weight, noWeight)
			for i, stream := range streams {
				frame, err := stream.Read()
				for ; err == nil; frame, err = stream.Read() {
					wantEqual(t, "the revisions sent after revocation", len(frame.Revisions), 0)
				}
				if !client.HasCode(err, wire.CodeRevoked) {
					t.Errorf("the stream on node %d ended with %v, want the code for revoked", i+1, err)
				}
			}
		})
	}
}
