package main

import (
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	mcphttp "github.com/unsay/unsay/plugin/internal/mcp/http"
	mcpserver "github.com/unsay/unsay/plugin/internal/mcp/server"
)

// The token has no flag, because arguments are public.
const httpTokenVariable = "UNSAY_HTTP_TOKEN"

type httpOptions struct {
	HTTP     string   `name:"http" help:"Serve MCP over Streamable HTTP, and not stdio. A bare port means loopback. The token is UNSAY_HTTP_TOKEN, or one made and kept in the home." env:"UNSAY_HTTP" placeholder:"ADDR"`
	HTTPHost []string `name:"http-host" help:"A name that HTTP clients use for this machine. Addresses and localhost need none." env:"UNSAY_HTTP_HOST" placeholder:"NAME"`
}

func (o httpOptions) serveHTTP(env environment, server *mcpserver.Server, log *slog.Logger) error {
	host, port, err := mcphttp.SplitAddress(o.HTTP)
	if err != nil {
		return fmt.Errorf("--http: %w", err)
	}
	for _, name := range o.HTTPHost {
		if strings.ContainsAny(name, ":/*") {
			return fmt.Errorf("--http-host: %q is not a host name; give one such as speaker.local, with no scheme or port", name)
		}
	}
	token, source, err := httpToken(env)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return fmt.Errorf("--http: %w; choose another address", err)
	}
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		log.Warn("other machines can connect, and the token and the care plan cross the network unencrypted; put a TLS proxy in front unless you trust it")
	}
	fmt.Fprintf(env.stdout, "listening on http://%s%s\nthe bearer token is in %s\n", listener.Addr(), mcphttp.Path, source)
	return mcphttp.Serve(env.ctx, listener, server, mcphttp.Config{Token: token, Names: append(o.HTTPHost, host), Log: log})
}

func httpToken(env environment) (token, source string, err error) {
	if token = strings.TrimSpace(os.Getenv(httpTokenVariable)); token == "" {
		token, err = mcphttp.HomeToken(env.home)
		return token, env.home.Path(mcphttp.TokenFile), err
	}
	if err := mcphttp.CheckToken(token); err != nil {
		return "", "", fmt.Errorf("%s: %w; unset it to have one made", httpTokenVariable, err)
	}
	return token, httpTokenVariable, nil
}
