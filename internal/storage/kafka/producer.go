package kafka

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"atajo/internal/core/click"
)

const (
	// produceTimeout is how long the client keeps retrying a message.
	produceTimeout = 10 * time.Second

	// defaultMaxSendBytes is below Kafka's default limit for a message, and Azure Event Hubs' for a request.
	defaultMaxSendBytes = 1_000_000
	// messageOverhead is at least what Kafka's framing and the header add to a batch.
	messageOverhead = 160
	// maxOutcomes limits the memory for Producer.outcomes.
	maxOutcomes = 100_000
)

// Producer sends batches to the topic. Apart from MaxBatchBytes, it is not safe for concurrent use.
//
// It finds the topic's max.message.bytes by being rejected, because it may not be allowed to read that setting, and
// the setting can change. The limit applies to all the messages that one request carries to a partition. So the
// Producer first sends fewer messages at a time, and splits a batch only if the broker rejects it on its own. A
// batch is therefore split in the same way at each attempt, for as long as the limit stays the same.
type Producer struct {
	config      Config
	client      *kgo.Client // nil before the first delivery, and after a failed one
	compression string
	clock       sharedClock

	// maxSendBytes limits the messages that are sent together. It is halved whenever the broker rejects them.
	maxSendBytes atomic.Int64
	// outcomes holds what became of each message since the last delivery that succeeded. With it, a delivery that
	// needs many requests continues where its last attempt timed out.
	outcomes map[messageHash]outcome
}

type messageHash = [sha256.Size]byte

type outcome int

const (
	outcomeUnknown outcome = iota
	outcomeDone            // acknowledged or dead-lettered
	outcomeSplit
)

// message is an encoded batch, or a part of one.
type message struct {
	value []byte
	hash  messageHash
}

// NewProducer returns a Producer that connects at its first delivery, so that a node can start while Kafka is down.
func NewProducer(config Config) *Producer {
	p := &Producer{
		config:      config,
		compression: config.Compression,
		clock:       sharedClock{read: config.Now},
		outcomes:    map[messageHash]outcome{},
	}
	p.maxSendBytes.Store(defaultMaxSendBytes)
	return p
}

// MaxBatchBytes returns a size up to which new batches are unlikely to need splitting.
func (p *Producer) MaxBatchBytes() int { return int(p.maxSendBytes.Load()) - messageOverhead }

// Deliver sends each batch as one message, or as several if it is too large. It returns nil once all in-sync
// replicas have every message, except for any that cannot be made to fit, which go to Config.DeadLetter. After an
// error some of the batches may have arrived, but it is safe to send them all again.
func (p *Producer) Deliver(ctx context.Context, batches [][]byte) error {
	if len(p.outcomes) > maxOutcomes {
		clear(p.outcomes)
	}
	queue := p.unsent(batches)
	for len(queue) > 0 {
		count := p.countToSend(queue)
		retry, err := p.send(ctx, queue[:count])
		if err != nil {
			// Discarding the client discards the messages that it has buffered, so that the caller's spool remains
			// the only queue. A new client also finds a topic that was deleted and created again.
			p.Close()
			if !p.disableRejectedCompression(err) {
				return err
			}
			retry = slices.DeleteFunc(slices.Clone(queue[:count]), p.isDone)
		}
		queue = slices.Replace(queue, 0, count, retry...)
	}
	clear(p.outcomes)
	return nil
}

// unsent returns the messages for batches, without those that an earlier attempt has finished.
func (p *Producer) unsent(batches [][]byte) []message {
	var messages []message
	for _, batch := range batches {
		m := message{value: batch, hash: sha256.Sum256(batch)}
		switch p.outcomes[m.hash] {
		case outcomeUnknown:
			messages = append(messages, m)
		case outcomeSplit:
			messages = append(messages, p.unsent(splitBatch(batch))...)
		case outcomeDone:
		}
	}
	return messages
}

