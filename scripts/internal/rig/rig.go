// Package rig drives the real Unsay binaries, for tests and for the programs in
// scripts. The shortest useful run is:
//
//	relay, _ := rig.StartRelay(rig.RelayConfig{Dir: dir})
//	clinic, _ := relay.Clinic()
//	clinic.AddPatient("ada")
//	physio, _ := clinic.NewAuthor("Your physio", "ada")
//	physio.Publish("ada", "walking", "Walk to the gate.")
//	invite, _ := clinic.DeviceInvite("Kitchen speaker", "ada", false)
//	rig.Join(home, invite)
//	host, _ := rig.StartHost(rig.HostConfig{Home: home})
//	reply, _ := host.Ask("walking")
//
// No wait lasts longer than Patience, no child outlives this process or inherits
// its UNSAY_* variables, and every server binds to loopback. Tests use the
// wrappers in rigtest.
package rig

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

func patiently() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), Patience)
}

// A feed is a list that grows, and that readers can wait on.
type feed[T any] struct {
	mu    sync.Mutex
	items []T
	grew  chan struct{} // nil while nobody waits
}

func (f *feed[T]) add(item T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.items = append(f.items, item)
	if f.grew != nil {
		close(f.grew)
		f.grew = nil
	}
}

// watch returns the items so far, and a channel that is closed at the next.
func (f *feed[T]) watch() ([]T, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.grew == nil {
		f.grew = make(chan struct{})
	}
	return slices.Clip(f.items), f.grew
}

func (f *feed[T]) all() []T {
	items, _ := f.watch()
	return items
}

// await returns the first item at or after from that matches, and its index. It
// gives up when the plugin that fills the feed has gone.
func (f *feed[T]) await(what string, from int, gone <-chan struct{}, match func(T) bool) (item T, index int, err error) {
	timeout := time.NewTimer(Patience)
	defer timeout.Stop()
	for {
		items, grew := f.watch()
		for ; from < len(items); from++ {
			if match(items[from]) {
				return items[from], from, nil
			}
		}
		if err != nil {
			return item, 0, err
		}
		select {
		case <-grew:
		case <-gone:
			err = fmt.Errorf("the plugin exited before %s", what)
		case <-timeout.C:
			err = fmt.Errorf("waited %v for %s", Patience, what)
		}
	}
}
