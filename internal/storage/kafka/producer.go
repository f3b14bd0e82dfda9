package kafka

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// produceTimeout is how long the client keeps retrying a message.
const produceTimeout = 10 * time.Second

// Producer sends batches to the topic. It is not safe for concurrent use.
type Producer struct {
	config Config
	client *kgo.Client // nil before the first delivery, and after a failed one
}

// NewProducer returns a Producer that connects at its first delivery, so that a node can start while Kafka is down.
func NewProducer(config Config) *Producer { return &Producer{config: config} }

// Deliver sends each batch as one message, and returns nil once all in-sync replicas have every message. After an
// error some of the batches may have arrived, but it is safe to send them all again.
func (p *Producer) Deliver(ctx context.Context, batches [][]byte) error {
	if p.client == nil {
		client, err := p.config.connect(ctx, p.clientOptions()...)
		if err != nil {
			return err
		}
		p.client = client
	}
	if err := p.produce(ctx, batches); err != nil {
		// Discarding the client discards the messages that it has buffered, so that the caller's spool remains the
		// only queue. A new client also finds a topic that was deleted and created again.
		p.Close()
		return err
	}
	return nil
}

func (p *Producer) clientOptions() []kgo.Opt {
	return []kgo.Opt{
		kgo.DefaultProduceTopic(p.config.Topic),
		kgo.ProducerLinger(0),
		kgo.ProduceRequestTimeout(requestTimeout),
		kgo.RecordDeliveryTimeout(produceTimeout),
		// An idempotent write cannot be abandoned once it is sent. It is also not needed, because the database
		// ignores duplicate batches.
		kgo.DisableIdempotentWrite(),
		// Messages have no key, so that a very popular link does not overload one partition.
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
	}
}

// produce sends the batches, and waits until all are acknowledged, one fails, or ctx ends.
func (p *Producer) produce(ctx context.Context, batches [][]byte) error {
	results := make(chan error, len(batches))
	report := func(_ *kgo.Record, err error) { results <- err }
	headers := []kgo.RecordHeader{{Key: instanceHeader, Value: []byte(p.config.Instance)}}
	for _, batch := range batches {
		p.client.Produce(ctx, &kgo.Record{Value: batch, Headers: headers}, report)
	}

	for range batches {
		select {
		case err := <-results:
			if err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// Close closes the connections to the brokers. A later call of Deliver connects again.
func (p *Producer) Close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}
