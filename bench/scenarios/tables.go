//go:build linux

package scenarios

import (
	"fmt"
	"time"

	"atajo/bench/harness"
)

// medianRatio returns the ratio between the medians of a metric in two series.
func medianRatio(metric func(harness.Sample) float64, numerator, denominator harness.Series) float64 {
	return numerator.Median(metric) / denominator.Median(metric)
}

// printRedirectRows prints the results of redirects from standalone servers under wrk.
func printRedirectRows(report *harness.Report, columns ...harness.Series) {
	report.Medians("redirects a second", "%.0f", harness.Sample.Rate, columns...)
	printCostRows(report, columns...)
}

// printCostRows prints the latency and the CPU use of standalone servers under wrk.
func printCostRows(report *harness.Report, columns ...harness.Series) {
	report.Medians("p99, ms", "%.1f", harness.Sample.P99Millis, columns...)
	report.Medians("CPU for each, µs", "%.1f", harness.Sample.CPUMicros, columns...)
	report.Medians("server's core busy", "%.0f%%", harness.Sample.ServerBusy, columns...)
	report.Medians("wrk's core busy", "%.0f%%", harness.Sample.GeneratorBusy, columns...)
}

// printNodeRows prints the results of redirects from the nodes of a cluster under wrk.
func printNodeRows(report *harness.Report, columns ...harness.Series) {
	report.Medians("redirects a second", "%.0f", harness.Sample.Rate, columns...)
	report.Medians("p99, ms", "%.1f", harness.Sample.P99Millis, columns...)
	report.Medians("slowest, ms", "%.1f", harness.Sample.SlowestMillis, columns...)
	report.Medians("node's CPU for each, µs", "%.1f", harness.Sample.CPUMicros, columns...)
	report.Medians("node's core busy", "%.0f%%", harness.Sample.ServerBusy, columns...)
	report.Medians("wrk's use of its core", "%.0f%%", harness.Sample.GeneratorBusy, columns...)
	report.Medians("answered by the local cache", "%.1f%%", harness.Sample.LocalPercent, columns...)
	report.Medians("answered by Redis", "%.1f%%", harness.Sample.RedisPercent, columns...)
	report.Medians("answered by PostgreSQL", "%.1f%%", harness.Sample.DatabasePercent, columns...)
}

// printFixedRateTable prints the results of redirects at a fixed rate, and checks that no request failed.
func printFixedRateTable(report *harness.Report, rate int, atajo, nginx harness.Series) {
	lateLabel := fmt.Sprint("answers later than ", maxP99Millis*time.Millisecond)
	lateCount := func(s harness.Sample) float64 { return float64(s.Late) }

	report.Header("Atajo", "nginx")
	report.Row("redirects asked a second", "%d", rate, rate)
	report.Medians("redirects answered a second", "%.0f", harness.Sample.Rate, atajo, nginx)
	report.Medians("median from due to answer, ms", "%.1f", harness.Sample.P50Millis, atajo, nginx)
	report.Medians("p99, ms", "%.1f", harness.Sample.P99Millis, atajo, nginx)
	report.Medians("slowest, ms", "%.1f", harness.Sample.SlowestMillis, atajo, nginx)
	report.Medians(lateLabel, "%.0f", lateCount, atajo, nginx)
	report.Medians("server's core busy", "%.0f%%", harness.Sample.ServerBusy, atajo, nginx)
	report.Medians("vegeta's core busy", "%.0f%%", harness.Sample.GeneratorBusy, atajo, nginx)
	report.BlankLine()
	report.CheckNoFailures("Atajo's", atajo)
	report.CheckNoFailures("nginx's", nginx)
}
