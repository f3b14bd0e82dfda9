//go:build linux

package scenarios

import (
	"context"

	"atajo/bench/harness"
	"atajo/bench/load"
)

// runNode compares the highest rates of redirects of a cluster's node and nginx, under the load of runKeepAlive. The
// node sends its clicks to Kafka, and also consumes them and stores them in PostgreSQL.
func runNode(ctx context.Context, r *Runner) error {
	c, err := r.sharedCluster(ctx)
	if err != nil {
		return err
	}
	baseline, err := r.StartNginx(ctx, c.links)
	if err != nil {
		return err
	}
	defer baseline.Kill()
	if err := baseline.VerifyRedirects(ctx, harness.SharedHost, c.links); err != nil {
		return err
	}
	if err := baseline.Freeze(); err != nil {
		return err
	}
	visits, err := r.zipfScript(harness.SharedHost, c.links, load.KeepAlive)
	if err != nil {
		return err
	}
	clicksBefore, err := harness.CountClicks(ctx, c.warmNode.Atajo)
	if err != nil {
		return err
	}

	results, err := r.Compare(r.config.TurnLength,
		r.nodeSide(ctx, "Atajo", c.warmNode, visits),
		r.nginxWrkSide(ctx, baseline, visits),
	)
	if err != nil {
		return err
	}
	node := results[0]
	nginx := results[1]

	clicks, err := harness.AuditClicks(ctx, clicksBefore, c.warmNode.Atajo)
	if err != nil {
		return err
	}

	report := r.Report
	report.Header("Atajo", "nginx")
	printRedirectRows(report, node, nginx)
	report.Medians("answered by the local cache", "%.1f%%", harness.Sample.LocalPercent, node)
	printRatioByCPU(report, node, nginx)
	report.BlankLine()
	report.CheckAtLeast("rate against nginx's", medianRatio(harness.Sample.Rate, node, nginx), minNodeRatio)
	report.CheckNoFailures("the node's", node)
	report.CheckNoFailures("nginx's", nginx)
	clicks.Check(report)
	return nil
}
