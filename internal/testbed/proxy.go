package testbed

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unsay/unsay/shared/wire"
)

// Proxy is a loopback TCP link that can be made to fail.
type Proxy struct {
	Addr string
	URL  string // http://Addr

	listener net.Listener
	delay    atomic.Int64
	accepted atomic.Int64
	deaf     atomic.Bool
	watch    atomic.Pointer[func() func([]byte)]
	running  sync.WaitGroup

	mu     sync.Mutex
	target string
	mode   proxyMode
	links  map[*link]bool
}

type proxyMode int

const (
	passing proxyMode = iota
	refusing
	swallowing
)

type link struct {
	near, far net.Conn    // far is nil if the link was born dead
	dead      atomic.Bool // nothing crosses, not even a close
	see       func([]byte)
}

func (l *link) close() {
	_ = l.near.Close()
	if l.far != nil {
		_ = l.far.Close()
	}
}

// StartProxy forwards to target, a host:port.
func StartProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	addr := listener.Addr().String()
	p := &Proxy{Addr: addr, URL: "http://" + addr, listener: listener, target: target, links: map[*link]bool{}}
	p.running.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			p.accepted.Add(1)
			p.running.Go(func() { p.serve(near) })
		}
	})
	return p, nil
}

// Invite rewrites an invite, so that whoever joins reaches the relay through the proxy.
func (p *Proxy) Invite(link string) (string, error) {
	invite, err := wire.ParseInvite(link)
	invite.Relay = p.URL
	return invite.URL(), err
}

// Accepted counts the connections made to the proxy, whatever became of them.
func (p *Proxy) Accepted() int { return int(p.accepted.Load()) }

// SetDelay holds all bytes back for d, each way.
func (p *Proxy) SetDelay(d time.Duration) { p.delay.Store(int64(d)) }

// DropReplies discards what the target sends, or stops doing so. Neither end is told.
func (p *Proxy) DropReplies(drop bool) { p.deaf.Store(drop) }

// Watch calls open for each later connection, and shows what that returns every
// piece that the target sends, before it is passed on.
func (p *Proxy) Watch(open func() (see func([]byte))) { p.watch.Store(&open) }

// SetTarget sends later connections elsewhere.
func (p *Proxy) SetTarget(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Cut closes the open connections. New ones fare as before.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for l := range p.links {
		l.close()
	}
}

// Refuse closes the open connections, and each new one at once, until Heal.
func (p *Proxy) Refuse() {
	p.setMode(refusing)
	p.Cut()
}

// BlackHole silences the open connections, and new ones until Heal. Neither end
// is told. As when a router forgets them, they stay silent after Heal: the ends
// must notice and dial again, unless Cut tells them.
func (p *Proxy) BlackHole() { p.setMode(swallowing) }

// Heal lets new connections through.
func (p *Proxy) Heal() { p.setMode(passing) }

func (p *Proxy) setMode(mode proxyMode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.mode = mode
	if mode == swallowing {
		for l := range p.links {
			l.dead.Store(true)
		}
	}
}

// Close ends the proxy and all its connections.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.Refuse()
	p.running.Wait()
}

func (p *Proxy) serve(near net.Conn) {
	l := &link{near: near, see: func([]byte) {}}
	if open := p.watch.Load(); open != nil {
		l.see = (*open)()
	}
	defer l.close()
	p.mu.Lock()
	target, mode := p.target, p.mode
	p.mu.Unlock()
	if mode == passing {
		var err error
		if l.far, err = net.DialTimeout("tcp", target, Patience); err != nil {
			return
		}
	}
	if mode == refusing || !p.admit(l) {
		return
	}
	var pumps sync.WaitGroup
	if l.far != nil {
		pumps.Go(func() { p.pump(l, l.far, l.near) })
	}
	p.pump(l, l.near, l.far)
	pumps.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.links, l)
}

// admit looks at the mode again, since it may have changed during the dial.
func (p *Proxy) admit(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.mode == refusing {
		return false
	}
	l.dead.Store(l.far == nil || p.mode == swallowing)
	p.links[l] = true
	return true
}

// pump reads on while earlier bytes wait, so that the delay is latency and does
// not add up over a burst.
func (p *Proxy) pump(l *link, from, to net.Conn) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	queue := make(chan chunk, 1024)
	p.running.Go(func() {
		defer close(queue)
		buffer := make([]byte, 16<<10)
		for {
			n, err := from.Read(buffer)
			if from == l.far {
				l.see(buffer[:n])
			}
			if n > 0 {
				queue <- chunk{bytes.Clone(buffer[:n]), time.Now().Add(time.Duration(p.delay.Load()))}
			}
			if err != nil {
				return
			}
		}
	})
	for c := range queue {
		time.Sleep(time.Until(c.due))
		if dropped := l.dead.Load() || to == l.near && p.deaf.Load(); !dropped {
			_, _ = to.Write(c.data) // a broken connection ends the other pump, which closes the link
		}
	}
	if !l.dead.Load() {
		l.close()
	}
}
