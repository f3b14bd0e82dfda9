//go:build linux

package scenarios

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
	"atajo/internal/storage/sqldb"
)

const (
	// repetitions is how many times each quick request is timed.
	repetitions = 100
	// defaultPageSize is the number of links in a page of the API when the request sets no limit.
	defaultPageSize = 50
	// concurrentSearches is the number of clients that search at once, to see whether they starve other requests.
	concurrentSearches = 16
	// fullScanQuery is a search that matches nothing and is too short for the index, and so reads every link.
	fullScanQuery = "q=~~"
)

// costMeter collects the costs of one database at one size.
type costMeter struct {
	db     *dataset.Database
	report *harness.Report
	costs  []cost
}

// measureCosts starts a new server on the database, and measures every cost that the scale scenario reports.
func (r *Runner) measureCosts(ctx context.Context, db *dataset.Database) ([]cost, error) {
	diskBytes, err := db.DiskBytes(ctx)
	if err != nil {
		return nil, err
	}
	admin, err := r.StartAtajoOn(ctx, db)
	if err != nil {
		return nil, err
	}
	defer admin.Kill()

	meter := &costMeter{db: db, report: r.Report}
	if err := meter.measureRequests(ctx, admin); err != nil {
		return nil, err
	}

	peakMiB, err := admin.PeakMiB()
	if err != nil {
		return nil, err
	}
	// The growth table shows the peak anyway, so the check is printed only when it fails.
	if peakMiB >= maxMemoryMiB {
		r.Report.CheckUnder(db.Engine()+": peak memory, MiB", peakMiB, maxMemoryMiB)
	}
	return append(meter.costs,
		cost{label: "peak memory, MiB", value: peakMiB, bounded: true},
		cost{label: "bytes on disk for a link", value: float64(diskBytes) / float64(db.Size), bounded: true},
	), nil
}

// measureRequests times every kind of request on a server that has just started.
func (m *costMeter) measureRequests(ctx context.Context, admin *harness.Atajo) error {
	member, err := asUser(ctx, admin, m.db.Members[0].Name)
	if err != nil {
		return err
	}
	// Every visit must miss the cache, so the two measurements of redirects each get half of the sample.
	sample := m.db.Sample
	m.db.Rand.Shuffle(len(sample), reflect.Swapper(sample))
	firstHalf := sample[:len(sample)/2]
	secondHalf := sample[len(sample)/2:]

	visit := func(i int) error { return admin.Visit(ctx, admin.Host, firstHalf[i]) }
	if err := m.measureMedian("cold redirect", len(firstHalf), visit); err != nil {
		return err
	}
	create := func(int) error { return admin.CreateLink(ctx, dataset.Link{URL: dataset.RandomURL(m.db.Rand)}) }
	if err := m.measureMedian("create", repetitions, create); err != nil {
		return err
	}

	// The overview needs the clicks of those visits.
	if err := admin.WaitUntil(ctx, func() error { return expectRecorded(ctx, admin, len(firstHalf)) }); err != nil {
		return err
	}
	if err := m.measureQueries(ctx, "admin's", admin); err != nil {
		return err
	}
	if err := m.measureQueries(ctx, "member's", member); err != nil {
		return err
	}
	if err := m.measureSearches(ctx, admin); err != nil {
		return err
	}
	return m.measureDuringSearches(ctx, admin, secondHalf)
}

// measureQueries times the lists and the overview of one user. whose is a possessive that begins the labels.
func (m *costMeter) measureQueries(ctx context.Context, whose string, user *harness.Atajo) error {
	deepCursor, err := encodeCursor(m.db.DeepPosition)
	if err != nil {
		return err
	}
	pages := []struct{ name, query string }{
		{"first page", ""},
		{"deep page", "cursor=" + deepCursor},
		{"tag filter", "tag=" + m.db.Tags[0]},
	}
	for _, page := range pages {
		list := func(int) error { return listLinks(ctx, user, page.query, defaultPageSize) }
		if err := m.measureMedian(whose+" "+page.name, repetitions, list); err != nil {
			return err
		}
	}

	overview := func(int) error { return getOverview(ctx, user) }
	if err := m.measureMedian(whose+" overview", repetitions, overview); err != nil {
		return err
	}
	sortByClicks := func(int) error { return listLinks(ctx, user, "sort=clicks", defaultPageSize) }
	if err := m.measureIndexed(whose+" sort by clicks", sortByClicks); err != nil {
		return err
	}
	absent := func(int) error { return listLinks(ctx, user, "q="+dataset.AbsentText, 0) }
	return m.measureIndexed(whose+" search for nothing", absent)
}

// measureMedian times n calls, and records their median as a bounded cost.
func (m *costMeter) measureMedian(label string, n int, call func(i int) error) error {
	latencies, err := timeCalls(label, n, call)
	if err != nil {
		return err
	}
	m.costs = append(m.costs, cost{label: label + ", ms", value: latencies.PercentileMillis(50), bounded: true})
	return nil
}

