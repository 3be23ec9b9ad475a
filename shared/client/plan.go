package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/unsay/unsay/shared/record"
	"github.com/unsay/unsay/shared/wire"
)

// Publish posts a signed revision. When the outcome is not known, send the same
// JWS again: it is stored once.
func (c *Client) Publish(ctx context.Context, patient, jws string) (wire.Published, error) {
	return c.PublishBeside(ctx, patient, jws, "")
}

// PublishBeside is Publish with a preview's TellBeside, which may be empty.
func (c *Client) PublishBeside(ctx context.Context, patient, jws string, tell record.Tell) (wire.Published, error) {
	return c.PublishWith(ctx, patient, jws, PublishOptions{Tell: tell})
}

// PublishOptions are what a preview may ask to be sent beside a revision.
type PublishOptions struct {
	// Tell is the preview's TellBeside.
	Tell record.Tell
	// DropStages means that the topic's future stages are meant to go.
	DropStages bool
}

// PublishWith is Publish with options.
func (c *Client) PublishWith(ctx context.Context, patient, jws string, options PublishOptions) (wire.Published, error) {
	path, query := patientPath(patient, "revisions"), url.Values{}
	if options.Tell != "" {
		query.Set("tell", string(options.Tell))
	}
	if options.DropStages {
		query.Set("dropStages", "true")
	}
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	var out wire.Published
	_, err := c.send(ctx, http.MethodPost, path, "application/jose", []byte(jws), &out)
	return out, err
}

// PublishSet posts signed revisions, which are stored all or none. When the outcome
// is not known, send the same set again: it is stored once.
func (c *Client) PublishSet(ctx context.Context, patient string, set wire.ChangeSet) (wire.PublishedSet, error) {
	body, _ := json.Marshal(set) // strings cannot fail
	var out wire.PublishedSet
	header, err := c.send(ctx, http.MethodPost, patientPath(patient, "changesets"), "application/json", body, &out)
	out.Replayed = header.Get(wire.ReplayedHeader) != ""
	return out, err
}

// Preview turns a draft into claims to sign, and shows what would be said.
func (c *Client) Preview(ctx context.Context, patient string, draft wire.Draft) (wire.Preview, error) {
	return call[wire.Preview](ctx, c, http.MethodPost, patientPath(patient, "preview"), draft)
}

// Plan returns each topic's current revision.
func (c *Client) Plan(ctx context.Context, patient string) (wire.Plan, error) {
	return call[wire.Plan](ctx, c, http.MethodGet, patientPath(patient, "plan"), nil)
}

// History returns all of a topic's revisions, newest first.
func (c *Client) History(ctx context.Context, patient, topic string) ([]wire.Revision, error) {
	return list[wire.Revision](ctx, c, patientPath(patient, "topics", topic), url.Values{})
}

// Revision returns one version of a topic.
func (c *Client) Revision(ctx context.Context, patient, topic string, version record.Version) (wire.Revision, error) {
	return call[wire.Revision](ctx, c, http.MethodGet, patientPath(patient, "topics", topic, "versions", strconv.Itoa(int(version))), nil)
}

// Changes returns one page of the log after since.
func (c *Client) Changes(ctx context.Context, patient string, since wire.Cursor) (wire.Changes, error) {
	return call[wire.Changes](ctx, c, http.MethodGet, patientPath(patient, "changes")+"?since="+url.QueryEscape(string(since)), nil)
}

// Verify has the relay recheck a patient's chains and signatures.
func (c *Client) Verify(ctx context.Context, patient string) (wire.Verification, error) {
	return call[wire.Verification](ctx, c, http.MethodGet, patientPath(patient, "verify"), nil)
}

// Receipts returns the delivery of each spoken topic's current revision.
func (c *Client) Receipts(ctx context.Context, patient string) ([]wire.Delivery, error) {
	return list[wire.Delivery](ctx, c, patientPath(patient, "receipts"), url.Values{})
}

// TopicReceipts returns the delivery of each of a topic's revisions, newest first.
func (c *Client) TopicReceipts(ctx context.Context, patient, topic string) ([]wire.Delivery, error) {
	return list[wire.Delivery](ctx, c, patientPath(patient, "receipts"), url.Values{"topic": {topic}})
}

// Overdue returns the overdue changes of every patient that the member may see.
func (c *Client) Overdue(ctx context.Context) ([]wire.Delivery, error) {
	return list[wire.Delivery](ctx, c, "/v1/overdue", url.Values{})
}

// Handled records that the patient was told of a topic's change by other means.
func (c *Client) Handled(ctx context.Context, patient, topic string, req wire.HandledRequest) (wire.Delivery, error) {
	return call[wire.Delivery](ctx, c, http.MethodPost, patientPath(patient, "topics", topic, "handled"), req)
}
