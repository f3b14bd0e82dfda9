package app

import (
	"context"
	"errors"
	"fmt"
	"net"
)

// listen leaves out what would add to the cost of every new connection: TCP
// keep-alive, since the idle timeout finds dead peers, and Multipath TCP.
func listen(flag, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: -1, Control: deferAccept}
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", address)
	if cause, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with %s", address, cause.Err, flag)
	}
	return listener, err
}
