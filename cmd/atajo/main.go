// Atajo is a self-hosted URL shortener for very high load.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"atajo/internal/cli"
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	context.AfterFunc(ctx, func() {
		signal.Ignore(syscall.SIGHUP) // a terminal that closes may send it twice
		stop()                        // any other second signal ends the process at once
	})
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
