//go:build !linux

package server

import "net"

// withRawSyscalls returns conn unchanged, because the optimization exists only
// for Linux.
func withRawSyscalls(conn net.Conn) net.Conn { return conn }
