package release

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

const (
	oldWords = "Partial weight-bearing on the operated leg."
	newWords = "Full weight-bearing as tolerated."
)

// launch is how a host is configured to start the plugin.
type launch struct {
	Command string
	Args    []string
	Env     map[string]string
}

// newcomer is someone with an empty home folder, the programs on their PATH, and the README.
type newcomer struct {
	t        *testing.T
	home     string
	bin      string
	relay    string
	commands map[string]string
}

func readme(t *testing.T) string {
	return string(rigtest.Must(os.ReadFile(filepath.Join(rigtest.Must(rig.Root())(t), "README.md")))(t))
}

func arrive(t *testing.T, bin string) *newcomer {
	if runtime.GOOS == "windows" {
		t.Skip("the README's commands are for a POSIX shell")
	}
	port := rigtest.Must(rig.ReservePort())(t)
	t.Cleanup(port.Release)
	n := &newcomer{t: t, home: t.TempDir(), bin: bin, relay: port.Addr, commands: map[string]string{}}
	steps := []string{"try", "install", "relay", "write", "enrol", "change"}
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readme(t), -1)
	if len(blocks) != len(steps) {
		t.Fatalf("the README has %d blocks of commands, and this test knows %v", len(blocks), steps)
	}
	for i, step := range steps {
		n.commands[step] = strings.ReplaceAll(blocks[i][1], "127.0.0.1:8080", n.relay)
	}
	return n
}

func (n *newcomer) shell(script string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir, cmd.Env = n.home, []string{"HOME=" + n.home, "PATH=" + n.bin, "UNSAY_LISTEN=" + n.relay}
	return cmd
}

func (n *newcomer) run(script string) string {
	n.t.Helper()
	return rigtest.Must(rig.Run(n.shell(script)))(n.t).Stdout
}

func (n *newcomer) writeAnInstruction() {
	relay := rigtest.Must(rig.Start(n.shell("exec " + n.commands["relay"])))(n.t)
	n.t.Cleanup(relay.Kill)
	rigtest.Until(n.t, "the relay to be ready", func() bool {
		resp, err := http.Get("http://" + n.relay + "/readyz")
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	})
	n.run(n.commands["write"])
}

// enrol returns the block that doctor says to paste.
func (n *newcomer) enrol() launch {
	out := n.run(n.commands["enrol"])
	var config struct{ MCPServers map[string]launch }
	rigtest.Check(n.t, json.Unmarshal([]byte(out[strings.Index(out, "\n{"):]), &config))
	return config.MCPServers["unsay"]
}

// beCorrected is the main job, in a host that knows nothing but its configuration.
func (n *newcomer) beCorrected(config launch) {
	t := n.t
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	cmd := exec.Command(config.Command, config.Args...)
	cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + n.home}
	for name, value := range config.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	host := rigtest.Must(mcp.NewClient(&mcp.Implementation{Name: "newcomer", Version: "1"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil))(t)
	defer host.Close()
	call := func(tool string, args map[string]any) string {
		return rigtest.Must(host.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args}))(t).Content[0].(*mcp.TextContent).Text
	}
	var said string
	rigtest.Until(t, "the instruction", func() bool {
		said = call("get_instruction", map[string]any{"topic": "Weight bearing"})
		return strings.HasPrefix(said, oldWords)
	})
	n.run(n.commands["change"])
	rigtest.Until(t, "a correction", func() bool {
		said = call("list_topics", nil)
		return strings.HasPrefix(said, "Wait")
	})
	transcript := strings.Join(strings.Fields(readme(t)), " ")
	if retraction, _, _ := strings.Cut(said, "\n"); !strings.Contains(retraction, newWords) || !strings.Contains(transcript, retraction) {
		t.Errorf("the README's transcript does not show what was said: %s", retraction)
	}
	rigtest.Until(t, "the receipt to say given", func() bool {
		return strings.Contains(n.run("unsayctl receipts ada --json"), `"given"`)
	})
}

func followReadme(t *testing.T, bin string) {
	n := arrive(t, bin)
	n.writeAnInstruction()
	n.beCorrected(n.enrol())
}

func TestTheReadmeTakesANewcomerToACorrection(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	install := exec.Command("/bin/sh", "-ec", arrive(t, bin).commands["install"])
	install.Dir, install.Env = rigtest.Must(rig.Root())(t), append(rig.Environ(), "GOBIN="+bin)
	build(t, install)
	followReadme(t, bin)
}

// build has no deadline of its own: on a cold cache it takes minutes.
func build(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestEveryLinkInTheDocsLeadsSomewhere(t *testing.T) {
	root := rigtest.Must(rig.Root())(t)
	pages := []string{filepath.Join(root, "README.md")}
	for _, pattern := range []string{"docs/*.md", "plugin/adapters/*/README.md"} {
		pages = append(pages, rigtest.Must(filepath.Glob(filepath.Join(root, pattern)))(t)...)
	}
	for _, page := range pages {
		text := string(rigtest.Must(os.ReadFile(page))(t))
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(text, -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))))
			if err != nil || link[2] != "" && !slices.Contains(anchors(string(target)), link[2]) {
				t.Errorf("%s has %s, which leads nowhere", filepath.Base(page), link[0])
			}
		}
	}
}

func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return all
}
