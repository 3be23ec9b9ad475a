package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/internal/clock"
	"github.com/unsay/unsay/relay/internal/access"
	"github.com/unsay/unsay/relay/internal/alert"
	"github.com/unsay/unsay/relay/internal/api"
	"github.com/unsay/unsay/relay/internal/care"
	"github.com/unsay/unsay/relay/internal/front"
	"github.com/unsay/unsay/relay/internal/hub"
	"github.com/unsay/unsay/relay/internal/metrics"
	"github.com/unsay/unsay/relay/internal/store"
	"github.com/unsay/unsay/relay/internal/store/backend"
	"github.com/unsay/unsay/relay/internal/store/embedded"
)

type serveCmd struct {
	Listen       string        `default:"127.0.0.1:8080" placeholder:"ADDR" help:"The address to listen on (default ${default}). Port 0 picks a free one."`
	PublicURL    baseURL       `placeholder:"URL" help:"The relay's address in invites and alerts. The default is the one that the inviter used, or for alerts the one listened on."`
	TrustProxy   []string      `placeholder:"CIDR" help:"Addresses or networks of proxies whose X-Forwarded-For and X-Forwarded-Proto are believed."`
	OverdueAfter time.Duration `default:"15m" help:"How long a change may go undelivered before someone should telephone."`
	WriteRate    float64       `default:"50" help:"Writes a second for each member, on each node."`
	WriteBurst   int           `default:"200" help:"Writes that a member may make at once."`
	ReadRate     int           `default:"8" placeholder:"MIB" help:"MiB a second that one member's requests may read from the store, on each node."`
	MinReplicas  int           `placeholder:"N" help:"Acknowledge a write only once this many Redis replicas have it."`

	TLSCert        string        `name:"tls-cert" and:"tls" placeholder:"FILE" help:"Serve HTTPS with this PEM certificate chain. A renewed one is picked up without a restart."`
	TLSKey         string        `name:"tls-key" and:"tls" placeholder:"FILE" help:"The certificate's private key."`
	MaxConnections int           `default:"50000" help:"Connections to this node. Devices' streams may take nine tenths of them."`
	DrainDelay     time.Duration `default:"0s" help:"How long to go on serving after SIGTERM, with /readyz failing, so that a load balancer can move away."`
	MetricsListen  string        `placeholder:"ADDR" help:"Serve Prometheus metrics at this address, with no authentication."`
	alertFlags
	storeFlags
}

func (c *serveCmd) Validate() error {
	switch {
	case !(c.WriteRate > 0) || c.WriteBurst < 1:
		return errors.New("--write-rate and --write-burst must be more than 0")
	case c.ReadRate < 1 || c.ReadRate > 1<<20:
		return errors.New("--read-rate must be from 1 to 1048576")
	case c.OverdueAfter < 0:
		return errors.New("--overdue-after cannot be negative")
	case c.MaxConnections < 2:
		return errors.New("--max-connections must be at least 2")
	case c.DrainDelay < 0:
		return errors.New("--drain-delay cannot be negative")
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
	plan, err := c.plan()
	if err != nil {
		return err
	}
	var secure *tls.Config
	if c.TLSCert+c.TLSKey != "" {
		if secure, err = front.TLS(c.TLSCert, c.TLSKey, a.log); err != nil {
			return err
		}
	}
	_, noKey := os.Stat(c.keyPath())
	watched, keys, err := c.open(a.ctx, c.MinReplicas, a.log)
	if err != nil {
		return err
	}
	defer watched.Close()
	limited, err := front.Listen(c.Listen, c.MaxConnections)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer limited.Close()
	var measures *metrics.Metrics
	var data backend.Backend = watched
	if c.MetricsListen != "" {
		measures = metrics.New()
		data = measures.Backend(data)
	}

	st := store.New(data, keys)
	// This also lets it know if the store is emptied later.
	if inUse, err := st.HasMembers(a.ctx); err == nil && !inUse && noKey == nil {
		a.log.Warn("the store has no members; if it had, it has lost its data, so restore a backup")
	}
	streams := hub.New(st, a.log)
	service := &care.Service{Store: st, OverdueAfter: c.OverdueAfter}
	alerts := alert.New(alert.Config{
		Plan: plan, Store: st, Due: service.Due, Log: a.log, Link: c.alertLink(a, plan, limited.Addr().(*net.TCPAddr)), Alone: c.Redis == "",
	})
	// The hub outlives the server, so that the last writes still reach devices.
	hubCtx, stopHub := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { streams.Run(hubCtx) })
	running.Go(func() { alerts.Run(hubCtx) })
	running.Go(func() {
		clock.Watch(hubCtx, func(by time.Duration) {
			a.log.Error("this machine's clock has jumped; if it ran ahead, devices may have ended instructions early, and re-confirming them puts that right", "by", by.String())
		})
	})
	running.Go(func() { service.Run(hubCtx, a.log) })
	if journal, ok := watched.Backend.(*embedded.Store); ok {
		running.Go(func() { journal.WatchSize(hubCtx, a.log) })
	}
	defer running.Wait()
	defer stopHub()

	servers, ctx := errgroup.WithContext(a.ctx)
	handler := front.Guard(ctx, limited, streams.Count, api.New(api.Config{
		Store: st, Hub: streams, Keys: keys, Log: a.log, PublicURL: string(c.PublicURL), Proxies: proxies,
		Care: service, Alerts: alerts, WriteRate: c.WriteRate, WriteBurst: c.WriteBurst, ReadRate: c.ReadRate,
	}))
	if measures != nil {
		listener, err := net.Listen("tcp", c.MetricsListen)
		if err != nil {
			return fmt.Errorf("%w; choose another address with --metrics-listen", err)
		}
		handler = measures.Handler(handler)
		addWorklistReadings(measures, service)
		addReadings(measures, streams, limited)
		addStoreReadings(measures, st, watched)
		alerts.Measure(measures)
		servers.Go(func() error { return front.Serve(ctx, listener, measures.Page(), c.DrainDelay, a.log) })
		a.log.Info("serving metrics", "url", "http://"+listener.Addr().String()+"/metrics")
	}
	listener, scheme := net.Listener(limited), "http"
	if secure != nil {
		listener, scheme = tls.NewListener(limited, secure), "https"
	} else if len(proxies) == 0 && !limited.Addr().(*net.TCPAddr).IP.IsLoopback() {
		a.log.Warn("tokens and instructions will cross the network unencrypted; set --tls-cert and --tls-key, or --trust-proxy behind a proxy that does TLS")
	}
	servers.Go(func() error { return front.Serve(ctx, listener, handler, c.DrainDelay, a.log) })
	fmt.Fprintf(a.out, "listening on %s://%s\n", scheme, listener.Addr())
	<-ctx.Done()
	a.log.Info("draining", "streams", streams.Count())
	return servers.Wait()
}
