package speaker

import (
	"os/exec"
	"syscall"
)

// dieWithParent keeps an engine from finishing a sentence that nothing can correct any more.
func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
