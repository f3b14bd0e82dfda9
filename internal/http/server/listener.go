package server

import (
	"errors"
	"net"
	"time"
)

const acceptRetryDelay = 50 * time.Millisecond

// retryListener wraps each connection in a clientConn, and retries a failed
// Accept until the listener is closed. Accept fails while the process is out of
// file descriptors or memory, and at such an error fasthttp would stop serving
// for good.
type retryListener struct{ net.Listener }

func (l retryListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err == nil {
			return newClientConn(conn), nil
		}
		if errors.Is(err, net.ErrClosed) {
			return nil, err
		}
		time.Sleep(acceptRetryDelay)
	}
}
