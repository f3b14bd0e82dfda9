package sqldb

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"time"

	"atajo/internal/core/click"
)

// The ledger is the click_batches table. It lists the IDs of the batches that have been counted, so that a batch that
// is delivered twice counts once.
//
// When old entries are pruned, the pruned_batches table keeps the newest pruned ID of each producer. A producer is one
// run of a node, and its IDs rise with time. So a batch with a higher ID is new, however long it has waited in a spool.
// One with a lower ID may be a duplicate, and is not counted. No clock has a say in that.
//
// A batch that was too large for Kafka arrives in parts, which name their parents. It may also arrive whole, or split
// in another way. Whichever comes first decides. A whole batch gets an ordinary entry, which makes its parts
// duplicates. A part gives each of its parents an entry that is marked as split. A batch that finds its own entry so
// marked is split here too, and only its missing parts count.

// LedgerRetention is the minimum time for which the ledger keeps the ID of a batch.
const LedgerRetention = 14 * 24 * time.Hour

// ledgerClaim is one step in adding a batch to the ledger: the entry for one of its parents, or for itself.
type ledgerClaim struct {
	batch *click.Batch
	// depth is an index in batch.Parents, or their number for the batch itself.
	depth int
	// source is the batch that was delivered. It differs from batch only if that was split from it here.
	source *click.Batch
}

func (c ledgerClaim) isForParent() bool { return c.depth < len(c.batch.Parents) }

func (c ledgerClaim) id() []byte {
	if c.isForParent() {
		return c.batch.Parents[c.depth][:]
	}
	return c.batch.ID[:]
}

// next returns the claims that follow once the entry for c is known to be split.
func (c ledgerClaim) next() []ledgerClaim {
	if c.isForParent() {
		return []ledgerClaim{{batch: c.batch, depth: c.depth + 1, source: c.source}}
	}
	halves, ok := c.batch.Split()
	if !ok {
		return nil
	}
	return []ledgerClaim{
		{batch: halves[0], depth: c.depth + 1, source: c.source},
		{batch: halves[1], depth: c.depth + 1, source: c.source},
	}
}

// addToLedger adds batches to the ledger. It returns as fresh the batches, or parts of them, that have never been
// counted, and as tooOld those that may have been counted before their entries were pruned. Batches that the ledger
// already lists are in neither.
func addToLedger(
	ctx context.Context, tx transaction, batches []*click.Batch,
) (fresh, tooOld []*click.Batch, err error) {
	claims := make([]ledgerClaim, len(batches))
	for i, batch := range batches {
		claims[i] = ledgerClaim{batch: batch, source: batch}
	}
	// Entries are locked in order of depth and then of ID, so that concurrent calls cannot deadlock.
	update := ledgerUpdate{tx: tx}
	for len(claims) > 0 {
		slices.SortStableFunc(claims, func(a, b ledgerClaim) int { return bytes.Compare(a.id(), b.id()) })
		claims, err = update.apply(ctx, claims)
		if err != nil {
			return nil, nil, err
		}
	}
	return update.fresh, update.tooOld, nil
}

// ledgerUpdate holds the state of one call of addToLedger.
type ledgerUpdate struct {
	tx            transaction
	fresh, tooOld []*click.Batch
}

// apply inserts the entries for claims of one depth, and returns the claims of the next.
func (u *ledgerUpdate) apply(ctx context.Context, claims []ledgerClaim) (next []ledgerClaim, err error) {
	argSets := make([][]any, len(claims))
	for i, claim := range claims {
		argSets[i] = []any{claim.id(), claim.batch.Producer, claim.isForParent()}
	}
	inserted, err := u.tx.execEach(ctx, `
		INSERT INTO click_batches (id, producer, is_split, recorded_at) VALUES ($1, $2, $3, `+u.tx.dialect.nowMillis+`)
		ON CONFLICT DO NOTHING`, argSets)
	if err != nil {
		return nil, err
	}
	// This must follow the insert. In the other order, a batch's entry could be pruned between the two.
	states, err := readLedgerStates(ctx, u.tx, claims)
	if err != nil {
		return nil, err
	}

	for i, claim := range claims {
		isNew := inserted[i] > 0
		switch {
		case !isNew && !states[i].isSplit:
			// It was counted whole.
		case states[i].mayHaveBeenPruned:
			if !slices.Contains(u.tooOld, claim.source) {
				u.tooOld = append(u.tooOld, claim.source)
			}
		case states[i].isSplit:
			next = append(next, claim.next()...)
		default:
			u.fresh = append(u.fresh, claim.batch)
		}
	}
	return next, nil
}

