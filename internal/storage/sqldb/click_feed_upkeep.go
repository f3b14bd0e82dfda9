package sqldb

import (
	"context"
	"slices"

	"atajo/internal/core/click"
)

// FeedStatus describes the blocks that are no longer pending, and that only the click feed still needs.
type FeedStatus struct {
	Bytes int64
	// HasBlocks is true if there are any. The next two fields are about the oldest, in Unix seconds.
	HasBlocks                    bool
	OldestRecordedAt, OldestLast int64
	// PurgeSeq is the last tombstone that PurgeFeed can apply and has not, or 0.
	PurgeSeq int64
}

// FeedStatus returns the state of the click feed.
func (s *ClickLogStore) FeedStatus(ctx context.Context) (FeedStatus, error) {
	var f FeedStatus
	err := s.reads.QueryRowContext(ctx, `
		SELECT l.feed_bytes, b.seq IS NOT NULL, COALESCE(b.recorded_at, 0) / 1000, COALESCE(b.last_at, 0),
			(SELECT COALESCE(MAX(t.seq), 0) FROM click_tombstones t WHERE t.seq > l.purged_seq
				AND t.seq <= COALESCE((SELECT MIN(seq) FROM click_blocks WHERE seq > l.done_seq), l.last_seq))
		FROM click_log l
			LEFT JOIN click_blocks b ON b.seq = (SELECT MIN(seq) FROM click_blocks) AND b.seq <= l.done_seq`).
		Scan(&f.Bytes, &f.HasBlocks, &f.OldestRecordedAt, &f.OldestLast, &f.PurgeSeq)
	return f, wrap("read the state of the click feed", err)
}

// FeedBounds says which blocks the click feed keeps. The times are Unix seconds.
type FeedBounds struct {
	RecordedFrom int64
	// ClickedFrom lets a block go early if all of its clicks are older.
	ClickedFrom int64
	MaxBytes    int64
}

// Excludes reports whether the feed's oldest block is to go.
func (b FeedBounds) Excludes(f FeedStatus) bool {
	return f.HasBlocks && (f.OldestRecordedAt < b.RecordedFrom || f.OldestLast < b.ClickedFrom || f.Bytes > b.MaxBytes)
}

// TrimFeed deletes some of the oldest blocks that are beyond the bounds and not pending, and reports whether there may
// be more.
func (s *ClickLogStore) TrimFeed(ctx context.Context, bounds FeedBounds) (more bool, err error) {
	err = s.transactInBackground(ctx, func(tx transaction) error {
		last, err := findLastToTrim(ctx, tx, bounds)
		more = last.Seq != 0
		if err != nil || !more {
			return err
		}
		sizes, err := collect(ctx, tx, scanValue[int64],
			`DELETE FROM click_blocks WHERE seq <= $1 RETURNING bytes`, last.Seq)
		if err != nil {
			return err
		}
		var bytes int64
		for _, size := range sizes {
			bytes += size
		}
		return updateOneRow(ctx, tx, `
			UPDATE click_log SET trimmed_seq = $1, trimmed_nonce = $2,
				feed_bytes = CASE WHEN done_seq = $1 THEN 0 ELSE feed_bytes - $3 END
			WHERE trimmed_seq < $1 AND `+tx.dialect.unlimitedLockWait, last.Seq, last.Nonce, bytes)
	})
	return more, wrap("trim the click feed", err)
}

// findLastToTrim returns the end of what one transaction is to delete, or zero.
func findLastToTrim(ctx context.Context, tx transaction, bounds FeedBounds) (last FeedPosition, err error) {
	var (
		trimmedBytes int64
		isDone       bool
	)
	visit := func(row scanner) error {
		var (
			end   FeedPosition
			bytes int64
		)
		status := FeedStatus{HasBlocks: true}
		err := row.Scan(&end.Seq, &end.Nonce, &bytes, &status.OldestRecordedAt, &status.OldestLast, &status.Bytes)
		status.Bytes -= trimmedBytes
		isDone = isDone || trimmedBytes >= maxTransactionBytes || !bounds.Excludes(status)
		if !isDone {
			last = end
			trimmedBytes += bytes
		}
		return err
	}
	err = each(ctx, tx, visit, `
		SELECT seq, nonce, bytes, recorded_at / 1000, last_at, (SELECT feed_bytes FROM click_log) FROM click_blocks
		WHERE seq <= (SELECT done_seq FROM click_log) ORDER BY seq LIMIT $1`, maxFeedBlocks)
	return last, err
}

// FeedPurge is a pass through the click feed that removes erased clicks.
type FeedPurge struct {
	lastSeq    int64 // of the tombstones that it applies
	tombstones Tombstones
	nextSeq    int64 // of the block that it goes on with
}

