package server

import (
	"context"
	"strconv"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/shared/record"
)

const (
	topicTemplate    = "care://{patient}/{topic}"
	versionTemplate  = "care://{patient}/{topic}/v{n}"
	internalTemplate = "care-internal://{patient}/{topic}"

	topicDescription    = "The current instruction, after any retraction owed. Reading it counts as telling the listener, so read it only to say it."
	internalDescription = "Context for the assistant. Never say it to the listener."

	maxCompletions = 100 // the protocol's limit
)

// listResources names the topics without their words. With no plan there are none.
func listResources(d *device.Device) map[string]server.ServerResource {
	all := map[string]server.ServerResource{dialogue.CorrectionsURI: {Resource: mcp.NewResource(dialogue.CorrectionsURI, "corrections", mcp.WithMIMEType(plainText),
		mcp.WithResourceDescription("Every correction and announcement owed to the listener. Subscribe; on an update, stop speaking, read it and say it word for word."))}}
	_ = d.View(func(v device.View) {
		for _, t := range v.Plan.Topics() {
			description, audience := topicDescription, []mcp.Role{mcp.RoleUser, mcp.RoleAssistant}
			if t.Head.Audience == record.Assistant {
				description, audience = internalDescription, audience[1:]
			}
			resource := mcp.NewResource(dialogue.URI(v, t), t.ID, mcp.WithMIMEType(plainText), mcp.WithResourceDescription(description))
			resource.Title, resource.Annotations = dialogue.Name(t), &mcp.Annotations{Audience: audience}
			all[resource.URI] = server.ServerResource{Resource: resource}
		}
	})
	return all
}

func listTemplates(d *device.Device) map[string]server.ServerResourceTemplate {
	all := map[string]server.ServerResourceTemplate{}
	add := func(template, name, description string) {
		all[template] = server.ServerResourceTemplate{
			Template: mcp.NewResourceTemplate(template, name, mcp.WithTemplateDescription(description), mcp.WithTemplateMIMEType(plainText)),
		}
	}
	add(topicTemplate, "instruction", topicDescription)
	add(versionTemplate, "instruction_version", "One version of an instruction. An old one is history, not to be followed.")
	_ = d.View(func(v device.View) {
		if v.Internal {
			add(internalTemplate, "internal_note", internalDescription)
		}
	})
	return all
}

// completer completes the templates' arguments.
type completer struct{ device *device.Device }

func (c completer) CompleteResourceArgument(_ context.Context, template string, argument mcp.CompleteArgument, known mcp.CompleteContext) (*mcp.Completion, error) {
	completion := &mcp.Completion{Values: []string{}}
	typed := strings.ReplaceAll(strings.ToLower(argument.Value), " ", "_")
	offer := func(value string) {
		if strings.HasPrefix(value, typed) {
			if completion.Total++; completion.Total <= maxCompletions {
				completion.Values = append(completion.Values, value)
			}
		}
	}
	_ = c.device.View(func(v device.View) {
		patient := known.Arguments["patient"]
		switch {
		case argument.Name == "patient":
			offer(v.Patient)
		case patient != "" && patient != v.Patient:
		case argument.Name == "topic":
			for _, t := range v.Plan.Topics() {
				if (t.Head.Audience == record.Assistant) == (template == internalTemplate) {
					offer(t.ID)
				}
			}
		case argument.Name == "n":
			for n := v.Plan.Topic(known.Arguments["topic"]).Head.Version; n > 0; n-- {
				offer(strconv.Itoa(int(n)))
			}
		}
	})
	completion.HasMore = completion.Total > maxCompletions
	return completion, nil
}
