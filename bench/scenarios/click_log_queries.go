//go:build linux

package scenarios

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// clickFilter selects nine in ten of the benchmark's clicks, and the sums cannot answer it.
const clickFilter = "?device=mobile&device=desktop&device=tablet&language=en"

// measureClickLogs measures and checks the logs of one engine.
func (r *Runner) measureClickLogs(ctx context.Context, logs *clickLogs) error {
	r.Report.BlankLine()
	r.Report.Printf("  On %s:", logs.alone.Engine())
	for _, measure := range []func(context.Context, *clickLogs) error{
		r.measureLogSize, r.measureLinkQuery, r.measureOverviewQuery, r.measureExports,
	} {
		if err := measure(ctx, logs); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) measureLogSize(ctx context.Context, logs *clickLogs) error {
	before, err := logs.alone.ClickLogBytes(ctx)
	if err != nil {
		return err
	}
	after, err := logs.crowded.ClickLogBytes(ctx)
	if err != nil {
		return err
	}
	r.Report.CheckAtMost("disk for a click, bytes", float64(after-before)/float64(logs.otherClicks), maxClickBytes)
	return nil
}

// measureLinkQuery alternates between the two installations, whose servers run one query at a time.
func (r *Runner) measureLinkQuery(ctx context.Context, logs *clickLogs) error {
	var servers [2]*harness.Atajo
	for i, db := range []*dataset.Database{logs.alone, logs.crowded} {
		atajo, err := r.StartAtajoOn(ctx, db)
		if err != nil {
			return err
		}
		defer atajo.Kill()
		servers[i] = atajo
	}

	const queriesPerRound = 5
	var latencies [2]load.Latencies
	for range queriesPerRound * r.Rounds {
		for i, atajo := range servers {
			latency, err := timeStats(ctx, atajo, "/api/links/"+logs.link.Code+"/stats", logs.linkClicks)
			if err != nil {
				return err
			}
			latencies[i] = append(latencies[i], latency)
		}
	}
	alone := latencies[0].PercentileMillis(50)
	crowded := latencies[1].PercentileMillis(50)
	r.Report.CheckUnder("filtered query of the link, ms", alone, maxLinkQueryMillis)
	r.Report.CheckUnder("the same among other links, ms", crowded, maxLinkQueryMillis)
	r.Report.CheckAtMost("ratio of the two", crowded/alone, maxCrowdedQueryRatio)
	return nil
}

func (r *Runner) measureOverviewQuery(ctx context.Context, logs *clickLogs) error {
	atajo, err := r.StartAtajoOn(ctx, logs.crowded)
	if err != nil {
		return err
	}
	defer atajo.Kill()
	var latencies load.Latencies
	for range r.Rounds {
		latency, err := timeStats(ctx, atajo, "/api/stats", logs.linkClicks+logs.otherClicks)
		if err != nil {
			return err
		}
		latencies = append(latencies, latency)
	}
	peakMiB, err := atajo.PeakMiB()
	if err != nil {
		return err
	}
	r.Report.CheckUnder("filtered query of all clicks, ms", latencies.PercentileMillis(50), maxOverviewQueryMillis)
	r.Report.CheckUnder("the server's peak memory, MiB", peakMiB, maxOverviewQueryMiB)
	return nil
}

// timeStats times one filtered query, and checks that it has counted most of the given clicks.
func timeStats(ctx context.Context, atajo *harness.Atajo, path string, clicks int64) (time.Duration, error) {
	var stats struct{ Clicks int64 }
	start := time.Now()
	if err := atajo.CallJSON(ctx, http.MethodGet, path+clickFilter, nil, &stats); err != nil {
		return 0, err
	}
	if stats.Clicks < clicks*3/4 || stats.Clicks >= clicks {
		return 0, fmt.Errorf("%s counts %d of %d clicks", path, stats.Clicks, clicks)
	}
	return time.Since(start), nil
}

// measureExports compares the memory of a new server during an export of all clicks with that for a tenth of them. Both
// exports are of the same links, since more links fill more of the export's cache.
func (r *Runner) measureExports(ctx context.Context, logs *clickLogs) error {
	all := logs.linkClicks + logs.otherClicks
	for _, format := range []string{"csv", "parquet"} {
		full, err := r.timeExport(ctx, logs.crowded, "?format="+format)
		if err != nil {
			return err
		}
		if format == "csv" && full.lines != all+1 {
			return fmt.Errorf("the export of %d clicks has %d lines", all, full.lines)
		}
		from, err := startOfNewestClicks(ctx, logs.crowded, int64(r.config.Clicks))
		if err != nil {
			return err
		}
		tenth, err := r.timeExport(ctx, logs.crowded, "?format="+format+"&from="+from.UTC().Format(time.RFC3339))
		if err != nil {
			return err
		}
		r.Report.Row(format+" export, clicks a second", "%.0f", float64(all)/full.elapsed.Seconds())
		r.Report.Row("peak MiB for a tenth, and for all", "%.0f", tenth.peakMiB, full.peakMiB)
		r.Report.CheckAtMost("ratio of the two", full.peakMiB/tenth.peakMiB, maxExportMemoryRatio)
	}
	return nil
}

// startOfNewestClicks returns a time after which a database has about n clicks.
func startOfNewestClicks(ctx context.Context, db *dataset.Database, n int64) (time.Time, error) {
	segments, err := db.ClickSegments(ctx)
	if err != nil {
		return time.Time{}, err
	}
	for i := len(segments) - 1; i >= 0; i-- {
		n -= segments[i].Clicks
		if n <= 0 {
			return time.Unix(segments[i].Span.First, 0), nil
		}
	}
	return time.Time{}, fmt.Errorf("the log lacks %d clicks", n)
}

// exportResult is the outcome of one export.
type exportResult struct {
	lines   int64
	elapsed time.Duration
	peakMiB float64
}

func (r *Runner) timeExport(ctx context.Context, db *dataset.Database, query string) (exportResult, error) {
	atajo, err := r.StartAtajoOn(ctx, db)
	if err != nil {
		return exportResult{}, err
	}
	defer atajo.Kill()

	var counter lineCounter
	start := time.Now()
	if err := atajo.Download(ctx, "/api/clicks/export"+query, &counter); err != nil {
		return exportResult{}, err
	}
	result := exportResult{lines: int64(counter), elapsed: time.Since(start)}
	result.peakMiB, err = atajo.PeakMiB()
	return result, err
}

// lineCounter is an io.Writer that counts line ends.
type lineCounter int64

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}
