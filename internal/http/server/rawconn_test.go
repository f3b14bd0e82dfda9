package server

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"
)

// newTCPPair returns the two ends of a loopback connection. The server's end
// uses raw system calls.
func newTCPPair(t *testing.T) (server net.Conn, client *net.TCPConn) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	defer listener.Close()

	client, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
	must(t, err)
	t.Cleanup(func() { _ = client.Close() })

	accepted, err := listener.Accept()
	must(t, err)
	t.Cleanup(func() { _ = accepted.Close() })
	return withRawSyscalls(accepted), client
}

func TestRawConnTransfersMoreThanTheKernelBuffers(t *testing.T) {
	server, client := newTCPPair(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	go func() {
		echo, _ := io.ReadAll(io.LimitReader(client, int64(len(sent))))
		_, _ = client.Write(echo)
		_ = client.Close()
	}()

	if n, err := server.Write(sent); n != len(sent) || err != nil {
		t.Fatalf("wrote %d of %d bytes: %v", n, len(sent), err)
	}
	if got, err := io.ReadAll(server); !bytes.Equal(got, sent) || err != nil {
		t.Errorf("read %d bytes that are not those sent: %v", len(got), err)
	}
}

func TestRawConnReturnsTheErrorsOfAnOrdinaryConn(t *testing.T) {
	server, client := newTCPPair(t)
	large := make([]byte, 64<<20)
	for name, operation := range operations(server) {
		must(t, server.SetDeadline(time.Now().Add(10*time.Millisecond)))
		if _, err := operation(large); !isTimeout(err) || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a %s past its deadline: %v", name, err)
		}
	}
	must(t, server.SetDeadline(time.Time{}))

	// Closing without lingering resets the connection.
	must(t, client.SetLinger(0))
	must(t, client.Close())
	if n, err := server.Read(large); n != 0 || err == nil || errors.Is(err, io.EOF) {
		t.Errorf("a read after a reset: %d, %v", n, err)
	}
	if _, err := server.Write(large); err == nil {
		t.Error("a write after a reset succeeded")
	}

	_ = server.Close()
	if _, err := server.Read(large); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a read after Close: %v", err)
	}
}
