//go:build !linux

package speaker

import "os/exec"

// dieWithParent has no counterpart here: after kill -9 an engine ends with its sentence.
func dieWithParent(*exec.Cmd) {}
