package sqldb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
)

const blockedURLColumns = `id, url, block, created_at`

// BlockedURL is an address to which no link may lead, nor to anything below it.
type BlockedURL struct {
	ID        int64
	URL       string // as it was first given
	Block     link.Block
	CreatedAt time.Time
}

func scanBlockedURL(row scanner) (BlockedURL, error) {
	var (
		b         BlockedURL
		createdAt sql.NullInt64
	)
	err := row.Scan(&b.ID, &b.URL, &b.Block, &createdAt)
	b.CreatedAt = timeFromMillis(createdAt)
	return b, err
}

// hashOfBlock returns the value of blocked_urls.block_hash.
func hashOfBlock(block link.Block) string {
	sum := sha256.Sum256([]byte(block))
	return hex.EncodeToString(sum[:])
}

// ListURLs returns up to limit blocked URLs whose IDs are below the given one, newest first. An ID of 0 sets no bound.
func (s *BlockStore) ListURLs(ctx context.Context, belowID int64, limit int) ([]BlockedURL, error) {
	return s.listURLs(ctx, descending, belowID, limit)
}

// ListURLsBefore returns the blocked URLs whose IDs are above the given one, oldest first.
func (s *BlockStore) ListURLsBefore(ctx context.Context, aboveID int64, limit int) ([]BlockedURL, error) {
	return s.listURLs(ctx, ascending, aboveID, limit)
}

func (s *BlockStore) listURLs(ctx context.Context, d direction, fromID int64, limit int) ([]BlockedURL, error) {
	w := &where{}
	if fromID != 0 {
		w.add(`id `+d.after()+` %s`, fromID)
	}
	query := `SELECT ` + blockedURLColumns + ` FROM blocked_urls WHERE ` + w.String() +
		` ORDER BY id` + d.keyword() + ` LIMIT ` + w.bind(limit)
	urls, err := collect(ctx, s.reads, scanBlockedURL, query, w.args...)
	return urls, wrap("list blocked URLs", err)
}

// AddURL blocks a URL, given together with its block. If that block exists, it returns the existing entry.
func (s *BlockStore) AddURL(ctx context.Context, by audit.Actor, url string, block link.Block) (BlockedURL, error) {
	var blocked BlockedURL
	err := s.withFeedLock(ctx, retryKey{operation: "block URL", name: string(block)}, func(tx *changeTx) (err error) {
		blocked, err = addBlockedURL(ctx, tx, by, url, block)
		return err
	})
	return blocked, wrap("block URL", err)
}

// AddURLs is AddURL for many URLs in one transaction. It reads only their URL and Block.
func (s *BlockStore) AddURLs(ctx context.Context, by audit.Actor, urls []BlockedURL) error {
	err := s.withFeedLock(ctx, retryKey{operation: "block URLs"}, func(tx *changeTx) error {
		return addBlockedURLs(ctx, tx, by, urls)
	})
	return wrap("block URLs", err)
}

func addBlockedURL(
	ctx context.Context, tx *changeTx, by audit.Actor, url string, block link.Block,
) (BlockedURL, error) {
	if err := addBlockedURLs(ctx, tx, by, []BlockedURL{{URL: url, Block: block}}); err != nil {
		return BlockedURL{}, err
	}
	query := `SELECT ` + blockedURLColumns + ` FROM blocked_urls WHERE block_hash = $1`
	return scanBlockedURL(tx.QueryRowContext(ctx, query, hashOfBlock(block)))
}

func addBlockedURLs(ctx context.Context, tx *changeTx, by audit.Actor, urls []BlockedURL) error {
	// The ID comes from the clock, so that a repeated DELETE cannot lift a later block that has taken the same one.
	now := time.Now().UnixMilli()
	argSets := make([][]any, len(urls))
	for i, u := range urls {
		argSets[i] = []any{now, hashOfBlock(u.Block), string(u.Block), u.URL}
	}
	added, err := tx.execEach(ctx, `
		INSERT INTO blocked_urls (id, created_at, block_hash, block, url)
		VALUES (`+tx.dialect.greatest+`($1, COALESCE((SELECT MAX(id) + 1 FROM blocked_urls), 0)), $1, $2, $3, $4)
		ON CONFLICT (block_hash) DO NOTHING`, argSets)
	if err != nil {
		return err
	}

	var events []audit.Event
	for i, u := range urls {
		if added[i] > 0 {
			tx.changedPolicy.Blocks = append(tx.changedPolicy.Blocks, u.Block)
			events = append(events, blockedURLEvent(by, audit.BlockCreated, u.Block))
		}
	}
	return appendEvents(ctx, tx.transaction, events...)
}

// RemoveURL unblocks a URL, and returns its entry. If there is none, the error has errs.KindNotFound.
func (s *BlockStore) RemoveURL(ctx context.Context, by audit.Actor, id int64) (BlockedURL, error) {
	var blocked BlockedURL
	err := s.withFeedLock(ctx, retryKey{operation: "unblock URL", id: id}, func(tx *changeTx) (err error) {
		row := tx.QueryRowContext(ctx, `DELETE FROM blocked_urls WHERE id = $1 RETURNING `+blockedURLColumns, id)
		blocked, err = scanBlockedURL(row)
		if errors.Is(err, sql.ErrNoRows) {
			return errs.NotFound("there is no blocked URL with the ID %d", id)
		}
		if err != nil {
			return err
		}
		tx.changedPolicy.Blocks = []link.Block{blocked.Block}
		return appendEvents(ctx, tx.transaction, blockedURLEvent(by, audit.BlockDeleted, blocked.Block))
	})
	return blocked, wrap("unblock URL", err)
}

// blockedURLEvent names only the start of a very long block.
func blockedURLEvent(by audit.Actor, action audit.Action, block link.Block) audit.Event {
	return audit.Event{Actor: by, Action: action, Subject: fmt.Sprintf("%.500s", block)}
}
