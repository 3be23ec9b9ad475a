package main

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// toolRounds is how often the model may call tools for one question. After that they are taken away, so that it answers.
const toolRounds = 2

// toolFormat uses the tags that SmolLM2 was trained on.
const toolFormat = `

You can call these tools:
<tools>%s</tools>

To call one, reply in this form and with nothing else:
<tool_call>[{"name": "tool_name", "arguments": {"argument": "value"}}]</tool_call>
Once you have its result, answer in plain words.`

var toolCalls = regexp.MustCompile(`(?s)<tool_call>(.*?)(</tool_call>|$)`)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// model returns the next message of a chat.
type model func([]message) (string, error)

// assistant is a stock host: it shows the model the tools and the text of their results, and drops the server's instructions.
type assistant struct {
	model         model
	host          *rig.Host
	prompt, tools string
	chat          []message
}

// turn is what came of one question.
type turn struct {
	results []rig.Reply
	said    string
}

func newAssistant(m model, host *rig.Host, prompt string) (*assistant, error) {
	list, err := host.Session.ListTools(context.Background(), nil)
	if err != nil {
		return nil, err
	}
	var tools []any
	for _, t := range list.Tools {
		tools = append(tools, map[string]any{"type": "function", "function": map[string]any{"name": t.Name, "description": t.Description, "parameters": t.InputSchema}})
	}
	described, err := json.Marshal(tools)
	return &assistant{model: m, host: host, prompt: prompt, tools: fmt.Sprintf(toolFormat, described)}, err
}

func (a *assistant) ask(question string) (t turn, err error) {
	a.chat = append(a.chat, message{"user", question})
	for round := 0; ; round++ {
		system := a.prompt
		if round < toolRounds {
			system += a.tools
		}
		if t.said, err = a.model(append([]message{{"system", system}}, a.chat...)); err != nil {
			return t, err
		}
		a.chat = append(a.chat, message{"assistant", t.said})
		var calls []struct {
			Name      string
			Arguments map[string]any
		}
		found := toolCalls.FindStringSubmatch(t.said)
		if round == toolRounds || found == nil || json.Unmarshal([]byte(found[1]), &calls) != nil || len(calls) == 0 {
			return t, nil
		}
		var texts []string
		for _, call := range calls {
			if result, err := a.host.Call(call.Name, call.Arguments); err != nil { // such as a tool that the model made up
				texts = append(texts, err.Error())
			} else {
				t.results, texts = append(t.results, result), append(texts, result.Text)
			}
		}
		a.chat = append(a.chat, message{"user", "<tool_response>\n" + strings.Join(texts, "\n\n") + "\n</tool_response>"})
	}
}
