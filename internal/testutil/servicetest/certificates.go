package servicetest

import (
	"testing"
	"time"

	"atajo/internal/storage/sqldb"
)

// CertificateIssuer is the issuer that IssueCertificate stores.
const CertificateIssuer = "Example CA"

// EnableACME saves the settings of a server that orders certificates. Nothing runs that would order one.
func EnableACME(t testing.TB, db *sqldb.DB) {
	t.Helper()
	Check(t, db.Settings.SaveTLS(t.Context(), sqldb.TLSSettings{ACMEDirectory: "https://127.0.0.1:1/directory"}))
}

// FailCertificate stores that an order for a host has failed in DNS, and that the next is due in an hour.
func FailCertificate(t testing.TB, db *sqldb.DB, host, lastError string) {
	t.Helper()
	EnableACME(t, db)
	now := time.Now()
	Check(t, db.Certificates.Add(t.Context(), host, now))
	Check(t, db.Certificates.SaveAttempt(t.Context(), sqldb.Certificate{
		Name:          host,
		Failures:      1,
		ErrorType:     "dns",
		LastError:     lastError,
		LastAttemptAt: now,
		NextAttemptAt: now.Add(time.Hour),
	}))
}

// IssueCertificate stores that a host has a certificate for 90 days, which ends at the given time.
func IssueCertificate(t testing.TB, db *sqldb.DB, host string, end time.Time) {
	t.Helper()
	EnableACME(t, db)
	Check(t, db.Certificates.Add(t.Context(), host, time.Now()))
	Check(t, db.Certificates.SaveIssued(t.Context(), sqldb.Certificate{
		Name:          host,
		Issuer:        CertificateIssuer,
		NotBefore:     end.AddDate(0, 0, -90),
		NotAfter:      end,
		NextAttemptAt: end.AddDate(0, 0, -30),
	}, sqldb.KeyPair{}))
}
