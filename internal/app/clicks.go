package app

import (
	"context"
	"fmt"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/clicks/ingest"
	"atajo/internal/clicks/rollup"
	"atajo/internal/storage/kafka"
	"atajo/internal/storage/spool"
)

// startTracker starts a server's click pipeline, and returns the tracker to which redirects report their clicks.
// countries may be nil.
func (p *process) startTracker(
	ctx context.Context, config ServerConfig, countries ingest.Locator,
) (*ingest.Tracker, error) {
	clickSpool, err := spool.Open(config.folder().path(spoolFolder), config.SpoolBytes)
	if err != nil {
		return nil, err
	}
	sink, err := p.startSink(ctx, clickSpool, config.Consume)
	if err != nil {
		return nil, err
	}
	tracker, err := ingest.New(ingest.Config{
		Installation: p.db.Installation(),
		Countries:    countries,
		Spool:        clickSpool,
		Sink:         sink,
		SumsOnly:     config.ClickRetention == 0,
		SetBusy:      p.db.SetBusy,
		Log:          p.log,
		Metrics:      p.metrics,
	})
	if err != nil {
		return nil, err
	}
	p.lifecycle.start(tracker.Run)
	return tracker, nil
}

// startSink returns the destination of a server's clicks, which is Kafka if it is configured, and otherwise the
// database. With Kafka, consume also starts a consumer in this process.
func (p *process) startSink(ctx context.Context, deadLetters *spool.Spool, consume bool) (ingest.Sink, error) {
	if !p.config.Kafka.enabled() {
		return p.startRecorder(deadLetters), nil
	}
	kafkaConfig, err := p.kafkaConfig()
	if err != nil {
		return nil, err
	}
	if consume {
		if err := p.startConsumer(ctx, kafkaConfig, deadLetters); err != nil {
			return nil, err
		}
	}
	kafkaConfig.DeadLetter = ingest.NewDeadLetters(deadLetters, p.log, p.metrics).Add
	kafkaConfig.Now = p.db.Now
	producer := kafka.NewProducer(kafkaConfig)
	p.lifecycle.onStop(func() error {
		producer.Close()
		return nil
	})
	return producer, nil
}

// startRecorder returns a recorder, which writes clicks to the database. It also starts the workers for rollups and
// for the click log, and the pruner, because every process that records clicks takes a share of their work.
func (p *process) startRecorder(deadLetters *spool.Spool) *ingest.Recorder {
	p.lifecycle.start(rollup.NewWorker(p.db, p.log).Run)
	retention := rollup.Retention{
		Stats:  p.config.StatsRetention,
		Clicks: p.config.ClickRetention,
		Audit:  p.config.AuditRetention,
	}
	p.lifecycle.start(rollup.NewPruner(p.db, retention, p.log).Run)
	p.lifecycle.start(eventlog.NewWorker(p.db, eventlog.Config{
		Retention:    p.config.ClickRetention,
		MaxBytes:     p.config.ClickLogBytes,
		ClickHouse:   p.clickHouse,
		Instance:     p.instanceID,
		IsShortLived: p.isShortLived,
		Log:          p.log,
		Metrics:      p.metrics,
	}).Run)
	return ingest.NewRecorder(p.db, deadLetters, p.log, p.metrics)
}

// startConsumer starts to move clicks from Kafka to the database.
func (p *process) startConsumer(ctx context.Context, kafkaConfig kafka.Config, deadLetters *spool.Spool) error {
	recorder := p.startRecorder(deadLetters)
	group, err := p.consumerGroup(ctx)
	if err != nil {
		return err
	}
	p.lifecycle.start(kafka.NewConsumer(kafkaConfig, group, recorder.Deliver, p.metrics).Run)
	return nil
}

// consumerGroup returns a consumer group that no other copy of the database uses. If two copies shared a group, each
// would receive only a part of the clicks.
func (p *process) consumerGroup(ctx context.Context) (string, error) {
	configured := p.config.Kafka.Group
	if configured == "" {
		return "atajo-" + p.instanceID, nil
	}
	claimed, err := p.db.Instances.ClaimConsumerGroup(ctx, configured, p.instanceID)
	if err != nil {
		return "", err
	}
	if claimed {
		return configured, nil
	}
	group := configured + "-" + p.instanceID
	p.log.Info("--kafka-group belongs to the database that this one was copied or restored from", "group", group)
	return group, nil
}

// kafkaConfig returns the validated configuration for a producer or a consumer.
func (p *process) kafkaConfig() (kafka.Config, error) {
	config := p.config.Kafka.connectionConfig()
	config.Instance = p.instanceID
	config.IgnoreInstance = p.db.Instances.IsOtherCopy
	config.Log = p.log
	if err := config.Check(); err != nil {
		return kafka.Config{}, fmt.Errorf("--kafka: %w", err)
	}
	return config, nil
}
