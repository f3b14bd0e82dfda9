package sqldb

import (
	"context"
	"database/sql"
	"math/rand/v2"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
)

// CertificateStore keeps the certificates that come by ACME, and the state of their orders.
type CertificateStore struct {
	*engine
}

// Certificate is all that is stored for a host name, except its KeyPair.
type Certificate struct {
	Name string
	// Issuer, NotBefore and NotAfter are zero until an order has succeeded.
	Issuer              string
	NotBefore, NotAfter time.Time

	// Directory is the URL of the authority that was asked last.
	Directory string
	// Failures counts the attempts that have failed since the last success. ErrorType and LastError are of the last.
	Failures  int
	ErrorType string
	LastError string

	LastAttemptAt time.Time
	// NextAttemptAt is when the next order is due, as a retry or as a renewal.
	NextAttemptAt time.Time
	// Revision changes with each write.
	Revision int64
}

// IsIssued reports whether the name has a certificate, which may have expired.
func (c Certificate) IsIssued() bool { return !c.NotAfter.IsZero() }

// KeyPair is a chain of certificates and the private key of its first, both as PEM.
type KeyPair struct {
	Chain, PrivateKey string
}

const selectCertificates = `SELECT name, issuer, not_before, not_after, directory, failures, error_type, last_error,
	last_attempt_at, next_attempt_at, revision FROM certificates`

func scanCertificate(row scanner) (Certificate, error) {
	var c Certificate
	var notBefore, notAfter, lastAttempt, nextAttempt sql.NullInt64
	err := row.Scan(&c.Name, &c.Issuer, &notBefore, &notAfter, &c.Directory, &c.Failures, &c.ErrorType, &c.LastError,
		&lastAttempt, &nextAttempt, &c.Revision)
	c.NotBefore, c.NotAfter = timeFromMillis(notBefore), timeFromMillis(notAfter)
	c.LastAttemptAt, c.NextAttemptAt = timeFromMillis(lastAttempt), timeFromMillis(nextAttempt)
	return c, err
}

// newRevision returns a random number that is small enough for a sum of them not to overflow.
func newRevision() int64 { return 1 + rand.Int64N(1<<40) }

// Revision returns a number that changes whenever any row does. It is 0 if there are none.
func (s *CertificateStore) Revision(ctx context.Context) (int64, error) {
	sum, err := scanValue[int64](s.reads.QueryRowContext(ctx,
		`SELECT CAST(COALESCE(SUM(revision), 0) AS BIGINT) FROM certificates`))
	return sum, wrap("poll certificates", err)
}

// All returns every row by its name.
func (s *CertificateStore) All(ctx context.Context) (map[string]Certificate, error) {
	all := map[string]Certificate{}
	err := each(ctx, s.reads, func(row scanner) error {
		c, err := scanCertificate(row)
		all[c.Name] = c
		return err
	}, selectCertificates)
	return all, wrap("read certificates", err)
}

// Find returns the row of a name. If there is none, it returns the zero value.
func (s *CertificateStore) Find(ctx context.Context, name string) (Certificate, error) {
	found, err := collect(ctx, s.reads, scanCertificate, selectCertificates+` WHERE name = $1`, name)
	if len(found) == 0 {
		return Certificate{}, wrap("read a certificate", err)
	}
	return found[0], wrap("read a certificate", err)
}

// KeyPair returns the chain and the private key of a name, which must have a row.
func (s *CertificateStore) KeyPair(ctx context.Context, name string) (KeyPair, error) {
	var pair KeyPair
	err := s.reads.QueryRowContext(ctx, `SELECT chain, private_key FROM certificates WHERE name = $1`, name).
		Scan(&pair.Chain, &pair.PrivateKey)
	return pair, wrap("read a certificate's key", err)
}

// Add gives a name a row that is due at the given time, unless it has one.
func (s *CertificateStore) Add(ctx context.Context, name string, due time.Time) error {
	_, err := s.clicks.ExecContext(ctx, `
		INSERT INTO certificates (name, next_attempt_at, revision) VALUES ($1, $2, $3) ON CONFLICT (name) DO NOTHING`,
		name, due.UnixMilli(), newRevision())
	return wrap("add a certificate", err)
}

