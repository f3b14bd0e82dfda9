package certificates

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mholt/acmez/v3"
	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/storage/sqldb"
)

// handshakeWait is how long a handshake waits for a name's first certificate. It leaves time to finish the handshake
// within the server's timeout.
const handshakeWait = 8 * time.Second

// Config says where a Manager gets its certificates. It needs Files, ACME or both.
type Config struct {
	// Files is the operator's own certificate, or nil.
	Files *Files
	// ACME gets certificates for the names that Files lacks, unless it is zero.
	ACME ACME
	// PlainAddress is where this process listens for plain HTTP. It must do so until Run has returned.
	PlainAddress *net.TCPAddr

	Log     *slog.Logger
	Metrics prometheus.Registerer
}

// ACME describes a certificate authority, and the account with it.
type ACME struct {
	// Directory is the authority's URL.
	Directory string
	// Email may be empty.
	Email string
	// RootCAs are the authorities to trust for Directory, or nil for the system's.
	RootCAs *x509.CertPool
}

// Manager gives the handshakes of one server their certificates, and keeps those current. It is safe for concurrent
// use.
type Manager struct {
	service   *Service
	store     *sqldb.CertificateStore
	log       *slog.Logger
	files     *Files // nil if there are none
	directory string // empty if ACME is off
	baseHost  string
	startedAt time.Time

	issuer *issuer // nil if ACME is off
	locks  *locks

	snapshot   atomic.Pointer[snapshot]
	askedFor   sync.Map      // the www. names that a handshake has asked for, until they have a row
	wake       chan struct{} // makes Run poll early
	orderSlots chan struct{} // a semaphore

	published sqldb.TLSSettings // what this node has saved last; only Run uses it
}

// NewManager returns a Manager that has loaded the stored certificates. It writes nothing before Run is called.
func (s *Service) NewManager(ctx context.Context, config Config) (*Manager, error) {
	m := &Manager{
		service:    s,
		store:      s.db.Certificates,
		log:        config.Log,
		files:      config.Files,
		directory:  config.ACME.Directory,
		baseHost:   s.domains.All()[0].Host(),
		startedAt:  time.Now().Truncate(time.Millisecond),
		locks:      newLocks(s.db.Leases),
		wake:       make(chan struct{}, 1),
		orderSlots: make(chan struct{}, maxOrders),
	}
	m.snapshot.Store(newSnapshot(0))
	if m.directory != "" {
		m.issuer = newIssuer(config.ACME, storage{locks: m.locks, values: s.db.ACME}, config.PlainAddress)
		if err := m.reload(ctx); err != nil {
			return nil, fmt.Errorf("load the certificates: %w", err)
		}
	}
	if m.files != nil {
		m.warnAboutFiles()
	}
	return m, config.Metrics.Register(newExpiryCollector(m))
}

// GetCertificate is for tls.Config. It does no I/O for a name that has its certificate, or that is no domain's. If it
// has no certificate to offer it returns nil, which gives the client the alert "unrecognized name".
func (m *Manager) GetCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	// A client that connects by address, as a health check does, sends no name.
	name := cmp.Or(strings.ToLower(hello.ServerName), m.baseHost)
	if slices.Contains(hello.SupportedProtos, acmez.ACMETLS1Protocol) {
		return m.service.answerTLSChallenge(hello.Context(), name)
	}
	if !m.isManaged(name) {
		return m.files.certificate(), nil
	}
	if pair := m.snapshot.Load().pairs[name]; pair != nil {
		return pair, nil
	}
	return cmp.Or(m.awaitFirst(hello.Context(), name), m.files.certificate()), nil
}

// HasCertificate reports whether a handshake for a name would now get a certificate that covers it.
func (m *Manager) HasCertificate(name string) bool {
	if m.isManaged(name) && m.snapshot.Load().pairs[name] != nil {
		return true
	}
	own := m.files.certificate()
	return own != nil && own.Leaf.VerifyHostname(name) == nil
}

// awaitFirst waits for the first certificate of a managed name. It returns nil if the order fails or takes too long,
// and does so at once if an earlier one has failed.
func (m *Manager) awaitFirst(ctx context.Context, name string) *tls.Certificate {
	timeout := time.After(handshakeWait)
	for {
		current := m.snapshot.Load()
		row, hasRow := current.rows[name]
		if row.IsIssued() || row.Failures > 0 {
			return current.pairs[name]
		}
		if !hasRow {
			if _, wasAskedFor := m.askedFor.LoadOrStore(name, true); !wasAskedFor {
				m.pollSoon()
			}
		}
		select {
		case <-current.replaced:
		case <-timeout:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (m *Manager) pollSoon() {
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// isManaged reports whether a name is a domain's or its www., and gets its certificate by ACME.
func (m *Manager) isManaged(name string) bool {
	return m.directory != "" && m.service.isKnown(name) && m.sources().usesACME(name)
}

func (m *Manager) sources() sources {
	current := sources{directory: m.directory}
	if file := m.files.certificate(); file != nil {
		current.file = file.Leaf
	}
	return current
}

// warnAboutFiles logs what is wrong with the operator's certificate, although it can be served.
func (m *Manager) warnAboutFiles() {
	current := m.sources()
	if time.Now().After(current.file.NotAfter) {
		m.log.Warn("the certificate in --tls-cert has expired", "expiresAt", current.file.NotAfter)
	}
	if !current.usesFile(m.baseHost) && !current.usesACME(m.baseHost) {
		m.log.Warn("the certificate in --tls-cert is not valid for the base URL",
			"name", m.baseHost, "validFor", strings.Join(current.file.DNSNames, ","))
	}
}
