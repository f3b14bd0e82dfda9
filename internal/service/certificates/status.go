package certificates

import (
	"crypto/x509"
	"fmt"
	"strings"
	"time"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
)

// State sums up a Status.
type State string

// These are all states.
const (
	StateOff         State = "off"         // the server does not serve HTTPS itself
	StatePending     State = "pending"     // the first certificate is being ordered
	StateValid       State = "valid"       // there is a certificate with time to spare
	StateExpiring    State = "expiring"    // it still works, but should have been renewed
	StateExpired     State = "expired"     // it was not renewed in time
	StateFailed      State = "failed"      // there is none, and the last order failed
	StateUncovered   State = "uncovered"   // the operator's file lacks the name, and ACME is off
	StateUnsupported State = "unsupported" // no authority issues one for such a name
)

// Source says where a certificate comes from.
type Source string

// These are all sources.
const (
	SourceACME Source = "acme"
	SourceFile Source = "file"
)

// maxExpiryNotice is the longest time for which a certificate whose renewal has not failed counts as expiring.
const maxExpiryNotice = 14 * 24 * time.Hour

// Status describes the certificate for one host name. Fields that do not apply are zero.
type Status struct {
	// Name is the host name, without a port.
	Name string
	// Domain is the name of the domain that the host serves, with any port.
	Domain string
	// IsWWW is true if Name is the www. of Domain, which is ordered only when a visitor asks for it.
	IsWWW bool

	State     State
	Source    Source
	Issuer    string
	ExpiresAt time.Time

	// LastError is the text of the last order's error, if that failed.
	LastError     string
	LastAttemptAt time.Time
	// NextAttemptAt is the time of the next order, as a retry or as a renewal.
	NextAttemptAt time.Time

	// Problem and Mend are sentences for a person: what is wrong, and what to do about it.
	Problem string
	Mend    string
}

// CanRetry reports whether Service.Retry would order this certificate.
func (s Status) CanRetry() bool {
	return s.Source == SourceACME && (s.State != StateValid || s.LastError != "")
}

// statusOf returns the status of a name of a domain. row is zero if the name has none.
func (s sources) statusOf(d link.Domain, name string, row sqldb.Certificate) Status {
	status := Status{Name: name, Domain: d.Name, IsWWW: name != d.Host()}
	shownName := link.DisplayHost(name)
	unsupported := CheckName(s.directory, name)
	switch {
	case s == sources{}:
		status.State = StateOff
	case s.usesFile(name):
		status.describeFile(s.file)
	case s.usesACME(name):
		status.describeOrders(row)
	case unsupported != nil:
		status.State = StateUnsupported
		status.Problem = fmt.Sprintf("No certificate can be ordered for %s, because %s.", shownName, unsupported)
		status.Mend = "Its links work over plain HTTP. For HTTPS, give --tls-cert a certificate that has this name."
	default:
		status.State = StateUncovered
		status.Source = SourceFile
		status.Problem = fmt.Sprintf("The certificate in --tls-cert is not valid for %s.", shownName)
		status.Mend = "Replace it with one that has this name, or add --acme-email to have one ordered for this name."
	}
	return status
}

func (s *Status) describeFile(file *x509.Certificate) {
	s.Source = SourceFile
	s.Issuer = issuerOf(file)
	s.ExpiresAt = file.NotAfter
	s.State = stateByAge(file.NotBefore, file.NotAfter)
	switch s.State {
	case StateExpired:
		s.Problem = "The certificate in --tls-cert has expired."
	case StateExpiring:
		s.Problem = "The certificate in --tls-cert expires soon."
	default:
		return
	}
	s.Mend = "Replace the files of --tls-cert and --tls-key. The server loads them without a restart."
}

func (s *Status) describeOrders(row sqldb.Certificate) {
	s.Source = SourceACME
	s.Issuer = row.Issuer
	s.ExpiresAt = row.NotAfter
	s.LastError = row.LastError
	s.LastAttemptAt = row.LastAttemptAt
	s.NextAttemptAt = row.NextAttemptAt

	hasFailed := row.Failures > 0
	switch {
	case row.IsIssued():
		s.State = stateByAge(row.NotBefore, row.NotAfter)
	case hasFailed:
		s.State = StateFailed
	default:
		s.State = StatePending
	}
	if s.State == StateValid && hasFailed && time.Now().After(renewalTime(row.NotBefore, row.NotAfter)) {
		s.State = StateExpiring
	}

	switch {
	case hasFailed:
		s.Problem, s.Mend = explain(row.ErrorType, link.DisplayHost(s.Name))
	case s.State == StateExpiring || s.State == StateExpired:
		s.Problem = "No server has renewed the certificate."
		s.Mend = "Check that a server with --tls-listen is running, and that it can write to the database."
	}
}

// stateByAge returns StateValid, StateExpiring or StateExpired. A certificate is expiring once half of the time that
// renewalTime leaves has passed, but for no longer than maxExpiryNotice.
func stateByAge(notBefore, notAfter time.Time) State {
	left := time.Until(notAfter)
	switch {
	case left < 0:
		return StateExpired
	case left < min(notAfter.Sub(renewalTime(notBefore, notAfter))/2, maxExpiryNotice):
		return StateExpiring
	default:
		return StateValid
	}
}

// renewalTime returns the time at which a certificate has a third of its life left.
func renewalTime(notBefore, notAfter time.Time) time.Time {
	return notAfter.Add(-notAfter.Sub(notBefore) / 3)
}

// issuerOf returns a name such as "Let's Encrypt E7".
func issuerOf(leaf *x509.Certificate) string {
	organization := strings.Join(leaf.Issuer.Organization, " ")
	if strings.Contains(leaf.Issuer.CommonName, organization) {
		return leaf.Issuer.CommonName
	}
	return strings.TrimSpace(organization + " " + leaf.Issuer.CommonName)
}
