package sqldb

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Recording usually adds to link_totals with one statement, which waits at most backgroundLockTimeout for a row. After
// such a timeout, a node checks for locked rows first. It appends the clicks of those to deferred_totals, in the
// transaction that adds their batch to the ledger, and AddDeferredTotals later moves them on. Each step is atomic, so
// the clicks count exactly once.
//
// Nodes also lock these rows themselves. To tell those locks from another program's, every transaction that adds to
// totals takes an advisory lock: shared in the usual case, and exclusive if it checks for locked rows.
//
// All of this is for PostgreSQL only.

const (
	// lockCheckPeriod is how long a node keeps checking for locked totals after it has met one.
	lockCheckPeriod = 10 * time.Second
	// maxDeferredRows bounds the transaction of AddDeferredTotals.
	maxDeferredRows = 5000
	// maxInsertTimeouts bounds how many lock timeouts one transaction spends on finding the new totals that must wait.
	maxInsertTimeouts = 20
)

// shareTotalsLock returns the condition in dialect.addTotals that takes the advisory lock, and limits later waits.
func shareTotalsLock() string {
	from := fmt.Sprintf(`FROM pg_advisory_xact_lock_shared(%d, 0)`, lockClassTotals)
	return lockTimeoutCondition(backgroundLockTimeout, from)
}

// lockTotals takes the advisory lock of the totals ahead of adding to them. On SQLite it does nothing. A transaction
// that will need the lock exclusively must ask for that now, since two that have shared it would deadlock.
func lockTotals(ctx context.Context, tx transaction, isExclusive bool) error {
	if !tx.dialect.hasRowLocks {
		return nil
	}
	statement := `SELECT pg_advisory_xact_lock_shared($1, 0)`
	if isExclusive {
		statement = `SELECT pg_advisory_xact_lock($1, 0)`
	}
	_, err := tx.ExecContext(ctx, statement, lockClassTotals)
	return err
}

// noteLockedTotals makes Record check for locked totals during the next lockCheckPeriod.
func (s *ClickStore) noteLockedTotals() { s.lockedTotalsAt.Store(new(time.Now())) }

func (s *ClickStore) expectsLockedTotals() bool {
	at := s.lockedTotalsAt.Load()
	return at != nil && time.Since(*at) < lockCheckPeriod
}

// AddDeferredTotals adds some of the deferred clicks to the totals whose rows are no longer locked, and reports whether
// there may be more that it can add.
func (s *ClickStore) AddDeferredTotals(ctx context.Context) (more bool, err error) {
	if !s.dialect.hasRowLocks {
		return false, nil
	}
	found, err := scanValue[bool](s.clicks.QueryRowContext(ctx, `SELECT MAX(id) IS NOT NULL FROM deferred_totals`))
	if err != nil || !found {
		return false, wrap("read deferred totals", err)
	}

	err = s.transactInBackground(ctx, func(tx transaction) error {
		// Clicks that must wait longer are appended again, so they do not keep the rest from being taken.
		taken, err := collect(ctx, tx, scanTotalIncrement, `
			DELETE FROM deferred_totals WHERE id = ANY (ARRAY(
				SELECT id FROM deferred_totals ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED))
			RETURNING link_id, clicks, bots, first_clicked_at, last_clicked_at`, maxDeferredRows)
		if err != nil {
			return err
		}
		sums := mergeIncrements(taken)
		deferred, err := s.addOrDeferTotals(ctx, tx, sums)
		more = len(taken) == maxDeferredRows && deferred < len(sums)
		return err
	})
	return more, wrap("add deferred totals", err)
}

func scanTotalIncrement(row scanner) (totalIncrement, error) {
	var increment totalIncrement
	err := row.Scan(&increment.linkID, &increment.clicks, &increment.bots,
		&increment.people.First, &increment.people.Last)
	return increment, err
}

// addOrDeferTotals adds the increments whose rows no other program has locked, defers the others, and returns how many
// it deferred. There must be at most one increment for each link.
func (s *ClickStore) addOrDeferTotals(ctx context.Context, tx transaction, increments []totalIncrement) (int, error) {
	if len(increments) == 0 {
		return 0, nil
	}
	if err := lockTotals(ctx, tx, true); err != nil {
		return 0, err
	}
	acquired, err := tryLockTotals(ctx, tx, increments)
	if err != nil {
		return 0, err
	}

	var unlocked, missing, blocked []totalIncrement
	for _, increment := range increments {
		switch isAcquired, exists := acquired[increment.linkID]; {
		case !exists:
			missing = append(missing, increment)
		case isAcquired:
			unlocked = append(unlocked, increment)
		default:
			blocked = append(blocked, increment)
		}
	}
	if err := addTotals(ctx, tx, unlocked); err != nil {
		return 0, err
	}
	notInserted, err := tryInsertTotals(ctx, tx, missing)
	if err != nil {
		return 0, err
	}
	blocked = append(blocked, notInserted...)

	if len(blocked) > 0 {
		s.noteLockedTotals()
	}
	_, err = tx.execEach(ctx, `
		INSERT INTO deferred_totals (link_id, clicks, bots, first_clicked_at, last_clicked_at)
		SELECT * FROM `+postgresIncrements, postgresTotalsArgs(blocked))
	return len(blocked), err
}

// tryLockTotals returns, for each of the links that has a row in link_totals, whether it could lock that row.
func tryLockTotals(ctx context.Context, tx transaction, increments []totalIncrement) (map[int64]bool, error) {
	ids := make([]int64, len(increments))
	for i, increment := range increments {
		ids[i] = increment.linkID
	}
	acquired := make(map[int64]bool, len(ids))
	addRow := func(row scanner) error {
		var (
			id         int64
			isAcquired bool
		)
		if err := row.Scan(&id, &isAcquired); err != nil {
			return err
		}
		acquired[id] = isAcquired
		return nil
	}
	err := each(ctx, tx, addRow, `
		SELECT t.link_id, EXISTS (SELECT FROM link_totals WHERE link_id = t.link_id FOR NO KEY UPDATE SKIP LOCKED)
		FROM link_totals t WHERE t.link_id `+tx.dialect.inIntegerArray, jsonArray(ids))
	return acquired, err
}

// tryInsertTotals adds the increments of links that have no total yet, and returns those that it could not add.
//
// Another session may have inserted such a total without committing it. No query can see that row, so the increments
// are halved until the one that times out stands alone.
func tryInsertTotals(ctx context.Context, tx transaction, increments []totalIncrement) ([]totalIncrement, error) {
	if len(increments) == 0 {
		return nil, nil
	}
	var blocked []totalIncrement
	groups := [][]totalIncrement{increments}
	for timeouts := 0; len(groups) > 0 && timeouts < maxInsertTimeouts; {
		group := groups[0]
		groups = groups[1:]
		if _, err := tx.ExecContext(ctx, `SAVEPOINT new_totals`); err != nil {
			return nil, err
		}
		err := addTotals(ctx, tx, group)
		if err == nil {
			continue
		}
		if !isLockTimeout(err) {
			return nil, err
		}

		timeouts++
		if _, err := tx.ExecContext(ctx, `ROLLBACK TO new_totals`); err != nil {
			return nil, err
		}
		if len(group) == 1 {
			blocked = append(blocked, group...)
		} else {
			groups = append(groups, group[:len(group)/2], group[len(group)/2:])
		}
	}
	return append(blocked, slices.Concat(groups...)...), nil
}
