package device_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/device/devicetest"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

func inMemory(t *testing.T, test func(*testing.T, *devicetest.Relay)) {
	synctest.Test(t, func(t *testing.T) { test(t, devicetest.Start(t)) })
}

func wantHeld(t *testing.T, relay *devicetest.Relay, text string, state record.State, confirmed bool) {
	t.Helper()
	err := relay.Device.View(func(v device.View) {
		if words := v.Plan.Topic("walking").Words(); words.Text != text || words.State != state || v.Confirmed != confirmed {
			t.Errorf("holds %+v, confirmed %t; want %q, %s, %t", words, v.Confirmed, text, state, confirmed)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestNeverMissedWhenAPushIsLost(t *testing.T) {
	inMemory(t, func(t *testing.T, relay *devicetest.Relay) {
		relay.Publish("walking", "Rest.")
		relay.Write("walking", "Walk.")
		time.Sleep(wire.HeartbeatInterval + time.Second)
		wantHeld(t, relay, "Walk.", record.Active, true)

		relay.Write("walking", "Sit.")
		relay.Device.Confirm(t.Context())
		wantHeld(t, relay, "Sit.", record.Active, true)
	})
}

func TestHonestFreshnessThroughAnHourOfSilence(t *testing.T) {
	inMemory(t, func(t *testing.T, relay *devicetest.Relay) {
		relay.Publish("walking", "Rest.")
		relay.Silence(true)
		relay.Publish("walking", "Walk.")
		began := time.Now()
		if relay.Device.Confirm(t.Context()); time.Since(began) >= time.Second {
			t.Errorf("an answer waited %v", time.Since(began))
		}
		wantHeld(t, relay, "Rest.", record.Active, false)

		time.Sleep(time.Hour)
		if dials := relay.Dials(); dials < 200 || dials > 500 {
			t.Errorf("%d dials in an hour", dials)
		}
		relay.Silence(false)
		time.Sleep(15 * time.Second)
		wantHeld(t, relay, "Walk.", record.Active, true)
	})
}

func TestAnEndDatePassesWhileOffline(t *testing.T) {
	inMemory(t, func(t *testing.T, relay *devicetest.Relay) {
		relay.Publish("walking", "Rest.", func(c *record.Claims) { c.EndsAt = time.Now().Add(10 * time.Minute) })
		relay.Silence(true)
		time.Sleep(9 * time.Minute)
		wantHeld(t, relay, "Rest.", record.Active, false)
		time.Sleep(2 * time.Minute)
		wantHeld(t, relay, "Rest.", record.Ended, false)
	})
}

func TestReceiptsGoOnceAndThenEveryFewMinutes(t *testing.T) {
	inMemory(t, func(t *testing.T, relay *devicetest.Relay) {
		relay.Publish("walking", "Rest.")
		if got := relay.Receipts(); len(got) != 1 || got[0].State != wire.NotTold || got[0].Ledger == nil {
			t.Fatalf("got %+v", got)
		}
		time.Sleep(4 * time.Minute)
		if got := relay.Receipts(); len(got) != 0 {
			t.Errorf("sent again: %+v", got)
		}
		time.Sleep(2 * time.Minute)
		if got := relay.Receipts(); len(got) != 1 {
			t.Errorf("a failover would have lost it for good: %+v", got)
		}
	})
}
