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
	const perPartition = 3
	cluster := newFakeCluster(t)
	p := NewProducer(cluster.config)
	defer p.Close()
	for range perPartition * topicPartitions {
		must(t, deliver(t, p, "one viral link"))
	}
	for _, info := range cluster.PartitionInfos(testTopic) {
		if info.HighWatermark != perPartition {
			t.Fatalf("partition %d has %d batches; want %d", info.Partition, info.HighWatermark, perPartition)
		}
	}

	reader, err := kgo.NewClient(kgo.SeedBrokers(cluster.config.Brokers...), kgo.ConsumeTopics(testTopic))
	must(t, err)
	defer reader.Close()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	for read := 0; read < perPartition*topicPartitions; {
		fetches := reader.PollFetches(ctx)
		must(t, fetches.Err())
		for _, record := range fetches.Records() {
			read++
			if record.Key != nil || string(record.Value) != "one viral link" {
				t.Errorf("a message has the key %q and the value %q", record.Key, record.Value)
			}
		}
	}
}

func TestDeliverWaitsForAllReplicas(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	const allReplicas = -1 // Kafka's value for acks=all
	cluster.Fault(kfake.Fault{
		Keys:  []kmsg.Key{kmsg.Produce},
		When:  func(r kmsg.Request) bool { return r.(*kmsg.ProduceRequest).Acks != allReplicas },
		Err:   kerr.InvalidRequiredAcks,
		Count: everyRequest,
	})
	must(t, produce(t, cluster.config, "batch"))
}

func TestFullBatchesFitKafkasDefaultLimit(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
	var batches []string
	for range 5 {
		incompressible := make([]byte, click.MaxBatchBytes)
		_, _ = rand.Read(incompressible)
		batches = append(batches, string(incompressible))
	}
	must(t, produce(t, cluster.config, batches...))
	startConsumer(t, cluster.config).await(batches...)
}

func TestOneRejectedBatchFailsTheDeliveryAndTheNextWorks(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	p := NewProducer(cluster.config)
	defer p.Close()
	batches := numbered("batch", topicPartitions)
	fault := cluster.Fault(kfake.Fault{
		Keys:       []kmsg.Key{kmsg.Produce},
		Partitions: []int32{3},
		Err:        kerr.PolicyViolation,
		Count:      everyRequest,
	})
	if err := deliver(t, p, batches...); !errors.Is(err, kerr.PolicyViolation) {
		t.Fatalf("Deliver: %v; want the broker's error", err)
	}
	fault.Remove()
	must(t, deliver(t, p, batches...))
	startConsumer(t, cluster.config).await(batches...)
}

func TestTransientProduceErrorsLoseNothing(t *testing.T) {
	t.Parallel()
	for _, err := range []*kerr.Error{kerr.NotEnoughReplicas, kerr.NotLeaderForPartition, kerr.RequestTimedOut} {
		t.Run(err.Message, func(t *testing.T) {
			t.Parallel()
			cluster := newFakeCluster(t)
			fault := cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: err, Count: 2})
			batches := numbered("batch", 10)
			must(t, produce(t, cluster.config, batches...))
			if fault.Hits() == 0 {
				t.Error("no request failed")
			}
			startConsumer(t, cluster.config).await(batches...)
		})
	}
}

// If Deliver ignored its context, a hung broker would block the shutdown of the node.
func TestDeliverToAHungBrokerEndsWithItsContext(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]kmsg.Key{"handshake": kmsg.ApiVersions, "producing": kmsg.Produce} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := newFakeCluster(t)
			ctx, cancel := context.WithCancel(t.Context())
			cluster.ControlKey(kind.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
				cluster.KeepControl()
				cancel()
				return nil, nil, true
			})
			p := NewProducer(cluster.config)
			defer p.Close()
			result := make(chan error, 1)
			go func() { result <- p.Deliver(ctx, [][]byte{[]byte("batch")}) }()
			eventually(t, "Deliver returns", func() bool { return len(result) > 0 })
			if <-result == nil {
				t.Error("a batch that no broker acknowledged counts as delivered")
			}
		})
	}
}
