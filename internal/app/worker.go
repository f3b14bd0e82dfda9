package app

import (
	"context"
	"net"

	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
)

// RunWorker consumes the clicks in Kafka and records them in the database, until ctx ends or a component fails. Once it
// is running, it calls onReady with the address of the ops server, which is nil if there is none.
func RunWorker(ctx context.Context, config ProcessConfig, onReady func(opsAddress net.Addr)) error {
	return runProcess(ctx, config, sqldb.MustExist, func(p *process) error {
		// A worker uses the spool only for dead letters. It therefore does not lock the data folder, and can share
		// that of a server.
		deadLetters, err := spool.Open(config.folder().path(spoolFolder), 0)
		if err != nil {
			return err
		}
		kafkaConfig, err := p.kafkaConfig()
		if err != nil {
			return err
		}
		if err := p.startConsumer(ctx, kafkaConfig, deadLetters); err != nil {
			return err
		}
		onReady(p.opsAddress)
		p.lifecycle.wait()
		return nil
	})
}
