package sqldb

import (
	"context"
	"errors"
	"slices"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
)

// The click feed is click_blocks in order of seq, and each block in order of click ID. A block stays for some days
// after it has been compacted or shipped (click_feed_upkeep.go). Blocks leave only from the start of the feed, and one
// whose clicks are all erased keeps its row. So a position is valid exactly if its block is there, or was the last to
// leave. After a restore, a position beyond the backup names no block.

const (
	// maxFeedBlocks and maxFeedBytes bound what one page goes through, however few clicks match.
	maxFeedBlocks = 500
	maxFeedBytes  = 4 << 20
	// minFeedReadBytes is about how much a page reads at first. Each further statement reads twice as much.
	minFeedReadBytes = 32 << 10
	// feedMoveMargin is how long after a move a block may be recorded that still names the former owner.
	feedMoveMargin = 10 * time.Minute
)

// These errors say why the feed cannot go on from a position.
var (
	ErrPositionTrimmed = errors.New("the position has left the click feed")
	ErrPositionUnknown = errors.New("the position is not from this click feed")
)

// FeedPosition is a place in the click feed. Cursors hold its fields in this order.
type FeedPosition struct {
	// Seq and Nonce identify a block.
	Seq, Nonce int64
	// After is the last click of that block that has been read, or zero if the position follows all of them.
	After click.EventID
}

func (p FeedPosition) isInsideBlock() bool { return p.After != click.EventID{} }

// IsBefore reports whether p comes earlier in the feed than other.
func (p FeedPosition) IsBefore(other FeedPosition) bool {
	if p.Seq != other.Seq {
		return p.Seq < other.Seq
	}
	return p.isInsideBlock() && (!other.isInsideBlock() || p.After.Compare(other.After) < 0)
}

// ClickFeedQuery asks for a part of the click feed.
type ClickFeedQuery struct {
	Owners    auth.Owners
	FirstOnly bool
	From      int64         // the time of the earliest click to return, in Unix seconds
	Position  *FeedPosition // nil for the start
	Limit     int
}

// ClickFeedPage is a part of the click feed. It has no erased clicks. It may have some of links that are deleted, or
// that have left the owners.
type ClickFeedPage struct {
	Events    []*click.Event
	Positions []FeedPosition // the one that follows each event
	Next      FeedPosition
	More      bool // false if Next is the end of the feed
}

// feedBlock describes a row of click_blocks, or the last one that has left the feed.
type feedBlock struct {
	end                       FeedPosition
	recordedAt, clicks, bytes int64
	hasFirsts, isTrimmed      bool
}

// FeedHead returns the position that follows every recorded click.
func (s *ClickLogStore) FeedHead(ctx context.Context) (FeedPosition, error) {
	var head FeedPosition
	err := s.reads.QueryRowContext(ctx, `
		SELECT trimmed_seq, trimmed_nonce FROM click_log
		UNION ALL SELECT seq, nonce FROM click_blocks WHERE seq = (SELECT MAX(seq) FROM click_blocks)
		ORDER BY 1 DESC LIMIT 1`).Scan(&head.Seq, &head.Nonce)
	return head, wrap("read the end of the click feed", err)
}

// ReadFeed returns a page of the click feed. It fails with ErrPositionTrimmed or ErrPositionUnknown.
func (s *ClickLogStore) ReadFeed(ctx context.Context, q ClickFeedQuery) (page ClickFeedPage, err error) {
	for range maxQueryAttempts {
		r := feedRead{store: s, query: q}
		err = r.run(ctx)
		page = r.page
		if !errors.Is(err, ErrLogChanged) {
			break
		}
	}
	return page, wrap("read the click feed", err)
}

// feedRead holds the state of one attempt of ReadFeed.
type feedRead struct {
	store *ClickLogStore
	query ClickFeedQuery
	page  ClickFeedPage

	tombstones Tombstones
	movedIn    map[int64]bool // the owner's links whose clicks may name another owner
}

func (r *feedRead) run(ctx context.Context) error {
	blocks, err := r.listBlocks(ctx)
	if err != nil || len(blocks) == 0 {
		return err
	}
	end := blocks[len(blocks)-1].end
	blocks = slices.DeleteFunc(blocks, func(b feedBlock) bool {
		return b.clicks == 0 || r.query.FirstOnly && !b.hasFirsts
	})
	if len(blocks) > 0 {
		if err := r.readCorrections(ctx, blocks[0]); err != nil {
			return err
		}
	}

	for readBytes := int64(0); len(blocks) > 0; {
		count, bytes := countUpTo(blocks, readBytes+minFeedReadBytes)
		if err := r.readBlocks(ctx, blocks[:count]); err != nil {
			return err
		}
		blocks = blocks[count:]
		readBytes += bytes
		if r.isFull() || readBytes >= maxFeedBytes && len(blocks) > 0 {
			r.page.More = r.page.More || r.page.Next != end
			return nil
		}
	}
	r.page.Next = end
	return nil
}

