//go:build !clockfault

package clock

import "time"

func fault() time.Duration { return 0 }
