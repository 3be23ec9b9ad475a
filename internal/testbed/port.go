package testbed

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync"
)

// Ports come from below every system's ephemeral range, so that no outgoing
// connection takes one while its server restarts. Redis Cluster also uses the
// port 10,000 higher, which is still below that range and above this one.
const firstPort, portCount = 12000, 10000

// probing is held for reading while a child starts: until it has, it shares this
// process's sockets, and would keep a probe's port busy.
var probing sync.RWMutex

// Port is a loopback TCP port that no other caller, in any process, will hand out.
type Port struct {
	Number int
	Addr   string // 127.0.0.1:Number
	claim  net.PacketConn
}

// ReservePort finds a free port, and claims it by holding the UDP port of the same number.
func ReservePort() (*Port, error) {
	probing.Lock()
	defer probing.Unlock()
	for range 1000 {
		number := firstPort + rand.IntN(portCount)
		addr := net.JoinHostPort("127.0.0.1", strconv.Itoa(number))
		claim, err := net.ListenPacket("udp", addr)
		if err != nil {
			continue
		}
		if probe, err := net.Listen("tcp", addr); err == nil && probe.Close() == nil {
			return &Port{number, addr, claim}, nil
		}
		_ = claim.Close()
	}
	return nil, errors.New("found no free port on 127.0.0.1")
}

// Release gives the port up.
func (p *Port) Release() { _ = p.claim.Close() }
