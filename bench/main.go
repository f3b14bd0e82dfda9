//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// A section measures one thing and reports it. A missed target goes to the
// report; an error means that the measurement itself failed.
type section struct {
	name  string
	title string
	run   func(context.Context, *lab) error
}

// sections lists every section, in running order.
func sections() []section { return append(defaultSections(), extraSections()...) }

// extraSections run only when they are named.
func extraSections() []section {
	return []section{
		{"viral", "One viral link at a fixed rate, with creates and a dashboard user", viral},
		{"cold", "A cold start at a fixed rate", coldStart},
		{"sparse", "Uniform visits to many more links than the cache holds, at a fixed rate", sparse},
		{"footprint", "The room that links and clicks take", footprint},
		{"profile", "The profile by which the compiler optimises Atajo", writeProfile},
		{"scale", "Costs as the links grow", scale},
	}
}

func defaultSections() []section {
	return []section{
		{"keepalive", "Redirects over keep-alive connections", keepAlive},
		{"reconnect", "Redirects with a new connection for each", reconnect},
		{"peak", "Redirects at a fixed rate, with creates and a dashboard user", peak},
		{"rules", "Links with rules beside plain links", rules},
		{"creates", "Durable creates", creates},
		{"imports", "Importing beside bare inserts", imports},
		{"propagation", "From a disable to a 404 on another node", propagation},
		{"tiers", "Redirects from each tier of a cluster", tiers},
		{"outages", "Redirects while a part of the cluster hangs", outages},
	}
}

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

	out := &report{w: os.Stdout}
	l, err := newLab(opts, out)
	if err != nil {
		return err
	}
	defer l.close()

	for _, s := range sections() {
		if !opts.wants(s) {
			continue
		}
		out.begin(s)
		err := s.run(ctx, l)
		if ctx.Err() != nil {
			return errors.New("interrupted")
		}
		if err != nil {
			l.printLogs(os.Stderr)
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return out.verdict()
}
