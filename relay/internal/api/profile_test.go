package api

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/unsay/unsay/internal/redistest"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/client"
	"github.com/unsay/unsay/shared/wire"
)

var newer = wire.Profile{Features: wire.FeaturesOf(wire.FeatureTitle, "later"), Home: "kitchen"}

// connect opens a stream, and waits until the relay has finished with the request.
func (r *relay) connect(who storetest.Person, profile wire.Profile) *client.Stream {
	r.T.Helper()
	done := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		defer close(done)
		r.api.ServeHTTP(w, req)
	}))
	defer server.Close()
	stream, err := (&client.Client{URL: server.URL, Token: who.Token, Profile: profile}).Stream(r.T.Context(), "")
	must(r.T, err)
	r.T.Cleanup(func() { _ = stream.Close() })
	<-done
	return stream
}

func (r *relay) onlyDevice() store.Member {
	r.T.Helper()
	all, err := r.Store.AllDevices(r.T.Context(), storetest.Patient)
	must(r.T, err)
	return all[0]
}

func TestWhoseDeviceItIsTravelsInTheInvite(t *testing.T) {
	r := start(t)
	for _, whose := range []wire.For{"", wire.ForPatient, wire.ForCarer} {
		self, err := r.joins(r.invited(r.Author, wire.InviteRequest{Role: wire.Device, Label: "Phone", Patients: forMargaret, For: whose}))
		must(t, err)
		all, err := r.Store.Devices(t.Context(), storetest.Patient)
		if err != nil || self.For != whose || self.Role != wire.Device || all[len(all)-1].For != whose {
			t.Errorf("for %q: joined as %+v, stored %+v, %v", whose, self, all, err)
		}
	}
	for _, req := range []wire.InviteRequest{
		{Role: wire.Author, Label: "Nurse", For: wire.ForCarer},
		{Role: wire.Device, Label: "Phone", Patients: forMargaret, For: "daughter"},
	} {
		refusedWith(t, errOf(r.as(r.Admin).Invite(t.Context(), req)), codeInvalid, "for")
	}
}

func TestAJoinRecordsFeaturesFromHeaderAndBody(t *testing.T) {
	r := start(t)
	join := r.invited(r.Author, wire.InviteRequest{Role: wire.Device, Label: "Phone", Patients: forMargaret})
	join.Features = []wire.Feature{wire.FeatureNeeds, "not a name", wire.FeatureTitle}
	must(t, errOf((&client.Client{URL: r.url, Profile: newer}).Join(t.Context(), join)))
	if got := r.onlyDevice(); got.Home != "kitchen" || got.Features != "later,needs,title" {
		t.Errorf("stored %+v", got.Profile)
	}
}

func TestADeviceHasOnlyTheFeaturesOfItsOldestPlugin(t *testing.T) {
	r := start(t)
	device := r.Device(false)
	await := func(title bool) {
		t.Helper()
		redistest.Eventually(t, "both records to change", func() bool {
			listed, err := r.Store.Member(t.Context(), device.ID)
			return err == nil && listed.Has(wire.FeatureTitle) == title && r.onlyDevice().Has(wire.FeatureTitle) == title
		})
	}
	r.connect(device, newer)
	await(true)
	writes := r.Backend.Writes.Load()
	r.connect(device, newer)
	redistest.Eventually(t, "the second stream", func() bool { return r.api.Hub.Count() == 2 })
	if got := r.Backend.Writes.Load() - writes; got != 0 {
		t.Errorf("an unchanged reconnect made %d writes", got)
	}
	released := r.connect(device, wire.Profile{})
	await(false)
	r.connect(device, newer)
	must(t, released.Close())
	redistest.Eventually(t, "the older plugin to leave", func() bool { return r.api.Hub.Count() == 3 })
	if r.onlyDevice().Has(wire.FeatureTitle) {
		t.Errorf("a newer plugin beside the older left %+v", r.onlyDevice().Profile)
	}
	r.connect(device, newer)
	await(true)

	// device.Member is from before it had a home.
	must(t, errOf(r.Store.Revoke(t.Context(), r.Admin.ID, device.Member)))
	if got := r.onlyDevice(); !got.Revoked() || got.Home != "kitchen" || got.TokenHash != "" {
		t.Errorf("revoked: %+v", got)
	}
	if err := r.Store.PutProfile(t.Context(), device.Member, wire.Profile{}); err == nil || !r.onlyDevice().Revoked() {
		t.Errorf("a late profile: %v", err)
	}
}

func TestADeviceConnectsThoughItsFeaturesCannotBeStored(t *testing.T) {
	r := start(t)
	device := r.Device(false)
	r.Backend.FailFrom.Store(1)
	stream := r.connect(device, newer)
	must(t, stream.Write(wire.Frame{Type: wire.FrameSync, ID: 7}))
	for frame := (wire.Frame{}); frame.ID != 7; {
		var err error
		frame, err = stream.Read()
		must(t, err)
	}
}

func TestAStreamUsesItsTransportsDialer(t *testing.T) {
	r := start(t)
	transport := &http.Transport{DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(r.url, "http://"))
	}}
	c := client.Client{URL: "http://127.0.0.1:0", Token: r.Device(false).Token, HTTP: &http.Client{Transport: transport}}
	stream, err := c.Stream(t.Context(), "")
	must(t, err)
	must(t, stream.Close())
}
