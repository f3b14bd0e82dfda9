package eventlog

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/lib/background"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/storage/sqldb"
)

const (
	// shippingInterval is the usual time from one insert to the next. Each makes a part, which ClickHouse must merge.
	shippingInterval = time.Second
	// minShippingPause is the pause between two inserts while queries are waiting.
	minShippingPause = 200 * time.Millisecond
	// shipmentBytes is about how much of the blocks is shipped in one step.
	shipmentBytes = 2 << 20
	// maxInsertBytes bounds the rows in memory, which are larger than their blocks.
	maxInsertBytes = 16 << 20
	// shipmentTimeout bounds one step. It must be well below tombstoneGrace.
	shipmentTimeout = time.Minute
	// lastShipmentTimeout is how long a process that is stopping goes on shipping.
	lastShipmentTimeout = 2 * time.Second
)

// shipper moves pending blocks and segments to ClickHouse.
//
// It inserts clicks first, and takes them out of the database afterwards. After a crash in between they are inserted
// again, and the table counts them once.
type shipper struct {
	*ClickHouse
	instance string
	log      *slog.Logger
	lease    lease

	// target is the table that this process may change. It is nil unless it holds the lease and has found the table.
	target atomic.Pointer[target]
	// hasOwnedHome is true once the log has been in a table of this instance.
	hasOwnedHome bool
	// newTable is the name of a table that may have been created, but is not the log's yet.
	newTable string
}

// target is the table that the log is in.
type target struct {
	*clickhouse.Table
	home sqldb.Home
}

func newShipper(config Config) *shipper {
	return &shipper{
		ClickHouse: config.ClickHouse,
		instance:   config.Instance,
		log:        config.Log,
		lease:      newLease(config.ClickHouse.db, "click_shipping"),
	}
}

// run ships until ctx ends. It then ships the last clicks, so that commands can read them while no server runs.
func (s *shipper) run(ctx context.Context) {
	defer s.lease.release(ctx)
	retryLog := logutil.NewRetryLog(s.log, "shipping clicks to ClickHouse")
	for ctx.Err() == nil {
		next := time.After(shippingInterval)
		more, err := s.step(ctx)
		if ctx.Err() != nil {
			break
		}
		retryLog.Record(err)
		if more && err == nil {
			continue
		}
		timeutil.Sleep(ctx, minShippingPause)
		select {
		case <-next:
		case <-s.wake:
		case <-ctx.Done():
		}
	}

	lastCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastShipmentTimeout)
	defer cancel()
	_ = s.shipAll(lastCtx) // What is left stays in the database, for the next process.
}

// shipAll ships until nothing is left.
func (s *shipper) shipAll(ctx context.Context) error {
	for {
		more, err := s.step(ctx)
		if err != nil || !more {
			return err
		}
	}
}

// step ships some clicks if this process holds the lease, and reports whether enough are left to go on at once.
func (s *shipper) step(ctx context.Context) (more bool, err error) {
	isHeld, err := s.lease.hold(ctx)
	if err != nil || !isHeld {
		s.target.Store(nil)
		return false, err
	}
	target, err := s.findTarget(ctx)
	if err == nil {
		err = background.Run(background.KeepUp, func() (err error) {
			more, err = s.ship(ctx, target)
			return err
		})
	}
	if clickhouse.IsMissingTable(err) {
		s.target.Store(nil)
	}
	if errors.Is(err, sqldb.ErrLogChanged) {
		return true, nil
	}
	return more, err
}

// ship ships the oldest pending blocks, and fills the shipment up with the newest segments, which queries want first.
func (s *shipper) ship(ctx context.Context, target *target) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, shipmentTimeout)
	defer cancel()
	store := s.db.ClickLog
	segments, err := store.Segments(ctx)
	if err != nil {
		return false, err
	}
	status, err := store.Status(ctx)
	if err != nil || status.PendingClicks == 0 && len(segments) == 0 {
		return false, err
	}
	blocks, err := store.ReadPending(ctx, status.DoneSeq, shipmentBytes)
	if err != nil {
		return false, err
	}
	// The tombstones are read last, so they include each one whose number is below that of a block.
	tombstones, err := store.Tombstones(ctx, nil)
	if err != nil {
		return false, err
	}

	out := shipment{table: target.Table, tombstones: tombstones}
	change := sqldb.LogChange{FromSeq: status.DoneSeq, ToSeq: status.DoneSeq}
	for _, block := range blocks {
		if err := out.add(ctx, block.Block, block.Seq); err != nil {
			return false, err
		}
		change.ToSeq = block.Seq
	}
	slices.SortFunc(segments, func(a, b sqldb.Segment) int { return cmp.Compare(b.Span.Last, a.Span.Last) })
	for _, segment := range segments {
		if out.blockBytes >= shipmentBytes {
			break
		}
		if err := out.addSegment(ctx, store, segment, status.DoneSeq); err != nil {
			return false, err
		}
		change.Removed = append(change.Removed, segment)
	}
	if err := out.flush(ctx); err != nil {
		return false, err
	}
	more = change.ToSeq < status.LastPendingSeq || len(change.Removed) < len(segments)
	return more, store.Apply(ctx, change)
}

// shipment holds the state of one call of ship.
type shipment struct {
	table      *clickhouse.Table
	tombstones sqldb.Tombstones
	rows       clickhouse.Rows
	blockBytes int
}

// add adds the clicks of a block that are not erased.
func (s *shipment) add(ctx context.Context, block *click.Block, seq int64) error {
	s.blockBytes += len(block.Bytes())
	isErased := s.tombstones.ErasedFrom(seq)
	for event := range block.Events() {
		if !isErased(event.Link) {
			s.rows.Add(event, seq)
		}
		if s.rows.Bytes() < maxInsertBytes {
			continue
		}
		if err := s.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

// addSegment adds the clicks of a segment. Purging may have raised its number beyond doneSeq, where queries would not
// look. doneSeq will do in its place, since it is at least the number of each block that the segment was made from.
func (s *shipment) addSegment(
	ctx context.Context, store *sqldb.ClickLogStore, segment sqldb.Segment, doneSeq int64,
) error {
	blocks, err := store.ReadSegment(ctx, segment)
	if err != nil {
		return err
	}
	for _, block := range blocks {
		if err := s.add(ctx, block, min(segment.Seq, doneSeq)); err != nil {
			return err
		}
	}
	return nil
}

func (s *shipment) flush(ctx context.Context) error {
	rows := s.rows
	s.rows = clickhouse.Rows{}
	return s.table.Insert(ctx, &rows)
}
