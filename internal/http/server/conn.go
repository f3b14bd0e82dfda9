package server

import (
	"net"
	"net/netip"
	"runtime"
	"time"

	"github.com/valyala/fasthttp"
)

// maxConsecutiveYields is after how many responses in a row a connection may
// yield the processor. Go's scheduler polls the network only when nothing is
// runnable, so without this bound busy connections would keep the others waiting.
const maxConsecutiveYields = 7

// clientConn is an accepted connection. It saves three costs that each request on
// a busy connection would otherwise have: converting the peer's address, updating
// timers for deadlines, and a read that finds no data yet.
//
// Only Close may be called concurrently with its other methods.
type clientConn struct {
	net.Conn
	peer          netip.Addr
	readDeadline  lazyDeadline
	writeDeadline lazyDeadline
	justWrote     bool // there has been a Write since the last Read
	yields        int  // how many responses in a row were followed by a yield
}

func newClientConn(conn net.Conn) *clientConn {
	return &clientConn{Conn: withRawSyscalls(conn), peer: ipOf(conn.RemoteAddr())}
}

// peerAddr returns the address at the other end of the request's connection,
// which may be that of a proxy.
func peerAddr(ctx *fasthttp.RequestCtx) netip.Addr {
	if conn, ok := ctx.Conn().(*clientConn); ok {
		return conn.peer
	}
	return ipOf(ctx.RemoteAddr())
}

// ipOf returns the IP of a TCP address, and the zero value for any other address.
func ipOf(addr net.Addr) netip.Addr {
	if tcp, ok := addr.(*net.TCPAddr); ok {
		return tcp.AddrPort().Addr().Unmap().WithZone("")
	}
	return netip.Addr{}
}

// lazyDeadline is a deadline that is applied to the connection only just before
// a read or write, and only if it has moved by more than timeoutTolerance.
// fasthttp moves deadlines three times for each request, and each move would
// otherwise update a timer.
type lazyDeadline struct {
	wanted  time.Time
	applied time.Time
}

// update reports whether the deadline has moved far enough to be applied. If so,
// the caller must set d.applied on the connection.
func (d *lazyDeadline) update() bool {
	if d.wanted.Sub(d.applied).Abs() <= timeoutTolerance {
		return false
	}
	d.applied = d.wanted
	return true
}

func (c *clientConn) SetDeadline(t time.Time) error {
	c.readDeadline.wanted = t
	c.writeDeadline.wanted = t
	return nil
}

func (c *clientConn) SetReadDeadline(t time.Time) error {
	c.readDeadline.wanted = t
	return nil
}

func (c *clientConn) SetWriteDeadline(t time.Time) error {
	c.writeDeadline.wanted = t
	return nil
}

func (c *clientConn) Read(p []byte) (int, error) {
	// Right after a response the next request cannot have arrived, so a read would
	// fail and be repeated after a network poll. It is cheaper to yield first. If
	// other connections have work, the request often arrives while they do it, and
	// if they have none, the yield costs nothing.
	if c.justWrote {
		c.justWrote = false
		if c.yields < maxConsecutiveYields {
			c.yields++
			runtime.Gosched()
		} else {
			c.yields = 0
		}
	}
	if c.readDeadline.update() {
		if err := c.Conn.SetReadDeadline(c.readDeadline.applied); err != nil {
			return 0, err
		}
	}
	return c.Conn.Read(p)
}

func (c *clientConn) Write(p []byte) (int, error) {
	c.justWrote = true
	if c.writeDeadline.update() {
		if err := c.Conn.SetWriteDeadline(c.writeDeadline.applied); err != nil {
			return 0, err
		}
	}
	return c.Conn.Write(p)
}
