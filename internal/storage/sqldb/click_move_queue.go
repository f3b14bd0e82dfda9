package sqldb

import (
	"context"
	"maps"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
)

// These bound one transaction of transferRollups.
const (
	maxTransferRows    = 1000
	maxTransferPeriods = 16
	maxTransferBytes   = 1 << 20
)

// inTransferOrder sorts moved_tallies. The newest periods come first, since most queries read those. Within a period,
// the rows keep the order of their moves, so an owner gets a link's clicks before they are taken away again.
const inTransferOrder = ` ORDER BY retry_at, start DESC, id`

// movedRollup is a row of moved_tallies.
type movedRollup struct {
	linkID       int64
	from, to     int64 // Either may be auth.NoOwner, who has no rollups.
	start, span  int64
	wasPostponed bool
	aggregate    []byte
}

// movedEntry returns the row that moves the entry of a link.
func movedEntry(entry click.Entry, from, to int64) movedRollup {
	return movedRollup{
		linkID: int64(entry.Subject), from: from, to: to,
		start: entry.Hour, span: click.HourSeconds, aggregate: entry.Aggregate,
	}
}

// queueMovedRollups adds rows to moved_tallies. Unless delay is 0, they count as postponed.
func queueMovedRollups(ctx context.Context, tx transaction, rollups []movedRollup, delay time.Duration) error {
	retryAt := `0`
	if delay > 0 {
		retryAt = tx.dialect.nowMillis
	}
	argSets := make([][]any, len(rollups))
	for i, r := range rollups {
		argSets[i] = []any{r.linkID, r.from, r.to, r.start, r.span, r.aggregate, delay.Milliseconds()}
	}
	_, err := tx.execEach(ctx, `
		INSERT INTO moved_tallies (link_id, from_owner, to_owner, start, span, tally, retry_at)
		VALUES ($1, $2, $3, $4, $5, $6, `+retryAt+` + $7)`, argSets)
	return err
}

// transferRollups moves some rows of moved_tallies between the rollups of owners, and reports whether it has found any.
func (s *RollupStore) transferRollups(ctx context.Context, scope linkScope) (found bool, err error) {
	isDue := scope.condition() + ` AND retry_at <= ` + s.dialect.nowMillis
	found, err = scanValue[bool](s.reads.QueryRowContext(ctx,
		`SELECT EXISTS (SELECT 1 FROM moved_tallies WHERE `+isDue+`)`, int64(scope)))
	if err != nil || !found {
		return false, wrap("look for the clicks of moved links", err)
	}
	err = s.transactInBackground(ctx, func(tx transaction) error {
		if err := awaitAdvisoryLock(ctx, tx, lockClassMovedRollups, 0); err != nil {
			return err
		}
		ids, err := chooseMovedRollups(ctx, tx, isDue, scope)
		if err != nil || len(ids) == 0 {
			return err
		}
		return transferChosenRollups(ctx, tx, ids)
	})
	return true, wrap("transfer the clicks of moved links", err)
}

// chooseMovedRollups returns the IDs of the first rows that meet a condition, as many as one transaction should take.
func chooseMovedRollups(ctx context.Context, tx transaction, condition string, scope linkScope) ([]int64, error) {
	var (
		ids        []int64
		totalBytes int
	)
	starts := map[int64]bool{}
	add := func(row scanner) error {
		var (
			id, start int64
			size      int
		)
		if err := row.Scan(&id, &start, &size); err != nil {
			return err
		}
		starts[start] = true
		if len(starts) <= maxTransferPeriods && totalBytes < maxTransferBytes {
			ids = append(ids, id)
			totalBytes += size
		}
		return nil
	}
	err := each(ctx, tx, add,
		`SELECT id, start, length(tally) FROM moved_tallies WHERE `+condition+inTransferOrder+` LIMIT $2`,
		int64(scope), maxTransferRows)
	return ids, err
}