// measureScan times one call that may read every link. If the server ends the scan at its deadline, that is not an
// error, but it is a missed target in a database of up to scannableLinks.
func (m *costMeter) measureScan(label string, call func() error) error {
	start := time.Now()
	err := call()
	elapsed := time.Since(start)

	timedOut := isScanTimeout(err)
	if err != nil && !timedOut {
		return fmt.Errorf("%s: %w", label, err)
	}
	m.costs = append(m.costs, cost{label: label + ", ms", value: elapsed.Seconds() * 1e3, timedOut: timedOut})
	if timedOut && m.db.Size <= scannableLinks {
		m.report.Check(fmt.Sprintf("%s: %s of %d links", m.db.Engine(), label, m.db.Size),
			timedOutText, "an answer", false)
	}
	return nil
}

// isScanTimeout reports whether an API call failed because the server ended a scan at its deadline. The error crossed
// HTTP, so it is recognised by the first clause of its message.
func isScanTimeout(err error) bool {
	firstClause, _, _ := strings.Cut(sqldb.ErrScanTooLong.Error(), ";")
	return err != nil && strings.Contains(err.Error(), firstClause)
}

// measureDuringSearches times first pages, and cold redirects of the links, while other clients search without pause.
// It must be the last timing on a server, which may still be running the final searches when it returns.
func (m *costMeter) measureDuringSearches(ctx context.Context, atajo *harness.Atajo, links []dataset.Link) error {
	var searchers sync.WaitGroup
	defer searchers.Wait()
	searchCtx, stopSearching := context.WithCancel(ctx)
	defer stopSearching()
	for range concurrentSearches {
		searchers.Go(func() {
			for searchCtx.Err() == nil {
				// The server limits concurrent scans, so it is expected to reject most of these.
				_ = listLinks(searchCtx, atajo, fullScanQuery, 0)
			}
		})
	}

	firstPage := func(int) error { return listLinks(ctx, atajo, "", defaultPageSize) }
	pages, err := timeCalls("page amid searches", repetitions, firstPage)
	if err != nil {
		return err
	}
	visit := func(i int) error { return atajo.Visit(ctx, atajo.Host, links[i]) }
	redirects, err := timeCalls("redirect amid searches", min(3*repetitions, len(links)), visit)
	if err != nil {
		return err
	}
	m.costs = append(m.costs,
		cost{label: "amid searches: redirect p99, ms", value: redirects.PercentileMillis(99)},
		cost{label: "amid searches: first page, ms", value: pages.PercentileMillis(50)},
	)
	return nil
}

// timeCalls times n calls, one after another. It stops at the first error, which it prefixes with the label.
func timeCalls(label string, n int, call func(i int) error) (load.Latencies, error) {
	var latencies load.Latencies
	for i := range n {
		start := time.Now()
		if err := call(i); err != nil {
			return nil, fmt.Errorf("%s: %w", label, err)
		}
		latencies = append(latencies, time.Since(start))
	}
	return latencies, nil
}

// asUser creates an API key for a user, and returns a copy of admin that calls the same server with that key.
func asUser(ctx context.Context, admin *harness.Atajo, userName string) (*harness.Atajo, error) {
	request := map[string]string{"user": userName, "name": "scale", "scope": "write"}
	var response struct{ Key string }
	if err := admin.CallJSON(ctx, http.MethodPost, "/api/keys", request, &response); err != nil {
		return nil, err
	}
	user := *admin
	user.APIKey = response.Key
	return &user, nil
}

// encodeCursor returns the API's cursor for a position in the list of links by creation time. It mirrors the server's
// format, because paging to a deep position would take too long.
func encodeCursor(position sqldb.Position) (string, error) {
	encoded, err := json.Marshal(map[string]any{"l": "created", "k": position})
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(encoded), nil
}

// listLinks requests a page of links, and fails unless it has wantCount of them.
func listLinks(ctx context.Context, atajo *harness.Atajo, query string, wantCount int) error {
	var page struct{ Items []struct{} }
	if err := atajo.CallJSON(ctx, http.MethodGet, "/api/links?"+query, nil, &page); err != nil {
		return err
	}
	if len(page.Items) != wantCount {
		return fmt.Errorf("the page has %d links, not %d", len(page.Items), wantCount)
	}
	return nil
}

// getOverview requests the overview of statistics, and fails unless it lists at least one clicked link.
func getOverview(ctx context.Context, atajo *harness.Atajo) error {
	var stats struct{ Links []struct{} }
	if err := atajo.CallJSON(ctx, http.MethodGet, "/api/stats", nil, &stats); err != nil {
		return err
	}
	if len(stats.Links) == 0 {
		return errors.New("the overview names no link")
	}
	return nil
}

// expectRecorded fails unless the server has recorded exactly that number of clicks.
func expectRecorded(ctx context.Context, atajo *harness.Atajo, want int) error {
	metrics, err := atajo.ReadMetrics(ctx, harness.MetricClicksRecorded)
	if err != nil {
		return err
	}
	if got := metrics[harness.MetricClicksRecorded]; int(got) != want {
		return fmt.Errorf("%.0f of %d clicks are recorded", got, want)
	}
	return nil
}
