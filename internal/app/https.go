package app

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"atajo/internal/core/link"
	"atajo/internal/service"
	"atajo/internal/service/certificates"
	"atajo/internal/storage/sqldb"
)

// TLS says how a server serves HTTPS. It does not if Listen is empty.
type TLS struct {
	// Listen is the address of the HTTPS port.
	Listen string
	// CertFile and KeyFile hold the operator's own certificate, or are both empty.
	CertFile, KeyFile string
	// ACME gets the certificates that the files lack, unless it is zero.
	ACME certificates.ACME
}

// CheckBaseURL returns an error if a server with these settings could not serve a base URL.
func (t TLS) CheckBaseURL(baseURL link.BaseURL) error {
	if t.Listen == "" {
		return nil
	}
	if baseURL.Scheme != "https" {
		return fmt.Errorf("--tls-listen: needs an https --base-url, such as https://go.example.com, not %s", baseURL)
	}
	if err := certificates.CheckName(t.ACME.Directory, baseURL.Host()); err != nil && t.CertFile == "" {
		return fmt.Errorf("--base-url: no certificate can be ordered for %s, because %w; "+
			"use a public name, or give your own certificate with --tls-cert and --tls-key", baseURL.Host(), err)
	}
	return nil
}

// ports holds what a server needs for its public ports, and gets before it opens the database.
type ports struct {
	plain *net.TCPListener
	tls   *net.TCPListener    // nil without HTTPS
	files *certificates.Files // nil without a certificate of the operator's own
}

// openPorts loads any certificate files and opens the public ports, which the caller must close.
func openPorts(config ServerConfig) (p ports, err error) {
	if config.TLS.CertFile != "" {
		p.files, err = certificates.LoadFiles(config.TLS.CertFile, config.TLS.KeyFile)
		if err != nil {
			return ports{}, err
		}
	}
	p.plain, err = listen("--listen", config.Listen)
	if err != nil || config.TLS.Listen == "" {
		return p, err
	}
	p.tls, err = listen("--tls-listen", config.TLS.Listen)
	if err != nil {
		p.close()
	}
	return p, err
}

func (p ports) close() {
	_ = p.plain.Close()
	if p.tls != nil {
		_ = p.tls.Close()
	}
}

// newCertificateManager returns the source of the HTTPS port's certificates. If there is no such port, it saves that
// fact and returns nil.
func (p *process) newCertificateManager(
	ctx context.Context, config TLS, ports ports, services *service.Services,
) (*certificates.Manager, error) {
	if ports.tls == nil {
		// A failure is only logged, because a node may start while the database is read-only.
		if err := p.db.Settings.SaveTLS(ctx, sqldb.TLSSettings{}); err != nil {
			p.log.Warn("could not note in the database that HTTPS is off", "error", err)
		}
		return nil, nil
	}
	return services.Certificates.NewManager(ctx, certificates.Config{
		Files:        ports.files,
		ACME:         config.ACME,
		PlainAddress: ports.plain.Addr().(*net.TCPAddr),
		Log:          p.log,
		Metrics:      p.metrics,
	})
}

// challengeHandler answers HTTP-01 challenges. Every server has it, since a load balancer may choose any of them.
func challengeHandler(services *service.Services) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		answer, err := services.Certificates.AnswerHTTPChallenge(r.Context(), r.Host, r.PathValue("token"))
		switch {
		case err != nil:
			writeText(w, http.StatusServiceUnavailable, "the database does not answer\n")
		case answer == "":
			http.NotFound(w, r)
		default:
			writeText(w, http.StatusOK, answer)
		}
	}
}
