package embedded

import (
	"net"
	"sync"
)

// maxBacklog is how many bytes of replies and messages may wait for one client.
const maxBacklog = 64 << 20

// bufferedConn is the server's end of a pipe, with writes that never block.
// miniredis publishes under its global lock, so over a bare pipe one slow
// subscriber would stop the whole store. A client that falls too far behind is
// cut off, as Redis would cut it off.
type bufferedConn struct {
	net.Conn

	mu      sync.Mutex
	backlog []byte
	sending bool
}

func (c *bufferedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.backlog) > maxBacklog {
		_ = c.Close()
		return 0, net.ErrClosed
	}
	c.backlog = append(c.backlog, p...)
	if !c.sending {
		c.sending = true
		go c.send()
	}
	return len(p), nil
}

// send ends when the backlog is empty. Closing either end of the pipe empties it.
func (c *bufferedConn) send() {
	for {
		c.mu.Lock()
		chunk := c.backlog
		c.backlog, c.sending = nil, len(chunk) > 0
		c.mu.Unlock()
		if len(chunk) == 0 {
			return
		}
		if _, err := c.Conn.Write(chunk); err != nil {
			_ = c.Close()
		}
	}
}
