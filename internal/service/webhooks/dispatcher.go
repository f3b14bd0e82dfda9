package webhooks

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/sync/semaphore"

	"atajo/internal/core/auth"
	"atajo/internal/core/webhook"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/storage/sqldb"
)

const (
	// listInterval is how often a server looks for webhooks that are new, changed or without a node.
	listInterval = time.Second
	// leaseDuration is how long deliveries stop after their node has crashed.
	leaseDuration = 10 * time.Second
	leaseRenewal  = 2 * time.Second
	// leaseTrust is how long workers go on after the last renewal.
	leaseTrust = leaseDuration - time.Second

	queryTimeout = 5 * time.Second
	stopTimeout  = time.Second
	// maxReads is how many messages a node builds at once.
	maxReads = 2
)

// dispatcher runs a worker for each webhook whose lease this process holds.
type dispatcher struct {
	*Service
	log          *slog.Logger
	holder       int64
	attemptCount *prometheus.CounterVec
	readSlots    *semaphore.Weighted
	saveSlot     *semaphore.Weighted
	auditEnd     atomic.Int64 // No entry below it can still appear in the audit log.
	goroutines   sync.WaitGroup

	mu   sync.Mutex
	jobs map[int64]*job // by the webhook's ID; only Run's goroutine changes the map

	// Only Run's goroutine uses these.
	copies    int // how many webhooks were last found paused because the database is a copy
	leases    []string
	renewedAt time.Time
	expiry    *time.Timer // stops all workers when the leases can no longer be trusted
}

// job is a dispatcher's handle on a worker.
type job struct {
	hook    *webhook.Webhook // as it was when the worker started
	wake    chan struct{}
	stop    context.CancelFunc
	isEnded atomic.Bool
	err     error // set before isEnded
}

// Run delivers to webhooks until ctx ends. Any number of processes may run it on one database. metrics may be nil.
func (s *Service) Run(ctx context.Context, log *slog.Logger, metrics prometheus.Registerer) error {
	d := &dispatcher{
		Service: s,
		log:     log,
		holder:  rand.Int64(),
		attemptCount: promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{
			Name: "atajo_webhook_attempts_total",
			Help: "Attempts to deliver to webhooks, by result: delivered or failed.",
		}, []string{"result"}),
		readSlots: semaphore.NewWeighted(maxReads),
		saveSlot:  semaphore.NewWeighted(1),
		jobs:      map[int64]*job{},
	}
	d.attemptCount.WithLabelValues("delivered")
	d.attemptCount.WithLabelValues("failed")
	d.expiry = time.AfterFunc(leaseTrust, d.stopAll)
	defer d.shutDown(ctx)
	d.goroutines.Go(func() { d.watch(ctx, "the audit log", webhook.LinkStream, d.pollAuditLog) })
	d.goroutines.Go(func() { d.watch(ctx, "the click feed", webhook.ClickStream, d.newFeedPoller()) })

	retries := logutil.NewRetryLog(log, "delivering to webhooks")
	for {
		err := d.reconcile(ctx)
		if ctx.Err() == nil {
			retries.Record(err)
		}
		if !timeutil.Sleep(ctx, listInterval) {
			return nil
		}
	}
}

// reconcile renews the leases, and starts and stops workers. It also returns the errors of workers that have ended.
func (d *dispatcher) reconcile(workCtx context.Context) error {
	ctx, cancel := context.WithTimeout(workCtx, queryTimeout)
	defer cancel()
	if err := d.renewLeases(ctx); err != nil {
		return err
	}
	hooks, err := d.db.Webhooks.List(ctx, auth.AllOwners(), 0, math.MaxInt32)
	if err != nil {
		return err
	}
	d.logCopies(hooks)
	wanted := map[int64]*webhook.Webhook{}
	for _, w := range hooks {
		if isDeliverable(w) {
			wanted[w.ID] = w
		}
	}
	if err := d.adjustLeases(ctx, wanted); err != nil {
		return err
	}
	return d.adjustJobs(workCtx, wanted)
}

// logCopies warns when more webhooks than before are paused only because the database is a copy.
func (d *dispatcher) logCopies(hooks []*webhook.Webhook) {
	count := 0
	for _, w := range hooks {
		if w.IsCopy && !w.Disabled {
			count++
		}
	}
	if count > d.copies {
		d.log.Warn("webhooks are paused, because the database has been copied or moved; "+
			"to deliver from here, run: atajo webhooks resume ID", "webhooks", count)
	}
	d.copies = count
}

// adjustJobs leaves one worker for the present revision of each wanted webhook. A new one waits for its predecessor.
func (d *dispatcher) adjustJobs(ctx context.Context, wanted map[int64]*webhook.Webhook) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var failure error
	for id, j := range d.jobs {
		if w := wanted[id]; w == nil || w.Revision != j.hook.Revision {
			j.stop()
		}
		if j.isEnded.Load() {
			failure = errors.Join(failure, j.err)
			delete(d.jobs, id)
		}
	}
	for id, w := range wanted {
		if d.jobs[id] == nil {
			d.jobs[id] = d.start(ctx, w)
		}
	}
	return failure
}

func (d *dispatcher) start(ctx context.Context, hook *webhook.Webhook) *job {
	ctx, stop := context.WithCancel(ctx)
	j := &job{hook: hook, wake: make(chan struct{}, 1), stop: stop}
	d.goroutines.Go(func() {
		defer j.isEnded.Store(true)
		defer stop()
		w := &worker{dispatcher: d, id: hook.ID}
		err := w.run(ctx, j.wake)
		if ctx.Err() == nil && !errors.Is(err, sqldb.ErrWebhookChanged) && !errors.Is(err, sqldb.ErrNoWebhook) {
			j.err = err
		}
		w.finish(ctx)
	})
	return j
}

func (d *dispatcher) stopAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, j := range d.jobs {
		j.stop()
	}
}

// shutDown waits for the workers, and lets another node take over at once. If that fails, the leases expire.
func (d *dispatcher) shutDown(ctx context.Context) {
	d.expiry.Stop()
	d.goroutines.Wait()
	d.sender.transport.CloseIdleConnections()
	if len(d.leases) > 0 {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		_ = d.db.Leases.ReleaseAll(ctx, d.holder)
	}
}