// BeginFeedPurge returns a pass that applies the tombstones up to a FeedStatus.PurgeSeq.
func (s *ClickLogStore) BeginFeedPurge(ctx context.Context, lastSeq int64) (*FeedPurge, error) {
	tombstones, err := readTombstones(ctx, s.lists, `seq <= $1`, lastSeq)
	if err != nil {
		return nil, err
	}
	return &FeedPurge{lastSeq: lastSeq, tombstones: tombstones}, nil
}

// PurgeFeed goes on with a pass for a few megabytes, and reports whether it has more to do. After an error the call
// may be repeated.
func (s *ClickLogStore) PurgeFeed(ctx context.Context, purge *FeedPurge) (more bool, err error) {
	blocks, err := listFeedBlocks(ctx, s.reads, purge.nextSeq)
	if err != nil {
		return true, wrap("list the blocks of the click feed", err)
	}
	blocks = slices.DeleteFunc(blocks, func(b feedBlock) bool { return b.isTrimmed || b.end.Seq > purge.lastSeq })
	if len(blocks) == 0 {
		err := s.transactInBackground(ctx, func(tx transaction) error {
			_, err := tx.ExecContext(ctx,
				`UPDATE click_log SET purged_seq = $1 WHERE purged_seq < $1 AND `+tx.dialect.unlimitedLockWait,
				purge.lastSeq)
			return err
		})
		return err != nil, wrap("finish purging the click feed", err)
	}

	count, _ := countUpTo(blocks, maxPartBytes)
	blocks = blocks[:count]
	if err := s.purgeBlocks(ctx, blocks, purge.tombstones); err != nil {
		return true, wrap("purge the click feed", err)
	}
	purge.nextSeq = blocks[count-1].end.Seq + 1
	return true, nil
}

func (s *ClickLogStore) purgeBlocks(ctx context.Context, blocks []feedBlock, tombstones Tombstones) error {
	stored, err := readFeedBlocks(ctx, s.engine, blocks)
	if err != nil {
		return err
	}
	var (
		argSets    [][]any
		freedBytes int64
	)
	for i, block := range stored {
		isErased := tombstones.ErasedFrom(blocks[i].end.Seq)
		if block.Block == nil || !block.HasLink(isErased) {
			continue
		}
		rest := block.Without(isErased)
		firstLinks, firstBytes := encodeLinkIDs(slices.DeleteFunc(block.firstLinks, isErased))
		bytes := int64(len(rest.Data) + firstBytes + rowOverheadBytes)
		freedBytes += blocks[i].bytes - bytes
		data := append([]byte{}, rest.Data...) // Nil would be NULL.
		argSets = append(argSets, []any{blocks[i].end.Seq, blocks[i].clicks, rest.Clicks, bytes, firstLinks, data})
	}
	if len(argSets) == 0 {
		return nil
	}

	return s.transact(ctx, s.clicks, func(tx transaction) error {
		// The number of clicks shows whether another process has purged the block meanwhile.
		changed, err := tx.execEach(ctx, `
			UPDATE click_blocks SET clicks = $3, bytes = $4, first_links = $5, block = $6
			WHERE seq = $1 AND clicks = $2`, argSets)
		if err != nil {
			return err
		}
		if slices.Contains(changed, 0) {
			return ErrLogChanged
		}
		return updateOneRow(ctx, tx,
			`UPDATE click_log SET feed_bytes = feed_bytes - $1 WHERE `+tx.dialect.unlimitedLockWait, freedBytes)
	})
}

// storedBlock is the content of a row of click_blocks.
type storedBlock struct {
	*click.Block // nil if all clicks are erased
	firstLinks   []int64
}

// readFeedBlocks returns the content of each of some blocks. It returns ErrLogChanged if one has left the feed.
func readFeedBlocks(ctx context.Context, e *engine, blocks []feedBlock) ([]storedBlock, error) {
	seqs := make([]int64, len(blocks))
	for i, block := range blocks {
		seqs[i] = block.end.Seq
	}
	stored, err := collect(ctx, e.reads, scanStoredBlock,
		`SELECT first_links, block FROM click_blocks WHERE seq `+e.dialect.inIntegerArray+` ORDER BY seq`,
		jsonArray(seqs))
	if err == nil && len(stored) != len(blocks) {
		return nil, ErrLogChanged
	}
	return stored, err
}

func scanStoredBlock(row scanner) (block storedBlock, err error) {
	var firstLinks, data []byte
	if err := row.Scan(&firstLinks, &data); err != nil || len(data) == 0 {
		return block, err
	}
	block.firstLinks, err = decodeLinkIDs(firstLinks)
	if err != nil {
		return block, err
	}
	block.Block, err = click.DecodeBlock(data)
	return block, err
}
