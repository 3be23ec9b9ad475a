// Package manual lets tests keep the tables of docs/reference.md the same as the code.
// With UNSAY_UPDATE_DOCS set, they rewrite them.
package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

const update = "UNSAY_UPDATE_DOCS=1 go test -p 1 work -run Reference"

// Check fails unless the first table under the heading has this header and these rows.
func Check(t *testing.T, heading string, header []string, rows [][]string) {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(source), "..", "..", "docs", "reference.md")
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		t.Fatal(err)
	}
	page := strings.ReplaceAll(string(data), "\r\n", "\n")
	at := regexp.MustCompile(`(?m)^#+ ` + regexp.QuoteMeta(heading) + `\n(?:(?:[^|#\n].*)?\n)*?((?:\|.*\n)+)`).FindStringSubmatchIndex(page)
	if at == nil {
		t.Fatalf("docs/reference.md has no table under %q", heading)
	}
	table := line(header) + strings.Repeat("|---", len(header)) + "|\n"
	for _, row := range rows {
		table += line(row)
	}
	switch want := page[:at[2]] + table + page[at[3]:]; {
	case want == page:
	case os.Getenv("UNSAY_UPDATE_DOCS") == "":
		t.Errorf("the table under %q in docs/reference.md is out of date; run %s", heading, update)
	default:
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func line(cells []string) string {
	out := "|"
	for _, cell := range cells {
		out += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
	}
	return out + "\n"
}

// Phrase returns a text's first sentence, without its stop.
func Phrase(text string) string {
	first, _, _ := strings.Cut(text, ". ")
	return strings.TrimSuffix(first, ".")
}

// Commands checks a program's table of commands, each with the names of its flags.
func Commands(t *testing.T, program *kong.Application) {
	t.Helper()
	var rows [][]string
	for _, command := range program.Leaves(true) {
		usage := []string{command.Path()}
		for _, arg := range command.Positional {
			usage = append(usage, strings.NewReplacer("<", "", ">", "").Replace(strings.ToUpper(arg.Summary())))
		}
		rows = append(rows, []string{"`" + strings.Join(usage, " ") + "`", Phrase(command.Help), names(command.Flags)})
	}
	Check(t, program.Name, []string{"Command", "Does", "Flags"}, append(rows, []string{"Any", "", names(program.Flags)}))
}

func names(flags []*kong.Flag) string {
	var all []string
	for _, flag := range flags {
		if flag.Name != "help" {
			all = append(all, "`--"+flag.Name+"`")
		}
	}
	return strings.Join(all, " ")
}

// Flags checks the table that explains one command's flags.
func Flags(t *testing.T, program *kong.Application, name string) {
	t.Helper()
	var rows [][]string
	for _, flag := range program.Children[slices.IndexFunc(program.Children, func(n *kong.Node) bool { return n.Name == name })].Flags {
		rows = append(rows, []string{"`--" + flag.Name + "`", flag.Default, Phrase(regexp.MustCompile(` \(default.*?\)`).ReplaceAllString(flag.Help, ""))})
	}
	Check(t, program.Name+" "+name, []string{"Flag", "Default", "Sets"}, rows)
}
