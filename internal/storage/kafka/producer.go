package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Producer sends batches to the topic. It serves one goroutine at a time.
type Producer struct {
	config Config
	client *kgo.Client // nil until the first delivery, and after a failed one
}

// NewProducer does not connect yet, so a node can start without Kafka.
func NewProducer(config Config) *Producer { return &Producer{config: config} }

// Deliver returns nil once all in-sync replicas have every batch. After an
// error some may have arrived; sending them again does no harm.
func (p *Producer) Deliver(ctx context.Context, batches [][]byte) (err error) {
	if p.client == nil {
		if p.client, err = p.config.connect(ctx,
			kgo.DefaultProduceTopic(p.config.Topic),
			kgo.ProducerLinger(0),
			kgo.ProduceRequestTimeout(requestPatience),
			kgo.RecordDeliveryTimeout(10*time.Second),
			// The ledger drops repeats anyway, and idempotent writes cannot be abandoned.
			kgo.DisableIdempotentWrite(),
			// Messages have no key, so that a viral link heats no one partition.
			kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
		); err != nil {
			return err
		}
	}

	outcomes := make(chan error, len(batches))
	headers := []kgo.RecordHeader{{Key: instanceHeader, Value: []byte(p.config.Instance)}}
	for _, batch := range batches {
		p.client.Produce(ctx, &kgo.Record{Value: batch, Headers: headers}, func(_ *kgo.Record, err error) { outcomes <- err })
	}
	for range batches {
		select {
		case err = <-outcomes:
		case <-ctx.Done():
			err = ctx.Err()
		}
		if err != nil {
			// The spool is the only queue: a new client holds nothing back,
			// and finds a topic that was deleted and made again.
			p.Close()
			return err
		}
	}
	return nil
}

// Close drops the connections.
func (p *Producer) Close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}
