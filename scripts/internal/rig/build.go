package rig

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Binary is one of the programs that the rig can run.
type Binary struct {
	name string
	path func() (string, error)
}

// The binaries. Each is built when first used, unless UNSAY_BIN_DIR holds it.
var (
	RelayBinary  = newBinary("unsay-relay", "./relay/cmd/unsay-relay", "")
	CtlBinary    = newBinary("unsayctl", "./relay/cmd/unsayctl", "")
	PluginBinary = newBinary("unsay", "./plugin/cmd/unsay", "")
	// ClockFaultPlugin adds the duration in the file named by
	// UNSAY_CLOCK_FAULT_FILE to its wall clock. No release holds it, so it is always built.
	ClockFaultPlugin = newBinary("unsay-clockfault", "./plugin/cmd/unsay", "clockfault")
	// ClockFaultRelay does the same to the time that it tells devices.
	ClockFaultRelay = newBinary("unsay-relay-clockfault", "./relay/cmd/unsay-relay", "clockfault")
)

func executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

func newBinary(name, pkg, tags string) *Binary {
	file := executable(name)
	return &Binary{name, sync.OnceValues(func() (string, error) {
		if dir := os.Getenv("UNSAY_BIN_DIR"); dir != "" && tags == "" {
			if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
				return "", fmt.Errorf("UNSAY_BIN_DIR must hold %s: %w", file, err)
			}
			return filepath.Abs(filepath.Join(dir, file))
		}
		return build(file, pkg, tags)
	})}
}

// Path builds the binary if need be, and returns where it is.
func (b *Binary) Path() (string, error) { return b.path() }

// Command prepares the binary to be given to Start or Run.
func (b *Binary) Command(args ...string) (*exec.Cmd, error) {
	path, err := b.Path()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Env = Environ()
	return cmd, nil
}

// Run runs the binary to its end, as the function Run does.
func (b *Binary) Run(args ...string) (Output, error) {
	cmd, err := b.Command(args...)
	if err != nil {
		return Output{Code: -1}, err
	}
	return Run(cmd)
}

// build keeps one folder of binaries for each checkout, so that the go command
// finds them up to date and links again only when a source has changed.
func build(file, pkg, tags string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	watchSources(root)
	checkout := sha256.Sum256([]byte(root))
	dir, err := cacheDir(fmt.Sprintf("%x", checkout[:8]))
	if err != nil {
		return "", err
	}
	out := filepath.Join(dir, file)
	lock := flock.New(out + ".lock")
	if err := lock.Lock(); err != nil {
		return "", fmt.Errorf("lock %s: %w", out, err)
	}
	defer lock.Close()
	return out, goBuild(root, "-tags="+tags, "-o", out, pkg)
}

func cacheDir(name string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("find a folder to build in: %w", err)
	}
	dir := filepath.Join(cache, "unsay-rig", name)
	return dir, os.MkdirAll(dir, 0o700)
}

func goBuild(dir string, args ...string) error {
	cmd := exec.Command("go", append([]string{"build", "-buildvcs=false", "-ldflags=-s -w"}, args...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s in %s: %w\n%s", args[len(args)-1], dir, err, output)
	}
	return nil
}

// watchSources stops `go test` from reusing a result after the product has
// changed. It notes the folders that a test opens, but only under the test's own
// module, which it judges by the path's prefix: hence the detour through scripts.
func watchSources(root string) {
	checkout := os.DirFS(strings.Join([]string{root, "scripts", ".."}, string(filepath.Separator)))
	_, _ = fs.Stat(checkout, "go.mod")
	for _, dir := range []string{"internal", "plugin", "relay", "shared"} {
		_ = fs.WalkDir(checkout, dir, func(_ string, d fs.DirEntry, err error) error {
			if err == nil && d.Name() == "node_modules" {
				return fs.SkipDir
			}
			return nil
		})
	}
}

// Root returns the checkout that holds the working directory, or else the one
// that this program was compiled in.
func Root() (string, error) {
	wd, _ := os.Getwd()
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{wd, filepath.Dir(source)} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if _, err := os.Stat(filepath.Join(dir, "scripts", "internal", "rig")); err == nil {
				return dir, nil
			}
		}
	}
	return "", errors.New("cannot find Unsay's source: run this inside its checkout, or set UNSAY_BIN_DIR to a folder of its binaries")
}
