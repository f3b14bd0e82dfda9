//go:build unix

package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Reserved ports lie below the ephemeral range, which starts at 32768 on Linux
// and higher on other systems. An outgoing connection therefore cannot take a
// server's port while the server is down.
const (
	firstPort = 20000
	portCount = 12000
)

// reserveAttempts is how many random ports ReservePort tries.
const reserveAttempts = 100

// A Port is a loopback TCP port that stays reserved for one server across restarts.
type Port struct {
	// lock holds the UDP port of the same number. That leaves the TCP port free
	// for the server, is visible to other processes, and is released by the
	// kernel when this process exits.
	lock net.PacketConn
}

// ReservePort returns a free port that no other caller, in any process, gets
// until it is released.
func ReservePort() (Port, error) {
	var lastErr error
	for range reserveAttempts {
		port, err := reserve(firstPort + rand.IntN(portCount))
		if err == nil {
			return port, nil
		}
		lastErr = err
	}
	return Port{}, fmt.Errorf("reserve a port: %w", lastErr)
}

// reserve locks one port, and checks that nothing listens on it.
func reserve(number int) (Port, error) {
	addr := net.JoinHostPort("127.0.0.1", strconv.Itoa(number))
	lock, err := net.ListenPacket("udp", addr)
	if err != nil {
		return Port{}, err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		lock.Close()
		return Port{}, err
	}
	listener.Close()
	return Port{lock: lock}, nil
}

// Addr returns the host and port.
func (p Port) Addr() string { return p.lock.LocalAddr().String() }

// Release lets other callers have the port.
func (p Port) Release() { p.lock.Close() }

func (p Port) number() string { return strconv.Itoa(p.lock.LocalAddr().(*net.UDPAddr).Port) }
