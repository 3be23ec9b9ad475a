package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/unsay/unsay/internal/durable"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/backup"
	"github.com/unsay/unsay/relay/internal/store/embedded"
)

type backupCmd struct {
	File string `arg:"" help:"The file to write, or - for stdout. Only an earlier backup is ever overwritten."`
	storeFlags
}

func (c *backupCmd) Run(a *app) (err error) {
	var b backend.Backend
	if c.Redis != "" {
		b, err = c.connect(a.ctx, 0, nil)
	} else {
		b, err = embedded.OpenSnapshot(c.Data)
	}
	if err != nil {
		return err
	}
	defer b.Close()
	write := func(w io.Writer) error { return backup.Write(a.ctx, b, w) }
	if c.File == "-" {
		return write(a.out)
	}
	inUse, err := store.InUse(a.ctx, b)
	if err != nil {
		return err
	}
	if err := checkOverwrite(c.File, inUse); err != nil {
		return err
	}
	if err := durable.Replace(c.File, write); err != nil {
		return fmt.Errorf("back up to %s: %w", c.File, err)
	}
	fmt.Fprintf(a.notes, "Wrote %s from %s. It cannot be restored without the key file: keep a copy of that somewhere else.\n", c.File, c.storeName())
	return nil
}

// checkOverwrite keeps a slip of the shell from replacing the key file or the journal, and
// a store that was emptied from replacing the backup that could bring it back.
func checkOverwrite(path string, inUse bool) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if !inUse && backup.Holds(io.NewSectionReader(file, 0, info.Size()), store.MembersKey) {
			return fmt.Errorf("the store has no members, and %s has, so it was kept: restore it if the store has lost its data, or choose another name", path)
		}
		if info.Size() == 0 || backup.Recognise(file) {
			return nil
		}
	}
	return fmt.Errorf("%s exists and is not a backup: choose another name", path)
}
