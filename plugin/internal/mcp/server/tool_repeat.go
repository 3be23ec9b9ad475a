package server

import (
	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
)

func repeatLast(c *Call, v device.View, _ map[string]any) toolResult {
	q := dialogue.Repeat(v)
	r := c.compose(v, q)
	confirmed := v.Confirmed && q.Topic.Sound()
	for _, t := range q.Before {
		confirmed = confirmed && t.Sound()
	}
	return r.result(toolResult{text: r.Answers().Text, fields: map[string]any{"confirmed": confirmed}})
}
