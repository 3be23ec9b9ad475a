//go:build !clockfault

package device

import "time"

func wallFault() time.Duration { return 0 }
