package links

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// indexPollInterval is the wait between a server's looks for links to index.
	indexPollInterval = time.Second
	// Queued links are indexed when there are minIndexBatch of them, or after maxIndexDelay. Until then each search
	// reads them all, which costs less than a segment for every few links would.
	minIndexBatch = 32
	maxIndexDelay = 10 * time.Second
	// maxCountedBacklog keeps a look at a long queue cheap.
	maxCountedBacklog = 10_000

	indexLease = "index links"
	// indexStepTimeout is also the duration of the lease.
	indexStepTimeout = 2 * time.Minute
	// indexReleaseTimeout bounds the release of the lease when the server stops.
	indexReleaseTimeout = time.Second

	// After a step, the indexer pauses for pausePerCreate for each link that was created meanwhile. So it runs at full
	// speed on a quiet server, and gives way to creates. The pause is at most maxPauseFactor times as long as the step,
	// and at most maxIndexPause.
	pausePerCreate = 4 * time.Millisecond
	maxPauseFactor = 20
	maxIndexPause  = time.Minute
	// busyIndexInterval is the least time between two steps while redirects keep the server busy.
	busyIndexInterval = time.Minute

	// A step erases deleted links from one segment after another for up to maxEraseTime. The next erasure then waits
	// erasePauseFactor times as long as this one took, which bounds the cost however often links are deleted.
	maxEraseTime     = 5 * time.Second
	erasePauseFactor = 10
)

// searchIndexer decides when the search index is brought up to date.
type searchIndexer struct {
	db         *sqldb.DB
	holder     int64
	holdsLease bool
	emptyAt    time.Time // when the queue was last seen empty, or indexed
	workedAt   time.Time // when the last step that had work ended
	mayEraseAt time.Time // when the pause after the last erasure ends

	queued      prometheus.Gauge
	backfilling prometheus.Gauge
}

func newSearchIndexer(db *sqldb.DB, metrics prometheus.Registerer) *searchIndexer {
	return &searchIndexer{
		db:       db,
		holder:   rand.Int64(),
		emptyAt:  time.Now(),
		workedAt: time.Now(),
		queued: promauto.With(metrics).NewGauge(prometheus.GaugeOpts{
			Name: "atajo_search_queued_links",
			Help: "New and edited links that are not in the search index yet, counted up to 10,000.",
		}),
		backfilling: promauto.With(metrics).NewGauge(prometheus.GaugeOpts{
			Name: "atajo_search_backfilling",
			Help: "1 while links from before an upgrade are being added to the search index.",
		}),
	}
}

// RunSearchIndexer maintains the search index until ctx ends. Failures are logged and retried, so it always returns
// nil. Any number of servers may run it against one database.
func (s *Service) RunSearchIndexer(ctx context.Context, log *slog.Logger, metrics prometheus.Registerer) error {
	retryLog := logutil.NewRetryLog(log, "indexing links for searches")
	indexer := newSearchIndexer(s.config.DB, metrics)
	defer indexer.releaseLease(ctx)

	for pause := indexPollInterval; timeutil.Sleep(ctx, pause); {
		var err error
		pause, err = indexer.step(ctx)
		if ctx.Err() == nil {
			retryLog.Record(err)
		}
		if err != nil {
			pause = maxIndexDelay
		}
	}
	return nil
}

// step does a segment's worth of each kind of work that is due, and returns how long to pause. It writes nothing, not
// even a lease, if none is.
func (x *searchIndexer) step(ctx context.Context) (pause time.Duration, err error) {
	ctx, cancel := context.WithTimeout(ctx, indexStepTimeout)
	defer cancel()
	start := time.Now()

	backlog, err := x.readBacklog(ctx)
	if err != nil {
		return 0, err
	}
	if x.db.IsBusy() && time.Since(x.workedAt) < busyIndexInterval {
		return indexPollInterval, nil
	}
	tasks, err := x.dueTasks(ctx, backlog)
	if err != nil || len(tasks) == 0 {
		return indexPollInterval, err
	}
	x.holdsLease, err = x.db.Leases.Acquire(ctx, indexLease, x.holder, indexStepTimeout)
	if err != nil || !x.holdsLease {
		return maxIndexDelay, err
	}
	for _, task := range tasks {
		if err := task(ctx); err != nil {
			return 0, err
		}
	}
	x.workedAt = time.Now()
	x.emptyAt = x.workedAt

	longest := min(maxPauseFactor*time.Since(start), maxIndexPause)
	hasBacklog := backlog.Queued >= minIndexBatch || backlog.Backfilling
	if !hasBacklog {
		return max(longest, indexPollInterval), nil
	}
	created, err := x.db.Search.CountCreatedSince(ctx, start)
	return min(time.Duration(created)*pausePerCreate, longest), err
}

// readBacklog also updates the metrics.
func (x *searchIndexer) readBacklog(ctx context.Context) (sqldb.SearchBacklog, error) {
	backlog, err := x.db.Search.Backlog(ctx, maxCountedBacklog)
	if err != nil {
		return backlog, err
	}
	if backlog.Queued == 0 {
		x.emptyAt = time.Now()
	}
	x.queued.Set(float64(backlog.Queued))
	if backlog.Backfilling {
		x.backfilling.Set(1)
	} else {
		x.backfilling.Set(0)
	}
	return backlog, nil
}

// dueTasks returns the work of one step.
func (x *searchIndexer) dueTasks(
	ctx context.Context, backlog sqldb.SearchBacklog,
) (tasks []func(context.Context) error, err error) {
	index := x.db.Search
	hasStale, err := index.HasStale(ctx)
	if err != nil {
		return nil, err
	}
	hasDeletions, err := index.HasDeletions(ctx)
	if err != nil {
		return nil, err
	}
	isQueueDue := backlog.Queued >= minIndexBatch || time.Since(x.emptyAt) >= maxIndexDelay
	if isQueueDue {
		tasks = append(tasks, index.IndexQueued) // It may find more deletions.
	}
	if (hasDeletions || isQueueDue) && time.Now().After(x.mayEraseAt) {
		tasks = append(tasks, x.eraseDeleted)
	}
	if backlog.Backfilling {
		tasks = append(tasks, index.Backfill)
	}
	if hasStale {
		tasks = append(tasks, index.RebuildStale)
	}
	if len(tasks) == 0 {
		return nil, nil
	}
	// What a failed step has left is deleted first, because the disk may be full.
	tasks = slices.Insert(tasks, 0, index.DeleteUnused)
	return append(tasks, index.MergeSmall), nil
}

// eraseDeleted takes the hashes of deleted links out of the index.
func (x *searchIndexer) eraseDeleted(ctx context.Context) (err error) {
	start := time.Now()
	for found := true; found && err == nil && time.Since(start) < maxEraseTime; {
		found, err = x.db.Search.EraseDeleted(ctx)
	}
	x.mayEraseAt = time.Now().Add(erasePauseFactor * time.Since(start))
	return err
}

// releaseLease lets another server take over at once. If that fails, the lease expires by itself.
func (x *searchIndexer) releaseLease(ctx context.Context) {
	if !x.holdsLease {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), indexReleaseTimeout)
	defer cancel()
	_ = x.db.Leases.Release(ctx, indexLease, x.holder)
}
