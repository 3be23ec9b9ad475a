package client

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// dialFunc is a proxy.ContextDialer.
type dialFunc func(ctx context.Context, network, addr string) (net.Conn, error)

func (d dialFunc) DialContext(ctx context.Context, network, addr string) (net.Conn, error) {
	return d(ctx, network, addr)
}

func (d dialFunc) Dial(network, addr string) (net.Conn, error) {
	return d(context.Background(), network, addr)
}

// route returns the transport that requests take, and their proxy if they have one.
func (c *Client) route() (t *http.Transport, via *url.URL, err error) {
	t = &http.Transport{Proxy: http.ProxyFromEnvironment}
	if c.HTTP != nil {
		if given, ok := c.HTTP.Transport.(*http.Transport); ok {
			t = given
		}
	}
	relay, err := url.Parse(c.URL)
	if err == nil && t.Proxy != nil {
		via, err = t.Proxy(&http.Request{URL: relay})
	}
	return t, via, err
}

// tunnel connects to addr through a proxy, of any kind that net/http takes. The websocket library
// knows fewer kinds, drops a login that has no password, and panics at a refusal with no reason.
func tunnel(ctx context.Context, dial dialFunc, via *url.URL, trust *tls.Config, addr string) (net.Conn, error) {
	if via.Scheme == "socks5" || via.Scheme == "socks5h" {
		socks, err := proxy.FromURL(via, dial)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", addr)
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(via.Hostname(), cmp.Or(via.Port(), map[string]string{"https": "443"}[via.Scheme], "80")))
	if err != nil {
		return nil, fmt.Errorf("proxy: %w", err)
	}
	if via.Scheme == "https" {
		config := cmp.Or(trust.Clone(), &tls.Config{})
		config.ServerName = cmp.Or(config.ServerName, via.Hostname())
		conn = tls.Client(conn, config)
	}
	if err := connect(conn, via.User, addr); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("proxy: %w", err)
	}
	return conn, nil
}

func connect(conn net.Conn, login *url.Userinfo, addr string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: addr}, Host: addr, Header: http.Header{}}
	if login != nil {
		password, _ := login.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The relay says nothing until it is spoken to, so the reader takes only the proxy's answer.
	answer, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // the body is the tunnel
	if err == nil && answer.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered HTTP %d", answer.StatusCode)
	}
	return err
}
