package app

import (
	"syscall"
	"testing"

	"atajo/internal/testutil/servicetest"
)

func TestConnectionsThatArriveDuringTheStartSendWithoutDelay(t *testing.T) {
	t.Parallel()
	listener, err := listen("--listen", freePort)
	servicetest.Check(t, err)
	defer listener.Close()
	socket, err := listener.SyscallConn()
	servicetest.Check(t, err)

	servicetest.Check(t, socket.Control(func(fd uintptr) {
		noDelay, err := syscall.GetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_NODELAY)
		if err != nil || noDelay == 0 {
			t.Errorf("TCP_NODELAY is %d, %v on a new listener", noDelay, err)
		}
	}))
}
