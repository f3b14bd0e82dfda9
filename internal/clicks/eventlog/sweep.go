package eventlog

import (
	"context"
	"errors"
	"maps"
	"time"

	"atajo/internal/core/click"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/storage/sqldb"
)

const (
	// Erasing one link rewrites each part that has a click of it. The pause after a sweep is therefore several times
	// as long as its erasing took, and what is erased meanwhile goes in one batch.
	sweepPauseFactor = 10
	minSweepPause    = 3 * time.Second
	maxSweepPause    = time.Hour
	// maxSweepRetryPause is the longest pause after a sweep that has failed, perhaps by waiting for a dead server.
	maxSweepRetryPause = time.Minute
	sweepTimeout       = time.Hour

	// tombstoneGrace is how long a tombstone stays after its clicks have been deleted. An insert that began before the
	// tombstone, and that its sender has given up on, may still bring some of them back meanwhile.
	tombstoneGrace = 5 * time.Minute
)

// sweeper deletes expired and erased clicks in ClickHouse, while its process is the one that ships.
type sweeper struct {
	worker  *Worker
	shipper *shipper

	// target is the table that the following fields are about.
	target *target
	// erasures holds the sweeps that are younger than the grace, the oldest first.
	erasures []erasure
	// The clicks of the tombstones up to erasedSeq have been deleted. For those up to ripeSeq, the grace has passed.
	erasedSeq, ripeSeq int64
	// eraseTime is how long the last sweep spent on erasing.
	eraseTime time.Duration
}

// erasure says when the clicks of the tombstones up to a number were deleted.
type erasure struct {
	lastSeq int64
	at      time.Time
}

func (s *sweeper) run(ctx context.Context) {
	retryLog := logutil.NewRetryLog(s.shipper.log, "deleting clicks in ClickHouse")
	for pause := minSweepPause; ; {
		timeutil.Sleep(ctx, pause)
		err := s.sweep(ctx, tombstoneGrace)
		if ctx.Err() != nil {
			return
		}
		retryLog.Record(err)
		pause = min(max(sweepPauseFactor*s.eraseTime, minSweepPause), maxSweepPause)
		if err != nil {
			pause = min(pause, maxSweepRetryPause)
		}
	}
}

func (s *sweeper) sweep(ctx context.Context, grace time.Duration) error {
	s.eraseTime = 0
	target := s.shipper.target.Load()
	if target == nil {
		return nil
	}
	if s.target != target {
		*s = sweeper{worker: s.worker, shipper: s.shipper, target: target}
	}
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	state, err := s.worker.readState(ctx, false)
	if err != nil || state.home != target.home {
		return err
	}

	expireErr := s.expire(ctx, state)
	start := time.Now()
	eraseErr := s.erase(ctx, grace)
	s.eraseTime = time.Since(start)
	err = errors.Join(expireErr, eraseErr)
	if clickhouse.IsMissingTable(err) {
		s.shipper.target.CompareAndSwap(target, nil) // The shipper then sets up another.
	}
	return err
}

// expire deletes the clicks that have passed their retention. It goes in the same steps as the built-in log, which are
// whole partitions if the retention is longer than a week.
func (s *sweeper) expire(ctx context.Context, state *logState) error {
	before := s.worker.window(click.Span{First: max(state.expiredBefore, 0)})
	latest, found, err := s.target.LatestBefore(ctx, before)
	if err != nil || !found {
		return err
	}
	// The gap comes first. It matters once the retention is raised.
	change := sqldb.LogChange{Gap: sqldb.Gap{Until: latest + 1, Cause: sqldb.GapAge}}
	if err := s.shipper.db.ClickLog.Apply(ctx, change); err != nil {
		return err
	}
	if err := s.target.DeleteBefore(ctx, before); err != nil {
		return err
	}
	store := s.shipper.db.ClickLog
	return repeat(ctx, func(ctx context.Context) (bool, error) { return store.DeleteExpiredMoves(ctx, before) })
}

// erase deletes the clicks of new tombstones. After the grace it does so once more, and deletes the tombstones.
func (s *sweeper) erase(ctx context.Context, grace time.Duration) error {
	for len(s.erasures) > 0 && time.Since(s.erasures[0].at) >= grace {
		s.ripeSeq = s.erasures[0].lastSeq
		s.erasures = s.erasures[1:]
	}
	tombstones, err := s.shipper.tombstones(ctx, nil)
	if err != nil || len(tombstones) == 0 {
		return err
	}
	lastSeq := tombstones.LastSeq()
	maps.DeleteFunc(tombstones, func(_, seq int64) bool { return seq > s.ripeSeq && seq <= s.erasedSeq })
	if err := s.target.Erase(ctx, tombstones); err != nil {
		return err
	}
	if lastSeq > s.erasedSeq {
		s.erasedSeq = lastSeq
		s.erasures = append(s.erasures, erasure{lastSeq: lastSeq, at: time.Now()})
	}

	store := s.shipper.db.ClickLog
	if err := store.DeleteParkedTombstones(ctx, s.ripeSeq); err != nil {
		return err
	}
	return repeat(ctx, func(ctx context.Context) (bool, error) { return store.DeleteTombstones(ctx, s.ripeSeq) })
}
