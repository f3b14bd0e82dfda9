package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"net/url"

	"atajo/internal/app"
	"atajo/internal/service/certificates"
)

// defaultListen is the address of the plain port of a server without HTTPS.
const defaultListen = "127.0.0.1:8080"

type tlsFlags struct {
	Listen   listenAddress `name:"tls-listen" placeholder:"ADDRESS" helpkey:"serve --tls-listen"`
	CertFile string        `name:"tls-cert" placeholder:"FILE" helpkey:"serve --tls-cert"`
	KeyFile  string        `name:"tls-key" placeholder:"FILE" help:"The private key of --tls-cert, as PEM."`

	Email     string `name:"acme-email" placeholder:"ADDRESS" help:"Where the certificate authority can reach you."`
	Directory string `name:"acme-directory" placeholder:"URL" helpkey:"serve --acme-directory"`
	CA        caFile `name:"acme-ca" placeholder:"FILE" helpkey:"serve --acme-ca"`
}

// check rejects flags that are malformed or incomplete, or that contradict each other.
func (f tlsFlags) check(plainAddress string) error {
	_, port, _ := net.SplitHostPort(plainAddress)
	switch {
	case f.KeyFile != "" && f.CertFile == "":
		return errors.New("--tls-key: needs --tls-cert")
	case f.CertFile != "" && f.KeyFile == "":
		return errors.New("--tls-cert: needs --tls-key, which may name the same file")
	case f.Listen == "" && f.CertFile != "":
		return errors.New("--tls-cert: needs --tls-listen, such as :443")
	case f.Listen == "" && f.givenACMEFlag() != "":
		return fmt.Errorf("%s: needs --tls-listen, such as :443", f.givenACMEFlag())
	case string(f.Listen) == plainAddress && port != "0":
		return fmt.Errorf("--tls-listen: %s is the address of --listen; HTTPS needs a port of its own", f.Listen)
	case f.Email != "" && !isEmailAddress(f.Email):
		return fmt.Errorf("--acme-email: %q is not an address, such as ops@example.com", f.Email)
	case f.Directory != "" && !isHTTPSURL(f.Directory):
		return fmt.Errorf("--acme-directory: %q is not an https URL, such as %s",
			f.Directory, certificates.DefaultDirectory)
	}
	return nil
}

func isEmailAddress(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}

func isHTTPSURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && parsed.Scheme == "https" && parsed.Hostname() != ""
}

// givenACMEFlag returns the name of one of the --acme flags that are set, or "".
func (f tlsFlags) givenACMEFlag() string {
	switch {
	case f.Email != "":
		return "--acme-email"
	case f.Directory != "":
		return "--acme-directory"
	case f.CA.pool != nil:
		return "--acme-ca"
	default:
		return ""
	}
}

// plainAddress returns the address of the plain port, given --listen, which may be nil. Beside an HTTPS port, its
// default is one that an authority and visitors can reach wherever they can reach that: port 80 goes with 443, and
// 8080 with any other, to which 443 is presumably forwarded.
func (f tlsFlags) plainAddress(listen *listenAddress) string {
	host, port, _ := net.SplitHostPort(string(f.Listen))
	switch {
	case listen != nil:
		return string(*listen)
	case f.Listen == "":
		return defaultListen
	case port == "443":
		return net.JoinHostPort(host, "80")
	default:
		return net.JoinHostPort(host, "8080")
	}
}

func (f tlsFlags) config() app.TLS {
	config := app.TLS{Listen: string(f.Listen), CertFile: f.CertFile, KeyFile: f.KeyFile}
	if f.Listen != "" && (f.CertFile == "" || f.givenACMEFlag() != "") {
		config.ACME = certificates.ACME{
			Directory: cmp.Or(f.Directory, certificates.DefaultDirectory),
			Email:     f.Email,
			RootCAs:   f.CA.pool,
		}
	}
	return config
}
