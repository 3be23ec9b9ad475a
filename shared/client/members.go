package client

import (
	"context"
	"encoding/json"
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

const invitesPath = "/v1/invites"

// Invite makes a single-use invite.
func (c *Client) Invite(ctx context.Context, req wire.InviteRequest) (wire.Invitation, error) {
	return call[wire.Invitation](ctx, c, http.MethodPost, invitesPath, req)
}

// Invites lists the invites that can still be used: for an author, those of their patients' devices.
func (c *Client) Invites(ctx context.Context) ([]wire.OpenInvite, error) {
	return list[wire.OpenInvite](ctx, c, invitesPath, url.Values{})
}

// CancelInvite ends an unused invite.
func (c *Client) CancelInvite(ctx context.Context, which wire.InviteCancel) error {
	body, _ := json.Marshal(which) // two strings cannot fail
	_, err := c.send(ctx, http.MethodPost, "/v1/invites/cancel", "application/json", body, nil)
	return err
}

// LookAtInvite says what an invite is for, or why it cannot be used, without using it. It needs no Token.
func (c *Client) LookAtInvite(ctx context.Context, secret string) (wire.InviteOffer, error) {
	return call[wire.InviteOffer](ctx, c, http.MethodPost, "/v1/join/look", wire.InviteLook{Secret: secret})
}

// Review says what revoking a member ends, and what it leaves for a person to decide.
func (c *Client) Review(ctx context.Context, member string) (wire.Review, error) {
	return call[wire.Review](ctx, c, http.MethodGet, "/v1/members/"+url.PathEscape(member)+"/review", nil)
}

// Members lists every member for an admin, and their patients' devices for an author.
func (c *Client) Members(ctx context.Context) ([]wire.Member, error) {
	return list[wire.Member](ctx, c, "/v1/members", url.Values{})
}

// ChangeMember grants, revokes or names.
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

// Patients lists the patients in care that the member may see.
func (c *Client) Patients(ctx context.Context) ([]wire.PatientSummary, error) {
	return list[wire.PatientSummary](ctx, c, "/v1/patients", url.Values{})
}

// PatientsShown is Patients with, or for, those who are discharged.
func (c *Client) PatientsShown(ctx context.Context, show wire.Show) ([]wire.PatientSummary, error) {
	return list[wire.PatientSummary](ctx, c, "/v1/patients", url.Values{"show": {string(show)}})
}

// Discharge ends a patient's care, keeps their history and revokes their devices.
func (c *Client) Discharge(ctx context.Context, patient string) (wire.Patient, error) {
	return call[wire.Patient](ctx, c, http.MethodPost, patientPath(patient, "discharge"), nil)
}

// Readmit takes a discharged patient back into care.
func (c *Client) Readmit(ctx context.Context, patient string) (wire.Patient, error) {
	return call[wire.Patient](ctx, c, http.MethodPost, patientPath(patient, "readmit"), nil)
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
