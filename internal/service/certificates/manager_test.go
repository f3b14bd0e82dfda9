package certificates

import (
	"crypto/tls"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/core/link"
	"atajo/internal/service/caches"
	"atajo/internal/service/domains"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/acmetest"
	"atajo/internal/testutil/dbtest"
)

const testHost = "go.example"

// newTestManager returns a Manager for testHost that answers the challenges of a new authority. It is not running.
func newTestManager(t *testing.T, db *sqldb.DB, isTrusted bool) (*Manager, *acmetest.Authority) {
	authority := acmetest.Start(t, 90*24*time.Hour)
	nodeCaches, err := caches.New(t.Context(), db, nil)
	check(t, err)
	domainService, err := domains.New(db, nodeCaches, link.BaseURL{Scheme: "https", Domain: testHost}, nil)
	check(t, err)

	plain := httptest.NewUnstartedServer(nil)
	config := Config{
		ACME:         ACME{Directory: authority.Directory, Email: "Ops@example.com"},
		PlainAddress: plain.Listener.Addr().(*net.TCPAddr),
		Log:          slog.New(slog.DiscardHandler),
		Metrics:      prometheus.NewRegistry(),
	}
	if isTrusted {
		config.ACME.RootCAs = authority.DirectoryRoots
	}
	m, err := New(db, nodeCaches, domainService).NewManager(t.Context(), config)
	check(t, err)
	plain.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, _ := m.service.AnswerHTTPChallenge(r.Context(), r.Host, path.Base(r.URL.Path))
		_, _ = io.WriteString(w, answer)
	})
	plain.Start()
	t.Cleanup(plain.Close)
	authority.RouteTo(config.PlainAddress.String(), "")
	return m, authority
}

// pollAndOrder does one round of Run's work, with the orders that it starts, and returns how many those were.
func pollAndOrder(t *testing.T, m *Manager) (orders int) {
	t.Helper()
	check(t, m.poll(t.Context(), func(row sqldb.Certificate) {
		orders++
		m.order(t.Context(), row)
	}))
	check(t, m.reload(t.Context()))
	return orders
}

func wantOrders(t *testing.T, when string, m *Manager, want int) {
	t.Helper()
	if got := pollAndOrder(t, m); got != want {
		t.Fatalf("%s there were %d orders, want %d; the rows are %+v", when, got, want, m.snapshot.Load().rows)
	}
}

func TestCertificateIsRenewedEarlyOnTheAuthoritysAdvice(t *testing.T) {
	t.Parallel()
	m, authority := newTestManager(t, dbtest.Open(t), true)
	wantOrders(t, "at first", m, 1)
	m.applyRenewalInfo(t.Context())
	wantOrders(t, "with the usual advice", m, 0)

	old := m.snapshot.Load().pairs[testHost].Leaf
	authority.AdviseRenewal(old)
	m.applyRenewalInfo(t.Context())
	wantOrders(t, "after the advice to renew", m, 1)
	served, err := m.GetCertificate(&tls.ClientHelloInfo{})
	if err != nil || served.Leaf.Equal(old) {
		t.Errorf("the old certificate is still served (%v)", err)
	}
}

func TestNewAuthorityReplacesCertificatesOnce(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t)
	staging, _ := newTestManager(t, db, true)
	wantOrders(t, "at first", staging, 1)
	production, _ := newTestManager(t, db, true)
	wantOrders(t, "with the new authority", production, 1)
	wantOrders(t, "on the node with the old one", staging, 0)
	wantOrders(t, "at last", production, 0)
}

func TestUntrustedAuthorityIsExplainedAndRetriedAtTheNextStart(t *testing.T) {
	t.Parallel()
	m, _ := newTestManager(t, dbtest.Open(t), false)
	wantOrders(t, "at first", m, 1)
	if row := m.snapshot.Load().rows[testHost]; row.ErrorType != errorUntrusted {
		t.Errorf("the row is %+v", row)
	}
	wantOrders(t, "during the backoff", m, 0)
	m.startedAt = time.Now().Add(time.Millisecond)
	wantOrders(t, "after a start", m, 1)
}

func TestRowsThatNobodyNeedsAreDeleted(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t)
	m, _ := newTestManager(t, db, true)
	later := time.Now().Add(time.Hour)
	for name, row := range map[string]sqldb.Certificate{
		testHost:              {NextAttemptAt: later, Failures: maxWWWFailures},
		"other-node.example":  {NextAttemptAt: time.Now()},
		"former-base.example": {NextAttemptAt: time.Now().Add(-2 * unusedRetention)},
		wwwPrefix + testHost:  {NextAttemptAt: time.Now(), Failures: maxWWWFailures},
	} {
		row.Name, row.Directory = name, m.directory
		check(t, db.Certificates.Add(t.Context(), name, later))
		check(t, db.Certificates.SaveAttempt(t.Context(), row))
	}
	wantOrders(t, "with nothing due", m, 0)
	rows := m.snapshot.Load().rows
	if len(rows) != 2 || rows[testHost].Name == "" || rows["other-node.example"].Name == "" {
		t.Errorf("the rows are %+v", rows)
	}
}

func TestUnknownNameNeedsNoDatabase(t *testing.T) {
	t.Parallel()
	m, _ := newTestManager(t, dbtest.Open(t), true)
	m.store, m.service.challenges, m.log = nil, nil, nil // Any use of them panics.
	for _, protocols := range [][]string{{"h2"}, {"acme-tls/1"}} {
		offered, err := m.GetCertificate(&tls.ClientHelloInfo{ServerName: "www.x.example", SupportedProtos: protocols})
		if offered != nil || err != nil || len(m.wake) > 0 {
			t.Errorf("an unknown name gets %v (%v), and wakes the worker %d times", offered, err, len(m.wake))
		}
	}
}
