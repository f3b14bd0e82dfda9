package app

import (
	"context"
	"errors"
	"fmt"
	"net"
)

// listen opens a TCP port. flagName is the flag that set the address, for the error message.
//
// It turns off two defaults that add to the cost of every new connection. One is Multipath TCP. The other is TCP
// keep-alive, which is not needed because the idle timeout closes the connections of dead peers.
func listen(flagName, address string) (*net.TCPListener, error) {
	config := net.ListenConfig{KeepAlive: -1, Control: setListenOptions}
	config.SetMultipathTCP(false)
	listener, err := config.Listen(context.Background(), "tcp", address)
	if opErr, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another address with %s", address, opErr.Err, flagName)
	}
	if err != nil {
		return nil, err
	}
	return listener.(*net.TCPListener), nil
}
