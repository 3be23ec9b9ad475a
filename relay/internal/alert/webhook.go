package alert

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// minSecret is the fewest bytes that Standard Webhooks allows.
const minSecret = 24

// web follows no redirect: one to a login page would look like success.
var web = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func webhook(address, secret string) (func(context.Context, message) error, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), "whsec_"))
	if err != nil || len(key) < minSecret {
		return nil, fmt.Errorf("a webhook is signed, so UNSAY_ALERT_SECRET must hold whsec_ and at least %d bytes in base64; "+
			"make one with: echo whsec_$(openssl rand -base64 32)", minSecret)
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	return func(ctx context.Context, m message) error {
		m.Timestamp = m.Timestamp.UTC()
		body, _ := json.Marshal(m) // a plain struct
		now, header := time.Now(), http.Header{"Content-Type": {"application/json"}}
		signature, err := signer.Sign(m.id, now, body)
		if err != nil {
			return err
		}
		header.Set(standardwebhooks.HeaderWebhookID, m.id)
		header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
		header.Set(standardwebhooks.HeaderWebhookSignature, signature)
		return request(ctx, http.MethodPost, address, header, body)
	}, err
}

func heartbeat(address string) func(context.Context) error {
	return func(ctx context.Context) error { return request(ctx, http.MethodGet, address, http.Header{}, nil) }
}

func request(ctx context.Context, method, address string, header http.Header, body []byte) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its URL is not valid")
	}
	req.Header, req.Close = header, true // a connection that idles for an hour may have died unseen
	req.Header.Set("User-Agent", "unsay-relay")
	resp, err := web.Do(req)
	if err != nil {
		return cmp.Or(networkFault(ctx, err), errors.New("it gave no HTTP answer; check http:// or https://, and the port"))
	}
	defer resp.Body.Close()
	switch resp.StatusCode / 100 {
	case 2:
		return nil
	case 3:
		return fmt.Errorf("it answered %d, and a redirect is not followed", resp.StatusCode)
	}
	return fmt.Errorf("it answered %d", resp.StatusCode)
}
