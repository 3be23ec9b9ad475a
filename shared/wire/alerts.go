package wire

import "time"

// Alerting says whether the relay calls for help when the worklist is not empty.
type Alerting struct {
	Configured bool          `json:"configured" doc:"False if no running node has an --alert: a patient then waits until someone looks at the worklist."`
	Targets    []AlertTarget `json:"targets" doc:"Those of every node, earliest step first."`
}

// AlertTarget is one --alert. Its address is a secret, and is left out.
type AlertTarget struct {
	Kind         string    `json:"kind" enum:"webhook,email"`
	Label        string    `json:"label" doc:"Its kind and its place among the --alert flags, such as “webhook 1”."`
	After        int       `json:"after" doc:"Seconds from when a row is due until this target is told."`
	LastSentAt   time.Time `json:"lastSentAt,omitzero" required:"false" doc:"When it last accepted a message."`
	Failing      bool      `json:"failing" doc:"The last try failed. The relay goes on trying."`
	FailingSince time.Time `json:"failingSince,omitzero" required:"false"`
	Error        string    `json:"error,omitempty" doc:"Why the last try failed, such as “it answered 503”."`
}
