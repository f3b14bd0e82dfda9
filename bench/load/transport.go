package load

import (
	"bufio"
	"errors"
	"io"
	"net"
	"net/http"
	"time"
)

// rawTransport is an http.RoundTripper that treats the body of a request as a complete raw HTTP request, and writes it
// to one of a fixed set of connections. With it vegeta sends exactly the bytes that wrk sends, and spends a fraction of
// the CPU time that net/http's transport would.
type rawTransport struct {
	idle chan *rawConn
}

type rawConn struct {
	conn   net.Conn
	reader *bufio.Reader
}

// dialRawTransport opens all the connections in advance. Reads and writes on them fail after the deadline.
func dialRawTransport(addr string, connections int, deadline time.Time) (*rawTransport, error) {
	t := &rawTransport{idle: make(chan *rawConn, connections)}
	for range connections {
		if err := t.addConn(addr, deadline); err != nil {
			t.close()
			return nil, err
		}
	}
	return t, nil
}

func (t *rawTransport) addConn(addr string, deadline time.Time) error {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return err
	}
	t.idle <- &rawConn{conn: conn, reader: bufio.NewReader(conn)}
	return conn.SetDeadline(deadline)
}

// RoundTrip returns a response that has only a status. A connection that breaks is not replaced, so every later request
// on it fails too.
func (t *rawTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	c := <-t.idle
	defer func() { t.idle <- c }()

	if _, err := io.Copy(c.conn, req.Body); err != nil {
		return nil, err
	}
	status, err := readResponse(c.reader)
	if err != nil {
		return nil, errors.Join(err, c.conn.Close())
	}
	return &http.Response{StatusCode: status, Body: http.NoBody}, nil
}

// close closes the connections. No request may be in flight.
func (t *rawTransport) close() {
	for len(t.idle) > 0 {
		c := <-t.idle
		c.conn.Close()
	}
}
