package sqldb

import (
	"context"
	"database/sql"
	"iter"
	"strings"
	"time"

	"atajo/internal/core/link"
)

// BlockEntry is a single block, or an entry of a blocklist.
type BlockEntry struct {
	Block link.Block
	List  string // empty for a single block
	URLID int64  // the ID of a single blocked URL, and otherwise 0
	// CreatedAt is when a single block was made, or when the list last changed.
	CreatedAt time.Time
}

// EachEntry visits all blocks, those of the blocklists included, in no particular order. The Block of an entry keeps
// its whole shard in memory.
func (s *BlockStore) EachEntry(ctx context.Context, visit func(BlockEntry)) error {
	err := each(ctx, s.reads, func(row scanner) error {
		var (
			entry     BlockEntry
			text      string
			createdAt sql.NullInt64
		)
		if err := row.Scan(&text, &entry.List, &entry.URLID, &createdAt); err != nil {
			return err
		}
		entry.CreatedAt = timeFromMillis(createdAt)
		for block := range blocksInShard(text) {
			entry.Block = block
			visit(entry)
		}
		return nil
	}, `
		SELECT host, '', 0, created_at FROM blocked_hosts
		UNION ALL SELECT block, '', id, created_at FROM blocked_urls
		UNION ALL SELECT s.blocks, l.name, 0, l.changed_at
			FROM blocklist_shards s JOIN blocklists l ON l.id = s.list_id`)
	return wrap("read blocks", err)
}

// EachEntry visits the blocks of a list, which all come from one upload. It stops at the first error. visit may be
// slow, because it runs after the list has been read.
func (s *BlocklistStore) EachEntry(ctx context.Context, name string, visit func(link.Block) error) error {
	shards, err := collect(ctx, s.reads, scanValue[string], `
		SELECT blocks FROM blocklist_shards WHERE list_id = (SELECT id FROM blocklists WHERE name = $1)
		ORDER BY shard`, name)
	if err != nil {
		return wrap("read blocklist", err)
	}
	for _, text := range shards {
		for block := range blocksInShard(text) {
			if err := visit(block); err != nil {
				return err
			}
		}
	}
	return nil
}

// blocksInShard yields the blocks in a value of blocklist_shards.blocks.
func blocksInShard(text string) iter.Seq[link.Block] {
	return func(yield func(link.Block) bool) {
		for line := range strings.Lines(text) {
			if !yield(link.Block(strings.TrimSuffix(line, "\n"))) {
				return
			}
		}
	}
}
