//go:build !linux && !windows

package testbed

import (
	"io"
	"os/exec"
	"strconv"
)

// startTied leaves a shell reading a pipe from this process. If the pipe closes
// before untie has written to it, this process has died and the shell kills the child.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	guard := exec.Command("/bin/sh", "-c", `read -r _ || kill -9 "$0"`, strconv.Itoa(cmd.Process.Pid))
	pipe, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = guard.Wait()
	}, nil
}
