package app

import "syscall"

// setListenOptions sets the options of a socket that is about to listen. Both are optimizations, so a failure is
// ignored.
//
// With TCP_DEFER_ACCEPT, the kernel reports a new connection only when its first bytes have arrived, or after a second.
// That saves a wake-up and a failed read for each connection.
//
// A connection inherits TCP_NODELAY when it arrives, not when it is accepted. One that arrived before the option was
// set, as a proxy's does during a restart, would wait 40 ms in each long response for as long as it lasts.
func setListenOptions(_, _ string, socket syscall.RawConn) error {
	const deferSeconds = 1
	return socket.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_DEFER_ACCEPT, deferSeconds)
		_ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_NODELAY, 1)
	})
}
