//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os/exec"
	"strings"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

const (
	// pageInterval is the time from the request for one dashboard page to the request for the next.
	pageInterval = time.Second
	// backgroundCreateConnections is the number of connections over which the background load creates links.
	backgroundCreateConnections = 16
)

// backgroundLoad is the work other than redirects that a server has in a busy hour: creates at their planned peak rate,
// and an admin who browses the dashboard.
type backgroundLoad struct {
	atajo   *harness.Atajo
	creates load.Stream
	browser *http.Client // has the admin's session cookie
	pages   []string

	createResults harness.Series
	pageLatencies load.Latencies
}

// newBackgroundLoad signs in to a running Atajo as the admin. One of the pages that the admin opens shows the
// statistics of statsLink.
func (r *Runner) newBackgroundLoad(
	ctx context.Context, atajo *harness.Atajo, statsLink dataset.Link,
) (*backgroundLoad, error) {
	creates, err := r.createRequests(atajo, r.linksToCreate())
	if err != nil {
		return nil, err
	}
	browser, err := r.signInAsAdmin(ctx, atajo)
	if err != nil {
		return nil, err
	}
	b := &backgroundLoad{
		atajo: atajo,
		creates: load.Stream{
			Requests:    []load.Column{creates},
			Rate:        peakCreateRate,
			Connections: backgroundCreateConnections,
			WantStatus:  http.StatusCreated,
		},
		browser: browser,
		pages: []string{
			"/-/",
			"/-/links/" + statsLink.Code,
			"/-/?q=" + dataset.AbsentText,
			"/-/overview",
			"/-/?sort=clicks",
		},
	}
	// Opening a page shows whether signing in has worked.
	return b, b.openPage(ctx, b.pages[0])
}

// signInAsAdmin sets the admin's password, signs in to the dashboard, and returns a client with the session cookie.
func (r *Runner) signInAsAdmin(ctx context.Context, atajo *harness.Atajo) (*http.Client, error) {
	password := atajo.APIKey
	cmd := exec.CommandContext(ctx, r.Binary, "users", "reset-password", "--stdin", "--data", atajo.DataDir)
	cmd.Stdin = strings.NewReader(password)
	cmd.Env = harness.EnvWithoutSettings()
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("set the admin's password: %w\n%s", err, output)
	}

	jar, err := cookiejar.New(nil)
	if err != nil {
		return nil, err
	}
	browser := *atajo.Client
	browser.Jar = jar
	form := url.Values{"name": {"admin"}, "password": {password}}
	resp, err := browser.PostForm("http://"+atajo.Host+"/-/sign-in", form)
	if err != nil {
		return nil, err
	}
	resp.Body.Close()
	return &browser, nil
}

// createLinks is a harness.Task that creates links at a fixed rate.
func (b *backgroundLoad) createLinks(ctx context.Context, turn harness.Turn) error {
	result, err := b.creates.Send(ctx, b.atajo.Addr, turn.Length, turn.Offset)
	b.createResults.Add(turn, harness.Sample{Result: result})
	return err
}

// browseDashboard is a harness.Task that opens the pages in rotation. It lets a page that is loading at the end of the
// turn finish.
func (b *backgroundLoad) browseDashboard(ctx context.Context, turn harness.Turn) error {
	defer b.browser.CloseIdleConnections()
	end := time.Now().Add(turn.Length)
	for time.Now().Before(end) {
		page := b.pages[len(b.pageLatencies)%len(b.pages)]
		start := time.Now()
		if err := b.openPage(ctx, page); err != nil {
			return err
		}
		b.pageLatencies = append(b.pageLatencies, time.Since(start))
		time.Sleep(min(pageInterval-time.Since(start), time.Until(end)))
	}
	return nil
}

// openPage loads a dashboard page. A redirect is an error, because it means that the admin is not signed in.
func (b *backgroundLoad) openPage(ctx context.Context, page string) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+b.atajo.Host+page, nil)
	if err != nil {
		return err
	}
	resp, err := b.browser.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the dashboard's %s answers %s", page, resp.Status)
	}
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

func (b *backgroundLoad) printResults(report *harness.Report) {
	report.Medians("creates a second", "%.0f", harness.Sample.Rate, b.createResults)
	report.Row("dashboard pages", "%d", len(b.pageLatencies))
	report.Row("median page, ms", "%.1f", b.pageLatencies.PercentileMillis(50))
	report.Row("slowest page, ms", "%.1f", b.pageLatencies.PercentileMillis(100))
	report.CheckUnder("p99 of a create, ms", b.createResults.Median(harness.Sample.P99Millis), maxCreateP99Millis)
	report.CheckNoFailures("the creates'", b.createResults)
}
