package e2e

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/unsay/unsay/scripts/internal/rig"
	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestDoctorAndEveryHostSnippetGiveTheSamePrompt(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	var doctor struct{ Prompt string }
	rigtest.Check(t, json.Unmarshal([]byte(rigtest.Must(rig.PluginBinary.Run("--home", s.home, "doctor", "--json"))(t).Stdout), &doctor))
	wantInOrder(t, doctor.Prompt, "get_instruction", "word for word", "Wait")
	wantInOrder(t, rigtest.Must(rig.PluginBinary.Run("--home", s.home, "doctor"))(t).Stdout, doctor.Prompt, "mcpServers")

	tools := rigtest.Must(s.host.Session.ListTools(t.Context(), nil))(t).Tools
	for _, name := range regexp.MustCompile(`\w+_\w+`).FindAllString(doctor.Prompt, -1) {
		if !slices.ContainsFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == name }) {
			t.Errorf("the prompt names %s, which is no tool", name)
		}
	}

	docs := string(rigtest.Must(os.ReadFile("../../docs/hosts.md"))(t))
	wantInOrder(t, docs, "## The prompt\n", "```text\n"+doctor.Prompt+"```", "## Configuration\n", "\n### ")
	_, hosts, _ := strings.Cut(docs, "## Configuration\n")
	hosts, _, _ = strings.Cut(hosts, "\n## ")
	for _, section := range strings.Split(hosts, "\n### ")[1:] {
		wantInOrder(t, section, "(#the-prompt)")
	}
}

// Some hosts show a model the text, some the fields, and some the whole result.
func TestAResultRepeatsTheOldWordsOnlyWhereItMust(t *testing.T) {
	t.Parallel()
	s := newScene(t, rig.Legacy)
	for _, call := range []func() rig.Reply{
		func() rig.Reply { return s.ask(walking) },
		func() rig.Reply { return s.ask("no such thing") },
		func() rig.Reply { return s.call("list_topics", nil) },
		func() rig.Reply { return s.call("whats_changed", nil) },
		func() rig.Reply { return s.call("repeat_last", nil) },
		func() rig.Reply { return s.call("request_callback", nil) },
	} {
		s.tell(walking, toTheGate)
		s.Publish(walking, toTheShop)
		reply := call()
		wantEqual(t, "the copies in the text", strings.Count(reply.Text, toTheGate), 1)
		wantEqual(t, "the copies in _meta", strings.Count(asJSON(t, reply.Meta), toTheGate), 1)
		for field, value := range reply.Structured {
			// A correction has its retraction and that retraction's spoken form.
			allowed := map[string]int{"text": 1, "speech": 1, "corrections": 2}[field]
			wantEqual(t, "the copies in "+field, strings.Count(asJSON(t, value), toTheGate), allowed)
		}
	}
}
