package certificates

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"net"

	"github.com/caddyserver/certmagic"
	"github.com/mholt/acmez/v3"
	"go.uber.org/zap"

	"atajo/internal/storage/sqldb"
)

// issuer orders certificates through certmagic, which keeps the account and publishes the challenges in its storage.
// It leaves out certmagic's cache and its maintenance, whose handshakes do I/O and whose backoff each node keeps to
// itself.
type issuer struct {
	acme *certmagic.ACMEIssuer
}

// newIssuer returns an issuer. ownAddress is one on which this process listens for as long as it uses the issuer.
func newIssuer(config ACME, storage certmagic.Storage, ownAddress *net.TCPAddr) *issuer {
	// The Manager logs the result of each order.
	logger := zap.NewNop()
	host, _, _ := net.SplitHostPort(ownAddress.String())
	return &issuer{acme: certmagic.NewACMEIssuer(
		&certmagic.Config{Storage: storage, Logger: logger},
		certmagic.ACMEIssuer{
			CA:           config.Directory,
			Email:        config.Email,
			Agreed:       true,
			TrustedRoots: config.RootCAs,
			Logger:       logger,

			// certmagic opens a listener for each challenge, unless it finds the address taken. It has no switch for
			// that, so it is given a taken address for both types. The authority never learns of these ports.
			ListenHost:     host,
			AltHTTPPort:    ownAddress.Port,
			AltTLSALPNPort: ownAddress.Port,
		})}
}

// issue orders a certificate for one name, with a new key.
func (i *issuer) issue(ctx context.Context, name string) (sqldb.KeyPair, *x509.Certificate, error) {
	// This also selects the account. It must not be interactive, or it would ask for an address on the terminal.
	const interactive = false
	if err := i.acme.PreCheck(ctx, []string{name}, interactive); err != nil {
		return sqldb.KeyPair{}, nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return sqldb.KeyPair{}, nil, err
	}
	keyPEM, err := certmagic.PEMEncodePrivateKey(key)
	if err != nil {
		return sqldb.KeyPair{}, nil, err
	}
	request, err := acmez.NewCSR(key, []string{name})
	if err != nil {
		return sqldb.KeyPair{}, nil, err
	}
	issued, err := i.acme.Issue(ctx, request)
	if err != nil {
		return sqldb.KeyPair{}, nil, err
	}
	pair := sqldb.KeyPair{Chain: string(issued.Certificate), PrivateKey: string(keyPEM)}
	parsed, err := parseKeyPair(pair)
	if err != nil {
		return sqldb.KeyPair{}, nil, fmt.Errorf("read the issued certificate: %w", err)
	}
	return pair, parsed.Leaf, nil
}
