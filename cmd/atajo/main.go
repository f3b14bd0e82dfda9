// Atajo is a self-hosted URL shortener for very high load. Run "atajo --help" for its commands, which package
// internal/cli implements.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"atajo/internal/cli"
)

func main() {
	os.Exit(cli.Main(shutdownContext(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// shutdownContext returns a context that ends at the first SIGINT, SIGTERM or SIGHUP, which starts a graceful shutdown.
// After that, a further SIGINT or SIGTERM ends the process at once.
func shutdownContext() context.Context {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// nohup starts a program with SIGHUP ignored, and subscribing to the signal would undo that.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, restoreDefaults := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		// A terminal that closes may send SIGHUP twice, which must not cut the shutdown short.
		signal.Ignore(syscall.SIGHUP)
		restoreDefaults()
	})
	return ctx
}
