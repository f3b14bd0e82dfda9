package kafka

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// member is a running Consumer and its sink.
type member struct {
	t        *testing.T
	cancel   context.CancelFunc
	ended    atomic.Bool
	broken   atomic.Bool // the sink fails
	refusals atomic.Int64

	mu      sync.Mutex
	taken   []string
	largest int // the bytes of one call
}

func consume(t *testing.T, config Config) *member {
	ctx, cancel := context.WithCancel(t.Context())
	m := &member{t: t, cancel: cancel}
	go func() {
		defer m.ended.Store(true)
		if err := NewConsumer(config, group, m.sink, prometheus.NewRegistry()).Run(ctx); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(m.stop)
	return m
}

func (m *member) sink(_ context.Context, batches [][]byte) error {
	if m.broken.Load() {
		m.refusals.Add(1)
		return errors.New("the database is down")
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	size := 0
	for _, batch := range batches {
		m.taken, size = append(m.taken, string(batch)), size+len(batch)
	}
	m.largest = max(m.largest, size)
	return nil
}

func (m *member) stop() {
	m.t.Helper()
	m.cancel()
	eventually(m.t, "the consumer stops", m.ended.Load)
}

func (m *member) has(batch string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Contains(m.taken, batch)
}

func (m *member) await(batches ...string) {
	m.t.Helper()
	for _, batch := range batches {
		eventually(m.t, "the sink has "+batch[:min(len(batch), 20)], func() bool { return m.has(batch) })
	}
}

// committed returns how many messages the group has put behind it.
func (c *cluster) committed() (n int64) {
	if info := c.GroupInfo(group); info != nil {
		for _, commit := range info.Commits[topic] {
			n += commit.Offset
		}
	}
	return n
}

func (c *cluster) awaitCommitted(n int64) {
	c.t.Helper()
	eventually(c.t, "the offsets are committed", func() bool { return c.committed() == n })
}

func TestConsumerBeginsAtTheStartAndResumesAtItsOffsets(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, topic))
	must(t, send(t, c.config, "old"))
	first := consume(t, c.config)
	first.await("old")
	c.awaitCommitted(1)
	first.stop()

	must(t, send(t, c.config, "new"))
	second := consume(t, c.config)
	second.await("new")
	if second.has("old") {
		t.Error("a committed batch came again")
	}
}

func TestOffsetsAreCommittedOnlyAfterTheSinkSucceeded(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	batches := numbered("batch", 2*topicPartitions)
	first := consume(t, c.config)
	first.broken.Store(true)
	must(t, send(t, c.config, batches...))
	eventually(t, "the sink is tried again", func() bool { return first.refusals.Load() >= 3 })
	first.stop()
	if n := c.committed(); n != 0 {
		t.Fatalf("%d batches are committed that the sink refused", n)
	}

	consume(t, c.config).await(batches...)
	c.awaitCommitted(int64(len(batches)))
}

func TestRefusedBatchesComeAgainOnceTheSinkWorks(t *testing.T) {
	t.Parallel()
	c := newCluster(t, kfake.SeedTopics(1, topic))
	m := consume(t, c.config)
	m.broken.Store(true)
	must(t, send(t, c.config, "first"))
	eventually(t, "the sink is tried", func() bool { return m.refusals.Load() > 0 })
	must(t, send(t, c.config, "second"))
	m.broken.Store(false)
	m.await("first", "second")
	c.awaitCommitted(2)
}

func TestFailedCommitBlocksNothingAndItsBatchComesAgain(t *testing.T) {
	t.Parallel()
	for _, err := range []*kerr.Error{kerr.RebalanceInProgress, kerr.IllegalGeneration, kerr.UnknownServerError} {
		t.Run(err.Message, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, kfake.SeedTopics(1, topic))
			fault := c.fail(kmsg.OffsetCommit, err)
			first := consume(t, c.config)
			for _, batch := range []string{"first", "second"} {
				must(t, send(t, c.config, batch))
				first.await(batch)
				eventually(t, "a commit fails", func() bool { return fault.Hits() > 0 })
			}
			first.stop()
			if n := c.committed(); n != 0 {
				t.Fatalf("%d batches are committed", n)
			}

			fault.Remove()
			consume(t, c.config).await("first", "second")
			c.awaitCommitted(2)
		})
	}
}

// Or the group would show a lag until the partition's next batch, and for ever
// on a quiet site.
func TestFailedCommitIsMadeUpForWithoutNewBatches(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	fault := c.fail(kmsg.OffsetCommit, kerr.RebalanceInProgress)
	must(t, send(t, c.config, "batch"))
	consume(t, c.config)
	eventually(t, "a commit fails", func() bool { return fault.Hits() > 0 })
	fault.Remove()
	c.awaitCommitted(1)
}

func TestBacklogReachesTheSinkInBoundedParts(t *testing.T) {
	t.Parallel()
	const size = 400 << 10
	c := newCluster(t, kfake.SeedTopics(1, topic))
	batches := numbered(strings.Repeat("x", size), 20)
	must(t, send(t, c.config, batches...))
	m := consume(t, c.config)
	m.await(batches...)
	m.stop()
	if m.largest > deliveryBytes+size {
		t.Errorf("the sink got %d bytes at once", m.largest)
	}
}

func TestMembersShareTheTopicAndTakeOverFromEachOther(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	first, second := consume(t, c.config), consume(t, c.config)
	eventually(t, "each member has had a batch", func() bool {
		must(t, send(t, c.config, slices.Repeat([]string{"early"}, topicPartitions)...))
		return first.has("early") && second.has("early")
	})
	first.stop()
	late := numbered("late", topicPartitions)
	must(t, send(t, c.config, late...))
	second.await(late...)
}

func TestConsumerOutlastsErrors(t *testing.T) {
	t.Parallel()
	for kind, err := range map[kmsg.Key]*kerr.Error{
		kmsg.CreateTopics: kerr.TopicAuthorizationFailed,
		kmsg.JoinGroup:    kerr.GroupAuthorizationFailed,
		kmsg.Heartbeat:    kerr.UnknownMemberID,
		kmsg.Fetch:        kerr.TopicAuthorizationFailed,
	} {
		t.Run(kind.Name(), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t)
			fault := c.fail(kind, err)
			m := consume(t, c.config)
			eventually(t, "a request fails", func() bool { return fault.Hits() > 0 })
			fault.Remove()
			batches := numbered("batch", topicPartitions)
			must(t, send(t, c.config, batches...))
			m.await(batches...)
		})
	}
}

func TestBothEndsFindATopicThatWasDeleted(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	p, m := NewProducer(c.config), consume(t, c.config)
	defer p.Close()
	must(t, deliver(t, p, numbered("old", topicPartitions)...))
	c.awaitCommitted(topicPartitions)

	must(t, c.DeleteTopic(topic))
	batches := numbered("new", topicPartitions)
	eventually(t, "a delivery works", func() bool { return deliver(t, p, batches...) == nil })
	m.await(batches...)
}

func TestConsumerStopsWhileKafkaHangs(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	must(t, send(t, c.config, "batch"))
	m := consume(t, c.config)
	m.await("batch")
	c.hang()
	m.stop()
}
