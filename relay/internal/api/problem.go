package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// The codes that package wire has no name for.
const (
	codeMalformed       wire.Code = "malformed"
	codeBadHandshake    wire.Code = "bad_handshake"
	codeForbidden       wire.Code = "forbidden"
	codeBadSignature    wire.Code = "bad_signature"
	codeInvalidInvite   wire.Code = "invalid_invite"
	codeNoRoute         wire.Code = "no_route"
	codeWrongMethod     wire.Code = "wrong_method"
	codeTimeout         wire.Code = "timeout"
	codeDeviceTooOld    wire.Code = "device_too_old"
	codeAskedAgain      wire.Code = "asked_again"
	codeNoCallback      wire.Code = "no_callback"
	codePatientExists   wire.Code = "patient_exists"
	codePatientErased   wire.Code = "patient_erased"
	codeMemberRevoked   wire.Code = "member_revoked"
	codeTokenInUse      wire.Code = "token_in_use"
	codeWrongRole       wire.Code = "wrong_role"
	codeWrongPatient    wire.Code = "wrong_patient"
	codeInviteUsed      wire.Code = "invite_used"
	codeInviteExpired   wire.Code = "invite_expired"
	codeInviteCancelled wire.Code = "invite_cancelled"
	codeInviteVoid      wire.Code = "invite_void"
	codeTooLarge        wire.Code = "too_large"
	codeWrongMediaType  wire.Code = "wrong_media_type"
	codeInvalid         wire.Code = "invalid"
	codeInvalidRevision wire.Code = "invalid_revision"
	codeInvalidAudience wire.Code = "invalid_audience"
	codeAudienceFixed   wire.Code = "audience_fixed"
	codeWrongVersion    wire.Code = "wrong_version"
	codeClockSkew       wire.Code = "clock_skew"
	codeTooManyTopics   wire.Code = "too_many_topics"
	codeTooManyStreams  wire.Code = "too_many_streams"
	codeDamaged         wire.Code = "damaged"
)

// kind is a row of the table of problems.
type kind struct {
	code     wire.Code
	status   int
	happened string // unless the refusal can say more
	next     string
	field    string
	cause    error // the error that means this, if one does
}

