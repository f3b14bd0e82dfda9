//go:build linux

package harness

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"

	"atajo/bench/dataset"
	"atajo/internal/testutil/servers"
)

// nginxTLSDirectives make nginx negotiate what Atajo does with the benchmark's clients on a processor with AES
// instructions, and spare it the work of session tickets. They take an address, a certificate and a key.
const nginxTLSDirectives = `listen %s ssl http2 backlog=4096;
ssl_certificate %q;
ssl_certificate_key %q;
ssl_protocols TLSv1.3;
ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
ssl_ecdh_curve X25519;
ssl_session_tickets off;
`

// Certificate is a self-signed ECDSA P-256 certificate for SharedHost.
type Certificate struct {
	file, keyFile string
	roots         *x509.CertPool
}

// NewCertificate makes a certificate, and saves it in a temporary directory.
func (h *Harness) NewCertificate() (Certificate, error) {
	dir, err := h.TempDir("tls")
	if err != nil {
		return Certificate{}, err
	}
	c := Certificate{
		file:    filepath.Join(dir, "certificate.pem"),
		keyFile: filepath.Join(dir, "key.pem"),
		roots:   x509.NewCertPool(),
	}
	if err := servers.WriteCertificate(c.file, c.keyFile); err != nil {
		return Certificate{}, err
	}
	text, err := os.ReadFile(c.file)
	c.roots.AppendCertsFromPEM(text)
	return c, err
}

// ClientConfig returns the settings of a client that trusts the certificate and resumes no session. It offers only
// X25519, because older versions of OpenSSL lack the post-quantum key exchange that Atajo prefers.
func (c Certificate) ClientConfig() *tls.Config {
	return &tls.Config{ServerName: SharedHost, RootCAs: c.roots, CurvePreferences: []tls.CurveID{tls.X25519}}
}

// StartAtajoWithTLS is like StartAtajo, but the server also has an HTTPS port, and trusts X-Forwarded-For.
func (h *Harness) StartAtajoWithTLS(ctx context.Context, c Certificate) (*Atajo, error) {
	addrs, err := freeAddrs(1)
	if err != nil {
		return nil, err
	}
	a, err := h.StartAtajo(ctx, TrustLoopbackFlag, "--base-url", "https://"+SharedHost,
		"--tls-listen", addrs[0], "--tls-cert", c.file, "--tls-key", c.keyFile)
	if err != nil {
		return nil, err
	}
	a.Host = SharedHost
	a.TLSAddr = addrs[0]
	return a, nil
}

// StartNginxWithTLS is like StartNginx, but nginx also has an HTTPS port.
func (h *Harness) StartNginxWithTLS(ctx context.Context, links []dataset.Link, c Certificate) (*Nginx, error) {
	addrs, err := freeAddrs(1)
	if err != nil {
		return nil, err
	}
	n, err := h.startNginx(ctx, links, fmt.Sprintf(nginxTLSDirectives, addrs[0], c.file, c.keyFile))
	if err != nil {
		return nil, err
	}
	n.TLSAddr = addrs[0]
	return n, nil
}

// VerifyTLS visits a link on the HTTPS port of a frozen server, and fails unless it gets the right redirect. It returns
// the version, cipher and key exchange that were negotiated.
func (s *Server) VerifyTLS(ctx context.Context, c Certificate, link dataset.Link) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+s.TLSAddr+"/"+link.Code, nil)
	if err != nil {
		return "", err
	}
	req.Host = SharedHost
	if err := s.Thaw(); err != nil {
		return "", err
	}
	client := *s.Client
	client.Transport = &http.Transport{TLSClientConfig: c.ClientConfig(), DisableKeepAlives: true}
	resp, err := client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if location := resp.Header.Get("Location"); location != link.URL {
		return "", fmt.Errorf("%s answered %s to %q over TLS, want %q", s.Name, resp.Status, location, link.URL)
	}
	s.Answered++

	negotiated := fmt.Sprintf("%s, %s, %s",
		tls.VersionName(resp.TLS.Version), tls.CipherSuiteName(resp.TLS.CipherSuite), resp.TLS.CurveID)
	return negotiated, s.Freeze()
}
