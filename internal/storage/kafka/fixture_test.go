package kafka

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	testTopic = "clicks"
	testGroup = "recorders"
	// testTimeout only ends a test that hangs. It is not a requirement on speed.
	testTimeout = time.Minute
	// everyRequest is the kfake.Fault.Count of a fault that applies until it is removed.
	everyRequest = -1
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually polls until the condition holds, and fails the test after testTimeout.
func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	poll := time.Tick(10 * time.Millisecond)
	deadline := time.Now().Add(testTimeout)
	for !condition() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
		<-poll
	}
}

// fakeCluster is a Kafka cluster inside the test's process, with a Config that reaches it.
type fakeCluster struct {
	*kfake.Cluster
	t      *testing.T
	config Config
}

func newFakeCluster(t *testing.T, options ...kfake.Opt) *fakeCluster {
	t.Helper()
	cluster, err := kfake.NewCluster(options...)
	must(t, err)
	t.Cleanup(cluster.Close)
	config := Config{Brokers: cluster.ListenAddrs(), Topic: testTopic, Log: slog.New(slog.DiscardHandler)}
	return &fakeCluster{Cluster: cluster, t: t, config: config}
}

// failRequests answers every request of one kind with err, until the returned fault is removed.
func (c *fakeCluster) failRequests(kind kmsg.Key, err *kerr.Error) *kfake.FaultHandle {
	return c.Fault(kfake.Fault{Keys: []kmsg.Key{kind}, Err: err, Count: everyRequest})
}

// hang leaves all further requests unanswered.
func (c *fakeCluster) hang() {
	c.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		return nil, nil, true
	})
}

// committed returns how many messages the group has committed, over all partitions.
func (c *fakeCluster) committed() int64 {
	info := c.GroupInfo(testGroup)
	if info == nil {
		return 0
	}
	var total int64
	for _, commit := range info.Commits[testTopic] {
		total += commit.Offset
	}
	return total
}

func (c *fakeCluster) awaitCommitted(messages int64) {
	c.t.Helper()
	eventually(c.t, "the offsets are committed", func() bool { return c.committed() == messages })
}

// produce delivers the batches with a new Producer, and closes it.
func produce(t *testing.T, config Config, batches ...string) error {
	p := NewProducer(config)
	defer p.Close()
	return deliver(t, p, batches...)
}

// deliver calls p.Deliver with a timeout.
func deliver(t *testing.T, p *Producer, batches ...string) error {
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	var values [][]byte
	for _, batch := range batches {
		values = append(values, []byte(batch))
	}
	return p.Deliver(ctx, values)
}

// numbered returns n distinct batches that start with prefix.
func numbered(prefix string, n int) []string {
	batches := make([]string, n)
	for i := range batches {
		batches[i] = fmt.Sprint(prefix, i)
	}
	return batches
}

// testConsumer is a running Consumer whose sink keeps the batches in memory.
type testConsumer struct {
	t            *testing.T
	cancel       context.CancelFunc
	stopped      atomic.Bool
	sinkDown     atomic.Bool // set by a test to make the sink fail
	sinkFailures atomic.Int64

	mu              sync.Mutex
	received        []string
	largestDelivery int // in bytes
}

// startConsumer runs a Consumer until it is stopped or the test ends.
func startConsumer(t *testing.T, config Config) *testConsumer {
	ctx, cancel := context.WithCancel(t.Context())
	c := &testConsumer{t: t, cancel: cancel}
	consumer := NewConsumer(config, testGroup, c.sink, prometheus.NewRegistry())
	go func() {
		defer c.stopped.Store(true)
		if err := consumer.Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(c.stop)
	return c
}

func (c *testConsumer) sink(_ context.Context, batches [][]byte) error {
	if c.sinkDown.Load() {
		c.sinkFailures.Add(1)
		return errors.New("the database is down")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	size := 0
	for _, batch := range batches {
		c.received = append(c.received, string(batch))
		size += len(batch)
	}
	c.largestDelivery = max(c.largestDelivery, size)
	return nil
}

// stop cancels the Consumer, and fails the test unless Run returns.
func (c *testConsumer) stop() {
	c.t.Helper()
	c.cancel()
	eventually(c.t, "the consumer stops", c.stopped.Load)
}

func (c *testConsumer) hasReceived(batch string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Contains(c.received, batch)
}

// await waits until the sink has received all the batches.
func (c *testConsumer) await(batches ...string) {
	c.t.Helper()
	for _, batch := range batches {
		eventually(c.t, fmt.Sprintf("the sink has %.20q", batch), func() bool { return c.hasReceived(batch) })
	}
}
