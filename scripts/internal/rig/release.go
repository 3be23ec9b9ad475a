package rig

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Release is the commit whose programs and stored files must go on working.
const Release = "7de7494b54e0b9873148c2f402771007c42bb32c"

// ErrNoRelease means that there is no git, or that the checkout lacks that commit.
var ErrNoRelease = errors.New("cannot read the released commit: install git, and fetch the whole history")

// The released binaries, for the Binary of a HostConfig, a RelayConfig or a Ctl.
// They are built from git when first used, and kept in the user's cache.
var (
	ReleasedRelay  = releasedBinary("unsay-relay")
	ReleasedCtl    = releasedBinary("unsayctl")
	ReleasedPlugin = releasedBinary("unsay")
)

func releasedBinary(name string) *Binary {
	return &Binary{name, func() (string, error) {
		dir, err := releaseDir()
		return filepath.Join(dir, executable(name)), err
	}}
}

var releaseDir = sync.OnceValues(func() (string, error) {
	dir, err := cacheDir(Release)
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("lock %s: %w", dir, err)
	}
	defer lock.Close()
	bin, source := filepath.Join(dir, "bin"), filepath.Join(dir, "source")
	if _, err := os.Stat(bin); err == nil {
		return bin, nil
	}
	defer os.RemoveAll(source)
	if err := extractRelease(source); err != nil {
		return "", err
	}
	if err := goBuild(source, "-o", "bin/", "./plugin/cmd/...", "./relay/cmd/..."); err != nil {
		return "", err
	}
	return bin, os.Rename(filepath.Join(source, "bin"), bin)
})

func extractRelease(to string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	out, err := Run(exec.Command("git", "-C", root, "archive", "--format=zip", Release))
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrNoRelease, err)
	}
	files, err := zip.NewReader(strings.NewReader(out.Stdout), int64(len(out.Stdout)))
	if err = errors.Join(err, os.RemoveAll(to)); err != nil {
		return err
	}
	return os.CopyFS(to, files)
}
