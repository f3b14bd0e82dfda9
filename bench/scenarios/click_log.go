//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/bench/load"
)

const (
	// fillTurn is the length of each burst of visits that fills a click log.
	fillTurn = 2 * time.Second
	// otherClicksFactor is the number of clicks on other links, as a multiple of those on the measured link.
	otherClicksFactor = 10
)

// clickLogs is a fixture of two stopped installations on SQLite, whose clicks come from real visits.
type clickLogs struct {
	link dataset.Link
	// alone has only the clicks of the link. crowded began as its copy, and also has Zipf visits to other links.
	alone, crowded *dataset.Database
	// These are the numbers of clicks.
	linkClicks, otherClicks int64
}

// runClickLog measures the built-in click log on both engines: its size, filtered queries and exports.
func runClickLog(ctx context.Context, r *Runner) error {
	logs, err := r.fillClickLogs(ctx)
	if err != nil {
		return err
	}
	if err := r.measureClickLogs(ctx, logs); err != nil {
		return err
	}

	services, err := r.SharedServices(ctx)
	if err != nil {
		return err
	}
	for _, db := range []**dataset.Database{&logs.alone, &logs.crowded} {
		*db, err = r.CopyToPostgres(ctx, *db, services.Postgres.URL)
		if err != nil {
			return err
		}
	}
	return r.measureClickLogs(ctx, logs)
}

func (r *Runner) fillClickLogs(ctx context.Context) (*clickLogs, error) {
	alone, err := r.NewDatabase(ctx, "")
	if err != nil {
		return nil, err
	}
	links, err := r.addLinks(ctx, alone, r.config.Links+1)
	if err != nil {
		return nil, err
	}
	logs := &clickLogs{link: links[0], alone: alone}
	logs.linkClicks, err = r.addClicks(ctx, alone, links[:1], r.config.Clicks)
	if err != nil {
		return nil, err
	}
	logs.crowded, err = r.CopyDatabase(alone)
	if err != nil {
		return nil, err
	}
	logs.otherClicks, err = r.addClicks(ctx, logs.crowded, links[1:], otherClicksFactor*r.config.Clicks)
	r.Report.Printf("  One link has %d clicks. A copy of its database has %d more, on %d other links.",
		logs.linkClicks, logs.otherClicks, len(links)-1)
	return logs, err
}

func (r *Runner) addLinks(ctx context.Context, db *dataset.Database, n int) ([]dataset.Link, error) {
	atajo, err := r.StartAtajoOn(ctx, db)
	if err != nil {
		return nil, err
	}
	defer atajo.Kill()
	return atajo.CreateLinks(ctx, dataset.RandomLinks(r.NewRand(), n))
}

// addClicks sends at least n visits to some links, as the keepalive scenario does, and returns their exact number once
// the server has compacted them.
func (r *Runner) addClicks(ctx context.Context, db *dataset.Database, links []dataset.Link, n int) (int64, error) {
	atajo, err := r.StartAtajoOn(ctx, db)
	if err != nil {
		return 0, err
	}
	defer atajo.Kill()
	clicks, err := r.sendClicks(ctx, atajo, links, n)
	if err != nil {
		return 0, err
	}
	if err := atajo.WaitForClickLog(ctx); err != nil {
		return 0, err
	}
	atajo.Kill()
	return clicks, db.RollUp(ctx)
}

// sendClicks sends at least n visits to some links, and returns their exact number once the server has recorded them.
func (r *Runner) sendClicks(ctx context.Context, atajo *harness.Atajo, links []dataset.Link, n int) (int64, error) {
	visits, err := r.zipfScript(atajo.Host, links, load.KeepAlive)
	if err != nil {
		return 0, err
	}
	for atajo.Answered < int64(n) {
		turn := harness.Turn{Length: fillTurn, Offset: load.OffsetAfter(atajo.Answered)}
		if _, err := r.RunWrkWithHooks(ctx, &atajo.Server, visits, turn, harness.Hooks{}); err != nil {
			return 0, err
		}
	}

	var served float64
	err = atajo.WaitUntil(ctx, func() error {
		metrics, err := atajo.ReadMetrics(ctx, harness.MetricRedirects, harness.MetricClicksRecorded)
		served = metrics[harness.MetricRedirects]
		if recorded := metrics[harness.MetricClicksRecorded]; err == nil && recorded != served {
			return fmt.Errorf("%.0f of %.0f clicks are recorded", recorded, served)
		}
		return err
	})
	return int64(served), err
}
