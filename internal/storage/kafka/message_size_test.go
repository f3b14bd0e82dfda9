package kafka

import (
	"bytes"
	"context"
	"crypto/rand"
	"log/slog"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"atajo/internal/core/click"
	"atajo/internal/core/link"
)

func (c *fakeCluster) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(c.config.clientOptions(options...)...)
	must(c.t, err)
	c.t.Cleanup(client.Close)
	return client
}

func (c *fakeCluster) setMaxMessageBytes(limit int) {
	setting := []kadm.AlterConfig{{Name: "max.message.bytes", Value: new(strconv.Itoa(limit))}}
	_, err := kadm.NewClient(c.newClient()).AlterTopicConfigs(c.t.Context(), setting, testTopic)
	must(c.t, err)
}

// records returns all the messages in the topic.
func (c *fakeCluster) records() []*kgo.Record {
	var total int64
	for _, info := range c.PartitionInfos(testTopic) {
		total += info.HighWatermark
	}
	reader := c.newClient(kgo.ConsumeTopics(testTopic))
	ctx, cancel := context.WithTimeout(c.t.Context(), testTimeout)
	defer cancel()
	var records []*kgo.Record
	for int64(len(records)) < total {
		fetches := reader.PollFetches(ctx)
		must(c.t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

// clicksByID counts the topic's clicks as a reader does that knows nothing of split batches.
func (c *fakeCluster) clicksByID() (clicks int64) {
	seen := map[click.BatchID]bool{}
	for _, record := range c.records() {
		batch, err := click.DecodeBatch(record.Value)
		must(c.t, err)
		if !seen[batch.ID] {
			clicks += batch.Clicks()
		}
		seen[batch.ID] = true
	}
	return clicks
}

// clickBatch returns a batch with one click on each of some links, which hardly compresses.
func clickBatch(links int) string {
	batcher := click.NewBatcher("test")
	for i := range links {
		route := &link.Route{ID: int64(i + 1), Code: rand.Text()}
		batcher.Add(click.Click{Route: route, At: time.Now().Unix(), Referrer: rand.Text()})
	}
	return string(batcher.Flush(time.Now())[0])
}

func TestBatchesAndBacklogsFitALimitThatIsLoweredWhileRunning(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, kfake.SeedTopics(2, testTopic))
	cluster.failRequests(kmsg.DescribeConfigs, kerr.TopicAuthorizationFailed)
	p := NewProducer(cluster.config)
	defer p.Close()

	var want int64
	for _, limit := range []int{1_000_000, 30_000, 6_000} {
		cluster.setMaxMessageBytes(limit)
		batches := []string{clickBatch(1500)}
		for range 500 {
			batches = append(batches, clickBatch(2))
		}
		must(t, deliver(t, p, batches...))
		want += 1500 + 500*2
		if got := cluster.clicksByID(); got != want {
			t.Fatalf("with a limit of %d, the topic has %d clicks; want %d", limit, got, want)
		}
	}
	if got := p.MaxBatchBytes(); got > 2*6_000 {
		t.Errorf("new batches may have %d bytes, far above the limit", got)
	}
}

func TestInterruptedDeliveryContinuesWithTheSameParts(t *testing.T) {
	t.Parallel()
	for _, restarts := range []bool{false, true} {
		cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
		cluster.setMaxMessageBytes(10_000)
		var requests atomic.Int64
		fault := cluster.Fault(kfake.Fault{
			Keys:  []kmsg.Key{kmsg.Produce},
			When:  func(kmsg.Request) bool { return requests.Add(1) > 12 },
			Err:   kerr.PolicyViolation,
			Count: everyRequest,
		})
		batch := clickBatch(1500)
		p := NewProducer(cluster.config)
		if deliver(t, p, batch) == nil || len(cluster.records()) == 0 {
			t.Fatal("the delivery was not interrupted midway")
		}
		fault.Remove()

		if restarts {
			p = NewProducer(cluster.config)
		} else {
			cluster.setMaxMessageBytes(1_000_000)
		}
		must(t, deliver(t, p, batch))
		p.Close()
		if got := cluster.clicksByID(); got != 1500 {
			t.Errorf("restarts = %v: the topic has %d clicks; want 1500", restarts, got)
		}
	}
}

func TestWhatCannotFitIsDeadLetteredAndBlocksNothing(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
	cluster.setMaxMessageBytes(2000)
	config := cluster.config
	config.Compression = "none"
	var deadLetters []string
	config.DeadLetter = func(batch []byte, reason error) {
		deadLetters = append(deadLetters, string(batch))
		if !strings.Contains(reason.Error(), "raise max.message.bytes") {
			t.Errorf("the reason does not say what to do: %v", reason)
		}
	}
	unsplittable := strings.Repeat("x", 5000)
	must(t, produce(t, config, clickBatch(1), unsplittable, clickBatch(2)))
	if len(deadLetters) != 1 || deadLetters[0] != unsplittable || cluster.clicksByID() != 3 {
		t.Errorf("%d batches are dead-lettered, and %d clicks arrive", len(deadLetters), cluster.clicksByID())
	}
}

func TestConsumerReadsAMessageAboveItsFetchLimits(t *testing.T) {
	t.Parallel()
	const size = 5 * maxDeliveryBytes
	cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
	cluster.setMaxMessageBytes(2 * size)
	writer := cluster.newClient(kgo.ProducerBatchMaxBytes(2*size), kgo.ProducerBatchCompression(kgo.NoCompression()))
	must(t, writer.ProduceSync(t.Context(), &kgo.Record{Topic: testTopic, Value: make([]byte, size)}).FirstErr())
	must(t, produce(t, cluster.config, "next"))
	startConsumer(t, cluster.config).await("next")
}

func TestEachCompressionIsUsed(t *testing.T) {
	t.Parallel()
	// These are Kafka's numbers for the codecs.
	for name, want := range map[string]uint8{"none": 0, "gzip": 1, "": 2, "snappy": 2, "lz4": 3, "zstd": 4} {
		cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
		cluster.config.Compression = name
		must(t, produce(t, cluster.config, strings.Repeat("batch", 100)))
		if got := cluster.records()[0].Attrs.CompressionType(); got != want {
			t.Errorf("%q gives the codec %d; want %d", name, got, want)
		}
	}
}

func TestRejectedCompressionIsTurnedOffWithOneLogLine(t *testing.T) {
	t.Parallel()
	isCompressed := func(request kmsg.Request) bool {
		const codecBits = 7
		var batch kmsg.RecordBatch
		_ = batch.ReadFrom(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records)
		return batch.Attributes&codecBits != 0
	}
	for _, err := range []*kerr.Error{kerr.UnsupportedCompressionType, kerr.UnsupportedForMessageFormat} {
		cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
		cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, When: isCompressed, Err: err, Count: everyRequest})
		var log bytes.Buffer
		cluster.config.Log = slog.New(slog.NewTextHandler(&log, nil))
		p := NewProducer(cluster.config)
		for range 2 {
			must(t, deliver(t, p, strings.Repeat("batch", 100)))
		}
		p.Close()
		if len(cluster.records()) != 2 || strings.Count(log.String(), "--kafka-compression") != 1 {
			t.Errorf("%s: %d messages arrive, and the log is: %s", err.Message, len(cluster.records()), &log)
		}
	}
}

func TestMessagesAreStampedByTheSharedClock(t *testing.T) {
	t.Parallel()
	for _, years := range []int{-10, 10} {
		cluster := newFakeCluster(t, kfake.SeedTopics(1, testTopic))
		shared := time.Now().AddDate(years, 0, 0)
		cluster.config.Now = func(context.Context) (time.Time, error) { return shared, nil }
		must(t, produce(t, cluster.config, "batch"))
		if got := cluster.records()[0].Timestamp; got.Sub(shared).Abs() > testTimeout {
			t.Errorf("the message's time is %v; want %v", got, shared)
		}
	}
}
