package certificates

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"atajo/internal/storage/sqldb"
)

const (
	// lockPrefix begins the names of this package's leases.
	lockPrefix = "certificates/"
	// leaseDuration is how long a lock outlives a holder that has crashed.
	leaseDuration = 30 * time.Second
	// lockRetryInterval is the wait between two tries for a lock that is held.
	lockRetryInterval = 250 * time.Millisecond
)

// locks are held across all nodes. Each is a lease, which its holder renews until it unlocks. It implements
// certmagic.Locker.
type locks struct {
	leases   *sqldb.LeaseStore
	duration time.Duration
	held     sync.Map // a heldLock by its name
}

type heldLock struct {
	holder       int64
	stopRenewing func()
}

func newLocks(leases *sqldb.LeaseStore) *locks {
	return &locks{leases: leases, duration: leaseDuration}
}

// tryLock takes a lock and returns true, unless it is held, be it by this node.
func (l *locks) tryLock(ctx context.Context, name string) (bool, error) {
	if _, isHeld := l.held.Load(name); isHeld {
		return false, nil
	}
	holder := rand.Int64()
	isLocked, err := l.leases.Acquire(ctx, lockPrefix+name, holder, l.duration)
	if !isLocked {
		return false, err
	}
	renewCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var renewer sync.WaitGroup
	renewer.Go(func() { l.renew(renewCtx, holder) })
	l.held.Store(name, heldLock{holder: holder, stopRenewing: func() {
		cancel()
		renewer.Wait()
	}})
	return true, nil
}

// renew extends a holder's lease until ctx ends. If that keeps failing another node takes the lock, which at worst
// costs a second order.
func (l *locks) renew(ctx context.Context, holder int64) {
	for {
		select {
		case <-time.After(l.duration / 3):
			_, _ = l.leases.RenewAll(ctx, holder, l.duration)
		case <-ctx.Done():
			return
		}
	}
}

// Lock waits until it has taken a lock.
func (l *locks) Lock(ctx context.Context, name string) error {
	for {
		isLocked, err := l.tryLock(ctx, name)
		if isLocked || err != nil {
			return err
		}
		select {
		case <-time.After(lockRetryInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Unlock releases a lock, even if ctx has ended.
func (l *locks) Unlock(ctx context.Context, name string) error {
	value, isHeld := l.held.LoadAndDelete(name)
	if !isHeld {
		return nil
	}
	lock := value.(heldLock)
	lock.stopRenewing()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
	defer cancel()
	return l.leases.Release(ctx, lockPrefix+name, lock.holder)
}
