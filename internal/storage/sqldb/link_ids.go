package sqldb

import (
	"context"
	"math/rand/v2"
)

// IDBlock is the number of link IDs that ReserveIDs hands out at once.
const IDBlock = 1000

const (
	// shortCodeIDs is the number of IDs that have a code of the shortest length, which is seven base-62 characters.
	shortCodeIDs = 62 * 62 * 62 * 62 * 62 * 62 * 62
	// attemptsPerRange is how many random blocks must turn out to be taken before a range of IDs counts as full.
	attemptsPerRange = 100
)

// ReserveIDs returns the first of IDBlock consecutive link IDs that no other caller will get. previous is what the
// caller's last call returned, or 0 on its first call.
//
// A counter in the database would go back when a backup is restored, and would then issue the codes of the lost links
// again. So each caller starts at a random block among 3.5 billion, and continues with the blocks that follow it. The
// primary key of id_blocks keeps any block from being reserved twice.
func (s *LinkStore) ReserveIDs(ctx context.Context, previous int64) (int64, error) {
	next := previous + IDBlock
	if previous != 0 && next+IDBlock <= shortCodeIDs {
		reserved, err := s.tryReserveBlock(ctx, next)
		if err != nil {
			return 0, err
		}
		if reserved {
			return next, nil
		}
	}
	return s.reserveRandomBlock(ctx)
}

// reserveRandomBlock first tries the IDs that have the shortest codes. Each time that a range seems full, it moves on
// to the range above, which ends twice as high and needs longer codes.
func (s *LinkStore) reserveRandomBlock(ctx context.Context) (int64, error) {
	counter, err := scanValue[int64](s.writes.QueryRowContext(ctx, s.dialect.readIDCounter))
	if err != nil {
		return 0, wrap("read ID counter", err)
	}
	startBlock := counter/IDBlock + 1
	for endBlock := int64(shortCodeIDs / IDBlock); ; endBlock *= 2 {
		if startBlock >= endBlock {
			continue
		}
		for range attemptsPerRange {
			firstID := (startBlock + rand.Int64N(endBlock-startBlock)) * IDBlock
			reserved, err := s.tryReserveBlock(ctx, firstID)
			if err != nil {
				return 0, err
			}
			if reserved {
				return firstID, nil
			}
		}
		startBlock = endBlock + 1
	}
}

// tryReserveBlock reserves the block that starts at firstID, and returns false if it was already taken.
func (s *LinkStore) tryReserveBlock(ctx context.Context, firstID int64) (bool, error) {
	inserted, err := rowsAffected(ctx, s.writes,
		`INSERT INTO id_blocks (first_id) VALUES ($1) ON CONFLICT DO NOTHING`, firstID)
	return inserted > 0, wrap("reserve ID block", err)
}
