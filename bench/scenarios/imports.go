//go:build linux

package scenarios

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

// The light traffic that a server handles during an import.
const (
	importTrafficLinks = 1000
	importVisitPause   = 10 * time.Millisecond
	importCreatePause  = 500 * time.Millisecond
)

// memorySamplePause is the pause between readings of the peak memory of an import.
const memorySamplePause = 20 * time.Millisecond

// importFunc stores rows in a database, and is the part of an import that is timed. It returns the peak memory of the
// importing process, or 0 if it does not measure that.
type importFunc func() (peakMiB float64, err error)

// importPreparer does the untimed preparation for storing a number of rows in the SQLite database in dataDir.
type importPreparer func(ctx context.Context, dataDir string, rowCount int) (importFunc, error)

// importResult is the outcome of storing rows in the database of a running server.
type importResult struct {
	rowsPerSecond float64
	peakMiB       float64
	redirects     callStats // of the visits that ran meanwhile
	creates       callStats // of the creates that ran meanwhile
}

func (r importResult) failedRequests() int64 {
	return r.redirects.failures + r.creates.failures
}

// runImports compares "atajo import" with bare inserts of the same rows. It also imports a tenth of the rows, to show
// whether memory use grows with the size of the file.
func runImports(ctx context.Context, r *Runner) error {
	tenth, err := r.importUnderTraffic(ctx, max(1, r.config.ImportRows/10), r.prepareImportCommand)
	if err != nil {
		return err
	}
	bare, err := r.importUnderTraffic(ctx, r.config.ImportRows, r.prepareBareInserts)
	if err != nil {
		return err
	}
	full, err := r.importUnderTraffic(ctx, r.config.ImportRows, r.prepareImportCommand)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("a tenth", "all rows", "bare")
	report.Row("Rows a second", "%.0f", tenth.rowsPerSecond, full.rowsPerSecond, bare.rowsPerSecond)
	report.Row("Peak memory, MiB", "%.0f", tenth.peakMiB, full.peakMiB)
	report.Percentiles("Redirect meanwhile",
		tenth.redirects.latencies, full.redirects.latencies, bare.redirects.latencies)
	report.Percentiles("Create meanwhile", tenth.creates.latencies, full.creates.latencies)
	report.CheckAtLeast("Rate, to that of bare inserts", full.rowsPerSecond/bare.rowsPerSecond, minImportRatio)
	report.CheckAtMost("Peak memory, to that for a tenth", full.peakMiB/tenth.peakMiB, maxImportMemoryRatio)
	report.CheckEqual("Requests that failed during imports", tenth.failedRequests()+full.failedRequests(), 0)
	return nil
}

// importUnderTraffic starts a new server, and stores rows in its database while the server handles visits and creates.
func (r *Runner) importUnderTraffic(ctx context.Context, rowCount int, prepare importPreparer) (importResult, error) {
	atajo, err := r.StartAtajo(ctx)
	if err != nil {
		return importResult{}, err
	}
	defer atajo.Kill()

	newLinks := make([]dataset.Link, importTrafficLinks)
	for i := range newLinks {
		newLinks[i].URL = fmt.Sprint("https://example.com/", i)
	}
	links, err := atajo.CreateLinks(ctx, newLinks)
	if err != nil {
		return importResult{}, err
	}
	runImport, err := prepare(ctx, atajo.DataDir, rowCount)
	if err != nil {
		return importResult{}, err
	}

	// The requests use ctx rather than trafficCtx, so that stopping the traffic does not fail those in flight.
	trafficCtx, stopTraffic := context.WithCancel(ctx)
	defer stopTraffic()
	redirects := repeatInBackground(trafficCtx, importVisitPause, func(i int) error {
		return atajo.Visit(ctx, atajo.Host, links[i%len(links)])
	})
	creates := repeatInBackground(trafficCtx, importCreatePause, func(int) error {
		return atajo.CreateLink(ctx, newLinks[0])
	})

	start := time.Now()
	peakMiB, err := runImport()
	elapsed := time.Since(start)
	stopTraffic()
	return importResult{
		rowsPerSecond: float64(rowCount) / elapsed.Seconds(),
		peakMiB:       peakMiB,
		redirects:     <-redirects,
		creates:       <-creates,
	}, err
}

// prepareImportCommand is the importPreparer for "atajo import". It writes the rows to a CSV file.
func (r *Runner) prepareImportCommand(ctx context.Context, dataDir string, rowCount int) (importFunc, error) {
	dir, err := r.TempDir("import")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "links.csv")
	if err := dataset.WriteCSV(file, dataset.ImportRows(r.NewRand(), rowCount)); err != nil {
		return nil, err
	}
	return func() (float64, error) { return r.execImport(ctx, file, dataDir, rowCount) }, nil
}

// execImport runs "atajo import", and returns its peak memory. It fails unless the command creates a link for each row.
func (r *Runner) execImport(ctx context.Context, file, dataDir string, rowCount int) (peakMiB float64, err error) {
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, r.Binary, "import", file, "--data", dataDir)
	cmd.Env = []string{}
	cmd.Stdout = &output
	cmd.Stderr = &output
	if err := cmd.Start(); err != nil {
		return 0, err
	}

	// The peak is sampled from /proc, because the peak that wait(2) reports includes this program's own memory.
	samplingCtx, stopSampling := context.WithCancel(ctx)
	samplingDone := repeatInBackground(samplingCtx, memorySamplePause, func(int) error {
		peak, err := harness.PeakMiB(cmd.Process.Pid)
		peakMiB = max(peakMiB, peak)
		return err
	})
	err = cmd.Wait()
	stopSampling()
	<-samplingDone

	want := fmt.Sprintf("%d created, 0 unchanged, 0 failed.\n", rowCount)
	if output.String() != want {
		err = errors.Join(err, fmt.Errorf("the import printed %.500q, want %q", output.String(), want))
	}
	return peakMiB, err
}

// callStats summarises repeated calls of a function.
type callStats struct {
	latencies load.Latencies
	failures  int64
}

// repeatInBackground times one call after another, with a pause after each, until ctx ends. It makes at least one call.
// The channel delivers the statistics after the last.
func repeatInBackground(ctx context.Context, pause time.Duration, call func(i int) error) <-chan callStats {
	result := make(chan callStats, 1)
	go func() {
		var stats callStats
		for i := 0; i == 0 || ctx.Err() == nil; i++ {
			start := time.Now()
			if err := call(i); err != nil {
				stats.failures++
			}
			stats.latencies = append(stats.latencies, time.Since(start))
			time.Sleep(pause)
		}
		result <- stats
	}()
	return result
}