// kinds is every problem that the relay answers with. A test keeps docs/reference.md the same.
var kinds = []kind{
	{codeMalformed, 400, "The request could not be read.", "Check it against /openapi.json.", "", nil},
	{codeBadHandshake, 400, "This is not a websocket handshake for the subprotocol unsay.v1.", "Send one, and check that any proxy passes websockets on.", "", hub.ErrHandshake},
	{wire.CodeUnauthorized, 401, "The token is missing, or this relay does not know it.", "Send it as Authorization: Bearer TOKEN, or join with a new invite. If it worked before, first ask the operator whether the store was lost or restored.", "", store.ErrUnknownToken},
	{wire.CodeRevoked, 403, "This membership has been revoked.", "Ask the care team's admin for a new invite.", "", store.ErrRevoked},
	{codeForbidden, 403, "Your role cannot do this.", "Ask an admin to do it, or for the invite that you need.", "", nil},
	{codeBadSignature, 403, "The revision is not signed with the key that you joined with.", "Sign it with that key, and your member id as kid.", "", record.ErrSignature},
	{codeInvalidInvite, 403, "This relay does not recognise the invite.", "Copy the whole link again, or ask the sender for a new one.", "secret", access.ErrInvalidInvite},
	{wire.CodeNotFound, 404, "There is no such patient, topic, version or member, or you have not been granted it.", "Check the id, or ask an admin for access.", "", store.ErrNotFound},
	{codeNoRoute, 404, "The relay has no such route.", "See /openapi.json for those that it has.", "", nil},
	{codeWrongMethod, 405, "This route does not take that method.", "Use one from the Allow header.", "", nil},
	{codeTimeout, 408, "The request's body took too long to arrive.", "Send it again.", "", nil},
	{wire.CodeConflict, 409, "The topic has changed since you read it.", "Read its current words, then make your change again if it still applies.", "prev", nil},
	{wire.CodeDiverged, 409, "A device holds a revision that this relay has lost.", "Compare both wordings, then publish the right one with resolves naming each lost hash.", "resolves", nil},
	{wire.CodeDropsStages, 409, "The topic has later stages, which this would drop.", "Keep them in the revision, or say with dropStages that they are meant to go.", "stages", nil},
	{codeDeviceTooOld, 409, "One of the patient's devices is too old to read the revision.", "Sign the claims that the preview gives, with alg EdDSA and typ unsay-revision+jwt, or upgrade and restart Unsay there.", "", nil},
	{codeAskedAgain, 409, "The request for a call that is waiting is not the one that you saw: they may have asked again.", "Read it, with unsayctl callbacks or in the console, and record your call against its id if that answered it.", "id", store.ErrAskedAgain},
	{codeNoCallback, 409, "No request for a call is waiting, so your note was not saved.", "A colleague may have answered it: see the patient's callbacks.", "id", store.ErrNoCallback},
	{codePatientExists, 409, "A patient with this id already exists.", "Check that it is the same person, or choose another id.", "id", store.ErrPatientExists},
	{codePatientErased, 409, "This id belonged to an erased patient, and is never used again.", "Choose another id.", "id", store.ErrPatientErased},
	{wire.CodeDischarged, 409, "This patient has been discharged.", "An admin can readmit them, with unsayctl patient readmit or in the console.", "", store.ErrDischarged},
	{wire.CodeStillOwed, 409, "The patient is still owed something, so they were not discharged.", "Tell them yourself and record the call, or wait until their device has, then discharge them.", "", nil},
	{codeMemberRevoked, 409, "That member has been revoked, which cannot be undone.", "Send them a new invite.", "member", nil},
	{codeTokenInUse, 409, "This token has already joined with another invite.", "Make a new token for this one.", "token", store.ErrTokenInUse},
	{codeWrongRole, 409, "This invite is for another role.", "It is still unused: a device's is for unsay join, and the others are for unsayctl join or a browser.", "roles", nil},
	{codeWrongPatient, 409, "This invite is not for a device of the same patient.", "It is still unused: join it from a home of its own.", "patient", nil},
	{codeInviteUsed, 410, "This invite has already been used.", "Ask the sender for a new one, and tell them if it was not you who used it.", "secret", store.ErrInviteUsed},
	{codeInviteExpired, 410, "This invite has expired.", "Ask the sender for a new one.", "secret", store.ErrInviteExpired},
	{codeInviteCancelled, 410, "This invite was cancelled.", "Ask the sender for a new one.", "secret", store.ErrInviteCancelled},
	{codeInviteVoid, 410, "This invite no longer works, because its sender has lost access or its patient was discharged or erased.", "Ask the care team for a new one.", "secret", store.ErrInviteVoid},
	{codeTooLarge, 413, "The request is over its limit: 64 KiB, or 32 KiB for a revision, 1 MiB for a change set and 5 MiB for a table.", "Shorten it, or split it.", "", nil},
	{codeWrongMediaType, 415, "The body is not marked as JSON.", "Send it with Content-Type: application/json.", "", nil},
	{codeInvalid, 422, "A field is not valid.", "Correct it and try again.", "", nil},
	{codeInvalidRevision, 422, "The JWS or one of its claims is not valid.", "Correct it and sign again.", "", nil},
	{codeInvalidAudience, 422, "The audience is not exactly user or assistant.", "Use user for words to be spoken, and assistant for notes that are not.", "audience", nil},
	{codeAudienceFixed, 422, "A topic's audience is fixed by its first revision.", "Keep the audience, or use a new topic.", "audience", store.ErrAudienceFixed},
	{codeWrongVersion, 422, "The version is not one more than that of prev.", "Correct it and sign again.", "version", store.ErrWrongVersion},
	{codeClockSkew, 422, "The revision's iat is over 10 minutes from the relay's clock.", "Check this computer's clock, then sign again.", "iat", nil},
	{wire.CodeWording, 422, "The wording could be misread or misheard.", "Fill in any blank. Reword the rest, or sign it with acceptWording to keep it as it is.", "text", nil},
	{codeTooManyTopics, 422, "A patient can have 200 topics at most, or 1,000 with those that are withdrawn.", "Withdraw a topic that no longer applies, or change an existing one instead.", "topic", store.ErrTooManyTopics},
	{wire.CodeRateLimited, 429, "There have been too many requests.", "Wait a moment, then try again.", "", nil},
	{codeTooManyStreams, 429, "This device has 32 streams open already.", "Stop the Unsay processes that it does not need. If it has few, revoke it: its token may have been copied.", "", hub.ErrTooManyStreams},
	{codeDamaged, 500, "Something that the relay stored is damaged.", "Ask its operator to check the key file and the log, and to restore a backup if need be.", "", store.ErrDamaged},
	{wire.CodeOutcomeUnknown, 503, "The outcome is unknown: the store did not confirm the write.", "Send it again, unchanged; it takes effect only once.", "", backend.ErrOutcomeUnknown},
	{wire.CodeUnavailable, 503, "The relay cannot use its store just now.", "Try again shortly.", "", nil},
}

