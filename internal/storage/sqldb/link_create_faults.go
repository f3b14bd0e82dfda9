package sqldb

import (
	"context"
	"errors"
	"slices"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

// Concurrent creates share a transaction, which any one of them can make fail: its owner has been deleted, it needs a
// locked row, or the database rejects its values. This file finds such inserts, so that the others are stored.
// The inserts of a KeyedCreate are never parted.

// ownerRetryKey is the key of the inserts that wait for their owner's row.
func (ins *LinkInsert) ownerRetryKey() retryKey {
	return retryKey{operation: "create for owner", id: ins.Link.Owner}
}

// codeRetryKey is the key of the inserts that wait for a row at their code, such as that of a deleted link.
func (ins *LinkInsert) codeRetryKey() retryKey {
	return retryKey{operation: "create at code", id: ins.Link.Domain, name: link.Fold(ins.Link.Code)}
}

func (ins *LinkInsert) isBlocked() bool { return ins.blockedBy != retryKey{} }

func (ins *LinkInsert) isFaulty() bool { return ins.Err != nil || ins.isBlocked() }

// clearOutcomes undoes what a transaction that was rolled back has set on the inserts.
func clearOutcomes(inserts []*LinkInsert) {
	for _, ins := range inserts {
		ins.Stored = link.VersionedRoute{}
		ins.Taken = false
		ins.ExternalIDHolder = nil
		ins.Reused = nil
		ins.DomainDeleted = false
		ins.Err = nil
		ins.blockedBy = retryKey{}
	}
}

func failInserts(inserts []*LinkInsert, err error) {
	clearOutcomes(inserts)
	for _, ins := range inserts {
		ins.Err = wrap("create links", err)
	}
}

// withoutFaulty returns a copy of inserts without those that have failed or are blocked.
func withoutFaulty(inserts []*LinkInsert) []*LinkInsert {
	return slices.DeleteFunc(slices.Clone(inserts), (*LinkInsert).isFaulty)
}

// storeIsolatingFaults gives each insert its outcome, or marks it as blocked. It tries them all together first.
func (s *LinkStore) storeIsolatingFaults(ctx context.Context, inserts []*LinkInsert) {
	if len(inserts) == 0 {
		return
	}
	err := s.storeTogether(ctx, inserts)
	if err == nil {
		return
	}
	// After an outage the transaction may have committed, so it must not be repeated.
	if !isLockTimeout(err) && errs.KindOf(wrap("create links", err)) == errs.KindUnavailable {
		failInserts(inserts, err)
		return
	}

	clearOutcomes(inserts)
	if errors.Is(err, errWithdrawn) {
		failWithdrawn(inserts)
	} else if err := s.checkOwners(ctx, inserts); err != nil {
		failInserts(inserts, err)
		return
	}
	shareFaults(inserts)
	rest := withoutFaulty(inserts)
	middle := splitPoint(inserts)
	switch {
	case len(rest) < len(inserts):
		s.storeIsolatingFaults(ctx, rest)
	case middle > 0:
		first, second := inserts[:middle], inserts[middle:]
		s.storeIsolatingFaults(ctx, first)
		blockSameCodes(first, second)
		shareFaults(second)
		s.storeIsolatingFaults(ctx, withoutFaulty(second))
	case isLockTimeout(err) && inserts[0].Keyed != nil:
		inserts[0].blockedBy = keyRetryKey(inserts[0].Keyed.ID)
		shareFaults(inserts)
	case isLockTimeout(err):
		inserts[0].blockedBy = inserts[0].codeRetryKey()
	default:
		failInserts(inserts, err)
	}
}

// checkOwners fails the inserts whose owner does not exist, and blocks those whose owner's row is locked.
func (s *LinkStore) checkOwners(ctx context.Context, inserts []*LinkInsert) error {
	ids := make([]int64, len(inserts))
	for i, ins := range inserts {
		ids[i] = ins.Link.Owner
	}
	isUnlocked := map[int64]bool{auth.NoOwner: true} // has an entry for each owner that exists
	addOwner := func(row scanner) error {
		var (
			id       int64
			unlocked bool
		)
		if err := row.Scan(&id, &unlocked); err != nil {
			return err
		}
		isUnlocked[id] = unlocked
		return nil
	}
	err := each(ctx, s.writes, addOwner, `
		SELECT u.id, EXISTS (SELECT 1 FROM users WHERE id = u.id`+s.dialect.skipUnreferable+`)
		FROM users u WHERE u.id `+s.dialect.inIntegerArray, jsonArray(ids))
	if err != nil {
		return err
	}

	for _, ins := range inserts {
		switch unlocked, exists := isUnlocked[ins.Link.Owner]; {
		case !exists:
			ins.Err = errs.Conflict("", "%q has just been deleted, and cannot own a link", ins.Link.OwnerName)
		case !unlocked:
			ins.blockedBy = ins.ownerRetryKey()
		}
	}
	return nil
}

// blockSameCodes blocks each later insert whose code has blocked an earlier one, which saves it a lock timeout.
func blockSameCodes(earlier, later []*LinkInsert) {
	blocked := map[retryKey]bool{}
	for _, ins := range earlier {
		blocked[ins.blockedBy] = true
	}
	for _, ins := range later {
		if key := ins.codeRetryKey(); blocked[key] {
			ins.blockedBy = key
		}
	}
}

// withoutKnownBlocked blocks the inserts that need a row for which others are waiting already, and returns the rest.
// That keeps them from making a shared transaction time out.
func (s *LinkStore) withoutKnownBlocked(inserts []*LinkInsert) []*LinkInsert {
	if s.retries.blockedCount.Load() == 0 {
		return inserts
	}
	for _, ins := range inserts {
		for _, key := range []retryKey{ins.ownerRetryKey(), ins.codeRetryKey()} {
			if s.retries.isBlocked(key) {
				ins.blockedBy = key
			}
		}
	}
	shareFaults(inserts)
	return withoutFaulty(inserts)
}

// retryBlocked gives every blocked insert its outcome. It runs outside the batcher, so that only its caller waits.
func (s *LinkStore) retryBlocked(ctx context.Context, inserts []*LinkInsert) {
	for {
		i := slices.IndexFunc(inserts, (*LinkInsert).isBlocked)
		if i < 0 {
			return
		}
		key := inserts[i].blockedBy
		waiting := blockedBy(inserts, key)
		err := s.retryWhileLocked(ctx, key, func() error {
			clearOutcomes(waiting)
			s.storeIsolatingFaults(ctx, waiting)
			waiting = slices.DeleteFunc(waiting, func(ins *LinkInsert) bool {
				ranOutOfTime := ctx.Err() != nil && isTimeout(ins.Err)
				return ins.blockedBy != key && !ranOutOfTime
			})
			if len(waiting) > 0 {
				return ErrLocked
			}
			return nil
		})
		failInserts(waiting, err)
	}
}

// blockedBy returns the inserts that wait in the queue with the given key.
func blockedBy(inserts []*LinkInsert, key retryKey) []*LinkInsert {
	return slices.DeleteFunc(slices.Clone(inserts), func(ins *LinkInsert) bool { return ins.blockedBy != key })
}
