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

// clickTopic is a topic that no other test uses, and a group of the same name.
type clickTopic struct {
	t            *testing.T
	broker, name string
	client       *kgo.Client
}

func newClickTopic(t *testing.T, broker string) clickTopic {
	t.Helper()
	name := "clicks-" + rand.Text()
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(name), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.RecordPartitioner(kgo.RoundRobinPartitioner()))
	must(t, err)
	t.Cleanup(client.Close)
	return clickTopic{t: t, broker: broker, name: name, client: client}
}

func (k clickTopic) flags() []string {
	return []string{"--kafka", k.broker, "--kafka-topic", k.name, "--kafka-group", k.name}
}

// produce writes to the topic as another program would.
func (k clickTopic) produce(records ...*kgo.Record) {
	k.t.Helper()
	ctx, cancel := context.WithTimeout(k.t.Context(), patience)
	defer cancel()
	must(k.t, k.client.ProduceSync(ctx, records...).FirstErr())
}

// offsets returns how many messages the topic has, and how many of them the
// group has committed. It waits until the topic exists.
func (k clickTopic) offsets() (messages, committed int64) {
	k.t.Helper()
	eventually(k.t, "Kafka tells the offsets", func() (ok bool) {
		messages, committed, ok = k.tryOffsets()
		return ok
	})
	return messages, committed
}

func (k clickTopic) tryOffsets() (messages, committed int64, ok bool) {
	ctx, cancel := context.WithTimeout(k.t.Context(), patience)
	defer cancel()
	describe := kmsg.NewPtrMetadataRequest()
	describe.Topics = []kmsg.MetadataRequestTopic{{Topic: &k.name}}
	described, err := describe.RequestWith(ctx, k.client)
	if err != nil || len(described.Topics[0].Partitions) == 0 {
		return 0, 0, false
	}

	list, fetch := kmsg.NewPtrListOffsetsRequest(), kmsg.NewPtrOffsetFetchRequest()
	list.Topics, fetch.Group = []kmsg.ListOffsetsRequestTopic{{Topic: k.name}}, k.name
	for _, partition := range described.Topics[0].Partitions {
		const latest, anyEpoch = -1, -1
		list.Topics[0].Partitions = append(list.Topics[0].Partitions,
			kmsg.ListOffsetsRequestTopicPartition{Partition: partition.Partition, Timestamp: latest, CurrentLeaderEpoch: anyEpoch})
	}
	listed, listErr := list.RequestWith(ctx, k.client)
	fetched, fetchErr := fetch.RequestWith(ctx, k.client)
	if listErr != nil || fetchErr != nil || fetched.ErrorCode != 0 {
		return 0, 0, false
	}
	ok = true
	for _, topic := range listed.Topics {
		for _, partition := range topic.Partitions {
			messages, ok = messages+partition.Offset, ok && partition.ErrorCode == 0
		}
	}
	for _, topic := range fetched.Topics {
		for _, partition := range topic.Partitions {
			committed, ok = committed+max(partition.Offset, 0), ok && partition.ErrorCode == 0
		}
	}
	return messages, committed, ok
}

// awaitMessages waits until the topic has at least so many.
func (k clickTopic) awaitMessages(count int64) {
	k.t.Helper()
	eventually(k.t, "batches reach the topic", func() bool {
		messages, _ := k.offsets()
		return messages >= count
	})
}

func (k clickTopic) awaitConsumed() {
	k.t.Helper()
	eventually(k.t, "the group has consumed the topic", func() bool {
		messages, committed := k.offsets()
		return messages > 0 && committed == messages
	})
}

// expectExactly waits until no click is left anywhere on its way, and expects
// that totals and statistics are the redirects that visitors got.
func (k clickTopic) expectExactly(nodes []*node, answered ...tally) {
	k.t.Helper()
	admin, want, all := nodes[0].admin, map[string]int{}, 0
	for _, part := range answered {
		for code, redirects := range part.redirects {
			want[code], all = want[code]+redirects, all+redirects
		}
	}
	eventually(k.t, "all clicks are stored", func() bool { return admin.allClicks() >= all })
	awaitEmptySpools(nodes...)
	k.awaitConsumed()

	equal(k.t, "all clicks", admin.allClicks(), all)
	for code, redirects := range want {
		equal(k.t, "the total of "+code, admin.link(code).Clicks, redirects)
		equal(k.t, "the statistics of "+code, admin.stats(code, "").Clicks, redirects)
	}
}

func (c client) allClicks() int {
	c.node.t.Helper()
	return decode[statistics](c.get("/api/stats").is(200)).Clicks
}

func (c client) awaitMoreClicks() {
	c.node.t.Helper()
	before := c.allClicks()
	eventually(c.node.t, "more clicks are stored", func() bool { return c.allClicks() > before })
}

func awaitEmptySpools(nodes ...*node) {
	for _, n := range nodes {
		n.t.Helper()
		eventually(n.t, "the spool is empty", func() bool { return n.metric("atajo_spool_bytes") == 0 })
	}
}

// awaitShipping waits until the latest news in each node's log is that shipping
// fails, or is not.
func awaitShipping(works bool, nodes ...*node) {
	news := regexp.MustCompile(`level=(\w+) msg="shipping clicks`)
	for _, n := range nodes {
		n.t.Helper()
		eventually(n.t, "the log tells how shipping goes", func() bool {
			lines := news.FindAllStringSubmatch(n.stderr.String(), -1)
			return works == (len(lines) == 0 || lines[len(lines)-1][1] == "INFO")
		})
	}
}
