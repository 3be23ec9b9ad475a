package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/api"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/store"
)

const shutdownTimeout = 10 * time.Second

type serveCmd struct {
	Listen       string        `default:"127.0.0.1:8080" placeholder:"ADDR" help:"The address to listen on (default ${default}). Port 0 picks a free one."`
	PublicURL    baseURL       `placeholder:"URL" help:"The relay's address in invites. The default is the one that the inviter used."`
	TrustProxy   []string      `placeholder:"CIDR" help:"Addresses or networks of proxies whose X-Forwarded-For and X-Forwarded-Proto are believed."`
	OverdueAfter time.Duration `default:"15m" help:"How long a change may go undelivered before someone should telephone."`
	WriteRate    float64       `default:"50" help:"Writes a second for each member, on each node."`
	WriteBurst   int           `default:"200" help:"Writes that a member may make at once."`
	MinReplicas  int           `placeholder:"N" help:"Acknowledge a write only once this many Redis replicas have it."`
	storeFlags
}

func (c *serveCmd) Validate() error {
	switch {
	case !(c.WriteRate > 0) || c.WriteBurst < 1:
		return errors.New("--write-rate and --write-burst must be more than 0")
	case c.OverdueAfter < 0:
		return errors.New("--overdue-after cannot be negative")
	case c.MinReplicas < 0:
		return errors.New("--min-replicas cannot be negative")
	}
	return nil
}

func (c *serveCmd) proxies() (proxies access.Proxies, err error) {
	for _, text := range c.TrustProxy {
		prefix, err := netip.ParsePrefix(text)
		if addr, addrErr := netip.ParseAddr(text); addrErr == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--trust-proxy takes an address or a network, such as 127.0.0.1 or 10.0.0.0/8, not %q", text)
		}
		proxies = append(proxies, prefix)
	}
	return proxies, nil
}

func (c *serveCmd) Run(a *app) error {
	proxies, err := c.proxies()
	if err != nil {
		return err
	}
	backend, keys, err := c.open(a.ctx, c.MinReplicas, a.log)
	if err != nil {
		return err
	}
	defer backend.Close()
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}

	st := store.New(backend, keys)
	streams := hub.New(st, a.log)
	// The hub outlives the server, so that the last writes still reach devices.
	hubCtx, stopHub := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { streams.Run(hubCtx) })
	defer running.Wait()
	defer stopHub()

	server := &http.Server{
		Handler: api.New(api.Config{
			Store: st, Hub: streams, Keys: keys, Log: a.log, PublicURL: string(c.PublicURL), Proxies: proxies,
			OverdueAfter: c.OverdueAfter, WriteRate: c.WriteRate, WriteBurst: c.WriteBurst,
		}),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10,
		ErrorLog: slog.NewLogLogger(a.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	fmt.Fprintf(a.out, "listening on http://%s\n", listener.Addr())
	select {
	case err := <-failed:
		return err
	case <-a.ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.Background(), shutdownTimeout)
	defer cancel()
	return server.Shutdown(ctx)
}
