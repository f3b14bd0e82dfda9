//go:build linux

package scenarios

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
	"atajo/internal/core/click"
)

// runFollowers sends the peak load for three turns without a break, while one program polls the feed and another gets
// a webhook. They follow first a user who has one link, which a probe clicks, and then everybody's links.
func runFollowers(ctx context.Context, r *Runner) error {
	for _, followsAll := range []bool{false, true} {
		if err := r.measureFollowers(ctx, followsAll); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) measureFollowers(ctx context.Context, followsAll bool) error {
	atajo, err := r.StartAtajo(ctx, harness.TrustLoopbackFlag, "--webhook-allow", "127.0.0.1/32")
	if err != nil {
		return err
	}
	defer atajo.Kill()
	links, err := atajo.CreateLinks(ctx, dataset.RandomLinks(r.NewRand(), r.config.Links))
	if err != nil {
		return err
	}
	if err := atajo.VerifyRedirects(ctx, atajo.Host, links); err != nil {
		return err
	}
	user, probeLink, err := r.addUserWithLink(ctx, atajo)
	if err != nil {
		return err
	}
	background, err := r.newBackgroundLoad(ctx, atajo, links[0])
	if err != nil {
		return err
	}

	label, subscriber := "one user's clicks", user
	if followsAll {
		label, subscriber = "all clicks", atajo
	}
	f, err := startFollowers(ctx, subscriber)
	if err != nil {
		return err
	}
	defer f.stop()

	var probeClicks int64
	probe := func(ctx context.Context, turn harness.Turn) error {
		for end := time.Now().Add(turn.Length); time.Now().Before(end); time.Sleep(probeInterval) {
			if err := atajo.Visit(ctx, atajo.Host, probeLink); err != nil {
				return err
			}
			probeClicks++
		}
		return nil
	}
	stream := r.visitStream(r.keepAliveVisits(atajo.Host, links, load.Zipf), peakRedirectRate)
	turn := harness.Turn{Length: 3 * r.config.TurnLength}
	sample, err := r.RunStream(ctx, &atajo.Server, stream, turn,
		background.createLinks, background.browseDashboard, probe)
	if err := errors.Join(err, atajo.Thaw()); err != nil {
		return err
	}

	expected := probeClicks
	if followsAll {
		expected += sample.Successes()
	}
	if err := atajo.WaitUntil(ctx, func() error { return f.check(expected) }); err != nil {
		return err
	}
	report := r.Report
	report.Row(label+": followed", "%d", expected)
	report.CheckUnder(label+": worst wait in the feed, s", f.feed.worstSeconds(), maxFollowerDelaySeconds)
	report.CheckUnder(label+": at the webhook, s", f.webhook.worstSeconds(), maxFollowerDelaySeconds)
	report.CheckUnder(label+": p99 of a redirect, ms", sample.P99Millis(), maxP99Millis)
	return nil
}

// addUserWithLink returns a client with the key of a new user, and that user's only link.
func (r *Runner) addUserWithLink(ctx context.Context, admin *harness.Atajo) (*harness.Atajo, dataset.Link, error) {
	const name = "sender"
	err := admin.CallJSON(ctx, http.MethodPost, "/api/users", map[string]string{"name": name}, &struct{}{})
	if err != nil {
		return nil, dataset.Link{}, err
	}
	user, err := asUser(ctx, admin, name)
	if err != nil {
		return nil, dataset.Link{}, err
	}
	links, err := user.CreateLinks(ctx, dataset.RandomLinks(r.NewRand(), 1))
	if err != nil {
		return nil, dataset.Link{}, err
	}
	return user, links[0], nil
}

// followers are a reader of the feed and the endpoint of a webhook.
type followers struct {
	feed, webhook arrivals
	stop          func()
}

// startFollowers follows the clicks that a key may see. It ignores those from before the call.
func startFollowers(ctx context.Context, subscriber *harness.Atajo) (*followers, error) {
	since := time.Now()
	f := &followers{feed: arrivals{since: since}, webhook: arrivals{since: since}}
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		f.webhook.add(body, err)
	}))
	request := map[string]any{"url": endpoint.URL, "events": []string{"link.clicked"}}
	if err := subscriber.CallJSON(ctx, http.MethodPost, "/api/webhooks", request, &struct{}{}); err != nil {
		endpoint.Close()
		return nil, err
	}

	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() {
		for cursor := ""; ctx.Err() == nil; {
			page, err := subscriber.Call(ctx, http.MethodGet, subscriber.Addr, feedPath+cursor, nil)
			f.feed.add(page, err)
			if err != nil {
				return
			}
			cursor = "&cursor=" + string(stringAfter(page, `"nextCursor":"`))
		}
	})
	f.stop = func() {
		cancel()
		polling.Wait()
		endpoint.Close()
	}
	return f, nil
}

const feedPath = "/api/clicks/feed?limit=1000&wait=2"

// check returns an error unless both followers have got the expected number of clicks.
func (f *followers) check(expected int64) error {
	return errors.Join(f.feed.check("the feed", expected), f.webhook.check("the webhook", expected))
}

// arrivals counts the clicks that a follower gets, and finds their longest delay from the times in their IDs.
type arrivals struct {
	since time.Time

	mu     sync.Mutex
	clicks int64
	worst  time.Duration
	err    error
}

// add takes a JSON body with clicks. It does not decode that, which would take the load generator's core.
func (a *arrivals) add(body []byte, err error) {
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.err = errors.Join(a.err, err)
	for part := range bytes.SplitSeq(body, []byte(`{"id":"`)) {
		id, ok := click.ParseEventID(string(stringAfter(part, "")))
		if at := time.UnixMicro(id.Micros); ok && at.After(a.since) {
			a.clicks++
			a.worst = max(a.worst, now.Sub(at))
		}
	}
}

func (a *arrivals) check(name string, expected int64) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.clicks < expected {
		return errors.Join(fmt.Errorf("%s has %d of %d clicks", name, a.clicks, expected), a.err)
	}
	return nil
}

func (a *arrivals) worstSeconds() float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.worst.Seconds()
}

// stringAfter returns the text between a prefix and the next quotation mark.
func stringAfter(text []byte, prefix string) []byte {
	_, rest, _ := bytes.Cut(text, []byte(prefix))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}
