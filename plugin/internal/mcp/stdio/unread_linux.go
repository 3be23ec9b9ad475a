package stdio

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// unreadBytes returns how much is waiting in a pipe, even one whose reader has gone.
func unreadBytes(out io.Writer) int64 {
	file, ok := out.(*os.File)
	if !ok {
		return 0
	}
	if info, err := file.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return 0
	}
	n, _ := unix.IoctlGetUint32(int(file.Fd()), unix.TIOCINQ) // 0 on an error
	return int64(n)
}
