package redirect

import (
	"errors"
	"net"
	"net/netip"
	"runtime"
	"time"
)

const (
	// deadlineSlack is by how much a deadline may be off.
	deadlineSlack = 50 * time.Millisecond
	// maxYields is how many answers in a row a connection may follow with a
	// yield. The scheduler polls the network only when nothing is runnable, so
	// without a bound busy connections would keep the others waiting.
	maxYields = 7
)

// acceptor hands fasthttp thrifty connections. It outlasts a lack of files or
// memory, at which fasthttp would stop serving for good.
type acceptor struct{ net.Listener }

func (a acceptor) Accept() (net.Conn, error) {
	for {
		switch conn, err := a.Listener.Accept(); {
		case err == nil:
			return &thriftyConn{Conn: direct(conn), peer: addressOf(conn.RemoteAddr())}, nil
		case errors.Is(err, net.ErrClosed):
			return nil, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// thriftyConn spares a busy connection some costs of each request. Apart from
// Close, it serves one goroutine.
type thriftyConn struct {
	net.Conn
	peer             netip.Addr
	reading, writing deadline
	answered         bool // the last call was Write
	yields           int
}

// deadline is set only when it is about to matter. fasthttp moves deadlines
// three times for each request, and each move would cost a timer.
type deadline struct{ wanted, set time.Time }

func (d *deadline) due() bool {
	if d.wanted.Sub(d.set).Abs() <= deadlineSlack {
		return false
	}
	d.set = d.wanted
	return true
}

func (c *thriftyConn) SetDeadline(t time.Time) error {
	c.reading.wanted, c.writing.wanted = t, t
	return nil
}

func (c *thriftyConn) SetReadDeadline(t time.Time) error {
	c.reading.wanted = t
	return nil
}

func (c *thriftyConn) SetWriteDeadline(t time.Time) error {
	c.writing.wanted = t
	return nil
}

func (c *thriftyConn) Read(p []byte) (int, error) {
	// Right after an answer the next request cannot be there, so a read would
	// fail, and be repeated after a poll. If other connections have work, it
	// often arrives while they do it. If they have none, the yield is free.
	if c.answered {
		if c.answered, c.yields = false, (c.yields+1)%(maxYields+1); c.yields != 0 {
			runtime.Gosched()
		}
	}
	if c.reading.due() {
		if err := c.Conn.SetReadDeadline(c.reading.set); err != nil {
			return 0, err
		}
	}
	return c.Conn.Read(p)
}

func (c *thriftyConn) Write(p []byte) (int, error) {
	c.answered = true
	if c.writing.due() {
		if err := c.Conn.SetWriteDeadline(c.writing.set); err != nil {
			return 0, err
		}
	}
	return c.Conn.Write(p)
}
