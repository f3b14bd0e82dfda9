//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"atajo/bench/harness"
	"atajo/bench/scenarios"
)

// options holds the values of the command-line flags.
type options struct {
	selected  []string // the names of the scenarios to run
	harness   harness.Config
	scenarios scenarios.Config
}

// parseOptions reads the flags. It exits the program after -h, or after a flag that it cannot parse.
func parseOptions(args []string) options {
	var o options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	sections := flags.String("sections", strings.Join(namesOf(scenarios.Default()), ","),
		"the sections to run; there are also "+strings.Join(namesOf(scenarios.Extra()), ", "))

	flags.IntVar(&o.harness.Rounds, "rounds", 5,
		"measured turns for each side; propagation makes 80 disables for each, and blocks 10 blocks")
	flags.DurationVar(&o.harness.WarmUpLength, "warm-up", 2*time.Second, "length of each side's first, unmeasured turn")
	flags.IntVar(&o.harness.Connections, "connections", 64, "concurrent connections")
	flags.Uint64Var(&o.harness.Seed, "seed", 1, "seed of the targets and of the order of visits")
	flags.StringVar(&o.harness.Dir, "dir", ".cache", "where to put the run's files; commits mean nothing on a RAM disk")
	flags.StringVar(&o.harness.Binary, "atajo", "", "an atajo binary to measure, instead of building one")
	flags.StringVar(&o.harness.ProfileDir, "cpu-profile", "",
		"a directory for a CPU profile of Atajo's first measured turn in each section; profiling slows that turn")

	flags.DurationVar(&o.scenarios.TurnLength, "turn", 10*time.Second,
		"length of a turn, in whole seconds; "+
			"creates, pg-creates, idempotency, cold, sparse and the last two parts of tls take half, "+
			"rules, blocks and outages a third and tiers a fifth")
	flags.IntVar(&o.scenarios.Links, "links", 100_000, "links to visit; and links to change in bulk")
	flags.IntVar(&o.scenarios.Rate, "rate", 0,
		"redirects a second at a fixed rate; 0 for 40000 in peak and viral, 20000 in cold and 10000 in sparse")
	flags.StringVar(&o.scenarios.Release, "release", "",
		"an atajo binary for earlier and mixed to compare with; without it, mixed has no target for its rate")
	flags.IntVar(&o.scenarios.ImportRows, "rows", 1_000_000,
		"rows to import; memory is compared with that for a tenth of them")
	flags.IntVar(&o.scenarios.Clicks, "clicks", 1_000_000,
		"clicks on one link in clicks, where other links get ten times as many; and clicks to ship in clickhouse")
	flags.IntVar(&o.scenarios.BlockEntries, "entries", 500_000,
		"entries of the list in blocks; the time to load it is compared with that for a tenth of them")
	o.scenarios.Sizes = []int{100_000, 1_000_000, 10_000_000}
	flags.Func("sizes", "the numbers of links for scale (default 100000,1000000,10000000)", func(list string) error {
		// A comma-separated list of integers is a JSON array without its brackets.
		o.scenarios.Sizes = nil
		return json.Unmarshal([]byte("["+list+"]"), &o.scenarios.Sizes)
	})

	_ = flags.Parse(args) // With flag.ExitOnError, Parse exits instead of returning an error.
	o.selected = strings.Split(*sections, ",")
	return o
}

func (o options) validate() error {
	known := namesOf(scenarios.All())
	for _, name := range o.selected {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no section %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if min(o.harness.Rounds, o.scenarios.Links, o.scenarios.ImportRows, o.scenarios.Clicks, o.harness.Connections) < 1 {
		return errors.New("-rounds, -links, -rows, -clicks and -connections must be 1 or more")
	}
	if o.scenarios.BlockEntries < scenarios.MinBlockEntries {
		return fmt.Errorf("-entries must be %d or more", scenarios.MinBlockEntries)
	}
	if o.scenarios.Rate < 0 {
		return errors.New("-rate must be 0 or more")
	}
	if o.scenarios.Release == "" && slices.Contains(o.selected, "earlier") {
		return errors.New("the section earlier needs -release")
	}
	if o.scenarios.Release != "" {
		if _, err := exec.LookPath(o.scenarios.Release); err != nil {
			return fmt.Errorf("-release: %w", err)
		}
	}
	if err := validateSizes(o.scenarios.Sizes); err != nil {
		return err
	}
	if !isWholeSeconds(o.scenarios.TurnLength) || !isWholeSeconds(o.harness.WarmUpLength) {
		return errors.New("-turn and -warm-up must be whole seconds, 1s or more")
	}
	return nil
}

func validateSizes(sizes []int) error {
	if len(sizes) == 0 {
		return errors.New("-sizes is empty")
	}
	previous := 0
	for _, size := range sizes {
		if size-previous < scenarios.MinSizeStep {
			return fmt.Errorf("each of -sizes must add %d links or more", scenarios.MinSizeStep)
		}
		previous = size
	}
	return nil
}

// isWholeSeconds reports whether d is a positive whole number of seconds, which is what wrk accepts as a duration.
func isWholeSeconds(d time.Duration) bool {
	return d >= time.Second && d%time.Second == 0
}

func namesOf(list []scenarios.Scenario) []string {
	names := make([]string, len(list))
	for i, scenario := range list {
		names[i] = scenario.Name
	}
	return names
}