func (p *Producer) isDone(m message) bool { return p.outcomes[m.hash] == outcomeDone }

// countToSend returns how many of the first messages to send together, which is at least one.
func (p *Producer) countToSend(queue []message) int {
	room := p.maxSendBytes.Load()
	for i := range queue {
		room -= sizeOf(queue[i : i+1])
		if room < 0 {
			return max(i, 1)
		}
	}
	return len(queue)
}

func sizeOf(messages []message) int64 {
	size := 0
	for _, m := range messages {
		size += len(m.value) + messageOverhead
	}
	return int64(size)
}

// send sends messages together, and returns those that must be sent in place of any that were too large.
func (p *Producer) send(ctx context.Context, messages []message) (retry []message, err error) {
	if p.client == nil {
		p.client, err = p.config.connect(ctx, p.clientOptions()...)
		if err != nil {
			return nil, err
		}
	}
	tooLarge, err := p.produce(ctx, messages)
	if err != nil || len(tooLarge) == 0 {
		return nil, err
	}

	if half := sizeOf(messages) / 2; half < p.maxSendBytes.Load() {
		p.maxSendBytes.Store(half)
		p.config.Log.Info("Kafka's max.message.bytes is low; sending clicks in smaller messages",
			"topic", p.config.Topic, "bytes", half)
	}
	if len(messages) > 1 {
		return tooLarge, nil
	}
	return p.splitOrDeadLetter(messages[0]), nil
}

// splitOrDeadLetter returns the parts of a message that is too large on its own, or none if it cannot be split.
func (p *Producer) splitOrDeadLetter(m message) []message {
	if halves := splitBatch(m.value); halves != nil {
		p.outcomes[m.hash] = outcomeSplit
		return p.unsent(halves)
	}
	p.config.DeadLetter(m.value, fmt.Errorf(
		"it has %d bytes, which Kafka rejects, and cannot be split further; raise max.message.bytes of the topic %s",
		len(m.value), p.config.Topic))
	p.outcomes[m.hash] = outcomeDone
	return nil
}

// splitBatch returns the two halves of an encoded batch, or nil if it cannot be split.
func splitBatch(data []byte) [][]byte {
	if len(data) <= click.MinBatchBytes {
		return nil
	}
	batch, err := click.DecodeBatch(data)
	if err != nil {
		return nil
	}
	halves, ok := batch.Split()
	if !ok {
		return nil
	}
	return [][]byte{halves[0].Encode(), halves[1].Encode()}
}

// produce sends the messages, and waits until each is acknowledged or rejected for its size. It returns the
// rejected ones. It stops at any other failure.
func (p *Producer) produce(ctx context.Context, messages []message) (tooLarge []message, err error) {
	timestamp := p.clock.now(ctx)
	// The client's own RecordDeliveryTimeout would compare that timestamp with the local clock.
	ctx, cancel := context.WithTimeoutCause(ctx, produceTimeout,
		errors.New("no acknowledgement from Kafka; check its brokers, and the topic's in-sync replicas"))
	defer cancel()

	type result struct {
		message message
		err     error
	}
	results := make(chan result, len(messages))
	headers := []kgo.RecordHeader{{Key: instanceHeader, Value: []byte(p.config.Instance)}}
	for _, m := range messages {
		record := &kgo.Record{Value: m.value, Headers: headers, Timestamp: timestamp}
		p.client.Produce(ctx, record, func(_ *kgo.Record, err error) { results <- result{m, err} })
	}

	for range messages {
		select {
		case r := <-results:
			switch {
			case r.err == nil:
				p.outcomes[r.message.hash] = outcomeDone
			case errors.Is(r.err, kerr.MessageTooLarge), errors.Is(r.err, kerr.RecordListTooLarge):
				tooLarge = append(tooLarge, r.message)
			default:
				return nil, r.err
			}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return tooLarge, nil
}

// Close closes the connections to the brokers. A later call of Deliver connects again.
func (p *Producer) Close() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}
