package speech

import (
	"go/ast"
	goparser "go/parser"
	gotoken "go/token"
	"strconv"
	"strings"
	"testing"
)

func TestThePhrasebookPageHoldsEverySentence(t *testing.T) {
	file, err := goparser.ParseFile(gotoken.NewFileSet(), "phrasebook.go", nil, goparser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	page := "# Phrasebook\n\nEvery sentence that Unsay says to a listener. Braces mark a gap, and `{words}` are the clinician's own.\n" +
		"No clinician has reviewed this page, which is made from `shared/speech/phrasebook.go`.\n"
	for _, decl := range file.Decls {
		group := decl.(*ast.GenDecl)
		page += "\n## " + strings.TrimSuffix(group.Doc.Text(), ".\n") + "\n\n"
		for _, spec := range group.Specs {
			entry := spec.(*ast.ValueSpec)
			sentence, err := strconv.Unquote(entry.Values[0].(*ast.BasicLit).Value)
			if err != nil {
				t.Fatal(err)
			}
			if page += "- " + sentence; entry.Comment != nil {
				page += " *(" + strings.TrimSpace(entry.Comment.Text()) + ")*"
			}
			page += "\n"
		}
	}
	page += "\n## Definitions\n\n"
	for _, d := range definitions {
		page += "- " + termMeans.fill(capitalise(d.term), d.meaning) + "\n"
	}
	golden(t, "../../../docs/phrasebook.md", page)
}
