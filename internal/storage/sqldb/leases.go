package sqldb

import (
	"context"
	"time"
)

// LeaseStore chooses one process for a job that only one should do at a time. A process that hangs can still believe
// that it holds a lease which has expired, so the job's writes must be safe without it.
type LeaseStore struct {
	*engine
}

// Acquire gives a lease to holder for some time from now, and returns true, unless another holder has it. It also
// renews a lease. holder is a random number that identifies the process.
func (s *LeaseStore) Acquire(ctx context.Context, name string, holder int64, duration time.Duration) (bool, error) {
	// A lease that ends too far in the future was given before the clock was set back.
	now := s.dialect.nowMillis
	changed, err := rowsAffected(ctx, s.clicks, `
		INSERT INTO leases (name, holder, expires_at) VALUES ($1, $2, `+now+` + $3)
		ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
		WHERE leases.holder = $2 OR leases.expires_at NOT BETWEEN `+now+` AND excluded.expires_at + $3`,
		name, holder, duration.Milliseconds())
	return changed == 1, wrap("acquire a lease", err)
}

// RenewAll extends all leases that holder still has, in one statement, and returns their names.
func (s *LeaseStore) RenewAll(ctx context.Context, holder int64, duration time.Duration) ([]string, error) {
	names, err := collect(ctx, s.clicks, scanValue[string],
		`UPDATE leases SET expires_at = `+s.dialect.nowMillis+` + $2 WHERE holder = $1 RETURNING name`,
		holder, duration.Milliseconds())
	return names, wrap("renew leases", err)
}

// ListHeld returns the names with the given prefix that Acquire would refuse to a new holder who asks for duration.
func (s *LeaseStore) ListHeld(ctx context.Context, prefix string, duration time.Duration) ([]string, error) {
	now := s.dialect.nowMillis
	names, err := collect(ctx, s.reads, scanValue[string], `
		SELECT name FROM leases WHERE substr(name, 1, $2) = $1 AND expires_at BETWEEN `+now+` AND `+now+` + $3`,
		prefix, len(prefix), 2*duration.Milliseconds())
	return names, wrap("read leases", err)
}

// ReleaseAll ends all leases that holder has.
func (s *LeaseStore) ReleaseAll(ctx context.Context, holder int64) error {
	_, err := s.clicks.ExecContext(ctx, `DELETE FROM leases WHERE holder = $1`, holder)
	return wrap("release leases", err)
}

// Release ends a lease early, if holder has it.
func (s *LeaseStore) Release(ctx context.Context, name string, holder int64) error {
	_, err := s.clicks.ExecContext(ctx, `DELETE FROM leases WHERE name = $1 AND holder = $2`, name, holder)
	return wrap("release a lease", err)
}

// IsAnyHeld reports whether somebody holds a lease whose name has the given prefix.
func (s *LeaseStore) IsAnyHeld(ctx context.Context, prefix string) (bool, error) {
	isHeld, err := scanValue[bool](s.reads.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM leases WHERE substr(name, 1, $2) = $1 AND expires_at >= `+s.dialect.nowMillis+`)`,
		prefix, len(prefix)))
	return isHeld, wrap("read leases", err)
}

// DeleteExpired deletes the leases that have expired.
func (s *LeaseStore) DeleteExpired(ctx context.Context) error {
	_, err := s.clicks.ExecContext(ctx, `DELETE FROM leases WHERE expires_at < `+s.dialect.nowMillis)
	return wrap("delete expired leases", err)
}
