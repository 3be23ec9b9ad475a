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
