//go:build linux

package main

import (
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
	connections int
	seed        uint64
	dir         string
	binary      string
}

// parseOptions exits on -h or on a flag that it cannot read.
func parseOptions(args []string) options {
	var o options
	fs := flag.NewFlagSet("bench", flag.ExitOnError)
	names := fs.String("sections", strings.Join(sectionNames(), ","), "the sections to run")
	fs.IntVar(&o.rounds, "rounds", 3, "measured turns for each side; propagation makes 80 disables for each")
	fs.DurationVar(&o.turn, "turn", 10*time.Second, "length of a turn, in whole seconds; creates take half, rules and outages a third and tiers a fifth")
	fs.DurationVar(&o.warmUp, "warm-up", 2*time.Second, "length of each side's first, unmeasured turn")
	fs.IntVar(&o.links, "links", 100_000, "links to visit")
	fs.IntVar(&o.connections, "connections", 64, "concurrent connections")
	fs.Uint64Var(&o.seed, "seed", 1, "seed of the targets and of the order of visits")
	fs.StringVar(&o.dir, "dir", ".cache", "where to put the run's files; commits mean nothing on a RAM disk")
	fs.StringVar(&o.binary, "atajo", "", "an atajo binary to measure, instead of building one")
	_ = fs.Parse(args)
	o.sections = strings.Split(*names, ",")
	return o
}

func (o options) validate() error {
	known := sectionNames()
	for _, name := range o.sections {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no section %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if min(o.rounds, o.links, o.connections) < 1 {
		return errors.New("-rounds, -links and -connections must be 1 or more")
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

func sectionNames() []string {
	var names []string
	for _, s := range sections() {
		names = append(names, s.name)
	}
	return names
}
