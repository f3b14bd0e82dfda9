package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// sessionTimeout is how long a dead consumer keeps its partitions: the
	// least that brokers allow by default. Losing them by mistake costs little.
	sessionTimeout = 6 * time.Second
	retryPause     = time.Second
	recordPatience = 30 * time.Second
	// idlePatience without a batch means that none is waiting.
	idlePatience = 5 * time.Second
	// deliveryBytes bounds one call of the sink, and so one transaction.
	deliveryBytes = 2 << 20
)

// Consumer reads the topic as a member of a group.
type Consumer struct {
	config Config
	group  string
	sink   func(context.Context, [][]byte) error
	lag    prometheus.Gauge
	failed bool // and said so
}

// NewConsumer returns a Consumer that gives each batch to sink at least once.
func NewConsumer(config Config, group string, sink func(context.Context, [][]byte) error, metrics prometheus.Registerer) *Consumer {
	return &Consumer{config: config, group: group, sink: sink, lag: promauto.With(metrics).NewGauge(prometheus.GaugeOpts{
		Name: "atajo_kafka_delay_seconds", Help: "How long the last batch that this process took from Kafka had waited there; 0 while none comes.",
	})}
}

// Run consumes until ctx ends, and outlasts every failure.
func (c *Consumer) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		c.pauseAfter(ctx, c.consume(ctx))
	}
	return nil
}

// consume returns at an error that a new client may mend.
func (c *Consumer) consume(ctx context.Context) error {
	// The client outlives ctx by a moment, to hand its partitions over.
	alive, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	client, err := c.config.connect(ctx,
		kgo.WithContext(alive),
		kgo.ConsumeTopics(c.config.Topic),
		kgo.ConsumerGroup(c.group),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		// Only what record has marked is committed, and a failed commit is repeated.
		kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(time.Second),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(time.Second),
		kgo.RebalanceTimeout(2*sessionTimeout),
		kgo.FetchMaxBytes(4*deliveryBytes),
		kgo.FetchMaxWait(time.Second),
	)
	if err != nil {
		return err
	}
	defer func() {
		defer time.AfterFunc(retryPause, end).Stop()
		client.Close()
	}()

	for {
		caughtUp := time.AfterFunc(idlePatience, func() { c.lag.Set(0) })
		fetches := client.PollRecords(ctx, 1000)
		caughtUp.Stop()
		for records := fetches.Records(); len(records) > 0 && ctx.Err() == nil; {
			records = records[c.record(ctx, client, records):]
		}
		// The client rejoins a group by itself.
		if err := errors.Join(ctx.Err(), fetches.Err()); err != nil {
			if _, session := errors.AsType[*kgo.ErrGroupSession](err); !session || ctx.Err() != nil {
				return err
			}
			c.pauseAfter(ctx, err)
		}
	}
}

// record delivers the first few records, and returns how many. Their offsets
// are committed only afterwards. If the process ends or their partition moves
// before that, they come again and the ledger drops them.
func (c *Consumer) record(ctx context.Context, client *kgo.Client, records []*kgo.Record) int {
	count := 0
	for size := 0; count < len(records) && size < deliveryBytes; count++ {
		size += len(records[count].Value)
	}
	records = records[:count]
	c.lag.Set(time.Since(records[0].Timestamp).Seconds())

	recording, cancel := context.WithTimeout(ctx, recordPatience)
	defer cancel()
	if err := c.deliver(recording, records); err != nil {
		c.pauseAfter(ctx, err)
		return 0
	}
	if c.failed {
		c.failed = false
		c.config.Log.Info("consuming clicks works again")
	}
	client.MarkCommitRecords(records...)
	return len(records)
}

// deliver gives the sink the batches that are meant for this copy of the database.
func (c *Consumer) deliver(ctx context.Context, records []*kgo.Record) error {
	var batches [][]byte
	ignored := map[string]bool{c.config.Instance: false}
	for _, record := range records {
		instance := instanceOf(record)
		if _, asked := ignored[instance]; !asked && c.config.IgnoreInstance != nil {
			ignore, err := c.config.IgnoreInstance(ctx, instance)
			if err != nil {
				return err
			}
			ignored[instance] = ignore
		}
		if !ignored[instance] {
			batches = append(batches, record.Value)
		}
	}
	return c.sink(ctx, batches)
}

// instanceOf returns "" for a record that names no instance.
func instanceOf(record *kgo.Record) string {
	for _, header := range record.Headers {
		if header.Key == instanceHeader {
			return string(header.Value)
		}
	}
	return ""
}

// pauseAfter waits before the next try, and logs the first failure of a series.
func (c *Consumer) pauseAfter(ctx context.Context, err error) {
	if !c.failed && ctx.Err() == nil {
		c.failed = true
		c.config.Log.Warn("consuming clicks fails; retrying", "error", err)
	}
	select {
	case <-time.After(retryPause):
	case <-ctx.Done():
	}
}
