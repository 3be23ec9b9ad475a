package embedded

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/unsay/unsay/internal/durable"
	"github.com/unsay/unsay/relay/internal/store/backend"
)

// journalFile is the part of *os.File in use, so that tests can fill the disk.
type journalFile interface {
	io.WriterAt
	io.Closer
	Truncate(size int64) error
	Sync() error
}

// journal appends records to a file. It is not safe for concurrent use.
type journal struct {
	path string
	file journalFile // nil until the next append reopens it
	size int64       // where the last durable record ends
}

// replay applies the journal at path and returns where its last record ends.
func replay(path string, apply func(command) error) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	end, err := readJournal(file, info.Size(), apply)
	if err != nil {
		return 0, fmt.Errorf("read the journal %s: %w", path, err)
	}
	return end, nil
}

func openJournal(path string, apply func(command) error) (*journal, error) {
	durable.RemoveLeftovers(path)
	j := &journal{path: path}
	var err error
	if j.size, err = replay(path, apply); errors.Is(err, os.ErrNotExist) {
		err = j.rewrite(func(durable.Writer) error { return nil })
	}
	if err != nil {
		return nil, err
	}
	return j, j.reopen()
}

// reopen cuts the file back to size and syncs it. At start-up that also makes
// durable a last record that was written but not synced before a crash.
func (j *journal) reopen() error {
	file, err := os.OpenFile(j.path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Truncate(j.size), file.Sync(), durable.SyncDir(filepath.Dir(j.path))); err != nil {
		return errors.Join(err, file.Close())
	}
	j.file = file
	return nil
}

// append returns nil once record is durable. After an error the journal is as
// it was before, unless the error wraps backend.ErrOutcomeUnknown.
func (j *journal) append(record []byte) error {
	if j.file == nil {
		if err := j.reopen(); err != nil {
			return err
		}
	}
	_, err := j.file.WriteAt(record, j.size)
	whole := err == nil
	if whole {
		if err = j.file.Sync(); err == nil {
			j.size += int64(len(record))
			return nil
		}
	}
	// A second fsync proves nothing about pages that the first one lost, so the
	// record is taken back and never retried in place.
	if errors.Join(j.file.Truncate(j.size), j.file.Sync()) != nil {
		_ = j.close()
		if whole {
			return fmt.Errorf("%w: %w", backend.ErrOutcomeUnknown, err)
		}
	}
	return err
}

// rewrite replaces the journal with the records that write produces. Whatever
// happens, the file at path is the old journal or the new one, whole.
// Until write returns, the old one can be appended to.
func (j *journal) rewrite(write func(durable.Writer) error) error {
	before, err := os.Stat(j.path)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	counted := &counter{}
	err = durable.Replace(j.path, func(w io.Writer) error {
		counted.Writer = w.(durable.Writer)
		_, err := io.WriteString(counted, journalHeader)
		if err == nil {
			err = write(counted)
		}
		_ = j.close() // Windows cannot replace an open file
		return err
	})
	// Only the directory's sync can fail after the rename, and reopen repeats that.
	if after, _ := os.Stat(j.path); err == nil || after != nil && !os.SameFile(before, after) {
		j.size = counted.written
	}
	return err
}

func (j *journal) close() error {
	if j.file == nil {
		return nil
	}
	defer func() { j.file = nil }()
	return j.file.Close()
}

type counter struct {
	durable.Writer
	written int64
}

func (c *counter) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.written += int64(n)
	return n, err
}
