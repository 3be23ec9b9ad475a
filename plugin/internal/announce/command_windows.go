package announce

import "os/exec"

// stopAsGroup has no counterpart here: a stop kills the program alone.
func stopAsGroup(*exec.Cmd) (killRest func()) { return func() {} }
