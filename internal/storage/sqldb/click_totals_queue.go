package sqldb

import (
	"context"
	"errors"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"atajo/internal/core/click"
)

// On SQLite, adding to the totals of thousands of links each second would take a tenth of a busy core. Such a server
// therefore appends the increments to queued_totals, in one row for each shard, and adds a shard's rows to link_totals
// together. A link that is clicked throughout is then written once instead of every second.
//
// A link is read together with the queued rows of its shard, so its total is always up to date. Only queries that sort
// or sum many totals in SQL lag behind.

const (
	// minQueuedLinks is the number of links in one transaction from which their increments are worth queueing.
	minQueuedLinks = 200
	// maxQueuedRows is how many rows a shard collects. It gets about one a second.
	maxQueuedRows = 16
	// maxQueuedAge bounds the wait of a shard that gets no more rows while the server is busy.
	maxQueuedAge = 45 * time.Second

	// queuedTotalsColumn holds the queued rows of the shard of the link l, one after another, or is NULL. The
	// expression for the shard is that of click.Subject.Shard.
	queuedTotalsColumn = `(SELECT string_agg(increments, '') FROM queued_totals WHERE shard = l.id / 64 % 256)`
)

var errMalformedIncrements = errors.New("the queued totals are malformed")

// shouldQueue reports whether increments are to go through queued_totals.
func (s *ClickStore) shouldQueue(increments []totalIncrement) bool {
	return s.dialect.queuesTotals && len(increments) >= minQueuedLinks && s.busy.Load()
}

// queueTotals queues increments, which must be in order of link ID. It adds those of each shard whose turn has come,
// together with the shard's rows. The shards take their turns in different seconds, which spreads the work.
func (s *ClickStore) queueTotals(ctx context.Context, tx transaction, increments []totalIncrement) error {
	byShard := map[int][]totalIncrement{}
	for _, increment := range increments {
		shard := click.OfLink(increment.linkID).Shard()
		byShard[shard] = append(byShard[shard], increment)
	}

	var argSets [][]any
	for shard, increments := range byShard {
		if turn := s.queuedRows[shard].Add(1) + int64(shard); turn%maxQueuedRows != 0 {
			argSets = append(argSets, []any{shard, encodeIncrements(increments)})
			continue
		}
		if err := addQueuedTotals(ctx, tx, shard, increments); err != nil {
			return err
		}
	}
	_, err := tx.execEach(ctx,
		`INSERT INTO queued_totals (shard, increments, queued_at) VALUES ($1, $2, `+tx.dialect.nowMillis+`)`, argSets)
	return err
}

// addQueuedTotals moves the queued rows of a shard to link_totals, along with any further increments.
func addQueuedTotals(ctx context.Context, tx transaction, shard int, increments []totalIncrement) error {
	if !tx.dialect.queuesTotals {
		return nil
	}
	queued, err := readIncrements(ctx, tx, `DELETE FROM queued_totals WHERE shard = $1 RETURNING increments`, shard)
	if err != nil {
		return err
	}
	return addTotals(ctx, tx, mergeIncrements(append(queued, increments...)))
}

// readIncrements runs a statement that returns queued rows, and decodes them.
func readIncrements(ctx context.Context, q querier, statement string, args ...any) ([]totalIncrement, error) {
	var increments []totalIncrement
	addRow := func(row scanner) error {
		data, err := scanValue[[]byte](row)
		if err != nil {
			return err
		}
		return decodeIncrements(data, func(increment totalIncrement) { increments = append(increments, increment) })
	}
	err := each(ctx, q, addRow, statement, args...)
	return increments, err
}

// AddQueuedTotals adds the queued totals of some shards that recording no longer attends to, and reports whether there
// may be more.
func (s *ClickStore) AddQueuedTotals(ctx context.Context) (more bool, err error) {
	if !s.dialect.queuesTotals {
		return false, nil
	}
	const maxShards = 16
	var minAge time.Duration
	if s.busy.Load() {
		minAge = maxQueuedAge
	}
	shards, err := collect(ctx, s.reads, scanValue[int], `
		SELECT DISTINCT shard FROM queued_totals WHERE abs(`+s.dialect.nowMillis+` - queued_at) >= $1 LIMIT $2`,
		minAge.Milliseconds(), maxShards)
	if err != nil || len(shards) == 0 {
		return false, wrap("read queued totals", err)
	}
	err = s.transactInBackground(ctx, func(tx transaction) error {
		for _, shard := range shards {
			if err := addQueuedTotals(ctx, tx, shard, nil); err != nil {
				return err
			}
		}
		return nil
	})
	return len(shards) == maxShards, wrap("add queued totals", err)
}

// withQueued returns a link's stored total plus its increments in the value of queuedTotalsColumn.
func withQueued(total totalIncrement, queued []byte) (totalIncrement, error) {
	err := decodeIncrements(queued, func(increment totalIncrement) {
		if increment.linkID == total.linkID {
			total.add(increment)
		}
	})
	return total, err
}

// encodeIncrements returns one row of queued_totals, which consists of varints. The first is the number of increments.
// Each of those has its link's ID as a difference from the last one, its clicks and its bots. If there are people, it
// also has the time of the first as a difference from the last such time, and the seconds from the first to the last.
func encodeIncrements(increments []totalIncrement) []byte {
	const usualBytes = 8
	data := make([]byte, 0, usualBytes*len(increments))
	put := func(value int64) { data = protowire.AppendVarint(data, protowire.EncodeZigZag(value)) }

	put(int64(len(increments)))
	var linkID, firstAt int64
	for _, increment := range increments {
		put(increment.linkID - linkID)
		put(increment.clicks)
		put(increment.bots)
		linkID = increment.linkID
		if increment.clicks > increment.bots {
			put(increment.people.First - firstAt)
			put(increment.people.Last - increment.people.First)
			firstAt = increment.people.First
		}
	}
	return data
}

// decodeIncrements calls visit with each increment of some rows that follow one another.
func decodeIncrements(data []byte, visit func(totalIncrement)) error {
	isValid := true
	next := func() int64 {
		value, size := protowire.ConsumeVarint(data)
		isValid = isValid && size > 0
		data = data[max(size, 0):]
		return protowire.DecodeZigZag(value)
	}

	for len(data) > 0 && isValid {
		var linkID, firstAt int64
		for left := next(); left > 0 && isValid; left-- {
			linkID += next()
			increment := totalIncrement{linkID: linkID, clicks: next(), bots: next()}
			if increment.clicks > increment.bots {
				firstAt += next()
				increment.people = click.Span{First: firstAt, Last: firstAt + next()}
			}
			visit(increment)
		}
	}
	if !isValid {
		return errMalformedIncrements
	}
	return nil
}
