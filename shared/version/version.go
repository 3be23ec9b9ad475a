// Package version names the release that a binary was built from.
package version

import (
	"runtime/debug"
	"strings"
)

// stamped is set by the release build, with -ldflags -X.
var stamped string

// String returns the release's version, the module version after go install, or "dev".
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "dev"
}
