package kafka

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// startMonitored runs a Consumer whose sink fails while sinkDown is true, and returns the state of its metrics.
func startMonitored(t *testing.T, config Config, sinkDown *atomic.Bool) *health {
	sink := func(context.Context, [][]byte) error {
		if sinkDown.Load() {
			return errors.New("the database is down")
		}
		return nil
	}
	consumer := NewConsumer(config, testGroup, sink, prometheus.NewRegistry())
	var running sync.WaitGroup
	running.Go(func() { _ = consumer.Run(t.Context()) })
	t.Cleanup(running.Wait)
	return consumer.health
}

// awaitDelayed waits for the given metrics, and for a delay that grows.
func awaitDelayed(t *testing.T, h *health, up, lag float64) {
	t.Helper()
	eventually(t, "the metrics show the fault", func() bool {
		before := h.delaySeconds()
		return h.up() == up && h.lagBatches() == lag && before > 0 && h.delaySeconds() > before
	})
}

func awaitIdle(t *testing.T, h *health) {
	t.Helper()
	eventually(t, "the consumer is up and idle", func() bool {
		return h.up() == 1 && h.lagBatches() == 0 && h.delaySeconds() == 0
	})
}

func TestMetricsShowAConsumerThatCannotJoinFetchOrCommit(t *testing.T) {
	t.Parallel()
	for kind, err := range map[kmsg.Key]*kerr.Error{
		kmsg.JoinGroup:    kerr.GroupAuthorizationFailed,
		kmsg.OffsetFetch:  kerr.GroupAuthorizationFailed,
		kmsg.Fetch:        kerr.TopicAuthorizationFailed,
		kmsg.OffsetCommit: kerr.GroupAuthorizationFailed,
	} {
		t.Run(kind.Name(), func(t *testing.T) {
			t.Parallel()
			cluster := newFakeCluster(t, kfake.SeedTopics(2, testTopic))
			must(t, produce(t, cluster.config, numbered("batch", 5)...))
			fault := cluster.failRequests(kind, err)
			h := startMonitored(t, cluster.config, new(atomic.Bool))
			eventually(t, "a request fails", func() bool { return fault.Hits() > 0 })
			awaitDelayed(t, h, 0, 5)
			fault.Remove()
			awaitIdle(t, h)
		})
	}
}

func TestMetricsShowAnOutageOfTheDatabaseOrOfKafka(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, kfake.SeedTopics(2, testTopic))
	var sinkDown atomic.Bool
	sinkDown.Store(true)
	must(t, produce(t, cluster.config, numbered("batch", 3)...))
	h := startMonitored(t, cluster.config, &sinkDown)
	awaitDelayed(t, h, 1, 3)
	sinkDown.Store(false)
	awaitIdle(t, h)
	cluster.Close()
	awaitDelayed(t, h, 0, 0)
}

func TestLongOutageKeepsTheTimeOfTheOldestMessageInBoundedMemory(t *testing.T) {
	const messages = 10 * maxArrivals
	start := time.Now()
	var p partitionLag
	for i := range int64(messages) {
		p.setEnd(i+1, start.Add(time.Duration(i)*time.Second))
	}
	if got := p.lag(); got.messages != messages || !got.since.Equal(start) || len(p.arrivals) > maxArrivals {
		t.Errorf("the lag is %+v, with %d arrivals", got, len(p.arrivals))
	}
	p.start = messages // the broker has deleted them all
	if got := p.lag(); got != (lag{}) {
		t.Errorf("the lag of an empty partition is %+v", got)
	}
}

func TestDiagnoseDescribesTheTopicAndCreatesNone(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, kfake.NumBrokers(3))
	check := func(want Diagnosis) {
		t.Helper()
		if got, err := Diagnose(t.Context(), cluster.config); got != want || err != nil {
			t.Errorf("Diagnose = %+v, %v; want %+v", got, err, want)
		}
	}
	check(Diagnosis{Brokers: 3})
	check(Diagnosis{Brokers: 3})

	must(t, produce(t, cluster.config, "batch"))
	cluster.setMaxMessageBytes(50_000)
	visible := Diagnosis{Brokers: 3, TopicExists: true, Partitions: topicPartitions, Replicas: 3}
	all := visible
	all.MinInSyncReplicas = 2
	all.Retention = topicRetention
	all.MaxMessageBytes = 50_000
	check(all)

	cluster.failRequests(kmsg.DescribeConfigs, kerr.TopicAuthorizationFailed)
	check(visible)
}