// refuse returns the problem with this code. A field, and a whole sentence on what
// happened, replace the table's if they are not empty.
func refuse(code wire.Code, field, happened string) *wire.Problem {
	for _, k := range kinds {
		if k.code == code {
			return &wire.Problem{
				Title: http.StatusText(k.status), Status: k.status, Code: code,
				Detail: cmp.Or(happened, k.happened) + " " + k.next, Field: cmp.Or(field, k.field),
			}
		}
	}
	panic("no problem has the code " + code)
}

// invalid refuses a field, for a reason that reads on from its name.
func invalid(field, reason string) *wire.Problem {
	return refuse(codeInvalid, field, field+" "+reason+".")
}

// problemFor takes an error that it does not know for a failure of the store,
// which must never look like a refusal.
func problemFor(err error) *wire.Problem {
	if p, ok := errors.AsType[*wire.Problem](err); ok {
		return p
	}
	if p := detailedProblem(err); p != nil {
		return p
	}
	if field, ok := errors.AsType[*record.FieldError](err); ok {
		return invalid(field.Field, field.Reason)
	}
	if errors.Is(err, store.ErrBadPage) {
		return invalid("page", "must be the next of an earlier page of this list")
	}
	for _, k := range kinds {
		if k.cause != nil && errors.Is(err, k.cause) {
			return refuse(k.code, "", "")
		}
	}
	return refuse(wire.CodeUnavailable, "", "")
}

func problemHeaders(p *wire.Problem) http.Header {
	switch p.Status {
	case http.StatusUnauthorized:
		return http.Header{"Www-Authenticate": {"Bearer"}}
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return http.Header{"Retry-After": {"3"}}
	}
	return nil
}

func writeProblem(w http.ResponseWriter, p *wire.Problem) {
	for name, values := range problemHeaders(p) {
		w.Header()[name] = values
	}
	writeJSON(w, p.Status, p.ContentType(""), p)
}

// huma's own refusals can only be reshaped through its package variable.
func init() {
	huma.DefaultArrayNullable = false
	huma.NewError = func(status int, _ string, errs ...error) huma.StatusError {
		switch status {
		case http.StatusRequestEntityTooLarge:
			return refuse(codeTooLarge, "", "")
		case http.StatusUnsupportedMediaType:
			return refuse(codeWrongMediaType, "", "")
		case http.StatusRequestTimeout:
			return refuse(codeTimeout, "", "")
		case http.StatusUnprocessableEntity:
			for _, err := range errs {
				if detail, ok := errors.AsType[*huma.ErrorDetail](err); ok {
					return schemaProblem(detail)
				}
			}
		}
		return refuse(codeMalformed, "", "The request's body is missing, or is not one JSON object.")
	}
}

// schemaProblem leaves out the value at fault, which could be a secret.
func schemaProblem(detail *huma.ErrorDetail) *wire.Problem {
	_, field, _ := strings.Cut(detail.Location, ".") // after "body", "query" or "path"
	if rest, ok := strings.CutPrefix(detail.Message, "expected required property "); ok {
		return invalid(strings.TrimSuffix(rest, " to be present"), "is required")
	}
	return invalid(fmt.Sprintf("%.40s", cmp.Or(field, "body")), "is not valid: "+detail.Message)
}