// transferChosenRollups deletes the rows in the transaction that applies them.
func transferChosenRollups(ctx context.Context, tx transaction, ids []int64) error {
	scanRollup := func(row scanner) (r movedRollup, err error) {
		err = row.Scan(&r.linkID, &r.from, &r.to, &r.start, &r.span, &r.wasPostponed, &r.aggregate)
		return r, err
	}
	chosen := ` FROM moved_tallies WHERE id ` + tx.dialect.inIntegerArray
	rollups, err := collect(ctx, tx, scanRollup,
		`SELECT link_id, from_owner, to_owner, start, span, retry_at > 0, tally`+chosen+inTransferOrder, jsonArray(ids))
	if err != nil {
		return err
	}
	hasBacklog, err := lockOwners(ctx, tx, rollups)
	if err != nil || hasBacklog {
		return err
	}

	t := transfer{tx: tx, edited: map[int64]*editedRollup{}}
	for _, rollup := range rollups {
		if err := t.apply(ctx, rollup); err != nil {
			return err
		}
	}
	if err := t.save(ctx); err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `DELETE`+chosen, jsonArray(ids)); err != nil {
		return err
	}
	return queueMovedRollups(ctx, tx, t.postponed, subtractionDelay)
}

// lockOwners locks the shards of the rollups' owners in ascending order, and rolls them up, since the clicks may still
// be pending there. If one has a backlog, it only shortens that.
func lockOwners(ctx context.Context, tx transaction, rollups []movedRollup) (hasBacklog bool, err error) {
	shards := map[int]bool{}
	for _, rollup := range rollups {
		for _, owner := range []int64{rollup.from, rollup.to} {
			if owner != auth.NoOwner {
				shards[click.OfOwner(owner).Shard()] = true
			}
		}
	}
	for _, shard := range slices.Sorted(maps.Keys(shards)) {
		if err := awaitAdvisoryLock(ctx, tx, lockClassShard, shard); err != nil {
			return false, err
		}
		hasBacklog, err = rollUpLockedShard(ctx, tx, shard, false)
		if err != nil || hasBacklog {
			return hasBacklog, err
		}
	}
	return false, nil
}

// transfer holds the state of one call of transferChosenRollups. It keeps the owners' rollups of one period in memory.
type transfer struct {
	tx          transaction
	start, span int64
	edited      map[int64]*editedRollup // by owner
	postponed   []movedRollup
}

func (t *transfer) apply(ctx context.Context, moved movedRollup) error {
	if moved.start != t.start || moved.span != t.span {
		if err := t.save(ctx); err != nil {
			return err
		}
		t.start = moved.start
		t.span = moved.span
	}
	if err := t.subtract(ctx, moved); err != nil || moved.to == auth.NoOwner {
		return err
	}
	overview, err := t.edit(ctx, moved.to)
	if err != nil {
		return err
	}
	return overview.AddLink(moved.linkID, moved.aggregate)
}

// subtract takes the clicks from the former owner. If some are missing there, it postpones that as an erasure does.
func (t *transfer) subtract(ctx context.Context, moved movedRollup) error {
	if moved.from == auth.NoOwner {
		return nil
	}
	var clicks click.Aggregate
	if err := clicks.Add(moved.aggregate); err != nil {
		return err
	}
	overview, err := t.edit(ctx, moved.from)
	if err != nil {
		return err
	}
	if moved.wasPostponed || overview.Includes(moved.linkID, &clicks) {
		overview.Subtract(moved.linkID, &clicks)
		return nil
	}
	moved.to = auth.NoOwner // The new owner gets the clicks now.
	t.postponed = append(t.postponed, moved)
	return nil
}

func (t *transfer) edit(ctx context.Context, owner int64) (overview *editedRollup, err error) {
	if t.edited[owner] == nil {
		key := rollupKey{subject: click.OfOwner(owner), start: t.start, span: t.span}
		t.edited[owner], err = editRollup(ctx, t.tx, key)
	}
	return t.edited[owner], err
}

func (t *transfer) save(ctx context.Context) error {
	for _, overview := range t.edited {
		if err := overview.save(ctx, t.tx); err != nil {
			return err
		}
	}
	clear(t.edited)
	return nil
}
