//go:build !linux

package redirect

import "net"

func direct(conn net.Conn) net.Conn { return conn }
