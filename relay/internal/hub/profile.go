package hub

import (
	"context"

	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/shared/wire"
)

// recordProfile stores what a new stream said of its device, if that is news. The
// stream is running already, so a store that is slow or full holds up no correction.
func (h *Hub) recordProfile(s *stream, device store.Member) {
	profile, mixed := h.profileOf(s)
	if device.Knows(profile) && !mixed {
		return
	}
	ctx, cancel := context.WithTimeout(h.life, storeTimeout)
	defer cancel()
	for {
		if err := h.store.PutProfile(ctx, device, profile); err != nil {
			h.log.Warn("a device's features are not recorded until it next connects", "error", err)
			return
		}
		// Another stream may have come meanwhile, and found nothing to write.
		written := profile
		if profile, _ = h.profileOf(s); profile == written {
			return
		}
	}
}

// profileOf returns s's profile, less the features that another open stream of the
// same device lacks: an older plugin can share a home with a newer one. If the
// streams are mixed, the other's write may be under way.
func (h *Hub) profileOf(s *stream) (profile wire.Profile, mixed bool) {
	profile = s.feed.Profile()
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, other := range h.streams[s.feed.Subject()] {
		if other != s && other.feed.Member() == s.feed.Member() && !other.isClosed() {
			mixed = mixed || other.feed.Profile().Features != s.feed.Profile().Features
			profile.Features = profile.Features.Common(other.feed.Profile().Features)
		}
	}
	return profile, mixed
}
