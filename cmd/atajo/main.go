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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
