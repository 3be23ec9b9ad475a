package wire

// Code names a kind of problem. Codes are stable; docs/reference.md lists them all.
type Code string

// The codes that clients branch on.
const (
	CodeUnauthorized   Code = "unauthorized"    // 401: no token, or one that the relay does not know
	CodeRevoked        Code = "revoked"         // 403: the member was revoked, or the device's patient erased
	CodeNotFound       Code = "not_found"       // 404: missing, or not granted
	CodeConflict       Code = "conflict"        // 409: prev is stale; see Current
	CodeDiverged       Code = "diverged"        // 409: a device holds a lost revision; see Current and Diverged
	CodeDropsStages    Code = "drops_stages"    // 409: the write would drop future stages; see Current
	CodeDischarged     Code = "discharged"      // 409: the patient must be readmitted first
	CodeStillOwed      Code = "still_owed"      // 409: the patient cannot be discharged yet; see Owed
	CodeWording        Code = "wording"         // 422: see Findings
	CodeRateLimited    Code = "rate_limited"    // 429
	CodeUnavailable    Code = "unavailable"     // 503: nothing was written
	CodeOutcomeUnknown Code = "outcome_unknown" // 503: send the same JWS again
)

// Problem is an RFC 9457 error.
type Problem struct {
	Type   string `json:"type,omitempty"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail" doc:"What happened, then what to try."`
	Code   Code   `json:"code"`
	Field  string `json:"field,omitempty" doc:"The claim, property or parameter at fault."`
	Topic  string `json:"topic,omitempty" doc:"In a change set, the topic of the revision at fault."`

	Current  *Revision      `json:"current,omitempty" doc:"The topic's current revision."`
	Diverged []Divergence   `json:"diverged,omitempty"`
	Findings []Finding      `json:"findings,omitempty"`
	Faults   []RowFault     `json:"faults,omitempty" doc:"For a table: every fault."`
	Owed     []WorklistItem `json:"owed,omitempty" doc:"What stands in the way of a discharge."`
}

func (p *Problem) Error() string { return p.Detail }

// GetStatus returns the HTTP status.
func (p *Problem) GetStatus() int { return p.Status }

// ContentType returns the media type of a problem, whatever was asked for.
func (p *Problem) ContentType(string) string { return "application/problem+json" }
