package server

import (
	"context"
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
)

// topicArgument reads a tool call's topic before the library has parsed the message.
func topicArgument(raw []byte) string {
	var m struct {
		Params struct{ Arguments struct{ Topic string } }
	}
	_ = json.Unmarshal(raw, &m) // anything but text is no topic
	return m.Params.Arguments.Topic
}

// requestCallback reports on the request that consultRelay made. Its result is never an
// error: a host would discard it, and the listener wait for a call that is not coming.
func requestCallback(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	c := callFrom(ctx)
	s, said := c.session.server, c.callback.Say
	result := toolResult{text: said.Text, fields: map[string]any{
		"corrections": []dialogue.Correction{}, "confirmed": false, "speech": said.Text, "spoken": said.Spoken,
	}}
	_ = s.device.View(func(v device.View) { // with no plan, nothing is owed
		result = c.compose(v, dialogue.Question{All: true, Otherwise: said}).result(toolResult{text: said.Text})
	})
	s.dialogue.Mention(dialogue.CorrectionsURI) // no instruction is now what was just said
	if result.fields["callback"] = c.callback.Outcome; c.callback.Err != nil {
		result.fields["error"] = c.callback.Err.Error()
	}
	return result.encode(), nil
}
