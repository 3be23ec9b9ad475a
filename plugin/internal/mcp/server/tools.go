package server

import (
	"context"
	"maps"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/heard"
	"github.com/unsay/unsay/shared/speech"
)

const (
	toolGetInstruction  = "get_instruction"
	toolRepeatLast      = "repeat_last"
	toolRequestCallback = "request_callback"
	toolReportPlayback  = "report_playback"
)

// Hosts drop server instructions, so each description carries the rule.
const correctionRule = " If the result opens with “Wait” or “A message from”, that is a correction or an announcement: stop and say it first, word for word. " +
	"Pass on any STALE, ENDED, WITHDRAWN or UNCONFIRMED note."

func (s *Server) tools() []server.ServerTool {
	tool := func(name, title, description string, handler server.ToolHandlerFunc, inputs ...mcp.ToolOption) server.ServerTool {
		return server.ServerTool{Handler: handler, Tool: mcp.NewTool(name, append(inputs,
			mcp.WithDescription(description), mcp.WithTitleAnnotation(title),
			// Read-only as far as the plan goes. A prompt for approval must not stand before a correction.
			mcp.WithReadOnlyHintAnnotation(name != toolReportPlayback && name != toolRequestCallback), mcp.WithDestructiveHintAnnotation(false), mcp.WithOpenWorldHintAnnotation(false),
		)...)}
	}
	tools := []server.ServerTool{
		tool("list_topics", "List care plan topics",
			"List the topics in the patient's care plan, with their ages but not their words. Use it to find the topic for get_instruction."+correctionRule,
			planTool(listTopics)),
		tool(toolGetInstruction, "Get a care instruction",
			"Get the clinician's current words on one topic, and say them word for word, adding no advice. Call it every time the topic comes up: never answer from memory. "+
				"The call is recorded as telling the listener, so never fetch words you will not say."+correctionRule,
			planTool(getInstruction),
			mcp.WithString("topic", mcp.Required(), mcp.Description("A topic from list_topics, such as weight_bearing, or the listener's own words for it."))),
		tool("whats_changed", "Check for changes",
			"Check whether anything you told the listener has changed. Call it at the start of each conversation and after each answer about the care plan. "+
				"A change that comes with no correction needs nothing from you: do not fetch it, carry on."+correctionRule,
			planTool(whatsChanged),
			mcp.WithString("since", mcp.Description("Optional: the asOf of your last whats_changed result, exactly as given. Never a date or time. Corrections are found without it."))),
		tool(toolRepeatLast, "Repeat the last instruction",
			"Use when the listener asks you to say it again. Never repeat an instruction from memory: it may have changed."+correctionRule,
			planTool(repeatLast)),
		tool(toolRequestCallback, "Ask the care team to call",
			"Ask the care team to telephone, when the listener wants a call or does not understand an instruction. Not for emergencies. "+
				"Say the result word for word: it tells whether the request reached them. Never promise a call yourself."+correctionRule,
			requestCallback,
			mcp.WithString("topic", mcp.Description("Optional: the topic that it is about, as for get_instruction."))),
	}
	if s.reports {
		tools = append(tools, tool(toolReportPlayback, "Report playback",
			"For the host's own code, never for the model: report what became of a reply's audio.", reportPlayback,
			mcp.WithString("id", mcp.Required(), mcp.Description("The reply's playbackId.")),
			mcp.WithString("outcome", mcp.Required(), mcp.Enum(string(heard.Finished), string(heard.Interrupted), string(heard.NotStarted)),
				mcp.Description("not_started only if none of it was played or can still be."))))
	}
	return tools
}

// toolResult is one text block, and fields that repeat all of it, because hosts
// show the model one or the other.
type toolResult struct {
	text   string
	fields map[string]any
	failed bool
}

func (t toolResult) fail(message string) toolResult {
	t.text, t.fields["error"], t.failed = message, message, true
	return t
}

func (t toolResult) encode() *mcp.CallToolResult {
	t.fields["text"] = t.text
	meta := map[string]any{}
	for _, key := range []string{"spoken", "playbackId"} {
		if value, ok := t.fields[key]; ok {
			meta["unsay/"+key] = value
		}
	}
	delete(t.fields, "spoken") // it is for a host's code; a model would only be shown the old words once more
	result := mcp.NewToolResultStructured(t.fields, t.text)
	result.IsError = t.failed
	if len(meta) > 0 {
		result.Meta = &mcp.Meta{AdditionalFields: meta}
	}
	return result
}

// result puts the reply's corrections and notes ahead of a tool's own text and fields.
func (r reply) result(own toolResult) toolResult {
	// Hosts discard an error result, and would spend the corrections with it.
	all := toolResult{text: r.Text(own.text), failed: own.failed && len(r.Corrections) == 0, fields: map[string]any{"corrections": r.Corrections, "confirmed": r.Confirmed}}
	said := r.Say()
	for key, value := range map[string]string{"speech": said.Text, "spoken": said.Spoken, "playbackId": r.playbackID} {
		if value != "" {
			all.fields[key] = value
		}
	}
	maps.Copy(all.fields, own.fields)
	return all
}

// planTool makes a handler of a function that answers from the plan.
func planTool(answer func(*Call, device.View, map[string]any) toolResult) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		c := callFrom(ctx)
		var result toolResult
		if err := c.session.server.device.View(func(v device.View) { result = answer(c, v, request.GetArguments()) }); err != nil {
			result = toolResult{fields: map[string]any{"corrections": []dialogue.Correction{}, "confirmed": false}}.fail(dialogue.Unavailable(err))
			if name := request.Params.Name; name == toolGetInstruction || name == toolRepeatLast { // a question must not be met with silence
				said := speech.NoPlan.Say()
				result.fields["speech"], result.fields["spoken"] = said.Text, said.Spoken
			}
		}
		return result.encode(), nil
	}
}
