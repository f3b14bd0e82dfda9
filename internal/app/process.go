package app

import (
	"context"
	"errors"
	"net"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/store"
)

// process is what a server and a worker both have.
type process struct {
	Process
	parts      *parts
	metrics    *prometheus.Registry
	opsAddress net.Addr // nil for none
	db         *store.Store
}

// run opens the private port and the database, and calls do. Then it stops the
// parts that do started, and closes the rest.
func (c Process) run(ctx context.Context, mode store.Mode, do func(*process) error) (err error) {
	p := &process{Process: c, parts: newParts(ctx), metrics: newRegistry()}
	defer func() { err = errors.Join(err, p.parts.stop()) }()

	if p.opsAddress, err = startOps(p.parts, c.OpsListen, p.metrics); err != nil {
		return err
	}
	if p.db, err = c.open(ctx, mode); err != nil {
		return err
	}
	p.parts.atStop(p.db.Close)
	return do(p)
}