func (r *feedRead) isFull() bool { return len(r.page.Events) == r.query.Limit }

// countUpTo returns how many of the first blocks it takes to reach a size, and their size.
func countUpTo(blocks []feedBlock, wantedBytes int64) (count int, bytes int64) {
	for ; count < len(blocks) && bytes < wantedBytes; count++ {
		bytes += blocks[count].bytes
	}
	return count, bytes
}

// listBlocks checks the query's position, and returns some of the blocks that have clicks after it.
func (r *feedRead) listBlocks(ctx context.Context) ([]feedBlock, error) {
	var position FeedPosition
	if r.query.Position != nil {
		position = *r.query.Position
	}
	blocks, err := listFeedBlocks(ctx, r.store.reads, position.Seq)
	if err != nil {
		return nil, err
	}
	trimmed := blocks[0]
	if r.query.Position == nil {
		position = trimmed.end
	}
	r.page.Next = position
	r.page.More = len(blocks) > maxFeedBlocks

	i := slices.IndexFunc(blocks, func(b feedBlock) bool {
		return b.end.Seq == position.Seq && b.end.Nonce == position.Nonce
	})
	switch {
	case position.Seq < trimmed.end.Seq, i == 0 && position.isInsideBlock():
		return nil, ErrPositionTrimmed
	case i < 0:
		return nil, ErrPositionUnknown
	case position.isInsideBlock():
		return blocks[i:], nil
	default:
		return blocks[i+1:], nil
	}
}

// listFeedBlocks returns, as of one moment, the last block that has left the feed, and then up to maxFeedBlocks from
// the given number on.
func listFeedBlocks(ctx context.Context, q querier, fromSeq int64) ([]feedBlock, error) {
	scanBlock := func(row scanner) (b feedBlock, err error) {
		err = row.Scan(&b.isTrimmed, &b.end.Seq, &b.end.Nonce, &b.recordedAt, &b.clicks, &b.bytes, &b.hasFirsts)
		return b, err
	}
	return collect(ctx, q, scanBlock, `
		SELECT TRUE, trimmed_seq, trimmed_nonce, 0, 0, 0, FALSE FROM click_log
		UNION ALL SELECT * FROM (
			SELECT FALSE, seq, nonce, recorded_at, clicks, bytes, first_links IS NOT NULL FROM click_blocks
			WHERE seq >= $1 ORDER BY seq LIMIT $2) blocks
		ORDER BY 1 DESC, 2`, fromSeq, maxFeedBlocks)
}

// readCorrections reads the erasures and the moves that may apply from a block on. A tombstone is deleted only after
// its clicks, so this must come before reading those.
func (r *feedRead) readCorrections(ctx context.Context, first feedBlock) (err error) {
	r.tombstones, err = readTombstones(ctx, r.store.reads, `seq > $1`, first.end.Seq)
	if err != nil || r.query.Owners.All() {
		return err
	}
	ids, err := collect(ctx, r.store.reads, scanValue[int64],
		`SELECT link_id FROM moved_links WHERE owner_id = $1 AND moved_at >= $2`,
		r.query.Owners.OwnerID(), first.recordedAt-feedMoveMargin.Milliseconds())
	r.movedIn = setOf(ids)
	return err
}

func setOf(ids []int64) map[int64]bool {
	set := make(map[int64]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// readBlocks adds the clicks of some blocks to the page, until that is full.
func (r *feedRead) readBlocks(ctx context.Context, blocks []feedBlock) error {
	stored, err := readFeedBlocks(ctx, r.store.engine, blocks)
	if err != nil {
		return err
	}
	for i := 0; i < len(stored) && !r.isFull(); i++ {
		r.add(blocks[i].end, stored[i])
	}
	return nil
}

func (r *feedRead) add(end FeedPosition, block storedBlock) {
	filter := click.FeedFilter{FirstOnly: r.query.FirstOnly, From: r.query.From}
	if r.page.Next.Seq == end.Seq {
		filter.After = r.page.Next.After
	}
	r.page.Next = end
	if block.Block == nil {
		return
	}

	var isFirst map[int64]bool
	if r.query.FirstOnly {
		isFirst = setOf(block.firstLinks)
	}
	isErased := r.tombstones.ErasedFrom(end.Seq)
	filter.Includes = func(source click.Source) bool {
		isOwned := r.query.Owners.Includes(source.Owner) || r.movedIn[source.Link]
		return isOwned && !isErased(source.Link) && (!r.query.FirstOnly || isFirst[source.Link])
	}
	events, more := block.Feed(filter, r.query.Limit-len(r.page.Events))
	for _, event := range events {
		r.page.Events = append(r.page.Events, event)
		r.page.Positions = append(r.page.Positions, FeedPosition{Seq: end.Seq, Nonce: end.Nonce, After: event.ID})
	}
	if more {
		r.page.Next.After = events[len(events)-1].ID
	}
}
