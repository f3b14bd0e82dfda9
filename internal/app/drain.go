package app

import (
	"context"
	"fmt"

	"atajo/internal/clicks/ingest"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
)

// Drain delivers the clicks in the spool of a stopped server, to where that server would have delivered them. It
// returns nil only if none is left, so that the data folder can be deleted.
func Drain(ctx context.Context, config ProcessConfig) error {
	folder := config.folder()
	// A wrong path must not pass for an empty spool.
	if !folder.has(spoolFolder) {
		return fmt.Errorf("--data: no server has run in the folder %s; name that of the stopped node", folder)
	}
	lock, err := folder.lock()
	if err != nil {
		return err
	}
	defer lock.Close()

	return runProcess(ctx, config, sqldb.MustExist, func(p *process) error {
		p.isShortLived = true
		clickSpool, err := spool.Open(folder.path(spoolFolder), 0)
		if err != nil {
			return err
		}
		const consume = false
		sink, err := p.startSink(ctx, clickSpool, consume)
		if err != nil {
			return err
		}
		tracker, err := ingest.New(ingest.Config{
			Installation: p.db.Installation(),
			Spool:        clickSpool,
			Sink:         sink,
			Log:          p.log,
			Metrics:      p.metrics,
		})
		if err != nil {
			return err
		}
		if err := tracker.Drain(ctx); err != nil {
			return fmt.Errorf("clicks are still in the spool; keep the folder, and try again: %w", err)
		}
		return nil
	})
}
