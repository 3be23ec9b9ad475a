package alert

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Plan is whom the operator wants told. No error from it or its parts quotes an address or a password.
type Plan struct {
	Targets   []Target
	Heartbeat func(context.Context) error // nil if there is none
}

// Target is one --alert.
type Target struct {
	Kind, Label string
	After       time.Duration

	id   string // the same on every node that has this flag
	send func(context.Context, message) error
}

// Settings are the operator's flags, as typed.
type Settings struct {
	Alerts                  []string
	SMTP, Heartbeat, Secret string
}

// Plan checks the settings, and contacts nobody.
func (s Settings) Plan() (p Plan, err error) {
	for _, flag := range s.Alerts {
		if flag = strings.TrimSpace(flag); flag == "" {
			continue
		}
		place := len(p.Targets) + 1
		t, err := s.target(flag)
		if err == nil && slices.ContainsFunc(p.Targets, func(o Target) bool { return o.id == t.id }) {
			err = errors.New("it repeats an earlier one; remove it")
		}
		if err != nil {
			return Plan{}, fmt.Errorf("--alert number %d: %w", place, err)
		}
		t.Label = fmt.Sprint(t.Kind, " ", place)
		p.Targets = append(p.Targets, t)
	}
	if s.SMTP != "" && !slices.ContainsFunc(p.Targets, func(t Target) bool { return t.Kind == "email" }) {
		return Plan{}, errors.New("--smtp is set, but nobody would be mailed: add --alert 0s=mailto:ADDRESS, or remove it")
	}
	switch {
	case s.Heartbeat == "":
	case len(p.Targets) == 0:
		return Plan{}, errors.New("--alert-heartbeat says that alerting works, so it needs an --alert")
	case !isWebURL(s.Heartbeat):
		return Plan{}, errors.New("--alert-heartbeat takes the URL of a monitor, such as https://monitor.example/ping/unsay")
	default:
		p.Heartbeat = heartbeat(s.Heartbeat)
	}
	return p, nil
}

func (s Settings) target(flag string) (t Target, err error) {
	wait, address, found := strings.Cut(flag, "=")
	if t.After, err = time.ParseDuration(wait); !found || err != nil || t.After < 0 {
		return t, errors.New("write a wait, = and one target, such as 0s=https://hooks.example/unsay or 30m=mailto:oncall@example.org; a comma starts another, so write one in a URL as %2C")
	}
	t.id = fmt.Sprintf("%x", sha256.Sum256([]byte(t.After.String()+"="+address)))[:32]
	if to, isMail := strings.CutPrefix(address, "mailto:"); isMail {
		t.Kind = "email"
		t.send, err = mailer(s.SMTP, to)
	} else if isWebURL(address) {
		t.Kind = "webhook"
		t.send, err = webhook(address, s.Secret)
	} else {
		err = errors.New("its target must be a URL that starts with https://, http:// or mailto:, and has no spaces")
	}
	return t, err
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http") && hasHost(u) && !strings.Contains(text, " ")
}

func hasHost(u *url.URL) bool {
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	return u.Hostname() != "" && (u.Port() == "" || err == nil && port > 0)
}

// Test sends the target a message that says it is a test. link may be empty.
func (t Target) Test(ctx context.Context, link string) error {
	m := newMessage(typeTest, time.Now(), link, "this is a test", "Alerts can reach you here. This says nothing about any patient.")
	m.id = "msg_" + rand.Text()
	return t.send(ctx, m)
}

// networkFault says what went wrong in fixed words, since the error itself may quote an
// address. It returns nil for one that is not the network's.
func networkFault(ctx context.Context, err error) error {
	_, unknown := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, plain := errors.AsType[tls.RecordHeaderError](err)
	op, _ := errors.AsType[*net.OpError](err)
	switch {
	case unknown:
		return errors.New("its host name could not be looked up")
	case ctx.Err() != nil, op != nil && op.Timeout():
		return fmt.Errorf("it did not answer within %d s", int(sendTimeout.Seconds()))
	case untrusted:
		return errors.New("its certificate is not trusted, or is for another name")
	case plain:
		return errors.New("it does not speak TLS on that port")
	case op != nil && op.Op == "dial":
		return errors.New("it refused the connection, or cannot be reached")
	}
	return nil
}
