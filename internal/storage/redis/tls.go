package redis

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/netip"
	"slices"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// dialFunc is the type of go-redis's option Dialer.
type dialFunc = func(ctx context.Context, network, addr string) (net.Conn, error)

// newMultiServerDialer returns a TLS dialer for the servers of a cluster or a
// Sentinel setup. seeds are the addresses in the URL.
//
// These servers tell a client each other's addresses. Some setups give each server a
// certificate for its own address. Others, such as most hosted ones, announce IP
// addresses and have a certificate only for the name in the URL. So a certificate
// must be valid for the server's own host, or for a host in the URL.
func newMultiServerDialer(base *tls.Config, seeds []string, timeout time.Duration) dialFunc {
	if timeout == 0 {
		timeout = dialTimeout
	}
	var seedHosts []string
	for _, seed := range seeds {
		seedHosts = append(seedHosts, hostOf(seed))
	}
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		hosts := slices.Concat([]string{hostOf(addr)}, seedHosts)
		config := base.Clone()
		config.ServerName = firstName(hosts)
		if !base.InsecureSkipVerify {
			// crypto/tls can verify only one name, so VerifyConnection takes over.
			config.InsecureSkipVerify = true
			config.VerifyConnection = func(state tls.ConnectionState) error {
				return verifyForAnyHost(state.PeerCertificates, base.RootCAs, hosts)
			}
		}
		dial := goredis.NewDialer(&goredis.Options{TLSConfig: config, DialTimeout: timeout})
		return dial(ctx, network, addr)
	}
}

func hostOf(addr string) string {
	host, _, err := net.SplitHostPort(addr)
	if err != nil {
		return addr
	}
	return host
}

// firstName returns the first host that is not an IP address, since TLS can send
// only a name to the server. If there is none, it returns the first host.
func firstName(hosts []string) string {
	for _, host := range hosts {
		if _, err := netip.ParseAddr(host); err != nil {
			return host
		}
	}
	return hosts[0]
}

// verifyForAnyHost verifies a server's chain, which crypto/tls never leaves empty,
// and checks that it is valid for at least one of the hosts.
func verifyForAnyHost(chain []*x509.Certificate, roots *x509.CertPool, hosts []string) error {
	leaf := chain[0]
	options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool(), DNSName: firstName(hosts)}
	for _, host := range hosts {
		if leaf.VerifyHostname(host) == nil {
			options.DNSName = host
		}
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := leaf.Verify(options)
	return err
}
