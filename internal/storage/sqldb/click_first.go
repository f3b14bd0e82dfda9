package sqldb

import (
	"context"
	"encoding/binary"
	"errors"
	"sync"

	"atajo/internal/core/click"
)

// A link's first click by a person is found from its total, after the transaction has added to that. If the total then
// holds no other people than those just added, the click is among these. Transactions that add to one total take turns,
// by the lock of its row or by the exclusive lock of all totals, so exactly one of them finds that.
//
// A process remembers the links that it knows to be opened, and reads no total for those. Erasing a link's clicks makes
// it unopened again, and changes click_log.erased_seq, which makes every process forget.

// maxOpenedWords bounds openedLinks to a few megabytes. IDs are dense, so a word holds up to 64 links.
const maxOpenedWords = 1 << 17

var errMalformedLinkIDs = errors.New("a block's list of first clicks is malformed")

// openedLinks is a cache of links that a person has clicked. It is safe for concurrent use.
type openedLinks struct {
	mu        sync.Mutex
	erasedSeq int64            // the cache is valid while click_log has this value
	words     map[int64]uint64 // a bitmap of link IDs
}

// firstClicks is the result of one search for first clicks.
type firstClicks struct {
	erasedSeq int64
	// checked lists the links whose totals were read. All are opened once the transaction has committed.
	checked []int64
	// links holds those whose first click by a person is being recorded.
	links map[int64]bool
}

// unknown returns the number of people in each increment that has any, unless its link is known to be opened.
func (o *openedLinks) unknown(erasedSeq int64, increments []totalIncrement) map[int64]int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	people := map[int64]int64{}
	for _, increment := range increments {
		id := increment.linkID
		isKnown := erasedSeq == o.erasedSeq && o.words[id>>6]&(1<<(id&63)) != 0
		if !isKnown && increment.clicks > increment.bots {
			people[id] = increment.clicks - increment.bots
		}
	}
	return people
}

// remember adds the links of a committed transaction.
func (o *openedLinks) remember(firsts firstClicks) {
	if len(firsts.checked) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.words == nil || o.erasedSeq != firsts.erasedSeq || len(o.words) > maxOpenedWords {
		o.words = map[int64]uint64{}
		o.erasedSeq = firsts.erasedSeq
	}
	for _, id := range firsts.checked {
		o.words[id>>6] |= 1 << (id & 63)
	}
}

// findFirstClicks must be called after the transaction has added, queued or deferred the increments.
func (s *ClickStore) findFirstClicks(
	ctx context.Context, tx transaction, increments []totalIncrement,
) (firstClicks, error) {
	erasedSeq, err := scanValue[int64](tx.QueryRowContext(ctx, `SELECT erased_seq FROM click_log`))
	if err != nil {
		return firstClicks{}, err
	}
	added := s.opened.unknown(erasedSeq, increments)
	if len(added) == 0 {
		return firstClicks{}, nil
	}

	firsts := firstClicks{erasedSeq: erasedSeq, links: map[int64]bool{}}
	for id := range added {
		firsts.checked = append(firsts.checked, id)
	}
	people, err := countPeople(ctx, tx, firsts.checked)
	for id, count := range added {
		if people[id] == count {
			firsts.links[id] = true
		}
	}
	return firsts, err
}

// countPeople returns the clicks by people of some links, including queued and deferred ones, but no imported ones.
func countPeople(ctx context.Context, tx transaction, linkIDs []int64) (map[int64]int64, error) {
	people := make(map[int64]int64, len(linkIDs))
	for _, id := range linkIDs {
		people[id] = 0
	}
	add := func(row scanner) error {
		var id, count int64
		err := row.Scan(&id, &count)
		people[id] += count
		return err
	}
	query := `SELECT link_id, clicks - bots - imported FROM link_totals WHERE link_id ` + tx.dialect.inIntegerArray
	if tx.dialect.hasRowLocks {
		query += ` UNION ALL SELECT link_id, clicks - bots FROM deferred_totals WHERE link_id ` +
			tx.dialect.inIntegerArray
	}
	if err := each(ctx, tx, add, query, jsonArray(linkIDs)); err != nil || !tx.dialect.queuesTotals {
		return people, err
	}

	var (
		shards   []int64
		hasShard [click.NumShards]bool
	)
	for _, id := range linkIDs {
		if shard := click.OfLink(id).Shard(); !hasShard[shard] {
			hasShard[shard] = true
			shards = append(shards, int64(shard))
		}
	}
	addQueued := func(row scanner) error {
		data, err := scanValue[[]byte](row)
		if err != nil {
			return err
		}
		return decodeIncrements(data, func(increment totalIncrement) {
			if _, isWanted := people[increment.linkID]; isWanted {
				people[increment.linkID] += increment.clicks - increment.bots
			}
		})
	}
	err := each(ctx, tx, addQueued,
		`SELECT increments FROM queued_totals WHERE shard `+tx.dialect.inIntegerArray, jsonArray(shards))
	return people, err
}

// take returns the links whose first click is in a batch. The batches must be passed in the order of the log.
func (f firstClicks) take(batch *click.Batch) []int64 {
	if len(f.links) == 0 {
		return nil
	}
	var ids []int64
	for _, entry := range batch.Entries {
		if id, isLink := entry.Subject.Link(); isLink && f.links[id] && entry.Clicks > entry.Bots {
			delete(f.links, id)
			ids = append(ids, id)
		}
	}
	return ids
}

// encodeLinkIDs returns a value for click_blocks.first_links: each ID's difference from the last, as a varint. It
// returns NULL if there are none.
func encodeLinkIDs(ids []int64) (value any, size int) {
	if len(ids) == 0 {
		return nil, 0
	}
	var (
		data []byte
		last int64
	)
	for _, id := range ids {
		data = binary.AppendVarint(data, id-last)
		last = id
	}
	return data, len(data)
}

func decodeLinkIDs(data []byte) ([]int64, error) {
	var (
		ids  []int64
		last int64
	)
	for len(data) > 0 {
		difference, size := binary.Varint(data)
		if size <= 0 {
			return nil, errMalformedLinkIDs
		}
		data = data[size:]
		last += difference
		ids = append(ids, last)
	}
	return ids, nil
}
