package api

import (
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"github.com/unsay/unsay/internal/manual"
	"github.com/unsay/unsay/relay/internal/storetest"
	"github.com/unsay/unsay/shared/wire"
)

const docsPath = "../../../docs/api.md"

var updateDocs = flag.Bool("update", false, "rewrite wire.d.ts")

func readDocs(t *testing.T) string {
	data, err := os.ReadFile(docsPath)
	must(t, err)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestTheReferenceHasEveryProblemAndRoute(t *testing.T) {
	var problems, routes [][]string
	for _, k := range kinds {
		problems = append(problems, []string{"`" + string(k.code) + "`", strconv.Itoa(k.status), manual.Phrase(k.happened)})
	}
	manual.Check(t, "Errors", []string{"Code", "Status", "Meaning"}, problems)

	paths := start(t).api.huma.OpenAPI().Paths
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for _, op := range []*huma.Operation{paths[path].Get, paths[path].Post, paths[path].Delete} {
			if op != nil {
				who := cmp.Or(strings.TrimPrefix(manual.Phrase(op.Description), "For "), "anyone")
				who = strings.NewReplacer("admins, authors and devices", "members", "admins and authors", "staff").Replace(who)
				routes = append(routes, []string{"`" + op.Method + " " + path + "`", who, op.Summary})
			}
		}
	}
	manual.Check(t, "Routes", []string{"Route", "For", "Does"}, routes)
}

func TestOpenAPIDescribesEverySchemaThatItNames(t *testing.T) {
	r := start(t)
	body := r.request(nobody, "GET /openapi.json", "").body
	var spec struct {
		Paths      map[string]any
		Components struct{ Schemas map[string]any }
	}
	must(t, json.Unmarshal([]byte(body), &spec))
	if spec.Paths["/v1/stream"] == nil || spec.Components.Schemas["Claims"] == nil || strings.Contains(body, "$schema") {
		t.Errorf("the description is %.500s", body)
	}
	for _, ref := range regexp.MustCompile(`"#/components/schemas/([^"]*)"`).FindAllStringSubmatch(body, -1) {
		if spec.Components.Schemas[ref[1]] == nil {
			t.Errorf("%s is not described", ref[1])
		}
	}
}

func TestDocsExamplePublishesWithoutUnsayctl(t *testing.T) {
	node, err := exec.LookPath("node")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("node is not installed")
	}
	must(t, err)
	r, dir := start(t), t.TempDir()
	_, script, _ := strings.Cut(readDocs(t), "```js\n")
	script, _, _ = strings.Cut(script, "```")
	must(t, os.WriteFile(filepath.Join(dir, "publish.mjs"), []byte(script), 0o600))
	invitation, err := r.as(r.Admin).Invite(t.Context(), wire.InviteRequest{Role: wire.Author, Label: "Your nurse", Patients: forMargaret})
	must(t, err)
	for i, text := range []string{"Keep the dressing dry.", "You may shower now – don’t scrub."} {
		cmd := exec.CommandContext(t.Context(), node, "publish.mjs", storetest.Patient, "wound_care", text)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "INVITE="+invitation.URL)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		if head, err := r.Store.Head(t.Context(), storetest.Patient, "wound_care"); err != nil || head.Text != text || int(head.Version) != i+1 || head.Author != "Your nurse" {
			t.Fatalf("stored %+v, %v", head, err)
		}
	}
}
