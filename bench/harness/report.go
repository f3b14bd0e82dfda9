//go:build linux

package harness

import (
	"fmt"
	"io"
	"strings"

	"atajo/bench/load"
)

// Report prints results as they arrive, and remembers which targets were missed.
//
// Header, Row, Medians and Percentiles print tables. The Check methods each print a result beside its target, and
// record a miss without ending the run. Finish turns the misses into an error.
type Report struct {
	w        io.Writer
	scenario string // the name of the scenario that is running
	missed   []string
}

// NewReport returns a report that prints to w.
func NewReport(w io.Writer) *Report {
	return &Report{w: w}
}

// Printf prints one line.
func (r *Report) Printf(format string, args ...any) {
	fmt.Fprintf(r.w, format+"\n", args...)
}

// BlankLine prints an empty line.
func (r *Report) BlankLine() {
	fmt.Fprintln(r.w)
}

// BeginScenario prints the heading of a scenario. Targets that are missed from here on are listed under its name.
func (r *Report) BeginScenario(name, title string) {
	r.scenario = name
	r.Printf("\n%s (%s)", title, name)
}

// Header begins a table with the given column names.
func (r *Report) Header(names ...any) {
	r.BlankLine()
	r.Row("", "%s", names...)
}

// Row prints a row of a table. cellFormat is applied to each value separately.
func (r *Report) Row(label, cellFormat string, values ...any) {
	line := fmt.Sprintf("  %-38s", label)
	for _, value := range values {
		line += fmt.Sprintf("%12s", fmt.Sprintf(cellFormat, value))
	}
	r.Printf("%s", line)
}

// Medians prints a row with the median of a metric for each series.
func (r *Report) Medians(label, cellFormat string, metric func(Sample) float64, columns ...Series) {
	values := make([]any, len(columns))
	for i, series := range columns {
		values[i] = series.Median(metric)
	}
	r.Row(label, cellFormat, values...)
}

// Percentiles prints three rows, with the median, the p99 and the maximum of each set of latencies.
func (r *Report) Percentiles(label string, columns ...load.Latencies) {
	printRow := func(name string, percentile int) {
		values := make([]any, len(columns))
		for i, latencies := range columns {
			values[i] = latencies.PercentileMillis(percentile)
		}
		r.Row(name+" "+label+", ms", "%.1f", values...)
	}
	printRow("median", 50)
	printRow("p99", 99)
	printRow("worst", 100)
}

// Check prints a result beside its target, and records a miss unless met is true.
func (r *Report) Check(label, got, target string, met bool) {
	outcome := "ok"
	if !met {
		outcome = "MISSED"
		r.missed = append(r.missed, fmt.Sprintf("%s: %s: %s (target %s)", r.scenario, label, got, target))
	}
	r.Printf("  %-38s%12s  %-6s  target %s", label, got, outcome, target)
}

// CheckAtLeast checks that got is limit or more.
func (r *Report) CheckAtLeast(label string, got, limit float64) {
	r.Check(label, fmt.Sprintf("%.2f", got), fmt.Sprint(limit, " or more"), got >= limit)
}

// CheckAtMost checks that got is limit or less.
func (r *Report) CheckAtMost(label string, got, limit float64) {
	r.Check(label, fmt.Sprintf("%.2f", got), fmt.Sprint(limit, " or less"), got <= limit)
}

// CheckUnder checks that got is strictly less than limit.
func (r *Report) CheckUnder(label string, got, limit float64) {
	r.Check(label, fmt.Sprintf("%.1f", got), fmt.Sprint("under ", limit), got < limit)
}

// CheckEqual checks that got equals want.
func (r *Report) CheckEqual(label string, got, want int64) {
	r.Check(label, fmt.Sprint(got), fmt.Sprint(want), got == want)
}

// CheckBetween checks that got is from low to high, inclusive.
func (r *Report) CheckBetween(label string, got, low, high int64) {
	r.Check(label, fmt.Sprint(got), fmt.Sprintf("%d to %d", low, high), low <= got && got <= high)
}

// CheckNoFailures checks that every request in every turn of the series succeeded. whose begins the labels, and must be
// a possessive such as "Atajo's".
func (r *Report) CheckNoFailures(whose string, all ...Series) {
	var totalBadStatuses, totalSocketErrors int64
	for _, series := range all {
		badStatuses, socketErrors := series.failures()
		totalBadStatuses += badStatuses
		totalSocketErrors += socketErrors
	}
	r.CheckEqual(whose+" 4xx and 5xx answers", totalBadStatuses, 0)
	r.CheckEqual(whose+" socket errors", totalSocketErrors, 0)
}

// Finish ends the report. If any targets were missed, it returns an error that lists them, one to a line.
func (r *Report) Finish() error {
	r.BlankLine()
	if len(r.missed) > 0 {
		return fmt.Errorf("targets were missed:\n  %s", strings.Join(r.missed, "\n  "))
	}
	r.Printf("Every target was met.")
	return nil
}
