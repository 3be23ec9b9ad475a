package main

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

const unlimited = ^uint64(0)

// limitFileSize makes a process's writes fail past a size, part-way through if
// need be, as on a full disk. Only the soft limit moves, so it takes no privilege.
func limitFileSize(pid int, size uint64) error {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit)
	if err == nil {
		limit.Cur = min(size, limit.Max)
		err = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
	}
	if err != nil && !errors.Is(err, unix.ESRCH) {
		return fmt.Errorf("limit the size of files: %w", err)
	}
	return nil
}
