//go:build linux

package scenarios

import (
	"context"
	"time"

	"atajo/bench/dataset"
	"atajo/bench/harness"
	"atajo/internal/testutil/servers"
)

// runClickHouse lets clicks pile up while ClickHouse is down, and measures how fast one server then ships them.
// ClickHouse runs on the load core.
func runClickHouse(ctx context.Context, r *Runner) error {
	var clickHouse *servers.ClickHouseServer
	onLoadCore := func(start func() error) error { return harness.WithGoroutinePinned([]int{r.LoadCore}, start) }
	err := onLoadCore(func() (err error) {
		clickHouse, err = servers.StartClickHouse(ctx)
		return err
	})
	if err != nil {
		return err
	}
	defer clickHouse.Close()

	atajo, err := r.StartAtajo(ctx, harness.TrustLoopbackFlag, "--clickhouse", clickHouse.URL)
	if err != nil {
		return err
	}
	defer atajo.Kill()
	links, err := atajo.CreateLinks(ctx, dataset.RandomLinks(r.NewRand(), r.config.Links))
	if err != nil {
		return err
	}
	if err := clickHouse.Stop(); err != nil {
		return err
	}
	clicks, err := r.sendClicks(ctx, atajo, links, r.config.Clicks)
	if err != nil {
		return err
	}

	// The time includes the server's wait for its next attempt, and the gauge's delay of up to a second.
	if err := onLoadCore(func() error { return clickHouse.Start(ctx) }); err != nil {
		return err
	}
	start := time.Now()
	if err := atajo.WaitForClickLog(ctx); err != nil {
		return err
	}
	r.Report.CheckAtLeast("clicks shipped a second", float64(clicks)/time.Since(start).Seconds(), minShippingRate)

	latency, err := timeStats(ctx, atajo, "/api/stats", clicks)
	if err != nil {
		return err
	}
	r.Report.Row("filtered query of all clicks, ms", "%d", latency.Milliseconds())
	var lines lineCounter
	if err := atajo.Download(ctx, "/api/clicks/export?format=jsonl", &lines); err != nil {
		return err
	}
	r.Report.CheckEqual("clicks in an export", int64(lines), clicks)
	return nil
}