// ledgerState is what the ledger says about the ID of a claim.
type ledgerState struct {
	isSplit           bool
	mayHaveBeenPruned bool
}

func readLedgerStates(ctx context.Context, tx transaction, claims []ledgerClaim) ([]ledgerState, error) {
	argSets := make([][]any, len(claims))
	for i, claim := range claims {
		argSets[i] = []any{claim.id(), claim.batch.Producer}
	}
	states := make([]ledgerState, len(claims))
	readState := func(i int, row scanner) error {
		return row.Scan(&states[i].isSplit, &states[i].mayHaveBeenPruned)
	}
	err := tx.queryEach(ctx, `
		SELECT EXISTS (SELECT 1 FROM click_batches WHERE id = $1 AND is_split),
			EXISTS (SELECT 1 FROM pruned_batches WHERE producer = $2 AND newest_id >= $1)`, argSets, readState)
	return states, err
}

// PruneLedger deletes some entries of batches that were both closed and recorded before the given time, and reports
// whether there may be more.
//
// An old batch that was recorded only recently keeps its entry. Kafka may have reordered it with earlier batches of its
// producer, and pruning it while those are still on their way would make them count as too old.
func (s *ClickStore) PruneLedger(ctx context.Context, before time.Time) (more bool, err error) {
	prune := func(tx transaction) error {
		newestIDs, deleted, err := deleteLedgerEntries(ctx, tx, before)
		if err != nil {
			return err
		}
		more = deleted == maxPruneRows

		// The rows are locked in order of producer, so that two nodes that prune at once cannot deadlock.
		var argSets [][]any
		for _, producer := range slices.Sorted(maps.Keys(newestIDs)) {
			argSets = append(argSets, []any{producer, newestIDs[producer]})
		}
		_, err = tx.execEach(ctx, `
			INSERT INTO pruned_batches (producer, newest_id) `+s.dialect.oneRow(`$1, $2`)+`
			ON CONFLICT (producer) DO UPDATE SET newest_id = excluded.newest_id
			WHERE pruned_batches.newest_id < excluded.newest_id`, argSets)
		return err
	}
	err = s.retryWhileLocked(ctx, retryKey{operation: "prune ledger"}, func() error {
		return s.transactInBackground(ctx, prune)
	})
	return more, wrap("prune ledger", err)
}

// deleteLedgerEntries deletes up to maxPruneRows old entries. It returns the newest deleted batch ID of each producer,
// and the number of deleted entries.
func deleteLedgerEntries(
	ctx context.Context, tx transaction, before time.Time,
) (newestIDs map[int64][]byte, deleted int, err error) {
	newestIDs = map[int64][]byte{}
	noteEntry := func(row scanner) error {
		var (
			producer int64
			id       []byte
		)
		if err := row.Scan(&producer, &id); err != nil {
			return err
		}
		if bytes.Compare(id, newestIDs[producer]) > 0 {
			newestIDs[producer] = id
		}
		deleted++
		return nil
	}
	// A batch's ID begins with the time at which the batch was closed.
	firstKeptID := click.FirstBatchID(before)
	err = each(ctx, tx, noteEntry, `
		DELETE FROM click_batches WHERE id IN (
			SELECT id FROM click_batches WHERE id < $1 AND recorded_at < $2
			ORDER BY id LIMIT $3`+tx.dialect.skipLocked+`)
		RETURNING producer, id`,
		firstKeptID[:], before.UnixMilli(), maxPruneRows)
	return newestIDs, deleted, err
}
