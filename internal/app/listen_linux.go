package app

import "syscall"

// deferAccept has the kernel hold a connection back until its request has come,
// or for a second. That saves a wake-up and a failed read.
func deferAccept(_, _ string, socket syscall.RawConn) error {
	return socket.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_DEFER_ACCEPT, 1) // only speed depends on it
	})
}
