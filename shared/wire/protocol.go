package wire

import "time"

// The limits of a team's protocols. Each must also fit in one change set.
const (
	MaxProtocols     = 100
	MaxProtocolBytes = 256 << 10
)

// Protocol is a plan table that the relay keeps for the whole team.
type Protocol struct {
	Name        string    `json:"name"`
	Title       string    `json:"title,omitempty"`
	Example     bool      `json:"example,omitempty" doc:"Built in: invented, and not clinical advice."`
	Topics      int       `json:"topics"`
	AddedBy     string    `json:"addedBy,omitempty" doc:"A member's id."`
	AddedByName string    `json:"addedByName,omitempty" nameOf:"AddedBy"`
	AddedAt     time.Time `json:"addedAt,omitzero" required:"false"`
	Rows        []Row     `json:"rows,omitempty" doc:"Absent in a list."`
}

// ProtocolDraft is the body of POST /v1/protocols/{name}.
type ProtocolDraft struct {
	Title         string `json:"title,omitempty"`
	Rows          []Row  `json:"rows" doc:"Dates are like day 14. Blanks may be left, to be filled for each patient."`
	Replace       bool   `json:"replace,omitempty" doc:"Take the place of a protocol of this name."`
	AcceptWording bool   `json:"acceptWording,omitempty" doc:"Keep wording that the checks refuse. Whoever applies it must accept it too."`
}
