package wire

import "time"

// CallbackRequest is the body of POST /v1/patients/{id}/callbacks.
type CallbackRequest struct {
	Topic string `json:"topic,omitempty" doc:"What it is about. Anything but the id of a spoken topic is left out, and the request still counts."`
}

// CallbackReceipt answers a CallbackRequest.
type CallbackReceipt struct {
	Since time.Time `json:"since" doc:"When the patient began to wait for this call."`
}

// Callback is a household's wish to be telephoned. Asking again adds to the one that is waiting.
type Callback struct {
	ID      string    `json:"id" doc:"It changes each time that someone asks."`
	Since   time.Time `json:"since,omitzero" required:"false" doc:"When they first asked. Absent if the record is damaged."`
	AskedAt time.Time `json:"askedAt,omitzero" required:"false" doc:"When they last asked."`
	Topics  []string  `json:"topics,omitempty" doc:"What they asked about, the latest last."`
	By      []Asker   `json:"by,omitempty"`
	Handled *Handled  `json:"handled,omitempty" doc:"The call that answered it. Absent while it waits."`
}

// Asker is a device that asked for a call.
type Asker struct {
	Device string `json:"device"`
	Label  string `json:"label"`
	For    For    `json:"for,omitempty" enum:"patient,carer"`
}

// CallbackAnswer is the body of POST /v1/patients/{id}/callbacks/handled.
type CallbackAnswer struct {
	ID   string `json:"id" doc:"The id of the callback that you saw. If they have asked again since, the answer is 409."`
	Note string `json:"note,omitempty"`
}
