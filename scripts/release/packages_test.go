package release

import (
	"archive/zip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

const module = "github.com/unsay/unsay"

func wantVersion(t *testing.T, bin, version string) {
	for _, program := range []string{"unsay", "unsayctl", "unsay-relay"} {
		if got := build(t, exec.Command(filepath.Join(bin, program), "--version")); !strings.HasPrefix(got, program+" ") || !strings.Contains(got, version) {
			t.Errorf("%s --version printed %q, want %s", program, got, version)
		}
	}
}

func TestTheMainJobRunsFromGoInstall(t *testing.T) {
	if os.Getenv("CI") == "" && os.Getenv("UNSAY_TEST_INSTALL") == "" {
		t.Skip("set UNSAY_TEST_INSTALL=1: it needs git, and leaves the last commit in the module cache")
	}
	t.Parallel()
	root, bin := rigtest.Must(rig.Root())(t), t.TempDir()
	commit := build(t, exec.Command("git", "-C", root, "rev-parse", "HEAD"))
	// A repository of its own gives the commit a branch, whatever the checkout is on.
	repo := t.TempDir()
	build(t, exec.Command("git", "init", "--quiet", "--bare", "--initial-branch=main", repo))
	build(t, exec.Command("git", "-C", repo, "fetch", "--quiet", "--update-shallow", root, "HEAD:refs/heads/main"))
	install := exec.Command("go", "install", module+"/...@"+commit)
	install.Dir = t.TempDir()
	install.Env = append(rig.Environ(), "GOBIN="+bin, "GOWORK=off", "GOPRIVATE="+module,
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+repo+".insteadOf", "GIT_CONFIG_VALUE_0=https://"+module)
	build(t, install)
	wantVersion(t, bin, ".")
	followReadme(t, bin)
}

// artifact returns this platform's file of a GoReleaser build, once its checksum is seen to be listed.
func artifact(t *testing.T, extension string) (path, version string) {
	dist := os.Getenv("UNSAY_TEST_DIST")
	if dist == "" {
		t.Skip("set UNSAY_TEST_DIST to the dist folder of a GoReleaser build")
	}
	suffix := "_" + runtime.GOOS + "_" + runtime.GOARCH + extension
	found := rigtest.Must(filepath.Glob(filepath.Join(dist, "unsay_*"+suffix)))(t)
	if len(found) != 1 {
		t.Fatalf("want one %s in %s, found %v", suffix, dist, found)
	}
	name := filepath.Base(found[0])
	line := fmt.Sprintf("%x  %s\n", sha256.Sum256(rigtest.Must(os.ReadFile(found[0]))(t)), name)
	if !strings.Contains(string(rigtest.Must(os.ReadFile(filepath.Join(dist, "checksums.txt")))(t)), line) {
		t.Errorf("checksums.txt lacks %s", line)
	}
	return found[0], strings.TrimSuffix(strings.TrimPrefix(name, "unsay_"), suffix)
}

func unpackArchive(t *testing.T) string {
	archive, version := artifact(t, ".tar.gz")
	bin := t.TempDir()
	build(t, exec.Command("tar", "-xzf", archive, "-C", bin))
	wantVersion(t, bin, version)
	return bin
}

func TestTheMainJobRunsFromAReleaseArchive(t *testing.T) { followReadme(t, unpackArchive(t)) }

func TestTheMainJobRunsFromABundle(t *testing.T) {
	path, _ := artifact(t, ".mcpb")
	bundle, dir := rigtest.Must(zip.OpenReader(path))(t), t.TempDir()
	defer bundle.Close()
	rigtest.Check(t, os.CopyFS(dir, bundle))
	manifestPath := filepath.Join(dir, "manifest.json")
	if _, err := exec.LookPath("mcpb"); err == nil {
		t.Log(build(t, exec.Command("mcpb", "validate", manifestPath)))
	}

	n := arrive(t, unpackArchive(t))
	n.writeAnInstruction()
	invite := strings.TrimSpace(n.run(`unsayctl invite device --label Desktop --patient ada`))
	filled := strings.NewReplacer("${__dirname}", dir, "${user_config.invite}", invite).Replace(string(rigtest.Must(os.ReadFile(manifestPath))(t)))
	var manifest struct {
		Server struct {
			Config launch `json:"mcp_config"`
		}
		Settings map[string]any `json:"user_config"`
	}
	rigtest.Check(t, json.Unmarshal([]byte(filled), &manifest))
	if len(manifest.Settings) != 1 {
		t.Errorf("it asks for more than the invite: %v", manifest.Settings)
	}
	n.beCorrected(manifest.Server.Config)
}
