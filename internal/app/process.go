package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net"
	"path/filepath"

	"github.com/prometheus/client_golang/prometheus"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/lib/gctune"
	"atajo/internal/storage/sqldb"
)

// process holds the resources that both a server and a worker have while they run.
type process struct {
	config    ProcessConfig
	log       *slog.Logger
	lifecycle *lifecycle
	metrics   *prometheus.Registry
	db        *sqldb.DB
	dbMetrics *databaseCollector

	// opsAddress is the address of the ops server, or nil if there is none.
	opsAddress net.Addr
	// instanceID identifies this copy of the database. It keeps the Redis keys and Kafka clicks of a staging copy or
	// a restored backup apart from those of the original.
	instanceID string
	// clickHouse is nil if the click log is built in.
	clickHouse *eventlog.ClickHouse
	// isShortLived is true for a command, and false for a server or a worker.
	isShortLived bool
}

// runProcess starts the ops server, opens the database and calls run, which may start further components. When run
// returns, runProcess stops all components and closes the database.
func runProcess(ctx context.Context, config ProcessConfig, mode sqldb.Mode, run func(*process) error) (err error) {
	p := &process{
		config:    config,
		log:       config.Log,
		lifecycle: newLifecycle(ctx),
		metrics:   newMetricsRegistry(config),
	}
	defer func() { err = errors.Join(err, p.lifecycle.stop()) }()

	if err := p.startOpsServer(); err != nil {
		return err
	}
	p.db, err = config.openDB(ctx, mode)
	if err != nil {
		return err
	}
	p.lifecycle.onStop(p.db.Close)
	p.lifecycle.start(p.db.RunErasure)
	p.lifecycle.start(gctune.Run)
	p.dbMetrics = newDatabaseCollector(p.db)
	p.metrics.MustRegister(p.dbMetrics)

	if err := p.registerInstance(ctx); err != nil {
		return err
	}
	p.clickHouse = config.clickHouse(p.db)
	if p.clickHouse != nil {
		p.lifecycle.start(func(ctx context.Context) error { return p.clickHouse.RunPresence(ctx, p.log) })
	}
	return run(p)
}

// registerInstance sets p.instanceID, and records in the data folder that it belongs to this database.
func (p *process) registerInstance(ctx context.Context) error {
	folder := p.config.folder()
	saved, err := folder.readIdentity()
	if err != nil {
		return err
	}
	identity := folderIdentity{Engine: p.config.engine(), Installation: p.db.Installation().ID}
	if identity.Engine == engineSQLite {
		identity.Nonce = cmp.Or(saved.Nonce, rand.Text())
	}

	// A SQLite database becomes a new instance when its folder is copied elsewhere, which changes the path, and when
	// it is restored, which changes the nonce.
	absolutePath, err := filepath.Abs(p.config.DataDir)
	if err != nil {
		return err
	}
	p.instanceID, err = p.db.Instances.Register(ctx, identity.Nonce+" "+absolutePath, saved.Instance)
	if err != nil {
		return err
	}
	identity.Instance = p.instanceID
	if identity == saved {
		return nil
	}

	if err := folder.create(); err != nil {
		return err
	}
	// A failure is only logged, because a full disk must not keep a node from serving.
	if err := folder.writeIdentity(identity); err != nil {
		p.log.Warn("could not note in the data folder which installation it belongs to", "error", err)
	}
	return nil
}
