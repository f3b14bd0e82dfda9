package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestConsumerBeginsAtTheStartAndResumesAtItsOffsets(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
	must(t, produce(t, cluster.config, "old"))
	first := startConsumer(t, cluster.config)
	first.await("old")
	cluster.awaitCommitted(1)
	first.stop()

	must(t, produce(t, cluster.config, "new"))
	second := startConsumer(t, cluster.config)
	second.await("new")
	if second.hasReceived("old") {
		t.Error("a committed batch was redelivered")
	}
}

func TestOffsetsAreCommittedOnlyAfterTheSinkSucceeded(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	batches := numbered("batch", 2*topicPartitions)
	first := startConsumer(t, cluster.config)
	first.sinkDown.Store(true)
	must(t, produce(t, cluster.config, batches...))
	eventually(t, "the sink is tried again", func() bool { return first.sinkFailures.Load() >= 3 })
	first.stop()
	if n := cluster.committed(); n != 0 {
		t.Fatalf("%d batches are committed although the sink failed", n)
	}

	startConsumer(t, cluster.config).await(batches...)
	cluster.awaitCommitted(int64(len(batches)))
}

func TestFailedDeliveryIsRetriedUntilTheSinkWorks(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
	consumer := startConsumer(t, cluster.config)
	consumer.sinkDown.Store(true)
	must(t, produce(t, cluster.config, "first"))
	eventually(t, "the sink is tried", func() bool { return consumer.sinkFailures.Load() > 0 })
	must(t, produce(t, cluster.config, "second"))
	consumer.sinkDown.Store(false)
	consumer.await("first", "second")
	cluster.awaitCommitted(2)
}

func TestFailedCommitBlocksNothingAndItsBatchIsRedelivered(t *testing.T) {
	t.Parallel()
	for _, err := range []*kerr.Error{kerr.RebalanceInProgress, kerr.IllegalGeneration, kerr.UnknownServerError} {
		t.Run(err.Message, func(t *testing.T) {
			t.Parallel()
			cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
			fault := cluster.failRequests(kmsg.OffsetCommit, err)
			first := startConsumer(t, cluster.config)
			for _, batch := range []string{"first", "second"} {
				must(t, produce(t, cluster.config, batch))
				first.await(batch)
				eventually(t, "a commit fails", func() bool { return fault.Hits() > 0 })
			}
			first.stop()
			if n := cluster.committed(); n != 0 {
				t.Fatalf("%d batches are committed", n)
			}

			fault.Remove()
			startConsumer(t, cluster.config).await("first", "second")
			cluster.awaitCommitted(2)
		})
	}
}

// Without the retry, the group would show a lag until the partition's next batch, which on a quiet site may never
// come.
func TestFailedCommitIsRetriedWithoutNewBatches(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	fault := cluster.failRequests(kmsg.OffsetCommit, kerr.RebalanceInProgress)
	must(t, produce(t, cluster.config, "batch"))
	startConsumer(t, cluster.config)
	eventually(t, "a commit fails", func() bool { return fault.Hits() > 0 })
	fault.Remove()
	cluster.awaitCommitted(1)
}

func TestBacklogReachesTheSinkInBoundedChunks(t *testing.T) {
	t.Parallel()
	const batchBytes = 400 << 10
	cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
	batches := numbered(strings.Repeat("x", batchBytes), 20)
	must(t, produce(t, cluster.config, batches...))
	consumer := startConsumer(t, cluster.config)
	consumer.await(batches...)
	consumer.stop()
	if consumer.largestDelivery > maxDeliveryBytes+batchBytes {
		t.Errorf("the sink got %d bytes at once", consumer.largestDelivery)
	}
}

func TestConsumersShareTheTopicAndTakeOverFromEachOther(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	first := startConsumer(t, cluster.config)
	second := startConsumer(t, cluster.config)
	eventually(t, "each consumer has received a batch", func() bool {
		must(t, produce(t, cluster.config, slices.Repeat([]string{"early"}, topicPartitions)...))
		return first.hasReceived("early") && second.hasReceived("early")
	})
	first.stop()
	late := numbered("late", topicPartitions)
	must(t, produce(t, cluster.config, late...))
	second.await(late...)
}

func TestConsumerRecoversFromBrokerErrors(t *testing.T) {
	t.Parallel()
	for kind, err := range map[kmsg.Key]*kerr.Error{
		kmsg.CreateTopics: kerr.TopicAuthorizationFailed,
		kmsg.JoinGroup:    kerr.GroupAuthorizationFailed,
		kmsg.Heartbeat:    kerr.UnknownMemberID,
		kmsg.Fetch:        kerr.TopicAuthorizationFailed,
	} {
		t.Run(kind.Name(), func(t *testing.T) {
			t.Parallel()
			cluster := newFakeCluster(t)
			fault := cluster.failRequests(kind, err)
			consumer := startConsumer(t, cluster.config)
			eventually(t, "a request fails", func() bool { return fault.Hits() > 0 })
			fault.Remove()
			batches := numbered("batch", topicPartitions)
			must(t, produce(t, cluster.config, batches...))
			consumer.await(batches...)
		})
	}
}

func TestProducerAndConsumerRecoverFromADeletedTopic(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	consumer := startConsumer(t, cluster.config)
	p := NewProducer(cluster.config)
	defer p.Close()
	must(t, deliver(t, p, numbered("old", topicPartitions)...))
	cluster.awaitCommitted(topicPartitions)

	must(t, cluster.DeleteTopic(testTopic))
	batches := numbered("new", topicPartitions)
	eventually(t, "a delivery works", func() bool { return deliver(t, p, batches...) == nil })
	consumer.await(batches...)
}

func TestConsumerStopsWhileKafkaHangs(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t)
	must(t, produce(t, cluster.config, "batch"))
	consumer := startConsumer(t, cluster.config)
	consumer.await("batch")
	cluster.hang()
	consumer.stop()
}
