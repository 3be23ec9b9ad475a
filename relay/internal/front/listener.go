package front

import (
	"context"
	"net"
	"sync/atomic"
)

// Listener closes at once each connection that would go over its limit. Leaving
// it in the kernel's queue would make a device wait where it could try another node.
type Listener struct {
	*net.TCPListener
	limit         int64
	open, refused atomic.Int64
}

// Listen listens on addr, for at most limit connections at a time.
func Listen(addr string, limit int) (*Listener, error) {
	// Streams are pinged and other connections time out, so TCP's own probes would
	// only add system calls to each device's reconnection.
	config := net.ListenConfig{KeepAlive: -1}
	listener, err := config.Listen(context.Background(), "tcp", addr)
	if err != nil {
		return nil, err
	}
	return &Listener{TCPListener: listener.(*net.TCPListener), limit: int64(limit)}, nil
}

// Accept implements net.Listener.
func (l *Listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		if l.open.Load() < l.limit {
			l.open.Add(1)
			return &countedConn{TCPConn: conn, open: &l.open}, nil
		}
		l.refused.Add(1)
		_ = conn.Close()
	}
}

// Open returns how many connections are open, streams included.
func (l *Listener) Open() int { return int(l.open.Load()) }

// Refused returns how many connections and streams have been turned away.
func (l *Listener) Refused() int { return int(l.refused.Load()) }

type countedConn struct {
	*net.TCPConn
	open   *atomic.Int64
	closed atomic.Bool
}

func (c *countedConn) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.TCPConn.Close()
}
