//go:build unix

package servers

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"
)

// A Proxy is a TCP proxy whose destination can change, as that of a load balancer does in a failover.
type Proxy struct {
	// URL is the one that the proxy was started for, with the proxy's address.
	URL string

	mu          sync.Mutex
	destination string
	open        map[net.Conn]bool // the connections of clients
}

// OwnProxy starts a proxy to the host of a URL, and closes it when the test ends.
func OwnProxy(t testing.TB, serverURL string) *Proxy {
	t.Helper()
	u, err := url.Parse(serverURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{destination: u.Host, open: map[net.Conn]bool{}}
	u.Host = listener.Addr().String()
	p.URL = u.String()

	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.forward(client)
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close()
		p.Disconnect()
	})
	return p
}

// MoveTo sends new connections to another host and port. Those that are open stay where they are.
func (p *Proxy) MoveTo(addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.destination = addr
}

// Disconnect closes all open connections.
func (p *Proxy) Disconnect() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for client := range p.open {
		_ = client.Close()
	}
}

func (p *Proxy) forward(client net.Conn) {
	p.mu.Lock()
	destination := p.destination
	p.open[client] = true
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, client)
		_ = client.Close()
	}()

	server, err := net.Dial("tcp", destination)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}
