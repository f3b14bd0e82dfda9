package server

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// operations returns the Read and Write methods of conn by name.
func operations(conn net.Conn) map[string]func([]byte) (int, error) {
	return map[string]func([]byte) (int, error){"read": conn.Read, "write": conn.Write}
}

func TestLazyDeadlinesExpireOnTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		serverSide, clientSide := net.Pipe()
		defer clientSide.Close()
		conn := newClientConn(serverSide)
		defer conn.Close()

		for name, operation := range operations(conn) {
			for _, timeout := range []time.Duration{time.Minute, time.Second, 4 * timeoutTolerance, time.Hour} {
				start := time.Now()
				must(t, conn.SetDeadline(start.Add(24*time.Hour)))
				must(t, conn.SetReadDeadline(start.Add(timeout)))
				must(t, conn.SetWriteDeadline(start.Add(timeout)))

				_, err := operation(make([]byte, 1))
				elapsed := time.Since(start)
				if !errors.Is(err, os.ErrDeadlineExceeded) || elapsed != timeout {
					t.Errorf("a %s with a timeout of %s ended after %s: %v", name, timeout, elapsed, err)
				}
			}
		}
	})
}
