package kafka

import (
	"context"
	"crypto/rand"
	"errors"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"atajo/internal/core/click"
)

func TestBatchesHaveNoKeyAndSpreadOverAllPartitions(t *testing.T) {
	t.Parallel()
	const each = 3
	c := newCluster(t)
	p := NewProducer(c.config)
	defer p.Close()
	for range each * topicPartitions {
		must(t, deliver(t, p, "one viral link"))
	}
	for _, partition := range c.PartitionInfos(topic) {
		if partition.HighWatermark != each {
			t.Fatalf("partition %d has %d batches; want %d", partition.Partition, partition.HighWatermark, each)
		}
	}

	reader, err := kgo.NewClient(kgo.SeedBrokers(c.config.Brokers...), kgo.ConsumeTopics(topic))
	must(t, err)
	defer reader.Close()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for read := 0; read < each*topicPartitions; {
		fetches := reader.PollFetches(ctx)
		must(t, fetches.Err())
		for _, record := range fetches.Records() {
			if read++; record.Key != nil || string(record.Value) != "one viral link" {
				t.Errorf("a message has the key %q and the value %q", record.Key, record.Value)
			}
		}
	}
}

func TestDeliverWaitsForAllReplicas(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRequiredAcks, Count: always, When: func(r kmsg.Request) bool {
		return r.(*kmsg.ProduceRequest).Acks != -1
	}})
	must(t, send(t, c.config, "batch"))
}

func TestFullBatchesFitKafkasDefaultLimit(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, topic))
	var batches []string
	for range 5 {
		noise := make([]byte, click.MaxBatchBytes)
		_, _ = rand.Read(noise)
		batches = append(batches, string(noise))
	}
	must(t, send(t, c.config, batches...))
	consume(t, c.config).await(batches...)
}

func TestOneRefusedBatchFailsTheDeliveryAndTheNextWorks(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	p := NewProducer(c.config)
	defer p.Close()
	batches := numbered("batch", topicPartitions)
	fault := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Partitions: []int32{3}, Err: kerr.PolicyViolation, Count: always})
	if err := deliver(t, p, batches...); !errors.Is(err, kerr.PolicyViolation) {
		t.Fatalf("Deliver: %v; want the broker's error", err)
	}
	fault.Remove()
	must(t, deliver(t, p, batches...))
	consume(t, c.config).await(batches...)
}

func TestPassingProduceErrorsLoseNothing(t *testing.T) {
	t.Parallel()
	for _, err := range []*kerr.Error{kerr.NotEnoughReplicas, kerr.NotLeaderForPartition, kerr.RequestTimedOut} {
		t.Run(err.Message, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			fault := c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: err, Count: 2})
			batches := numbered("batch", 10)
			must(t, send(t, c.config, batches...))
			if fault.Hits() == 0 {
				t.Error("no request failed")
			}
			consume(t, c.config).await(batches...)
		})
	}
}

// Without the context, a Deliver that waits for a hung broker would hold up a stop.
func TestDeliverToAHungBrokerEndsWithItsContext(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]kmsg.Key{"greeting": kmsg.ApiVersions, "producing": kmsg.Produce} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			ctx, cancel := context.WithCancel(t.Context())
			c.ControlKey(kind.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				c.KeepControl()
				cancel()
				return nil, nil, true
			})
			p := NewProducer(c.config)
			defer p.Close()
			outcome := make(chan error, 1)
			go func() { outcome <- p.Deliver(ctx, [][]byte{[]byte("batch")}) }()
			eventually(t, "Deliver returns", func() bool { return len(outcome) > 0 })
			if <-outcome == nil {
				t.Error("a batch that no broker acknowledged counts as delivered")
			}
		})
	}
}
