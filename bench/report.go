//go:build linux

package main

import (
	"fmt"
	"io"
	"strings"
)

// A report prints figures as they come, and remembers the missed targets.
type report struct {
	w       io.Writer
	section string
	missed  []string
}

func (r *report) printf(format string, args ...any) {
	fmt.Fprintf(r.w, format+"\n", args...)
}

func (r *report) begin(s section) {
	r.section = s.name
	r.printf("\n%s (%s)", s.title, s.name)
}

// columns heads a table, whose lines come from row and medians.
func (r *report) columns(names ...any) {
	r.printf("")
	r.row("", "%s", names...)
}

func (r *report) row(label, format string, values ...any) {
	line := fmt.Sprintf("  %-38s", label)
	for _, v := range values {
		line += fmt.Sprintf("%12s", fmt.Sprintf(format, v))
	}
	r.printf("%s", line)
}

func (r *report) medians(label, format string, figure func(sample) float64, sides ...series) {
	values := make([]any, len(sides))
	for i, s := range sides {
		values[i] = s.median(figure)
	}
	r.row(label, format, values...)
}

func (r *report) atLeast(label string, got, least float64) {
	r.check(label, fmt.Sprintf("%.2f", got), fmt.Sprint(least, " or more"), got >= least)
}

func (r *report) atMost(label string, got, most float64) {
	r.check(label, fmt.Sprintf("%.2f", got), fmt.Sprint(most, " or less"), got <= most)
}

func (r *report) under(label string, got, limit float64) {
	r.check(label, fmt.Sprintf("%.1f", got), fmt.Sprint("under ", limit), got < limit)
}

func (r *report) exactly(label string, got, want int64) {
	r.check(label, fmt.Sprint(got), fmt.Sprint(want), got == want)
}

func (r *report) between(label string, got, low, high int64) {
	r.check(label, fmt.Sprint(got), fmt.Sprintf("%d to %d", low, high), low <= got && got <= high)
}

// faultless requires that every request of every turn was answered. whose is a
// possessive.
func (r *report) faultless(whose string, sides ...series) {
	var refused, socketErrors int64
	for _, s := range sides {
		bad, lost := s.failures()
		refused, socketErrors = refused+bad, socketErrors+lost
	}
	r.exactly(whose+" 4xx and 5xx answers", refused, 0)
	r.exactly(whose+" socket errors", socketErrors, 0)
}

func (r *report) check(label, got, target string, met bool) {
	outcome := "ok"
	if !met {
		outcome = "MISSED"
		r.missed = append(r.missed, fmt.Sprintf("%s: %s: %s (target %s)", r.section, label, got, target))
	}
	r.printf("  %-38s%12s  %-6s  target %s", label, got, outcome, target)
}

// verdict ends the report, and returns an error that lists any missed targets.
func (r *report) verdict() error {
	r.printf("")
	if len(r.missed) > 0 {
		return fmt.Errorf("targets were missed:\n  %s", strings.Join(r.missed, "\n  "))
	}
	r.printf("Every target was met.")
	return nil
}
