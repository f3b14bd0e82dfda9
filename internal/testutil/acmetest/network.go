//go:build unix

package acmetest

import (
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/letsencrypt/challtestsrv"

	"atajo/internal/testutil/servers"
)

type dnsServer struct {
	*challtestsrv.ChallSrv
	address string
}

// sharedDNS returns the one DNS server of this process, which gives each name the address 127.0.0.1. There cannot be
// several, because challtestsrv registers its handler globally. It also sets the variables that turn off the delays
// and rejections that Pebble would add at random.
var sharedDNS = sync.OnceValues(func() (dnsServer, error) {
	port, err := servers.ReservePort()
	if err != nil {
		return dnsServer{}, err
	}
	variables := map[string]string{"PEBBLE_VA_NOSLEEP": "1", "PEBBLE_WFE_NONCEREJECT": "0", "PEBBLE_AUTHZREUSE": "0"}
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return dnsServer{}, err
		}
	}
	quiet := log.New(io.Discard, "", 0)
	server, err := challtestsrv.New(challtestsrv.Config{DNSAddrs: []string{port.Addr()}, Log: quiet})
	if err != nil {
		return dnsServer{}, err
	}
	server.SetDefaultDNSIPv4("127.0.0.1")
	server.SetDefaultDNSIPv6("")
	server.Run()
	return dnsServer{ChallSrv: server, address: port.Addr()}, awaitListener(port)
})

// awaitListener waits until a reserved port accepts connections.
func awaitListener(port servers.Port) error {
	deadline := time.Now().Add(10 * time.Second)
	for {
		conn, err := net.Dial("tcp", port.Addr())
		if err == nil {
			return conn.Close()
		}
		if time.Now().After(deadline) {
			return err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// Misdirect gives a name an A record that leads to another web server, which it starts, until mend is called. No other
// test may use the name.
func (a *Authority) Misdirect(name string) (mend func()) {
	a.t.Helper()
	const otherHost = "127.0.0.2"
	other := &http.Server{Handler: http.NotFoundHandler()}
	a.t.Cleanup(func() { _ = other.Close() })
	for _, port := range []int{a.httpPort.port(), a.tlsPort.port()} {
		listener, err := net.Listen("tcp", net.JoinHostPort(otherHost, strconv.Itoa(port)))
		must(a.t, err)
		go func() { _ = other.Serve(listener) }()
	}
	resolver, err := sharedDNS()
	must(a.t, err)
	resolver.AddDNSARecord(name, []string{otherHost})
	return func() { resolver.DeleteDNSARecord(name) }
}

// forwarder stands for a public port. Pebble must know its ports before the servers under test have theirs.
type forwarder struct {
	listener net.Listener
	target   atomic.Pointer[string]
	routed   chan struct{} // closed once there is a target
}

func startForwarder(t testing.TB) *forwarder {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	f := &forwarder{listener: listener, routed: make(chan struct{})}
	t.Cleanup(func() {
		f.routeTo("")
		_ = listener.Close()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go f.forward(client)
		}
	}()
	return f
}

func (f *forwarder) port() int { return f.listener.Addr().(*net.TCPAddr).Port }

func (f *forwarder) routeTo(address string) {
	if f.target.Swap(&address) == nil {
		close(f.routed)
	}
}

func (f *forwarder) forward(client net.Conn) {
	defer client.Close()
	<-f.routed
	target := *f.target.Load()
	if target == "" {
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
