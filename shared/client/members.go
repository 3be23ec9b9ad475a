package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/unsay/unsay/shared/wire"
)

// Join redeems an invite. It needs no Token on the client.
func (c *Client) Join(ctx context.Context, join wire.Join) (wire.Self, error) {
	return call[wire.Self](ctx, c, http.MethodPost, "/v1/join", join)
}

// Me returns the member that the token belongs to.
func (c *Client) Me(ctx context.Context) (wire.Self, error) {
	return call[wire.Self](ctx, c, http.MethodGet, "/v1/me", nil)
}

// Invite makes a single-use invite.
func (c *Client) Invite(ctx context.Context, req wire.InviteRequest) (wire.Invitation, error) {
	return call[wire.Invitation](ctx, c, http.MethodPost, "/v1/invites", req)
}

// Members lists every member for an admin, and their patients' devices for an author.
func (c *Client) Members(ctx context.Context) ([]wire.Member, error) {
	return list[wire.Member](ctx, c, "/v1/members", url.Values{})
}

// ChangeMember grants or revokes.
func (c *Client) ChangeMember(ctx context.Context, change wire.MemberChange) (wire.Member, error) {
	return call[wire.Member](ctx, c, http.MethodPost, "/v1/members", change)
}

// AddPatient registers a patient.
func (c *Client) AddPatient(ctx context.Context, patient wire.Patient) (wire.Patient, error) {
	return call[wire.Patient](ctx, c, http.MethodPost, "/v1/patients", patient)
}

// EditPatient changes a patient's details.
func (c *Client) EditPatient(ctx context.Context, patient string, edit wire.PatientEdit) (wire.Patient, error) {
	return call[wire.Patient](ctx, c, http.MethodPost, patientPath(patient), edit)
}

// Patients lists the patients that the member may see.
func (c *Client) Patients(ctx context.Context) ([]wire.PatientSummary, error) {
	return list[wire.PatientSummary](ctx, c, "/v1/patients", url.Values{})
}

// ErasePatient deletes a patient's data for good and revokes their devices.
func (c *Client) ErasePatient(ctx context.Context, patient string) error {
	_, err := c.send(ctx, http.MethodDelete, patientPath(patient), "", nil, nil)
	return err
}

// Audit returns one page of the audit trail, newest first: a patient's, or with
// no patient the events that belong to none.
func (c *Client) Audit(ctx context.Context, patient, page string) (wire.Page[wire.AuditEvent], error) {
	query := url.Values{"patient": {patient}, "page": {page}}
	return call[wire.Page[wire.AuditEvent]](ctx, c, http.MethodGet, "/v1/audit?"+query.Encode(), nil)
}
