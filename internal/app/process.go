package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net"
	"path/filepath"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/storage/sqldb"
)

// process is what a server and a worker both have.
type process struct {
	Process
	parts      *parts
	metrics    *prometheus.Registry
	opsAddress net.Addr // nil for none
	db         *sqldb.DB
	instance   string // the ID of this copy of the database
}

// run opens the private port and the database, and calls do. Then it stops the
// parts that do started, and closes the rest.
func (c Process) run(ctx context.Context, mode sqldb.Mode, do func(*process) error) (err error) {
	p := &process{Process: c, parts: newParts(ctx), metrics: newRegistry()}
	defer func() { err = errors.Join(err, p.parts.stop()) }()

	if p.opsAddress, err = startOps(p.parts, c.OpsListen, p.metrics); err != nil {
		return err
	}
	if p.db, err = c.open(ctx, mode); err != nil {
		return err
	}
	p.parts.atStop(p.db.Close)
	p.parts.start(p.db.RunErasure)
	if err := p.identify(ctx); err != nil {
		return err
	}
	return do(p)
}

// identify finds out which instance the database is, and ties the data folder to it.
func (p *process) identify(ctx context.Context) error {
	folder := p.folder()
	saved, err := folder.identity()
	if err != nil {
		return err
	}
	identity := folderIdentity{Engine: p.engine(), Installation: p.db.Installation().ID}
	if identity.Engine == engineSQLite {
		identity.Nonce = cmp.Or(saved.Nonce, rand.Text())
	}
	path, err := filepath.Abs(p.Data)
	if err != nil {
		return err
	}
	if p.instance, err = p.db.Instances.Register(ctx, identity.Nonce+" "+path, saved.Instance); err != nil {
		return err
	}
	identity.Instance = p.instance
	if identity == saved {
		return nil
	}
	if err := folder.create(); err != nil {
		return err
	}
	// A full disk must not keep a node from serving.
	if err := folder.saveIdentity(identity); err != nil {
		p.Log.Warn("could not note in the data folder which installation it belongs to", "error", err)
	}
	return nil
}
