// Package care is the relay's work for a care team: what may be published, what a
// change would do, and how far it has got. It knows nothing of HTTP, so routes and
// background jobs call it alike.
//
// A method that takes a wire.Patient trusts its caller to have authorised the reader.
// Start with Publish, Preview, Progress and Worklist.
package care

import (
	"time"

	"github.com/unsay/unsay/relay/internal/store"
)

// Service is safe for concurrent use.
type Service struct {
	Store *store.Store
	// OverdueAfter is how long a change may go undelivered before someone should telephone.
	OverdueAfter time.Duration

	index index
}
