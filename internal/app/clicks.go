package app

import (
	"context"
	"fmt"
	"net"

	"atajo/internal/clicks/ingest"
	"atajo/internal/clicks/rollup"
	"atajo/internal/storage/kafka"
	"atajo/internal/storage/spool"
	"atajo/internal/storage/sqldb"
)

// Work records the clicks in Kafka until ctx ends. Once it has begun, it calls
// announce with the address of its private port, which may be nil.
func Work(ctx context.Context, config Process, announce func(ops net.Addr)) error {
	return config.run(ctx, sqldb.MustExist, func(p *process) error {
		// A worker only sets batches aside, so it can share a server's folder.
		aside, err := spool.Open(p.folder().path(spoolFolder), 0)
		if err != nil {
			return err
		}
		topic, err := p.topic()
		if err != nil {
			return err
		}
		if err := p.startConsumer(ctx, topic, p.startRecorder(aside)); err != nil {
			return err
		}
		announce(p.opsAddress)
		p.parts.wait()
		return nil
	})
}

// startTracker starts a server's part of the click pipeline.
func (p *process) startTracker(ctx context.Context, spoolBytes int64, consume bool, countries ingest.Locator) (*ingest.Tracker, error) {
	clicks, err := spool.Open(p.folder().path(spoolFolder), spoolBytes)
	if err != nil {
		return nil, err
	}
	var sink ingest.Sink
	if len(p.Kafka.Brokers) == 0 {
		sink = p.startRecorder(clicks)
	} else {
		topic, err := p.topic()
		if err != nil {
			return nil, err
		}
		if consume {
			if err := p.startConsumer(ctx, topic, p.startRecorder(clicks)); err != nil {
				return nil, err
			}
		}
		producer := kafka.NewProducer(topic)
		p.parts.atStop(func() error { producer.Close(); return nil })
		sink = producer
	}
	tracker, err := ingest.New(ingest.Config{
		Installation: p.db.Installation(), Countries: countries, Spool: clicks, Sink: sink, Log: p.Log, Metrics: p.metrics,
	})
	if err != nil {
		return nil, err
	}
	p.parts.start(tracker.Run)
	return tracker, nil
}

// startRecorder also starts folding and pruning: whoever records clicks helps with those.
func (p *process) startRecorder(aside *spool.Spool) *ingest.Recorder {
	p.parts.start(rollup.NewWorker(p.db, p.Log).Run)
	p.parts.start(rollup.NewPruner(p.db, p.Retention, p.Log).Run)
	return ingest.NewRecorder(p.db, aside, p.Log, p.metrics)
}

func (p *process) startConsumer(ctx context.Context, topic kafka.Config, recorder *ingest.Recorder) error {
	group, err := p.consumerGroup(ctx)
	if err != nil {
		return err
	}
	p.parts.start(kafka.NewConsumer(topic, group, recorder.Deliver, p.metrics).Run)
	return nil
}

// consumerGroup returns a group that no other copy of the database uses. Two
// that shared one would each get only a part of the clicks.
func (p *process) consumerGroup(ctx context.Context) (string, error) {
	if p.Kafka.Group == "" {
		return "atajo-" + p.instance, nil
	}
	ours, err := p.db.Instances.ClaimConsumerGroup(ctx, p.Kafka.Group, p.instance)
	if ours || err != nil {
		return p.Kafka.Group, err
	}
	group := p.Kafka.Group + "-" + p.instance
	p.Log.Info("--kafka-group belongs to the database that this one was copied or restored from", "group", group)
	return group, nil
}

func (p *process) topic() (kafka.Config, error) {
	k := p.Kafka
	config := kafka.Config{
		Brokers: k.Brokers, Topic: k.Topic, TLS: k.TLS, SASL: k.SASL, User: k.User, Password: k.Password,
		Instance: p.instance, IgnoreInstance: p.db.Instances.IsOtherCopy, Log: p.Log,
	}
	if err := config.Check(); err != nil {
		return config, fmt.Errorf("--kafka: %w", err)
	}
	return config, nil
}
