package e2e

import (
	"context"
	"crypto/rand"
	"regexp"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// clickTopic is a Kafka topic that no other test uses, and the consumer group that
// reads it. The first node that uses the topic creates it.
type clickTopic struct {
	t      *testing.T
	broker string
	name   string
	group  string
	client *kgo.Client
}

func newClickTopic(t *testing.T, broker string) clickTopic {
	t.Helper()
	name := "clicks-" + rand.Text()
	client, err := kgo.NewClient(
		kgo.SeedBrokers(broker),
		kgo.DefaultProduceTopic(name),
		kgo.MetadataMinAge(100*time.Millisecond),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()),
	)
	must(t, err)
	t.Cleanup(client.Close)
	return clickTopic{t: t, broker: broker, name: name, group: name, client: client}
}

// flags returns the flags that make a node or a worker use the topic and the group.
func (topic clickTopic) flags() []string {
	return []string{"--kafka", topic.broker, "--kafka-topic", topic.name, "--kafka-group", topic.group}
}

// produce writes records to the topic as another program would, to each partition in turn.
func (topic clickTopic) produce(records ...*kgo.Record) {
	topic.t.Helper()
	ctx, cancel := context.WithTimeout(topic.t.Context(), waitTimeout)
	defer cancel()
	must(topic.t, topic.client.ProduceSync(ctx, records...).FirstErr())
}

// readAll returns the values of the messages that the topic has now.
func (topic clickTopic) readAll() (values [][]byte) {
	t := topic.t
	t.Helper()
	messages, _ := topic.offsets()
	consumer, err := kgo.NewClient(kgo.SeedBrokers(topic.broker), kgo.ConsumeTopics(topic.name))
	must(t, err)
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
	defer cancel()
	for int64(len(values)) < messages {
		fetches := consumer.PollFetches(ctx)
		must(t, fetches.Err())
		for _, record := range fetches.Records() {
			values = append(values, record.Value)
		}
	}
	return values
}

// offsets returns how many messages the topic has, and how many of them the group
// has committed. It waits until the topic exists.
func (topic clickTopic) offsets() (messages, committed int64) {
	topic.t.Helper()
	eventually(topic.t, "Kafka reports the offsets", func() bool {
		ctx, cancel := context.WithTimeout(topic.t.Context(), waitTimeout)
		defer cancel()
		var ok bool
		messages, ok = topic.sumEndOffsets(ctx)
		if !ok {
			return false
		}
		committed, ok = topic.sumCommittedOffsets(ctx)
		return ok
	})
	return messages, committed
}

// sumEndOffsets returns false if the topic does not exist yet or a request fails.
func (topic clickTopic) sumEndOffsets(ctx context.Context) (int64, bool) {
	metadataRequest := kmsg.NewPtrMetadataRequest()
	metadataRequest.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic.name}}
	metadata, err := metadataRequest.RequestWith(ctx, topic.client)
	if err != nil || len(metadata.Topics[0].Partitions) == 0 {
		return 0, false
	}

	const (
		latestOffset = -1
		anyEpoch     = -1
	)
	var partitions []kmsg.ListOffsetsRequestTopicPartition
	for _, partition := range metadata.Topics[0].Partitions {
		partitions = append(partitions, kmsg.ListOffsetsRequestTopicPartition{
			Partition:          partition.Partition,
			Timestamp:          latestOffset,
			CurrentLeaderEpoch: anyEpoch,
		})
	}
	listRequest := kmsg.NewPtrListOffsetsRequest()
	listRequest.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic.name, Partitions: partitions}}
	listed, err := listRequest.RequestWith(ctx, topic.client)
	if err != nil {
		return 0, false
	}

	var sum int64
	for _, listedTopic := range listed.Topics {
		for _, partition := range listedTopic.Partitions {
			if partition.ErrorCode != 0 {
				return 0, false
			}
			sum += partition.Offset
		}
	}
	return sum, true
}

// sumCommittedOffsets returns false if the request fails.
func (topic clickTopic) sumCommittedOffsets(ctx context.Context) (int64, bool) {
	request := kmsg.NewPtrOffsetFetchRequest()
	request.Group = topic.group
	fetched, err := request.RequestWith(ctx, topic.client)
	if err != nil || fetched.ErrorCode != 0 {
		return 0, false
	}

	var sum int64
	for _, fetchedTopic := range fetched.Topics {
		for _, partition := range fetchedTopic.Partitions {
			if partition.ErrorCode != 0 {
				return 0, false
			}
			sum += max(partition.Offset, 0) // The offset is -1 before the first commit.
		}
	}
	return sum, true
}

// awaitMessages waits until the topic has at least count messages.
func (topic clickTopic) awaitMessages(count int64) {
	topic.t.Helper()
	eventually(topic.t, "batches reach the topic", func() bool {
		messages, _ := topic.offsets()
		return messages >= count
	})
}

// awaitConsumed waits until the topic has messages and the group has committed all of them.
func (topic clickTopic) awaitConsumed() {
	topic.t.Helper()
	eventually(topic.t, "the group has consumed the topic", func() bool {
		messages, committed := topic.offsets()
		return messages > 0 && committed == messages
	})
}

// expectExactCounts waits until no click is left in a spool or in the topic. It
// then expects each link's total and statistics to equal the redirects that the
// visitors received, and the click log to equal the totals.
func (topic clickTopic) expectExactCounts(nodes []*node, answered ...visitCounts) {
	t := topic.t
	t.Helper()
	wantByCode := map[string]int{}
	wantTotal := 0
	for _, counts := range answered {
		for code, redirects := range counts.redirects {
			wantByCode[code] += redirects
			wantTotal += redirects
		}
	}

	admin := nodes[0].admin
	eventually(t, "all clicks are stored", func() bool { return admin.allClicks() >= wantTotal })
	awaitEmptySpools(nodes...)
	topic.awaitConsumed()

	equal(t, "all clicks", admin.allClicks(), wantTotal)
	for code, want := range wantByCode {
		equal(t, "the total of "+code, admin.getLink(code).Clicks, want)
		equal(t, "the statistics of "+code, admin.stats(code, "").Clicks, want)
	}
	admin.expectLogEqualsTotals()
}

// awaitEmptySpools waits until each node has shipped all the clicks in its spool.
func awaitEmptySpools(nodes ...*node) {
	for _, n := range nodes {
		n.t.Helper()
		eventually(n.t, "the spool is empty", func() bool { return n.metric("atajo_spool_bytes") == 0 })
	}
}

// awaitShipping waits until each node's log shows that shipping clicks works, or
// that it fails. It works if the latest line about it is at the INFO level, or if
// there is no such line.
func awaitShipping(wantWorking bool, nodes ...*node) {
	shippingLine := regexp.MustCompile(`level=(\w+) msg="shipping clicks`)
	for _, n := range nodes {
		n.t.Helper()
		eventually(n.t, "the log shows the expected state of shipping", func() bool {
			lines := shippingLine.FindAllStringSubmatch(n.stderr.String(), -1)
			working := len(lines) == 0 || lines[len(lines)-1][1] == "INFO"
			return working == wantWorking
		})
	}
}
