package rig

import (
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Reply is a resource's one content item or a tool's result, in one shape.
type Reply struct {
	Text       string
	IsError    bool
	Meta       map[string]any // a content item's _meta, or a tool result's
	Structured map[string]any // tools only

	// The rest is taken from Structured for a tool, and from Meta for a resource.
	Speech      string
	Confirmed   bool
	Version     int
	PlaybackID  string
	Corrections []Correction
}

// Correction is one retraction in a reply.
type Correction struct {
	URI        string `json:"uri"`
	Retraction string `json:"retraction"`
	Kind       string `json:"kind"`
	Tell       string `json:"tell"`
}

func convert(from, to any) error {
	data, err := json.Marshal(from)
	if err == nil {
		err = json.Unmarshal(data, to)
	}
	if err != nil {
		return fmt.Errorf("the reply has a field of the wrong type: %w", err)
	}
	return nil
}

func resourceReply(result *mcp.ReadResourceResult) (Reply, error) {
	if len(result.Contents) != 1 {
		return Reply{}, fmt.Errorf("the resource has %d content items, not one", len(result.Contents))
	}
	item := result.Contents[0]
	var meta struct {
		Speech      string       `json:"unsay/speech"`
		Confirmed   bool         `json:"unsay/confirmed"`
		Version     int          `json:"unsay/version"`
		PlaybackID  string       `json:"unsay/playbackId"`
		Retraction  string       `json:"unsay/retraction"`
		Corrections []Correction `json:"unsay/corrections"`
	}
	err := convert(item.Meta, &meta)
	if meta.Corrections == nil && meta.Retraction != "" {
		meta.Corrections = []Correction{{URI: item.URI, Retraction: meta.Retraction}}
	}
	return Reply{
		Text: item.Text, Meta: item.Meta, Speech: meta.Speech, Confirmed: meta.Confirmed,
		Version: meta.Version, PlaybackID: meta.PlaybackID, Corrections: meta.Corrections,
	}, err
}

func toolReply(result *mcp.CallToolResult) (Reply, error) {
	if len(result.Content) != 1 {
		return Reply{}, fmt.Errorf("the result has %d blocks, not one", len(result.Content))
	}
	block, ok := result.Content[0].(*mcp.TextContent)
	if !ok || block.Text == "" {
		return Reply{}, fmt.Errorf("the result's block is not text with words in it: %v", result.Content[0])
	}
	var s struct {
		Speech      string       `json:"speech"`
		Confirmed   bool         `json:"confirmed"`
		Version     int          `json:"version"`
		PlaybackID  string       `json:"playbackId"`
		Corrections []Correction `json:"corrections"`
	}
	err := convert(result.StructuredContent, &s)
	structured, _ := result.StructuredContent.(map[string]any)
	return Reply{
		Text: block.Text, IsError: result.IsError, Meta: result.Meta, Structured: structured,
		Speech: s.Speech, Confirmed: s.Confirmed, Version: s.Version, PlaybackID: s.PlaybackID, Corrections: s.Corrections,
	}, err
}

// Reply reads the answer to a resources/read or a tools/call.
func (m Message) Reply() (Reply, error) {
	if m.Error != nil {
		return Reply{}, m.Error
	}
	var resource mcp.ReadResourceResult
	if json.Unmarshal(m.Result, &resource) == nil && resource.Contents != nil {
		return resourceReply(&resource)
	}
	var tool mcp.CallToolResult
	if err := json.Unmarshal(m.Result, &tool); err != nil {
		return Reply{}, fmt.Errorf("the result is neither a resource's nor a tool's: %w", err)
	}
	return toolReply(&tool)
}
