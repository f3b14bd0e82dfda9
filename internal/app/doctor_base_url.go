package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"atajo/internal/core/link"
)

// checkBaseURL checks that short URLs lead to a server. If none is running on the data folder, it cannot expect one to
// answer.
func (d *doctor) checkBaseURL(ctx context.Context, f *findings) {
	baseURL := d.config.BaseURL
	if baseURL == (link.BaseURL{}) {
		if d.database == nil || d.database.Schema == 0 {
			f.note("None is set, so short URLs will begin with http://localhost; set --base-url for other machines")
			return
		}
		if err := baseURL.UnmarshalText([]byte(d.database.BaseURL)); err != nil {
			f.fault("The saved one is not valid: %s; set --base-url", err)
			return
		}
	}
	f.describe("%s", baseURL)

	listenHost, _, _ := net.SplitHostPort(d.config.Listen)
	if isLoopbackHost(baseURL.Host()) && !isLoopbackHost(listenHost) {
		f.note("It works only on this machine, though --listen accepts others; set --base-url")
	}

	err := probe(ctx, baseURL)
	dnsErr, isDNSErr := errors.AsType[*net.DNSError](err)
	tlsErr, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case err == nil:
		f.describe("%s leads to Atajo", baseURL)
	case isDNSErr:
		f.fault("Its name cannot be resolved: %s; point its DNS at this server, or change --base-url", dnsErr.Err)
	case isUntrusted:
		f.fault("This machine does not accept the certificate there: %s; replace it, or install its authority's root",
			tlsErr.Err)
	case d.config.folder().isLocked():
		f.fault("It does not lead to the server that is running: %s; check the proxy, the DNS and --base-url", err)
	default:
		f.note("Atajo does not answer there: %s; check again while the server is running", err)
	}
}

func isLoopbackHost(host string) bool {
	addr, _ := netip.ParseAddr(strings.Trim(host, "[]")) // A name gives the zero address, which is not a loopback one.
	return host == "localhost" || addr.IsLoopback()
}

// probe returns an error unless Atajo's health check answers at a base URL.
func probe(ctx context.Context, baseURL link.BaseURL) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, baseURL.String()+"/-/healthy", http.NoBody)
	if err != nil {
		return err
	}
	// A bare transport follows no redirect, and like a visitor it does not use this machine's HTTP proxy.
	transport := &http.Transport{DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(len(healthyBody))+1))
	if err == nil && (response.StatusCode != http.StatusOK || string(body) != healthyBody) {
		return fmt.Errorf("something else answers, with the status %d", response.StatusCode)
	}
	return err
}
