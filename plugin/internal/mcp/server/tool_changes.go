package server

import (
	"errors"
	"fmt"

	"github.com/unsay/unsay/plugin/internal/device"
	"github.com/unsay/unsay/plugin/internal/dialogue"
	"github.com/unsay/unsay/plugin/internal/replica"
	"github.com/unsay/unsay/shared/wire"
)

func whatsChanged(c *Call, v device.View, arguments map[string]any) toolResult {
	r := c.compose(v, dialogue.Question{All: true})
	confirmed, cursor := r.NoteDoubts(), v.Plan.Sync().Cursor
	own := toolResult{fields: map[string]any{"asOf": cursor, "confirmed": confirmed}}
	next := ""
	if cursor != "" {
		next = "asOf: " + string(cursor)
	}

	since, isText := arguments["since"].(string)
	topics, err := v.Plan.ChangedSince(wire.Cursor(since))
	if !isText && arguments["since"] != nil {
		err = replica.ErrNotCursor
	}
	if err != nil {
		if errors.Is(err, replica.ErrAhead) && !v.Confirmed {
			err = errors.New("it is ahead of this device’s copy of the plan")
		}
		return r.result(own.fail(dialogue.Join("\n", fmt.Sprintf("That since cannot be used: %s. It must be an earlier result’s asOf, never a date or time. "+
			"Call again with no since to see every topic, or carry on from this asOf.", err), next)))
	}

	changed, lines := list(v, topics)
	own.fields["changed"] = changed
	var summary, heading string
	switch {
	case !confirmed && len(r.Corrections) == 0:
		summary = "It is not known whether what the listener was told still holds."
	case len(r.Corrections) == 0:
		summary = "No correction is owed."
	}
	switch {
	case len(changed) > 0 && since == "":
		heading = "The latest revision of each topic:"
	case len(changed) > 0:
		heading = "Revised since your last check:"
	case confirmed:
		heading = "No new revisions."
	}
	own.text = dialogue.Join("\n", summary, heading, lines, next)
	return r.result(own)
}
