//go:build !linux

package stdio

import "io"

// unreadBytes is not known from a pipe's writing end here, so written means taken.
func unreadBytes(io.Writer) int64 { return 0 }
