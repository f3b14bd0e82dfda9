package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"time"

	"atajo/internal/app"
	"atajo/internal/core/auth"
	"atajo/internal/service/certificates"
	"atajo/internal/testutil/acmetest"
)

// longLifetime is that of a certificate which is not renewed during a test.
const longLifetime = 90 * 24 * time.Hour

// acmeFlags returns the flags for a server that gets its certificates from a test's authority.
func acmeFlags(authority *acmetest.Authority) []string {
	return append(authority.Flags(), "--base-url", "https://sho.example", "--tls-listen", "127.0.0.1:0")
}

// httpsAddress returns the host and port on which the latest process serves HTTPS.
func (n *node) httpsAddress() string {
	return n.findInOutput(`(?:and on |"tlsListen":")([^\s")]+)`)
}

// leafFor returns the certificate that the node offers for a server name, without verifying it. It returns nil if the
// handshake fails.
func (n *node) leafFor(name string) *x509.Certificate {
	config := &tls.Config{ServerName: name, InsecureSkipVerify: true}
	conn, err := tls.DialWithDialer(&net.Dialer{Timeout: waitTimeout}, "tcp", n.httpsAddress(), config)
	if err != nil {
		return nil
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0]
}

// overHTTPS returns a copy of a node whose clients send each request to its HTTPS port, on a new connection, and with
// the given name for both the server and the host.
func (n *node) overHTTPS(name string, roots *x509.CertPool) *node {
	address := n.httpsAddress()
	secure := *n
	secure.http = &http.Client{
		Timeout:       waitTimeout,
		CheckRedirect: n.http.CheckRedirect,
		Transport: httpsTransport{name: name, next: &http.Transport{
			DisableKeepAlives: true,
			TLSClientConfig:   &tls.Config{RootCAs: roots},
			DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
				return new(net.Dialer).DialContext(ctx, network, address)
			},
		}},
	}
	secure.admin = secure.withKey(n.admin.key)
	return &secure
}

// httpsTransport sends every request to https://name.
type httpsTransport struct {
	name string
	next http.RoundTripper
}

func (t httpsTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Scheme, r.URL.Host, r.Host = "https", t.name, t.name
	return t.next.RoundTrip(r)
}

// withCertificates calls use with the certificates of the node's database, as a command would open them.
func (n *node) withCertificates(use func(*certificates.Service, auth.Principal)) {
	n.t.Helper()
	services, err := app.Open(n.t.Context(), app.Storage{DataDir: n.storage.dataDir, PostgresURL: n.storage.database})
	must(n.t, err)
	defer services.Close()
	admin, err := services.DB.Users.Find(n.t.Context(), auth.AdminName)
	must(n.t, err)
	use(services.Certificates, auth.NewPrincipal(admin, auth.ScopeAdmin))
}

// awaitCertificate waits until a domain's certificate is in a state, and returns its status.
func (n *node) awaitCertificate(domain string, state certificates.State) (status certificates.Status) {
	n.t.Helper()
	n.withCertificates(func(service *certificates.Service, admin auth.Principal) {
		eventually(n.t, fmt.Sprintf("the certificate of %s is %s", domain, state), func() bool {
			var err error
			status, err = service.StatusOf(n.t.Context(), admin, domain)
			must(n.t, err)
			return status.State == state
		})
	})
	return status
}

// retryCertificate asks for a new order for a domain whose last one has failed.
func (n *node) retryCertificate(domain string) {
	n.t.Helper()
	n.withCertificates(func(service *certificates.Service, admin auth.Principal) {
		must(n.t, service.Retry(n.t.Context(), admin, domain))
	})
}

func expiryMetric(name string) string { return `atajo_certificate_expiry_seconds{name="` + name + `"}` }
