package store

import (
	"context"
	"time"
)

// IDBlock is the number of link IDs that ReserveIDs hands out at once.
const IDBlock = 1000

// ReserveIDs returns the first of IDBlock consecutive link IDs that nobody
// else will get.
func (s *Store) ReserveIDs(ctx context.Context) (int64, error) {
	first, err := scanValue[int64](s.writes.QueryRowContext(ctx, s.dialect.reserveIDs))
	return first, step("reserve ID block", err)
}

// idsToSkip returns how far the counter jumps at a new epoch, so that it passes
// every ID that was issued after a backup and then forgotten by a restore. The
// jump grows with the age of the epoch that ends, at five times the planned
// peak of creates. So a second restore of one backup also passes the IDs that
// followed the first.
func idsToSkip(epochAge time.Duration) int64 {
	const least, perMillisecond = 100_000_000, 2
	return least + perMillisecond*max(0, epochAge.Milliseconds())
}
