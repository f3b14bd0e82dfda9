//go:build linux

package scenarios

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"atajo/bench/harness"
	"atajo/bench/load"
	"atajo/internal/core/click"
	"atajo/internal/testutil/servers"
)

// footprintNode names the footprint scenario's node, and so also its Kafka topic.
const footprintNode = "footprint"

// runFootprint measures the space that links take in Redis, and the space that the clicks of one turn take in Kafka.
// It then stores those same clicks in a new database on each engine, and measures their space there.
func runFootprint(ctx context.Context, r *Runner) error {
	c, err := r.sharedCluster(ctx)
	if err != nil {
		return err
	}
	bytesPerLink, err := redisBytesPerKey(ctx, c.Redis)
	if err != nil {
		return err
	}

	node, err := r.addNode(ctx, c, footprintNode, c.Redis.URL, harness.TrustLoopbackFlag)
	if err != nil {
		return err
	}
	defer node.Kill()
	visits, err := r.zipfScript(harness.SharedHost, c.links, load.KeepAlive)
	if err != nil {
		return err
	}
	sample, err := r.RunNode(ctx, node, visits, harness.Turn{Length: r.config.TurnLength}, harness.Hooks{})
	if err != nil {
		return err
	}
	metrics, err := node.ReadMetrics(ctx, harness.MetricRedirects)
	if err != nil {
		return err
	}
	clicks := metrics[harness.MetricRedirects]
	topic, err := readTopic(ctx, c.Kafka.Addr, footprintNode, int64(clicks))
	if err != nil {
		return err
	}
	postgresURL, err := servers.CreateDatabase(ctx, c.Postgres.URL)
	if err != nil {
		return err
	}

	report := r.Report
	rows := float64(countLinkHours(topic.batches))
	report.Printf("  %.0f clicks in %v, at %.0f a second, fell into %.0f rows of a link and an hour: %.1f to a row.",
		clicks, r.config.TurnLength, sample.Rate(), rows, clicks/rows)
	report.Printf("  The more clicks share a row, the less each takes in a database.")
	report.BlankLine()
	report.Row("Redis, bytes for a link", "%.0f", bytesPerLink)
	report.Header("a click", "a row")
	report.Row("batches, bytes", "%.1f", float64(topic.uncompressedBytes)/clicks)
	report.Row("Kafka's log, bytes", "%.1f", float64(topic.compressedBytes.Load())/clicks)
	for _, databaseURL := range []string{"", postgresURL} {
		db, err := r.NewDatabase(ctx, databaseURL)
		if err != nil {
			return err
		}
		if err := db.AddClicks(ctx, topic.batches); err != nil {
			return err
		}
		size, err := db.ClickBytes(ctx)
		if err != nil {
			return err
		}
		report.Row(db.Engine()+", bytes once folded", "%.1f", float64(size)/clicks, float64(size)/rows)
	}
	return nil
}

// redisBytesPerKey returns the memory that Redis uses beyond what it needed at start-up, divided by its number of keys.
func redisBytesPerKey(ctx context.Context, redis *servers.RedisServer) (float64, error) {
	memory, err := redis.Do(ctx, "INFO", "memory")
	if err != nil {
		return 0, err
	}
	keys, err := redis.Do(ctx, "DBSIZE")
	if err != nil {
		return 0, err
	}
	// INFO has lines of "name:value", and ParseNamedValue reads lines of "name value".
	info := strings.ReplaceAll(fmt.Sprint(memory, "\nkeys:", keys), ":", " ")

	usedBytes, err := harness.ParseNamedValue(info, "used_memory")
	if err != nil {
		return 0, err
	}
	startupBytes, err := harness.ParseNamedValue(info, "used_memory_startup")
	if err != nil {
		return 0, err
	}
	keyCount, err := harness.ParseNamedValue(info, "keys")
	if err != nil {
		return 0, err
	}
	return (usedBytes - startupBytes) / keyCount, nil
}

// topicContent holds the click batches that a node sent to Kafka, and their size.
type topicContent struct {
	batches           []*click.Batch
	uncompressedBytes int
	compressedBytes   atomic.Int64 // as the broker stores them
}

// OnFetchBatchRead implements kgo.HookFetchBatchRead.
func (t *topicContent) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, metrics kgo.FetchBatchMetrics) {
	t.compressedBytes.Add(int64(metrics.CompressedBytes))
}

// readTopic consumes a topic from its start until it has read the given number of clicks.
func readTopic(ctx context.Context, broker, topic string, clicks int64) (*topicContent, error) {
	ctx, cancel := context.WithTimeout(ctx, harness.SettleTimeout)
	defer cancel()

	content := &topicContent{}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic), kgo.WithHooks(content))
	if err != nil {
		return nil, err
	}
	defer client.Close()

	remaining := clicks
	for remaining > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("read the last %d clicks from Kafka: %w", remaining, err)
		}
		for _, record := range fetches.Records() {
			batch, err := click.DecodeBatch(record.Value)
			if err != nil {
				return nil, err
			}
			content.batches = append(content.batches, batch)
			content.uncompressedBytes += len(record.Value)
			remaining -= batch.Clicks()
		}
	}
	return content, nil
}

// countLinkHours returns the number of distinct pairs of a link and an hour in the batches. Each pair becomes one row
// of the hourly rollups.
func countLinkHours(batches []*click.Batch) int {
	type linkHour struct{ linkID, hour int64 }
	seen := map[linkHour]bool{}
	for _, batch := range batches {
		for _, entry := range batch.Entries {
			if linkID, ok := entry.Subject.Link(); ok {
				seen[linkHour{linkID: linkID, hour: entry.Hour}] = true
			}
		}
	}
	return len(seen)
}
