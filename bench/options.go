//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"
)

type options struct {
	sections    []string
	rounds      int
	turn        time.Duration
	warmUp      time.Duration
	links       int
	sizes       []int
	rate        int
	rows        int
	connections int
	seed        uint64
	dir         string
	binary      string
}

// parseOptions exits on -h or on a flag that it cannot read.
func parseOptions(args []string) options {
	var o options
	fs := flag.NewFlagSet("bench", flag.ExitOnError)
	names := fs.String("sections", strings.Join(namesOf(defaultSections()), ","),
		"the sections to run; there are also "+strings.Join(namesOf(extraSections()), ", "))
	fs.IntVar(&o.rounds, "rounds", 3, "measured turns for each side; propagation makes 80 disables for each")
	fs.DurationVar(&o.turn, "turn", 10*time.Second, "length of a turn, in whole seconds; creates, cold and sparse take half, rules and outages a third and tiers a fifth")
	fs.DurationVar(&o.warmUp, "warm-up", 2*time.Second, "length of each side's first, unmeasured turn")
	fs.IntVar(&o.links, "links", 100_000, "links to visit")
	fs.IntVar(&o.rate, "rate", 0, "redirects a second at a fixed rate; 0 for the highest, up to 40000, that vegeta holds against nginx")
	o.sizes = []int{100_000, 1_000_000, 10_000_000}
	fs.Func("sizes", "the numbers of links for scale (default 100000,1000000,10000000)", func(list string) error {
		o.sizes = nil
		return json.Unmarshal([]byte("["+list+"]"), &o.sizes)
	})
	fs.IntVar(&o.rows, "rows", 1_000_000, "rows to import; memory is compared with that for a tenth of them")
	fs.IntVar(&o.connections, "connections", 64, "concurrent connections")
	fs.Uint64Var(&o.seed, "seed", 1, "seed of the targets and of the order of visits")
	fs.StringVar(&o.dir, "dir", ".cache", "where to put the run's files; commits mean nothing on a RAM disk")
	fs.StringVar(&o.binary, "atajo", "", "an atajo binary to measure, instead of building one")
	_ = fs.Parse(args)
	o.sections = strings.Split(*names, ",")
	return o
}

func (o options) validate() error {
	known := namesOf(sections())
	for _, name := range o.sections {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no section %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if min(o.rounds, o.links, o.rows, o.connections) < 1 {
		return errors.New("-rounds, -links, -rows and -connections must be 1 or more")
	}
	if o.rate != 0 && o.rate < rateStep {
		return fmt.Errorf("-rate must be 0, or %d or more", rateStep)
	}
	for i, before := range append([]int{0}, o.sizes...)[:len(o.sizes)] {
		if o.sizes[i]-before < minGrowth {
			return fmt.Errorf("each of -sizes must add %d links or more", minGrowth)
		}
	}
	if len(o.sizes) == 0 {
		return errors.New("-sizes is empty")
	}
	if min(o.turn, o.warmUp) < time.Second || o.turn%time.Second != 0 || o.warmUp%time.Second != 0 {
		return errors.New("-turn and -warm-up must be whole seconds, 1s or more")
	}
	return nil
}

// turnOver returns an n-th of a turn, in the whole seconds that wrk takes.
func (o options) turnOver(n time.Duration) time.Duration {
	return max(time.Second, (o.turn / n).Round(time.Second))
}

func (o options) wants(s section) bool { return slices.Contains(o.sections, s.name) }

func namesOf(sections []section) []string {
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	return names
}
