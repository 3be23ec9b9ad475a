package testbed

import (
	"os/exec"
	"runtime"
	"syscall"
)

// startTied has the kernel kill the child when the thread that started it ends,
// so the caller keeps that thread until it calls untie.
func startTied(cmd *exec.Cmd) (untie func(), err error) {
	runtime.LockOSThread()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	return runtime.UnlockOSThread, cmd.Start()
}
