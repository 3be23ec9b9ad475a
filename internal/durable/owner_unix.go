//go:build unix

package durable

import (
	"os"
	"syscall"
)

func keepOwner(temp, path string) {
	if info, err := os.Stat(path); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			_ = os.Chown(temp, int(stat.Uid), int(stat.Gid)) // only root may, and only root needs to
		}
	}
}
