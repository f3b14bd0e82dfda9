//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"time"
)

// importSide is one filling of a running server's database.
type importSide struct {
	rate, peakMiB     float64
	redirects, writes delays
	faults            int64
}

// imports compares "atajo import" with bare inserts of the same rows. Each side
// fills the database of a new server, which serves visits and creates meanwhile.
func imports(ctx context.Context, l *lab) error {
	small, err := l.besideTraffic(ctx, max(1, l.rows/10), l.importFile)
	if err != nil {
		return err
	}
	bare, err := l.besideTraffic(ctx, l.rows, l.insertBare)
	if err != nil {
		return err
	}
	full, err := l.besideTraffic(ctx, l.rows, l.importFile)
	if err != nil {
		return err
	}

	l.out.columns("a tenth", "all rows", "bare")
	l.out.row("Rows a second", "%.0f", small.rate, full.rate, bare.rate)
	l.out.row("Peak memory, MiB", "%.0f", small.peakMiB, full.peakMiB)
	l.out.spread("Redirect meanwhile", small.redirects, full.redirects, bare.redirects)
	l.out.spread("Create meanwhile", small.writes, full.writes)
	l.out.atLeast("Rate, to that of bare inserts", full.rate/bare.rate, 0.5)
	l.out.atMost("Peak memory, to that for a tenth", full.peakMiB/small.peakMiB, 1.25)
	l.out.exactly("Requests that failed during imports", small.faults+full.faults, 0)
	return nil
}

// A filler prepares to store rows in a data folder, and returns the part to time.
type filler func(ctx context.Context, data string, rows int) (func(*importSide) error, error)

func (l *lab) besideTraffic(ctx context.Context, rows int, prepare filler) (side importSide, err error) {
	dir, err := l.mkdir("import")
	if err != nil {
		return side, err
	}
	data := filepath.Join(dir, "data")
	a, err := l.startAtajo(ctx, "--data", data)
	if err != nil {
		return side, err
	}
	defer a.kill()
	drafts := make([]link, pageSize)
	for i := range drafts {
		drafts[i].URL = fmt.Sprint("https://example.com/", i)
	}
	links, err := a.createLinks(ctx, drafts)
	if err != nil {
		return side, err
	}
	fill, err := prepare(ctx, data, rows)
	if err != nil {
		return side, err
	}

	over, stop := context.WithCancel(ctx)
	defer stop()
	visits := every(over, 10*time.Millisecond, func(i int) error { return a.visit(ctx, a.host, links[i%len(links)]) })
	creates := every(over, 500*time.Millisecond, func(int) error {
		return a.callJSON(ctx, http.MethodPost, "/api/links", drafts[0], new(link))
	})
	began := time.Now()
	err = fill(&side)
	side.rate = float64(rows) / time.Since(began).Seconds()
	stop()
	visited, created := <-visits, <-creates
	side.redirects, side.writes, side.faults = visited.delays, created.delays, visited.faults+created.faults
	return side, err
}

type timings struct {
	delays delays
	faults int64
}

// every times a request, again after each pause, and reports once ctx has ended.
func every(ctx context.Context, pause time.Duration, request func(int) error) <-chan timings {
	result := make(chan timings, 1)
	go func() {
		var t timings
		for i := 0; i == 0 || ctx.Err() == nil; i++ {
			began := time.Now()
			if request(i) != nil {
				t.faults++
			}
			t.delays = append(t.delays, time.Since(began))
			time.Sleep(pause)
		}
		result <- t
	}()
	return result
}

func (l *lab) importFile(ctx context.Context, data string, rows int) (func(*importSide) error, error) {
	file := filepath.Join(filepath.Dir(data), "links.csv")
	return func(side *importSide) error {
		cmd := exec.CommandContext(ctx, l.binary, "import", file, "--data", data)
		var output bytes.Buffer
		cmd.Env, cmd.Stdout, cmd.Stderr = []string{}, &output, &output
		if err := cmd.Start(); err != nil {
			return err
		}
		// Sampled, because the peak that wait reports includes this program's own.
		running, ended := context.WithCancel(ctx)
		p := &process{os: cmd.Process}
		samples := every(running, 20*time.Millisecond, func(int) error {
			peak, err := p.peakMiB()
			side.peakMiB = max(side.peakMiB, peak)
			return err
		})
		err := cmd.Wait()
		ended()
		<-samples
		if want := fmt.Sprintf("%d created, 0 unchanged, 0 failed.\n", rows); output.String() != want {
			err = errors.Join(err, fmt.Errorf("the import printed %.500q, want %q", output.String(), want))
		}
		return err
	}, l.writeRows(file, rows)
}
