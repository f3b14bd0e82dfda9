//go:build !linux

package app

import "syscall"

// deferAccept does nothing, because TCP_DEFER_ACCEPT exists only on Linux.
func deferAccept(string, string, syscall.RawConn) error { return nil }
