package certificates

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/caddyserver/certmagic"
)

const (
	// renewalInfoInterval is how often one of the nodes asks the authority about each certificate.
	renewalInfoInterval = 6 * time.Hour
	// renewalInfoPoll is how often a node looks whether it should be the one.
	renewalInfoPoll = 10 * time.Minute
)

// watchRenewalInfo follows the authority's advice on renewals (RFC 9773) until ctx ends. That is how an authority
// announces that it will revoke a certificate.
func (m *Manager) watchRenewalInfo(ctx context.Context) {
	for {
		select {
		case <-time.After(renewalInfoPoll):
		case <-ctx.Done():
			return
		}
		// The lease is never released or renewed, so it goes to one node in each interval.
		isChosen, _ := m.service.db.Leases.Acquire(ctx, lockPrefix+"renewal info", rand.Int64(), renewalInfoInterval)
		if isChosen {
			m.applyRenewalInfo(ctx)
		}
	}
}

// applyRenewalInfo brings forward each renewal that is planned for later than the authority advises.
func (m *Manager) applyRenewalInfo(ctx context.Context) {
	current := m.snapshot.Load()
	for name, pair := range current.pairs {
		row := current.rows[name]
		if pair == nil || row.Failures > 0 || row.Directory != m.directory || !m.isManaged(name) {
			continue
		}
		// An authority need not offer advice. Without it, the planned renewal stands.
		info, err := m.issuer.acme.GetRenewalInfo(ctx, certmagic.Certificate{Certificate: *pair})
		if err != nil || !info.HasWindow() || info.SuggestedWindow.End.After(row.NextAttemptAt) {
			continue
		}
		m.log.Info("the authority advises an early renewal", "name", name, "nextAttemptAt", info.SelectedTime)
		if err := m.store.ScheduleRenewal(ctx, row, info.SelectedTime); err != nil {
			m.log.Warn("could not schedule an early renewal", "name", name, "error", err)
		}
	}
}
