package backend

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// ioTimeout is how long a silent link is trusted, unless the URL says otherwise.
const ioTimeout = 3 * time.Second

const urlForms = "use redis://HOST:PORT, unix:///PATH, redis+sentinel://HOST:PORT/?master_name=NAME " +
	"or redis+cluster://HOST:PORT, with rediss for TLS, and percent-encode the password"

// newClient never passes on a parser's error: they quote the URL, password included.
//
// Clients speak RESP2, as the embedded store does, and never resend a command,
// because only the caller can tell a lost reply from a refusal.
func newClient(raw string) (redis.UniversalClient, error) {
	invalid := errors.New("the Redis URL is not valid: " + urlForms)
	u, err := url.Parse(raw)
	if err != nil || u.Fragment != "" {
		return nil, invalid
	}
	scheme, mode, _ := strings.Cut(u.Scheme, "+")
	if u.Scheme = scheme; scheme != "unix" && u.Hostname() == "" {
		return nil, invalid
	}
	query := u.Query()
	secure, err := tlsConfig(scheme, query)
	if err != nil {
		return nil, err
	}
	if mode == "sentinel" {
		sentinelLogins(u, query)
	}
	u.RawQuery = query.Encode()
	quiet := &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	switch mode {
	case "":
		o, err := redis.ParseURL(u.String())
		if err != nil {
			return nil, invalid
		}
		o.Protocol, o.MaxRetries, o.DialerRetries, o.TLSConfig = 2, -1, 1, secure
		o.ContextTimeoutEnabled, o.DisableIdentity, o.MaintNotificationsConfig = true, true, quiet
		defaultTimeouts(&o.DialTimeout, &o.ReadTimeout, &o.WriteTimeout)
		return redis.NewClient(o), nil
	case "sentinel":
		o, err := redis.ParseFailoverURL(u.String())
		if err != nil || o.ReplicaOnly || o.RouteByLatency || o.RouteRandomly {
			return nil, invalid
		}
		if o.MasterName == "" {
			return nil, errors.New("the Sentinel URL does not name the master: add ?master_name=NAME")
		}
		o.Protocol, o.MaxRetries, o.DialerRetries, o.TLSConfig = 2, -1, 1, secure
		o.ContextTimeoutEnabled, o.DisableIdentity = true, true
		defaultTimeouts(&o.DialTimeout, &o.ReadTimeout, &o.WriteTimeout)
		return redis.NewFailoverClient(o), nil
	case "cluster":
		o, err := redis.ParseClusterURL(u.String())
		if err != nil || o.ReadOnly || o.RouteByLatency || o.RouteRandomly {
			return nil, invalid
		}
		if db := strings.Trim(u.Path, "/"); db != "" && db != "0" {
			return nil, errors.New("a Redis Cluster has only database 0: take the path off the URL")
		}
		o.Protocol, o.MaxRetries, o.DialerRetries, o.TLSConfig = 2, -1, 1, secure
		o.ContextTimeoutEnabled, o.DisableIdentity, o.MaintNotificationsConfig = true, true, quiet
		defaultTimeouts(&o.DialTimeout, &o.ReadTimeout, &o.WriteTimeout)
		return redis.NewClusterClient(o), nil
	}
	return nil, invalid
}

func defaultTimeouts(timeouts ...*time.Duration) {
	for _, timeout := range timeouts {
		*timeout = cmp.Or(*timeout, ioTimeout)
	}
}

// sentinelLogins makes user:password@ mean the data nodes' login, as it does in
// the other forms. go-redis reads it as the sentinels', and password= as the data's.
func sentinelLogins(u *url.URL, query url.Values) {
	if password, ok := u.User.Password(); ok {
		query.Set("username", u.User.Username())
		query.Set("password", password)
	}
	u.User = nil
	if query.Has("sentinel_password") {
		u.User = url.UserPassword(query.Get("sentinel_username"), query.Get("sentinel_password"))
	}
	query.Del("sentinel_username")
	query.Del("sentinel_password")
}

// tlsConfig takes tls_ca, tls_cert and tls_key out of query. It sets no server
// name, so that each node is checked against the address it was dialled at.
func tlsConfig(scheme string, query url.Values) (*tls.Config, error) {
	if query.Has("skip_verify") {
		return nil, errors.New("the Redis URL has skip_verify, which is not supported: name the certificate authority with tls_ca=FILE")
	}
	ca, cert, key := query.Get("tls_ca"), query.Get("tls_cert"), query.Get("tls_key")
	for _, name := range []string{"tls_ca", "tls_cert", "tls_key"} {
		query.Del(name)
	}
	if scheme != "rediss" {
		if ca+cert+key != "" {
			return nil, errors.New("the Redis URL names TLS files but does not use TLS: start it with rediss")
		}
		return nil, nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("read the Redis URL's tls_ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("the Redis URL's tls_ca, %s, holds no PEM certificate", ca)
		}
	}
	if cert+key != "" {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("read the Redis URL's tls_cert and tls_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