// SaveAttempt stores the fields of c from Directory to NextAttemptAt. Like SaveIssued, it does nothing if the row has
// been deleted.
func (s *CertificateStore) SaveAttempt(ctx context.Context, c Certificate) error {
	_, err := s.clicks.ExecContext(ctx, `
		UPDATE certificates SET (directory, failures, error_type, last_error, last_attempt_at, next_attempt_at,
			revision) = ($2, $3, $4, $5, $6, $7, $8)
		WHERE name = $1`,
		c.Name, c.Directory, c.Failures, c.ErrorType, c.LastError, millisOrNull(c.LastAttemptAt),
		c.NextAttemptAt.UnixMilli(), newRevision())
	return wrap("save an attempt to get a certificate", err)
}

// SaveIssued stores a new certificate with its Issuer, its validity and its NextAttemptAt, and forgets any failures.
func (s *CertificateStore) SaveIssued(ctx context.Context, c Certificate, pair KeyPair) error {
	_, err := s.clicks.ExecContext(ctx, `
		UPDATE certificates SET (chain, private_key, issuer, not_before, not_after, next_attempt_at, revision,
			directory, failures, error_type, last_error) = ($2, $3, $4, $5, $6, $7, $8, $9, 0, '', '')
		WHERE name = $1`,
		c.Name, pair.Chain, pair.PrivateKey, c.Issuer, c.NotBefore.UnixMilli(), c.NotAfter.UnixMilli(),
		c.NextAttemptAt.UnixMilli(), newRevision(), c.Directory)
	return wrap("save a certificate", err)
}

// ScheduleRenewal sets the NextAttemptAt of a row, unless the row has changed since c was read.
func (s *CertificateStore) ScheduleRenewal(ctx context.Context, c Certificate, due time.Time) error {
	_, err := s.clicks.ExecContext(ctx,
		`UPDATE certificates SET next_attempt_at = $3, revision = $4 WHERE name = $1 AND revision = $2`,
		c.Name, c.Revision, due.UnixMilli(), newRevision())
	return wrap("schedule a certificate's renewal", err)
}

// Retry makes the rows of the given names due at the given time.
func (s *CertificateStore) Retry(ctx context.Context, by audit.Actor, names []string, due time.Time) error {
	err := s.withFeedLock(ctx, retryKey{operation: "retry certificates"}, func(tx *changeTx) error {
		var events []audit.Event
		for _, name := range names {
			_, err := tx.ExecContext(ctx, `UPDATE certificates SET next_attempt_at = $2, revision = $3 WHERE name = $1`,
				name, due.UnixMilli(), newRevision())
			if err != nil {
				return err
			}
			events = append(events, audit.Event{Actor: by, Action: audit.DomainCertificateRetried, Subject: name})
		}
		return appendEvents(ctx, tx.transaction, events...)
	})
	return wrap("retry a certificate", err)
}

// Delete deletes a row with its key, unless the row has changed since c was read.
func (s *CertificateStore) Delete(ctx context.Context, c Certificate) error {
	_, err := s.clicks.ExecContext(ctx,
		`DELETE FROM certificates WHERE name = $1 AND revision = $2`, c.Name, c.Revision)
	if err == nil && c.IsIssued() {
		s.eraser.request()
	}
	return wrap("delete a certificate", err)
}

// deleteCertificatesOf deletes the certificates of a domain that has just been retired, and of its www. It keeps those
// that another domain needs, such as the same host on another port. It reports whether it deleted any.
func deleteCertificatesOf(ctx context.Context, q querier, domain link.Domain) (bool, error) {
	remaining, err := collect(ctx, q, scanValue[string], `
		SELECT name FROM domains WHERE NOT retired
		UNION ALL SELECT substr(value, length('https://') + 1) FROM settings WHERE name = $1 AND value LIKE 'https:%'`,
		settingBaseURL)
	if err != nil {
		return false, err
	}
	isNeeded := map[string]bool{}
	for _, name := range remaining {
		host := link.Domain{Name: name}.Host()
		isNeeded[host] = true
		isNeeded["www."+host] = true
	}
	var deleted int64
	for _, name := range []string{domain.Host(), "www." + domain.Host()} {
		if isNeeded[name] {
			continue
		}
		n, err := rowsAffected(ctx, q, `DELETE FROM certificates WHERE name = $1`, name)
		if err != nil {
			return false, err
		}
		deleted += n
	}
	return deleted > 0, nil
}
