//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
	"atajo/internal/testutil/servers"
)

const (
	disablesPerRound = 80
	// feedPollInterval is how often a node polls the change feed. The scenario sleeps for a random part of it before
	// each disable, so that the disables fall at random phases of the polling.
	feedPollInterval = 100 * time.Millisecond
	// watchPause is the pause between the visits that wait for a 404.
	watchPause = time.Millisecond
	// propagationTimeout is how long one change may take to reach all watchers.
	propagationTimeout = 10 * time.Second
)

// watcher is a node that has the links cached, with the time that it took to answer 404 after each change.
type watcher struct {
	*harness.Node
	sinceSent         load.Latencies
	sinceAcknowledged load.Latencies
}

// runPropagation measures how soon a link that is disabled on one node stops redirecting on two others. One of those is
// notified through Redis, and the other can only poll the change feed. The nodes use a database of their own.
func runPropagation(ctx context.Context, r *Runner) error {
	services, err := r.SharedServices(ctx)
	if err != nil {
		return err
	}
	databaseURL, err := servers.CreateDatabase(ctx, services.Postgres.URL)
	if err != nil {
		return err
	}
	editor, err := r.StartNode(ctx, "editing", databaseURL, services.Redis.URL)
	if err != nil {
		return err
	}
	defer editor.Kill()
	notifiedNode, err := r.StartNode(ctx, "woken", databaseURL, services.Redis.URL)
	if err != nil {
		return err
	}
	defer notifiedNode.Kill()
	pollingNode, err := r.StartNode(ctx, "polling", databaseURL, "")
	if err != nil {
		return err
	}
	defer pollingNode.Kill()

	notified := &watcher{Node: notifiedNode}
	polling := &watcher{Node: pollingNode}
	if err := r.timeDisables(ctx, editor, notified, polling); err != nil {
		return err
	}

	report := r.Report
	report.Header("with Redis", "without")
	report.Percentiles("from the acknowledgement", notified.sinceAcknowledged, polling.sinceAcknowledged)
	report.Percentiles("from the sending", notified.sinceSent, polling.sinceSent)
	report.BlankLine()
	report.CheckUnder("p99 with Redis, ms", notified.sinceAcknowledged.PercentileMillis(99), maxRedisPropagationMillis)
	report.CheckUnder("p99 without Redis, ms",
		polling.sinceAcknowledged.PercentileMillis(99), maxPolledPropagationMillis)
	return nil
}

// timeDisables creates links, has the watchers cache them, and then disables them one by one on the editor.
func (r *Runner) timeDisables(ctx context.Context, editor *harness.Node, watchers ...*watcher) error {
	rng := r.NewRand()
	links, err := editor.CreateLinks(ctx, dataset.RandomLinks(rng, r.Rounds*disablesPerRound))
	if err != nil {
		return err
	}
	for _, w := range watchers {
		if err := w.warmCache(ctx, links); err != nil {
			return err
		}
	}

	r.Report.Printf("  %d disables at random phases, on three otherwise idle nodes that share a core.", len(links))
	for _, link := range links {
		time.Sleep(time.Duration(rng.Int64N(int64(feedPollInterval))))
		disable := func(ctx context.Context) error {
			body := []byte(`{"disabled":true}`)
			_, err := editor.Call(ctx, http.MethodPatch, editor.Addr, "/api/links/"+link.Code, body)
			return err
		}
		if err := timeStop(ctx, disable, link.Code, watchers); err != nil {
			return fmt.Errorf("disable /%s: %w", link.Code, err)
		}
	}
	return nil
}

// timeStop calls stop, which must stop a link, waits until every watcher answers 404 for it, and records how long each
// took. A 404 that arrives before stop returns counts as taking no time from the acknowledgement.
func timeStop(ctx context.Context, stop func(context.Context) error, code string, watchers []*watcher) error {
	ctx, cancel := context.WithTimeout(ctx, propagationTimeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)

	var acknowledgedAt time.Time
	notFoundAt := make([]time.Time, len(watchers))
	sentAt := time.Now()
	group.Go(func() error {
		err := stop(ctx)
		acknowledgedAt = time.Now()
		return err
	})
	for i, w := range watchers {
		group.Go(func() error {
			err := w.waitForNotFound(ctx, code)
			notFoundAt[i] = time.Now()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}

	for i, w := range watchers {
		w.sinceSent = append(w.sinceSent, notFoundAt[i].Sub(sentAt))
		w.sinceAcknowledged = append(w.sinceAcknowledged, max(0, notFoundAt[i].Sub(acknowledgedAt)))
	}
	return nil
}

// warmCache visits every link twice, and fails unless the local cache has answered as many lookups as there are links.
func (w *watcher) warmCache(ctx context.Context, links []dataset.Link) error {
	for range 2 {
		if err := w.VerifyRedirects(ctx, w.Host, links); err != nil {
			return err
		}
	}
	lookups, err := w.ReadLookups(ctx)
	if err != nil {
		return err
	}
	if int(lookups.Local) < len(links) {
		return fmt.Errorf("%s cached %.0f of %d links", w.Name, lookups.Local, len(links))
	}
	return nil
}

// waitForNotFound visits a code until the response changes from 302 to 404.
func (w *watcher) waitForNotFound(ctx context.Context, code string) error {
	for {
		status, _, err := w.Get(ctx, w.Host, code)
		if err != nil {
			return fmt.Errorf("wait for a 404 from %s: %w", w.Name, err)
		}
		if status == http.StatusNotFound {
			return nil
		}
		if status != http.StatusFound {
			return fmt.Errorf("%s answered %d", w.Name, status)
		}
		time.Sleep(watchPause)
	}
}
