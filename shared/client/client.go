// Package client calls a relay. A refusal comes back as a *wire.Problem; any
// other error means that the relay's answer is not known.
package client

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// A plan of 200 longest instructions, with their envelopes, is under half of this.
const maxResponseBytes = 32 << 20

var defaultHTTP = &http.Client{
	Timeout: 30 * time.Second,
	// A redirect would resend a token or an invite to wherever it points.
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Client is one member's connection to a relay.
type Client struct {
	URL   string
	Token string
	HTTP  *http.Client // nil means a default with a 30 s timeout
	// Profile, if a device sets it, goes with every request.
	Profile wire.Profile
}

// HasCode reports whether err is a problem with this code.
func HasCode(err error, code wire.Code) bool {
	p, ok := errors.AsType[*wire.Problem](err)
	return ok && p.Code == code
}

func (c *Client) send(ctx context.Context, method, path, contentType string, body []byte, out any) (http.Header, error) {
	req, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the relay's address %q is not usable: %w", c.URL, err)
	}
	req.Header = c.header()
	if path == invitesPath {
		req.Header.Set(wire.AddressHeader, c.URL)
	}
	if body != nil {
		req.Header.Set("Content-Type", contentType)
	}
	httpClient := c.HTTP
	if httpClient == nil {
		httpClient = defaultHTTP
	}
	resp, err := httpClient.Do(req)
	if err != nil {
		return nil, c.unreachable(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return nil, c.refusal(resp)
	}
	data, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes))
	if err != nil {
		return nil, c.unreachable(err)
	}
	if out != nil && json.Unmarshal(data, out) != nil {
		return nil, fmt.Errorf("%s did not answer as an Unsay relay; check the address", c.URL)
	}
	return resp.Header, nil
}

func (c *Client) header() http.Header {
	h := http.Header{}
	if c.Token != "" {
		h.Set("Authorization", "Bearer "+c.Token)
	}
	c.Profile.AddTo(h)
	return h
}

// unreachable leaves out the request's path, which names a patient.
func (c *Client) unreachable(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	next := "check the network and that the relay is running"
	if _, via, _ := c.route(); via != nil {
		next = "check the proxy at " + via.Host + ", and that the relay is running"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		next = "check this machine's clock, the relay's name, and that this machine trusts its certificate's authority"
	}
	return fmt.Errorf("cannot reach the relay at %s (%w); %s", c.URL, err, next)
}

func (c *Client) refusal(resp *http.Response) error {
	var p wire.Problem
	if json.NewDecoder(io.LimitReader(resp.Body, maxResponseBytes)).Decode(&p) != nil || p.Code == "" {
		return fmt.Errorf("%s answered HTTP %d, and not as an Unsay relay; check the address and any proxy", c.URL, resp.StatusCode)
	}
	return &p
}

func call[T any](ctx context.Context, c *Client, method, path string, in any) (out T, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return out, fmt.Errorf("encode request: %w", err)
		}
	}
	_, err = c.send(ctx, method, path, "application/json", body, &out)
	return out, err
}

// list follows a route's pages to the end.
func list[T any](ctx context.Context, c *Client, path string, query url.Values) ([]T, error) {
	items := []T{}
	for {
		page, err := call[wire.Page[T]](ctx, c, http.MethodGet, path+"?"+query.Encode(), nil)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next == "" {
			return items, nil
		}
		query.Set("page", page.Next)
	}
}

func patientPath(patient string, rest ...string) string {
	path := "/v1/patients/" + url.PathEscape(patient)
	for _, part := range rest {
		path += "/" + url.PathEscape(part)
	}
	return path
}
