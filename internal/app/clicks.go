package app

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"path/filepath"

	"atajo/internal/kafka"
	"atajo/internal/spool"
	"atajo/internal/store"
	"atajo/internal/track"
)

// Work records the clicks in Kafka until ctx ends. Once it has begun, it calls
// announce with the address of its private port, which may be nil.
func Work(ctx context.Context, config Process, announce func(ops net.Addr)) error {
	return config.run(ctx, store.MustExist, func(p *process) error {
		// A worker only sets batches aside, so it can share a server's folder.
		aside, err := spool.Open(filepath.Join(p.Data, spoolFolder), 0)
		if err != nil {
			return err
		}
		topic, err := p.topic()
		if err != nil {
			return err
		}
		p.startConsumer(topic, p.startRecorder(aside))
		announce(p.opsAddress)
		p.parts.wait()
		return nil
	})
}

// startTracker starts a server's part of the click pipeline.
func (p *process) startTracker(spoolBytes int64, consume bool, countries track.Locator) (*track.Tracker, error) {
	clicks, err := spool.Open(filepath.Join(p.Data, spoolFolder), spoolBytes)
	if err != nil {
		return nil, err
	}
	var sink track.Sink
	if len(p.Kafka.Brokers) == 0 {
		sink = p.startRecorder(clicks)
	} else {
		topic, err := p.topic()
		if err != nil {
			return nil, err
		}
		if consume {
			p.startConsumer(topic, p.startRecorder(clicks))
		}
		producer := kafka.NewProducer(topic)
		p.parts.atStop(func() error { producer.Close(); return nil })
		sink = producer
	}
	tracker, err := track.New(track.Config{
		Installation: p.db.Installation(), Countries: countries, Spool: clicks, Sink: sink, Log: p.Log, Metrics: p.metrics,
	})
	if err != nil {
		return nil, err
	}
	p.parts.start(tracker.Run)
	return tracker, nil
}

// startRecorder also starts folding and pruning: whoever records clicks helps with those.
func (p *process) startRecorder(aside *spool.Spool) *track.Recorder {
	p.parts.start(track.NewFolder(p.db, p.Log).Run)
	p.parts.start(track.NewPruner(p.db, p.Retention, p.Log).Run)
	return track.NewRecorder(p.db, aside, p.Log, p.metrics)
}

func (p *process) startConsumer(topic kafka.Config, recorder *track.Recorder) {
	group := cmp.Or(p.Kafka.Group, "atajo-"+p.db.Installation().ID)
	p.parts.start(kafka.NewConsumer(topic, group, recorder.Deliver, p.metrics).Run)
}

func (p *process) topic() (kafka.Config, error) {
	k := p.Kafka
	config := kafka.Config{Brokers: k.Brokers, Topic: k.Topic, TLS: k.TLS, SASL: k.SASL, User: k.User, Password: k.Password, Log: p.Log}
	if err := config.Check(); err != nil {
		return config, fmt.Errorf("--kafka: %w", err)
	}
	return config, nil
}
