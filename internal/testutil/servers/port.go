//go:build unix

package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
)

// Linux gives outgoing connections ports from 32768 up, and other systems from
// higher still. None can take one of these while its server is down.
const (
	firstPort = 20000
	portCount = 12000
)

// A Port is a TCP port on loopback that is kept for one server, across restarts.
type Port struct {
	// The UDP port of the same number is the lock. It does not hinder the
	// server, other programs see it, and it ends with this one.
	lock net.PacketConn
}

// ReservePort returns a free port that no other caller, in any process, gets
// until it is released.
func ReservePort() (Port, error) {
	var err error
	for range 100 {
		var p Port
		if p, err = reserve(firstPort + rand.IntN(portCount)); err == nil {
			return p, nil
		}
	}
	return Port{}, fmt.Errorf("reserve a port: %w", err)
}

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
	return Port{lock}, nil
}

// Addr returns the host and port.
func (p Port) Addr() string { return p.lock.LocalAddr().String() }

// Release lets other callers have the port.
func (p Port) Release() { p.lock.Close() }

func (p Port) number() string { return strconv.Itoa(p.lock.LocalAddr().(*net.UDPAddr).Port) }
