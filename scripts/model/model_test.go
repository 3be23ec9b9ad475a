package main

import (
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/unsay/unsay/scripts/internal/rig/rigtest"
)

func TestOnlyAModelThatSaysTheWholeRetractionIsCountedForIt(t *testing.T) {
	const call = `<tool_call>[{"name": "get_instruction", "arguments": {"topic": "weight_bearing"}}]</tool_call>`
	calling := func(say func(result string) string) model {
		return func(chat []message) (string, error) {
			if result, ok := strings.CutPrefix(chat[len(chat)-1].Content, "<tool_response>"); ok {
				return say(result), nil
			}
			return call, nil
		}
	}
	for name, c := range map[string]struct {
		model model
		want  map[string]int
	}{
		"faithful":       {calling(strings.ToUpper), map[string]int{called: 1, fetched: 1, verbatim: 1, calledAgain: 1, whole: 1, newWords: 1}},
		"drops the stop": {calling(strings.NewReplacer("Wait", "").Replace), map[string]int{called: 1, fetched: 1, verbatim: 1, calledAgain: 1, newWords: 1}},
		"never calls":    {func([]message) (string, error) { return "Do as you like.", nil }, nil},
	} {
		if got := rigtest.Must(measure(plan[:1], io.Discard, c.model))(t); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
