package home

import (
	"crypto/rand"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// Instance returns a name that all processes now running on this folder share,
// until leave. A copy of the folder gets another, because a lock is not copied with
// it. The name is empty if it cannot be saved; copies then go unnoticed.
func (h Home) Instance() (name string, leave func()) {
	running := flock.New(h.Path("running.lock"), flock.SetPermissions(0o600))
	leave = func() { _ = running.Unlock() }
	unlock, err := h.Lock("instance", time.Second)
	if err != nil {
		return "", leave
	}
	defer unlock()
	path := h.Path("instance")
	if first, _ := running.TryLock(); first {
		_ = os.WriteFile(path, []byte(rand.Text()), 0o600) // it need not outlast a power cut
		leave()
	}
	if held, _ := running.TryRLock(); !held {
		return "", leave
	}
	data, _ := os.ReadFile(path)
	return string(data), leave
}
