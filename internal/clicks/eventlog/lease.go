package eventlog

import (
	"context"
	"math/rand/v2"
	"time"

	"atajo/internal/storage/sqldb"
)

const (
	// leaseDuration is how long the work stops after its process has crashed.
	leaseDuration = 10 * time.Second
	// leaseRenewal is how long the answer to a request for the lease is relied on.
	leaseRenewal   = 2 * time.Second
	releaseTimeout = time.Second
)

// lease is one process's claim on a job that only one should do at a time. It is not safe for concurrent use.
type lease struct {
	db     *sqldb.DB
	name   string
	holder int64

	isHeld  bool
	askedAt time.Time
}

func newLease(db *sqldb.DB, name string) lease {
	return lease{db: db, name: name, holder: rand.Int64()}
}

// hold acquires or renews the lease, and returns false if another process has it.
func (l *lease) hold(ctx context.Context) (bool, error) {
	if time.Since(l.askedAt) < leaseRenewal {
		return l.isHeld, nil
	}
	askedAt := time.Now()
	isHeld, err := l.db.Leases.Acquire(ctx, l.name, l.holder, leaseDuration)
	if err != nil {
		return false, err
	}
	l.isHeld = isHeld
	l.askedAt = askedAt
	return isHeld, nil
}

// release lets another process take over at once. It works after ctx has ended. If it fails, the lease expires.
func (l *lease) release(ctx context.Context) {
	if l.isHeld && time.Since(l.askedAt) < leaseDuration {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
		defer cancel()
		_ = l.db.Leases.Release(ctx, l.name, l.holder)
	}
	l.isHeld = false
	l.askedAt = time.Time{}
}
