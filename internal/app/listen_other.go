//go:build !linux

package app

import "syscall"

// setListenOptions does nothing. TCP_DEFER_ACCEPT exists only on Linux, and elsewhere package net sets TCP_NODELAY.
func setListenOptions(string, string, syscall.RawConn) error { return nil }
