// Package misses counts the visits to unknown codes, and lists the codes that were asked for most.
//
// A visit only counts in its node's memory, in a counter of fixed size. Every few seconds the node adds what it has
// counted to a table of bounded size, which all nodes share. counter.go says how both withstand a scan.
package misses

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/authz"
	"atajo/internal/service/domains"
	"atajo/internal/storage/sqldb"
)

const (
	flushInterval = 2 * time.Second
	// idlePruneInterval is how often a node that has nothing to write looks for outdated codes.
	idlePruneInterval = time.Hour
	// flushTimeout limits one write, and lastFlushTimeout the one with which a server stops.
	flushTimeout     = 5 * time.Second
	lastFlushTimeout = time.Second
	// failuresToWarn is how many writes in a row must fail for a warning. A few do while the database is busy.
	failuresToWarn = 15
)

// Service is safe for concurrent use.
type Service struct {
	db      *sqldb.DB
	domains *domains.Service
	counter *counter
}

// New returns a Service.
func New(db *sqldb.DB, domains *domains.Service) *Service {
	return &Service{db: db, domains: domains, counter: newCounter()}
}

// Record counts a visit to an unknown code, which is the visit's decoded path. It does no I/O, and keeps no
// reference to the memory of code.
func (s *Service) Record(domain int64, code string) {
	if name := link.MissedName(code); name != "" {
		s.counter.add(link.Miss{Domain: domain, Code: name})
	}
}

// Clear forgets all missed codes. If a code is missed again, another node that still remembers its earlier visits adds
// those back to its count.
func (s *Service) Clear(ctx context.Context, p auth.Principal) error {
	if err := authz.Authorize(p, authz.ManageDomains); err != nil {
		return err
	}
	if err := s.db.Misses.Clear(ctx, audit.ActorOf(p)); err != nil {
		return err
	}
	s.counter.forget()
	return nil
}

// Run writes what Record counts, and prunes the table, until ctx ends.
func (s *Service) Run(ctx context.Context, log *slog.Logger) error {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	failures := 0
	var prunedAt time.Time
	for {
		select {
		case <-ctx.Done():
			_, _ = s.flush(context.WithoutCancel(ctx), lastFlushTimeout) // A few lost counts do no harm.
			return nil
		case <-ticker.C:
		}
		wrote, err := s.flush(ctx, flushTimeout)
		if err == nil && (wrote || time.Since(prunedAt) > idlePruneInterval) {
			prunedAt = time.Now()
			err = s.prune(ctx)
		}
		failures++
		if err == nil {
			failures = 0
		}
		if failures == failuresToWarn {
			log.Warn("could not record the missed codes; trying again", "error", err)
		}
	}
}

// flush writes the counts that are pending, and reports whether there were any. If it fails, they stay pending.
func (s *Service) flush(ctx context.Context, timeout time.Duration) (wrote bool, err error) {
	increments := s.counter.pendingIncrements()
	if len(increments) > 0 {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		if err := s.db.Misses.Add(ctx, increments); err != nil {
			return false, err
		}
	}
	s.counter.endInterval(increments)
	return len(increments) > 0, nil
}

func (s *Service) prune(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	return s.db.Misses.Prune(ctx)
}

func (s *Service) nameOfDomain(m link.Miss) string {
	return cmp.Or(m.DomainName, s.domains.BaseURL().Domain)
}
