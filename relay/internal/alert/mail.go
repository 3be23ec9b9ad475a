package alert

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"
)

const smtpExample = "smtp://USER:PASSWORD@mail.example:587?from=unsay@example.org"

// smtpServer is --smtp.
type smtpServer struct {
	host, from  string
	implicitTLS bool
	options     []mail.Option
}

func isAddress(text string) bool {
	parsed, err := netmail.ParseAddress(text)
	return err == nil && parsed.Address == text && !strings.Contains(text, "?")
}

func parseSMTP(text string) (s smtpServer, err error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || !hasHost(u) || len(u.Path) > 1 || u.Fragment != "" {
		return s, errors.New("mail needs a server in --smtp or UNSAY_SMTP, such as " + smtpExample + ", with its password percent-encoded")
	}
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, "+", "%2B")) // a plus is part of an address
	s = smtpServer{host: u.Hostname(), from: cmp.Or(query.Get("from"), u.User.Username()), implicitTLS: u.Scheme == "smtps"}
	plain := query.Get("tls") == "off" && !s.implicitTLS
	if query.Del("from"); plain {
		query.Del("tls")
	}
	port := "587"
	switch {
	case err != nil || len(query) > 0:
		return s, errors.New("--smtp takes only from=ADDRESS and, with smtp://, tls=off")
	case !isAddress(s.from):
		return s, errors.New("--smtp needs a sender's address, as in " + smtpExample)
	case plain && u.User != nil:
		return s, errors.New("--smtp would send its password unencrypted: remove tls=off, or the login")
	case plain:
		port, s.options = "25", append(s.options, mail.WithTLSPolicy(mail.NoTLS))
	case s.implicitTLS:
		port, s.options = "465", append(s.options, mail.WithSSL())
	}
	number, _ := strconv.Atoi(cmp.Or(u.Port(), port))
	s.options = append(s.options, mail.WithPort(number))
	if password, _ := u.User.Password(); u.User != nil {
		s.options = append(s.options, mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin), mail.WithUsername(u.User.Username()), mail.WithPassword(password))
	}
	return s, nil
}

func mailer(smtp, to string) (func(context.Context, message) error, error) {
	if !isAddress(to) {
		return nil, errors.New("mailto: takes one plain address, such as mailto:oncall@example.org")
	}
	server, err := parseSMTP(smtp)
	return func(ctx context.Context, m message) error { return server.send(ctx, to, m) }, err
}

func (s smtpServer) send(ctx context.Context, to string, m message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	// The library heeds a context only while it dials, and leaves a connection open if the greeting or login fails.
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { _ = conn.Close() })
		if s.implicitTLS {
			return tls.Client(conn, &tls.Config{ServerName: s.host}), nil
		}
		return conn, nil
	}
	letter := mail.NewMsg(mail.WithNoDefaultUserAgent())
	letter.Subject(m.subject)
	letter.SetGenHeader("Auto-Submitted", "auto-generated")
	letter.SetBodyString(mail.TypeTextPlain, m.Text+"\n")
	client, err := mail.NewClient(s.host, append([]mail.Option{mail.WithDialContextFunc(dial)}, s.options...)...)
	if errors.Join(err, letter.FromFormat("Unsay", s.from), letter.To(to)) != nil {
		return errors.New("the mail could not be made; check --smtp and the address")
	}
	if err = client.DialAndSendWithContext(ctx, letter); err == nil || letter.IsDelivered() {
		return nil
	}
	return cmp.Or(networkFault(ctx, err), mailFault(err))
}

// mailFault leaves out the server's own words, which often quote the address or the login.
func mailFault(err error) error {
	if refusal, ok := errors.AsType[*mail.SendError](err); ok && refusal.ErrorCode() != 0 {
		what := map[mail.SendErrReason]string{mail.ErrSMTPMailFrom: "sender", mail.ErrSMTPRcptTo: "recipient"}[refusal.Reason]
		return fmt.Errorf("the mail server refused the %s with %d", cmp.Or(what, "message"), refusal.ErrorCode())
	}
	answer, answered := errors.AsType[*textproto.Error](err)
	switch login := strings.Contains(err.Error(), "SMTP AUTH"); {
	case answered && login:
		return fmt.Errorf("the mail server refused the login with %d", answer.Code)
	case answered:
		return fmt.Errorf("the mail server answered %d", answer.Code)
	case login:
		return errors.New("the mail server takes no login that the relay can give")
	case strings.Contains(err.Error(), "STARTTLS"):
		return errors.New("the mail server does not offer STARTTLS; if the way to it is private, add tls=off to --smtp")
	}
	return errors.New("the mail server broke off; check smtp:// or smtps://, and the port")
}
