package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"

	"github.com/unsay/unsay/scripts/internal/rig"
)

// system is Unsay or its peer, as the same load sees them.
type system interface {
	name() string
	open(dir string) error
	close()
	redis() *rig.Redis
	// process, kill and start are those of the node that devices connect to.
	process() *rig.Process
	kill()
	start() error
	// elsewhere runs fn while a second node is up on the same Redis.
	elsewhere(fn func(url string) error) error
	url() string
	// channels makes n, each with one reader, shared out among this many writers.
	channels(n, writers int) ([]channel, error)
}

// channel is one patient, or one of the peer's channels.
type channel interface {
	// prepare does the writer's own work, such as signing. send posts the result to a node.
	prepare(text string) (send func(url string) error, err error)
	// connect returns a socket that resumes from what the last one received.
	connect() (*websocket.Conn, error)
	// receive handles one frame. live reports that the reader has caught up.
	receive(conn *websocket.Conn, frame []byte) (messages int, live bool, err error)
}

// Both systems are driven by the same clients.
var (
	httpClient = &http.Client{Timeout: rig.Patience, Transport: &http.Transport{MaxIdleConnsPerHost: 64, DisableCompression: true}}
	dialer     = websocket.Dialer{ReadBufferSize: 1024, WriteBufferSize: 512, HandshakeTimeout: rig.Patience, NetDialContext: dial}
)

// dial leaves no socket in TIME_WAIT, or a few rounds of devices would use up the ports.
func dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err == nil {
		_ = conn.(*net.TCPConn).SetLinger(0)
	}
	return conn, err
}

func dialSocket(url string, header http.Header) (*websocket.Conn, error) {
	conn, resp, err := dialer.Dial("ws"+url[len("http"):], header)
	if resp != nil {
		_ = resp.Body.Close()
	}
	return conn, err
}

var instructions atomic.Int64

// instruction returns words that no other call does.
func instruction() string {
	return fmt.Sprintf("Walk %d steps with your frame, then rest with the leg raised.", instructions.Add(1))
}

func publish(c channel, url string) error {
	send, err := c.prepare(instruction())
	if err != nil {
		return err
	}
	return send(url)
}

// reader is a connected device.
type reader struct {
	channel
	conn     *websocket.Conn
	messages atomic.Int64
	arrivals chan time.Time // of frames with messages, if there is room
	done     chan struct{}
}

// listen returns once the reader has caught up.
func listen(c channel) (*reader, error) {
	conn, err := c.connect()
	if err != nil {
		return nil, err
	}
	r := &reader{channel: c, conn: conn, arrivals: make(chan time.Time, 1), done: make(chan struct{})}
	ready := make(chan error, 1)
	go func() {
		defer close(r.done)
		for waiting := true; ; {
			_, frame, err := conn.ReadMessage()
			at := time.Now()
			var messages int
			var live bool
			if err == nil {
				messages, live, err = c.receive(conn, frame)
			}
			r.messages.Add(int64(messages))
			if messages > 0 && !waiting {
				select {
				case r.arrivals <- at:
				default:
				}
			}
			if waiting && (live || err != nil) {
				waiting = false
				ready <- err
			}
			if err != nil {
				return
			}
		}
	}()
	failure, err := await(ready, rig.Patience, "a device to catch up")
	if err == nil {
		err = failure
	}
	return r, err
}

func (r *reader) close() {
	if r != nil {
		_ = r.conn.Close()
		<-r.done
	}
}

// timeWrite returns how long a write takes to reach the reader.
func (r *reader) timeWrite(url string) (time.Duration, error) {
	send, err := r.prepare(instruction())
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := send(url); err != nil {
		return 0, err
	}
	at, err := await(r.arrivals, rig.Patience, "a delivery")
	return at.Sub(began), err
}

// listenAll connects a reader to each channel, 256 at a time and with no back-off.
func listenAll(channels []channel) ([]*reader, error) {
	readers := make([]*reader, len(channels))
	return readers, each(len(channels), 256, func(i int) (err error) {
		readers[i], err = listen(channels[i])
		return err
	})
}

func closeAll(readers []*reader) {
	for _, r := range readers {
		r.close()
	}
}

// each runs fn for 0 to n-1 on some workers, and stops at the first error.
func each(n, workers int, fn func(i int) error) error {
	group, ctx := errgroup.WithContext(context.Background())
	var next atomic.Int64
	for range min(n, workers) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := fn(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func await[T any](c <-chan T, limit time.Duration, what string) (value T, err error) {
	select {
	case value = <-c:
	case <-time.After(limit):
		err = fmt.Errorf("waited %s for %s", limit, what)
	}
	return value, err
}
