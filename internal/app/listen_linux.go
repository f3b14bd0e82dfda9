package app

import "syscall"

// deferAccept sets TCP_DEFER_ACCEPT on a listening socket. The kernel then reports a new connection only when its first
// bytes have arrived, or after a second. That saves a wake-up and a failed read for each connection.
func deferAccept(_, _ string, socket syscall.RawConn) error {
	const timeoutSeconds = 1
	return socket.Control(func(fd uintptr) {
		// The option is only an optimization, so a failure is ignored.
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_DEFER_ACCEPT, timeoutSeconds)
	})
}
