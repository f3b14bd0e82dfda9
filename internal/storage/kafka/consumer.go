package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"atajo/internal/lib/logutil"
	"atajo/internal/lib/timeutil"
)

const (
	// sessionTimeout is how long a dead consumer keeps its partitions. It is the lowest value that brokers allow by
	// default, because it costs little if a live consumer loses its partitions by mistake.
	sessionTimeout = 6 * time.Second
	// leaveGroupTimeout is how long a closing client may take to commit its offsets and hand over its partitions.
	leaveGroupTimeout = time.Second
	// idleTimeout is how long a poll must return nothing before fetching is taken to work again.
	idleTimeout = 5 * time.Second
	sinkTimeout = 30 * time.Second
	retryDelay  = time.Second

	maxPollRecords = 1000
	// maxDeliveryBytes limits one call of the sink, and therefore one database transaction. The message that
	// reaches the limit is still included.
	maxDeliveryBytes = 2 << 20
)

// SinkFunc stores batches durably. It must tolerate a batch that it has already received.
type SinkFunc func(ctx context.Context, batches [][]byte) error

// Consumer reads the topic as a member of a consumer group, and passes the batches to a sink.
type Consumer struct {
	config   Config
	group    string
	sink     SinkFunc
	health   *health
	retryLog *logutil.RetryLog

	commitMu  sync.Mutex // guards commitLog, because the client commits from several goroutines
	commitLog *logutil.RetryLog
}

// NewConsumer returns a Consumer that passes each batch to sink at least once.
func NewConsumer(config Config, group string, sink SinkFunc, metrics prometheus.Registerer) *Consumer {
	return &Consumer{
		config:    config,
		group:     group,
		sink:      sink,
		health:    newHealth(metrics),
		retryLog:  logutil.NewRetryLog(config.Log, "consuming clicks"),
		commitLog: logutil.NewRetryLog(config.Log, "committing offsets to Kafka"),
	}
}

// Run consumes until ctx ends. Failures are logged and retried, so it always returns nil.
func (c *Consumer) Run(ctx context.Context) error {
	var monitor sync.WaitGroup
	defer monitor.Wait()
	monitor.Go(func() { c.monitorLag(ctx) })

	for ctx.Err() == nil {
		err := c.runClient(ctx)
		c.backOff(ctx, err)
	}
	return nil
}

// runClient connects a new client and consumes with it, until ctx ends or an error calls for another client. It
// never returns nil.
func (c *Consumer) runClient(ctx context.Context) error {
	// The client has a context of its own, so that it can still leave the group after ctx has ended.
	clientCtx, cancelClient := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelClient()
	client, err := c.config.connect(ctx, c.clientOptions(clientCtx)...)
	if err != nil {
		return err
	}
	defer func() {
		timeout := time.AfterFunc(leaveGroupTimeout, cancelClient)
		defer timeout.Stop()
		client.Close()
		c.health.set(inGroup, false)
	}()

	for {
		fetches := c.poll(ctx, client)
		c.process(ctx, client, fetches.Records())
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err := fetches.Err(); err != nil {
			// After losing its group session, the client rejoins the group by itself.
			if _, isSessionErr := errors.AsType[*kgo.ErrGroupSession](err); !isSessionErr {
				c.health.set(canFetch, false)
				return err
			}
			c.backOff(ctx, err)
		}
	}
}

func (c *Consumer) clientOptions(clientCtx context.Context) []kgo.Opt {
	return []kgo.Opt{
		kgo.WithContext(clientCtx),
		kgo.ConsumeTopics(c.config.Topic),
		kgo.ConsumerGroup(c.group),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		// The client commits only the offsets that process has marked, and retries a commit that fails.
		kgo.AutoCommitMarks(),
		kgo.AutoCommitInterval(time.Second),
		kgo.AutoCommitCallback(c.onCommit),
		kgo.OnPartitionsAssigned(c.onJoin),
		kgo.OnPartitionsLost(c.onSessionLost),
		kgo.SessionTimeout(sessionTimeout),
		kgo.HeartbeatInterval(time.Second),
		kgo.RebalanceTimeout(2 * sessionTimeout),
		// A broker returns a message that is larger than a fetch's limits too, so no message can block a partition.
		kgo.FetchMaxBytes(4 * maxDeliveryBytes),
		kgo.FetchMaxWait(time.Second),
	}
}

// onJoin is called each time the client has joined the group, even if it gets no partition.
func (c *Consumer) onJoin(context.Context, *kgo.Client, map[string][]int32) {
	c.health.set(inGroup, true)
}

func (c *Consumer) onSessionLost(context.Context, *kgo.Client, map[string][]int32) {
	c.health.set(inGroup, false)
}

func (c *Consumer) onCommit(
	_ *kgo.Client, _ *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse, err error,
) {
	if err == nil {
		err = firstCommitError(response)
	}
	// These errors come from a change of the group's members, after which this client may have nothing to commit.
	isRebalance := errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) ||
		errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, context.Canceled)
	if isRebalance {
		return
	}
	c.health.set(canCommit, err == nil)
	c.commitMu.Lock()
	defer c.commitMu.Unlock()
	c.commitLog.Record(err)
}

func firstCommitError(response *kmsg.OffsetCommitResponse) error {
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}

// poll waits for records or an error.
func (c *Consumer) poll(ctx context.Context, client *kgo.Client) kgo.Fetches {
	idle := time.AfterFunc(idleTimeout, func() { c.health.set(canFetch, true) })
	defer idle.Stop()
	fetches := client.PollRecords(ctx, maxPollRecords)
	if fetches.Err() == nil {
		c.health.set(canFetch, true)
	}
	return fetches
}

// process delivers the records in chunks, and retries each chunk until it succeeds or ctx ends.
//
// Offsets are marked for commit only after their chunk is delivered. If the process exits or the partition moves
// before the commit, the records are consumed again, and the database ignores them as duplicates.
func (c *Consumer) process(ctx context.Context, client *kgo.Client, records []*kgo.Record) {
	for len(records) > 0 && ctx.Err() == nil {
		chunk := firstChunk(records)
		if err := c.deliver(ctx, chunk); err != nil {
			c.backOff(ctx, err)
			continue
		}
		c.retryLog.Record(nil)
		client.MarkCommitRecords(chunk...)
		records = records[len(chunk):]
	}
}

// firstChunk returns the records up to and including the one that reaches maxDeliveryBytes.
func firstChunk(records []*kgo.Record) []*kgo.Record {
	size := 0
	for i, record := range records {
		size += len(record.Value)
		if size >= maxDeliveryBytes {
			return records[:i+1]
		}
	}
	return records
}

// deliver calls the sink with the batches in the records, except those that belong to an ignored instance.
func (c *Consumer) deliver(ctx context.Context, records []*kgo.Record) error {
	ctx, cancel := context.WithTimeout(ctx, sinkTimeout)
	defer cancel()

	var batches [][]byte
	ignored := map[string]bool{c.config.Instance: false} // caches the results of IgnoreInstance
	for _, record := range records {
		instance := instanceOf(record)
		if _, cached := ignored[instance]; !cached && c.config.IgnoreInstance != nil {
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

// instanceOf returns the instance that produced a record, or "" if the record has no such header.
func instanceOf(record *kgo.Record) string {
	for _, header := range record.Headers {
		if header.Key == instanceHeader {
			return string(header.Value)
		}
	}
	return ""
}

// backOff reports a failure and waits before the next attempt. It does neither once ctx has ended.
func (c *Consumer) backOff(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	c.retryLog.Record(err)
	timeutil.Sleep(ctx, retryDelay)
}
