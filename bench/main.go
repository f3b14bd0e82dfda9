//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"atajo/bench/harness"
	"atajo/bench/scenarios"
)

func main() {
	if err := run(parseOptions(os.Args[1:])); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(opts options) error {
	if err := opts.validate(); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	report := harness.NewReport(os.Stdout)
	h, err := harness.New(opts.harness, report)
	if err != nil {
		return err
	}
	defer h.Close()

	runner := scenarios.NewRunner(h, opts.scenarios)
	for _, scenario := range scenarios.All() {
		if !slices.Contains(opts.selected, scenario.Name) {
			continue
		}
		err := runner.Run(ctx, scenario)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			h.PrintLogs(os.Stderr)
			return fmt.Errorf("%s: %w", scenario.Name, err)
		}
	}
	return report.Finish()
}
