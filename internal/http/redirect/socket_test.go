package redirect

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

func socketPair(t *testing.T) (ours net.Conn, theirs *net.TCPConn) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if theirs, err = net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr)); err != nil {
		t.Fatal(err)
	}
	if ours, err = listener.Accept(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = ours.Close(), theirs.Close() })
	return direct(ours), theirs
}

func TestSocketCarriesMoreThanTheKernelHolds(t *testing.T) {
	ours, theirs := socketPair(t)
	sent := make([]byte, 16<<20)
	_, _ = rand.Read(sent)
	go func() {
		echo, _ := io.ReadAll(io.LimitReader(theirs, int64(len(sent))))
		_, _ = theirs.Write(echo)
		_ = theirs.Close()
	}()
	if n, err := ours.Write(sent); n != len(sent) || err != nil {
		t.Fatalf("wrote %d of %d bytes: %v", n, len(sent), err)
	}
	if got, err := io.ReadAll(ours); !bytes.Equal(got, sent) || err != nil {
		t.Errorf("read %d bytes that are not those sent: %v", len(got), err)
	}
}

func TestSocketFailsAsAnyConnectionDoes(t *testing.T) {
	ours, theirs := socketPair(t)
	large := make([]byte, 64<<20)
	for name, use := range map[string]func([]byte) (int, error){"read": ours.Read, "write": ours.Write} {
		_ = ours.SetDeadline(time.Now().Add(10 * time.Millisecond))
		_, err := use(large)
		if timeout, ok := errors.AsType[net.Error](err); !ok || !timeout.Timeout() || !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a %s past its deadline: %v", name, err)
		}
	}

	_, _, _ = ours.SetDeadline(time.Time{}), theirs.SetLinger(0), theirs.Close()
	if n, err := ours.Read(large); n != 0 || err == nil || errors.Is(err, io.EOF) {
		t.Errorf("a read after a reset: %d, %v", n, err)
	}
	if _, err := ours.Write(large); err == nil {
		t.Error("a write after a reset succeeded")
	}
	_ = ours.Close()
	if _, err := ours.Read(large); !errors.Is(err, net.ErrClosed) {
		t.Errorf("a read after Close: %v", err)
	}
}
