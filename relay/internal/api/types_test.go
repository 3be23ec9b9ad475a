package api

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
)

const (
	typesPath    = "../console/wire.d.ts"
	typesCommand = "go test ./relay/internal/api -run Types -update"
	typesHead    = "// Generated from /openapi.json. Do not edit: run " + typesCommand + `
declare namespace Wire {
  type Role = Member["role"];
  type Audience = Claims["audience"];
  type Status = Delivery["status"];
  type ReceiptState = DeviceState["state"];
  interface Page<T> { items: T[]; next?: string }
`
)

func TestTheConsolesTypesAreThoseOfTheOpenAPIDocument(t *testing.T) {
	schemas := New(Config{}).huma.OpenAPI().Components.Schemas.Map()
	want := typesHead
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		want += "  interface " + name + " {\n"
		for _, property := range slices.Sorted(maps.Keys(schemas[name].Properties)) {
			optional := "?"
			if slices.Contains(schemas[name].Required, property) {
				optional = ""
			}
			want += fmt.Sprintf("    %s%s: %s;\n", property, optional, typeScript(t, schemas[name].Properties[property]))
		}
		want += "  }\n"
	}
	want += "}\n"
	if *updateDocs {
		must(t, os.WriteFile(typesPath, []byte(want), 0o644))
	}
	if got, _ := os.ReadFile(typesPath); strings.ReplaceAll(string(got), "\r\n", "\n") != want {
		t.Error("wire.d.ts is stale; run " + typesCommand)
	}
}

func typeScript(t *testing.T, s *huma.Schema) string {
	switch values, isMap := s.AdditionalProperties.(*huma.Schema); {
	case s.Ref != "":
		return strings.TrimPrefix(s.Ref, "#/components/schemas/")
	case s.Type == huma.TypeArray:
		return "Array<" + typeScript(t, s.Items) + ">"
	case isMap:
		return "Record<string, " + typeScript(t, values) + ">"
	case len(s.Enum) > 0:
		choices := make([]string, len(s.Enum))
		for i, choice := range s.Enum {
			choices[i] = fmt.Sprintf("%#v", choice)
		}
		return strings.Join(choices, " | ")
	case s.Type == huma.TypeInteger:
		return "number"
	case s.Type != huma.TypeString && s.Type != huma.TypeNumber && s.Type != huma.TypeBoolean:
		t.Fatalf("no TypeScript for a schema of type %q", s.Type)
	}
	return s.Type
}
