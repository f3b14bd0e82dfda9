//go:build unix

// Package acmetest runs Pebble, a certificate authority for tests, inside the test's process. It asks only its own DNS
// server, which gives every name a loopback address, so nothing leaves the machine.
package acmetest

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/letsencrypt/pebble/v2/ca"
	"github.com/letsencrypt/pebble/v2/core"
	"github.com/letsencrypt/pebble/v2/db"
	"github.com/letsencrypt/pebble/v2/va"
	"github.com/letsencrypt/pebble/v2/wfe"
)

// These are the paths at which Pebble creates accounts and orders.
const (
	newAccountPath = "/sign-me-up"
	newOrderPath   = "/order-plz"
)

// Authority is a running Pebble. Its validations wait until RouteTo has been called.
type Authority struct {
	// Directory is the value for --acme-directory.
	Directory string
	// DirectoryRoots trusts the server of Directory.
	DirectoryRoots *x509.CertPool
	// Roots trusts the certificates that the authority issues.
	Roots *x509.CertPool

	t                 testing.TB
	caFile            string
	store             *db.MemoryStore
	httpPort, tlsPort *forwarder
	isDown            atomic.Bool
	accounts          atomic.Int64

	mu     sync.Mutex
	orders []string
}

// Start starts an authority whose certificates have the given lifetime. It stops when the test ends.
func Start(t testing.TB, lifetime time.Duration) *Authority {
	t.Helper()
	resolver, err := sharedDNS()
	must(t, err)
	a := &Authority{t: t, store: db.NewMemoryStore(), httpPort: startForwarder(t), tlsPort: startForwarder(t)}

	quiet := log.New(io.Discard, "", 0)
	profiles := map[string]ca.Profile{"default": {ValidityPeriod: uint64(lifetime.Seconds())}}
	issuer := ca.New(quiet, a.store, "", "ecdsa", 0, 1, profiles)
	validator := va.New(quiet, a.httpPort.port(), a.tlsPort.port(), false, resolver.address, a.store)
	frontEnd := wfe.New(quiet, a.store, validator, issuer, []string{"pebble.example"}, false, false, 0, 0)

	server := httptest.NewUnstartedServer(a.observe(frontEnd.Handler()))
	server.Config.ErrorLog = quiet
	server.StartTLS()
	t.Cleanup(server.Close)

	a.Directory = server.URL + wfe.DirectoryPath
	a.DirectoryRoots = x509.NewCertPool()
	a.DirectoryRoots.AddCert(server.Certificate())
	a.Roots = x509.NewCertPool()
	a.Roots.AddCert(issuer.GetRootCert(0).Cert)
	a.caFile = filepath.Join(t.TempDir(), "acme-ca.pem")
	block := &pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}
	must(t, os.WriteFile(a.caFile, pem.EncodeToMemory(block), 0o600))
	return a
}

// Flags returns the flags that make a server use the authority.
func (a *Authority) Flags() []string {
	return []string{"--acme-directory", a.Directory, "--acme-ca", a.caFile}
}

// RouteTo says which addresses are behind the ports 80 and 443 of every name. An empty one is a closed port.
func (a *Authority) RouteTo(httpAddress, tlsAddress string) {
	a.httpPort.routeTo(httpAddress)
	a.tlsPort.routeTo(tlsAddress)
}

// SetDown says whether the authority drops every request without an answer.
func (a *Authority) SetDown(isDown bool) { a.isDown.Store(isDown) }

// Accounts returns how many accounts have been asked for.
func (a *Authority) Accounts() int { return int(a.accounts.Load()) }

// Orders returns the name in each order so far, sorted. A client places a second order to try another challenge.
func (a *Authority) Orders() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Sorted(slices.Values(a.orders))
}

// AdviseRenewal makes the authority say that a certificate should have been renewed, as it does before a revocation.
func (a *Authority) AdviseRenewal(leaf *x509.Certificate) {
	a.t.Helper()
	window := core.SuggestedWindow{Start: time.Now().Add(-2 * time.Hour), End: time.Now().Add(-time.Hour)}
	advice, err := json.Marshal(core.RenewalInfo{SuggestedWindow: window})
	must(a.t, err)
	must(a.t, a.store.SetARIResponse(leaf.SerialNumber, string(advice)))
}

func (a *Authority) observe(pebble http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if a.isDown.Load() {
			panic(http.ErrAbortHandler)
		}
		switch r.URL.Path {
		case newAccountPath:
			a.accounts.Add(1)
		case newOrderPath:
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			a.recordOrder(body)
		}
		pebble.ServeHTTP(w, r)
	}
}

// recordOrder notes the names in a signed request. One that is malformed has none, and is Pebble's to reject.
func (a *Authority) recordOrder(body []byte) {
	var signed struct{ Payload string }
	var order struct{ Identifiers []struct{ Value string } }
	_ = json.Unmarshal(body, &signed)
	payload, _ := base64.RawURLEncoding.DecodeString(signed.Payload)
	_ = json.Unmarshal(payload, &order)

	a.mu.Lock()
	defer a.mu.Unlock()
	for _, identifier := range order.Identifiers {
		a.orders = append(a.orders, identifier.Value)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
