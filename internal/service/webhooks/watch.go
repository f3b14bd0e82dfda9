package webhooks

import (
	"context"
	"errors"
	"slices"
	"time"

	"atajo/internal/core/webhook"
	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
	"atajo/internal/service/clicks"
)

// watchInterval is how often a node looks at the end of a source of events, if one of its workers follows that.
const watchInterval = 250 * time.Millisecond

// poller reports whether a source of events has grown since its last call.
type poller func(context.Context) (bool, error)

// watch wakes the workers that follow a source whenever it has grown, so that idle webhooks cost no queries of their
// own. webhook.ClickStream stands for first clicks too.
func (d *dispatcher) watch(ctx context.Context, name string, source webhook.Stream, poll poller) {
	retries := logutil.NewRetryLog(d.log, "following "+name+" for webhooks")
	for timeutil.Sleep(ctx, watchInterval) {
		if len(d.followers(source)) == 0 {
			continue
		}
		pollCtx, cancel := context.WithTimeout(ctx, queryTimeout)
		hasGrown, err := poll(pollCtx)
		cancel()
		if ctx.Err() == nil {
			retries.Record(err)
		}
		if !hasGrown {
			continue
		}
		for _, j := range d.followers(source) {
			select {
			case j.wake <- struct{}{}:
			default:
			}
		}
	}
}

func (d *dispatcher) followers(source webhook.Stream) []*job {
	isFromSource := func(e webhook.Event) bool {
		return (e.Stream() == webhook.LinkStream) == (source == webhook.LinkStream)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var jobs []*job
	for _, j := range d.jobs {
		if slices.ContainsFunc(j.hook.Events, isFromSource) {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// pollAuditLog is a poller that also moves d.auditEnd.
func (d *dispatcher) pollAuditLog(ctx context.Context) (bool, error) {
	end, err := d.db.Audit.End(ctx)
	if err != nil || end == d.auditEnd.Load() {
		return false, err
	}
	if err := d.db.Audit.Settle(ctx); err != nil {
		return false, err
	}
	d.auditEnd.Store(end)
	return true, nil
}

func (d *dispatcher) newFeedPoller() poller {
	var last string
	return func(ctx context.Context) (bool, error) {
		head, err := d.config.Clicks.FeedHead(ctx)
		if errors.Is(err, clicks.ErrFeedOff) {
			return false, nil
		}
		if err != nil || head == last {
			return false, err
		}
		last = head
		return true, nil
	}
}
