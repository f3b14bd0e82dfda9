package sqldb

import (
	"context"
	"math/rand/v2"
)

const (
	// IDBlock is the number of link IDs that ReserveIDs hands out at once.
	IDBlock = 1000

	// shortCodeIDs is the number of IDs that have a code of the shortest length.
	shortCodeIDs = 62 * 62 * 62 * 62 * 62 * 62 * 62
	// drawsPerRange is how many random blocks may turn out to be taken before
	// a range of IDs counts as full.
	drawsPerRange = 100
)

// ReserveIDs returns the first of IDBlock consecutive link IDs that nobody else
// will get. previous is the caller's last block, or 0 if it has had none.
//
// A counter in the database would go back with a restore, and issue the codes
// of lost links again. So each caller starts at a random block among 3.5
// billion, and continues with the blocks that follow it. The table's primary
// key keeps the blocks of all callers apart.
func (s *LinkStore) ReserveIDs(ctx context.Context, previous int64) (int64, error) {
	next := previous + IDBlock
	if previous != 0 && next+IDBlock <= shortCodeIDs {
		reserved, err := s.reserveBlock(ctx, next)
		if reserved || err != nil {
			return next, err
		}
	}
	return s.reserveRandomBlock(ctx)
}

// reserveRandomBlock turns to IDs that need longer codes only when it finds no other.
func (s *LinkStore) reserveRandomBlock(ctx context.Context) (int64, error) {
	counter, err := scanValue[int64](s.writes.QueryRowContext(ctx, s.dialect.readIDCounter))
	if err != nil {
		return 0, wrap("read ID counter", err)
	}
	lowest := counter/IDBlock + 1
	for end := int64(shortCodeIDs / IDBlock); ; end *= 2 {
		if lowest >= end {
			continue
		}
		for range drawsPerRange {
			first := (lowest + rand.Int64N(end-lowest)) * IDBlock
			reserved, err := s.reserveBlock(ctx, first)
			if reserved || err != nil {
				return first, err
			}
		}
		lowest = end + 1
	}
}

func (s *LinkStore) reserveBlock(ctx context.Context, first int64) (reserved bool, err error) {
	inserted, err := affected(ctx, s.writes, `INSERT INTO id_blocks (first_id) VALUES ($1) ON CONFLICT DO NOTHING`, first)
	return inserted > 0, wrap("reserve ID block", err)
}
