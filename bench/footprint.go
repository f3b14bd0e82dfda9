//go:build linux

package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"atajo/internal/core/click"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/servers"
)

// footprint measures the room that links take in Redis, and that one turn's clicks
// take in Kafka. It then records and folds those very batches on each engine.
func footprint(ctx context.Context, l *lab) error {
	const topic = "footprint"
	c, err := l.sharedCluster(ctx)
	if err != nil {
		return err
	}
	perKey, err := redisBytesPerKey(ctx, c.redis)
	if err != nil {
		return err
	}
	n, err := l.join(ctx, c, topic, c.redis.URL, "--trusted-proxies", "127.0.0.1/32")
	if err != nil {
		return err
	}
	defer n.kill()
	visits, err := l.newLoad(l.audienceVisits(clusterHost, c.links, zipf, keepAliveHeaders)...)
	if err != nil {
		return err
	}
	played, err := l.healthy(ctx, topic, n, visits).play(turn{length: l.turn})
	if err != nil {
		return err
	}
	var served float64
	if err := n.metrics(ctx, map[string]*float64{servedSeries: &served}); err != nil {
		return err
	}
	sent, err := readTopic(ctx, c.kafka.Addr, topic, int64(served))
	if err != nil {
		return err
	}
	postgresURL, err := servers.CreateDatabase(ctx, c.postgres.URL)
	if err != nil {
		return err
	}

	rows := float64(sent.linkHours())
	l.out.printf("  %.0f clicks in %v, at %.0f a second, fell into %.0f rows of a link and an hour: %.1f to a row.",
		served, l.turn, played.rate(), rows, served/rows)
	l.out.printf("  The more clicks share a row, the less each takes in a database.\n")
	l.out.row("Redis, bytes for a link", "%.0f", perKey)
	l.out.columns("a click", "a row")
	l.out.row("batches, bytes", "%.1f", float64(sent.plain)/served)
	l.out.row("Kafka's log, bytes", "%.1f", float64(sent.logged.Load())/served)
	for _, url := range []string{"", postgresURL} {
		s, err := l.newStock(ctx, url)
		if err != nil {
			return err
		}
		bytes, err := s.foldedBytes(ctx, sent.batches)
		if err != nil {
			return err
		}
		l.out.row(s.engine+", bytes once folded", "%.1f", float64(bytes)/served, float64(bytes)/rows)
	}
	return nil
}

func redisBytesPerKey(ctx context.Context, r *servers.RedisServer) (float64, error) {
	memory, memoryErr := r.Do(ctx, "INFO", "memory")
	keys, keysErr := r.Do(ctx, "DBSIZE")
	info := strings.ReplaceAll(fmt.Sprint(memory, "\nkeys:", keys), ":", " ")
	used, usedErr := numberAfter(info, "used_memory")
	empty, emptyErr := numberAfter(info, "used_memory_startup")
	count, countErr := numberAfter(info, "keys")
	return (used - empty) / count, errors.Join(memoryErr, keysErr, usedErr, emptyErr, countErr)
}

// A shipment is what a node sent to Kafka.
type shipment struct {
	batches []*click.Batch
	plain   int
	logged  atomic.Int64 // as the broker stores it, compressed
}

func (s *shipment) OnFetchBatchRead(_ kgo.BrokerMetadata, _ string, _ int32, m kgo.FetchBatchMetrics) {
	s.logged.Add(int64(m.CompressedBytes))
}

// readTopic reads from the start until it has that many clicks.
func readTopic(ctx context.Context, broker, topic string, clicks int64) (*shipment, error) {
	ctx, cancel := context.WithTimeout(ctx, settlePatience)
	defer cancel()
	s := &shipment{}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic), kgo.WithHooks(s))
	if err != nil {
		return nil, err
	}
	defer client.Close()
	for clicks > 0 {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			return nil, fmt.Errorf("read the last %d clicks from Kafka: %w", clicks, err)
		}
		for _, record := range fetches.Records() {
			batch, err := click.DecodeBatch(record.Value)
			if err != nil {
				return nil, err
			}
			s.batches, s.plain, clicks = append(s.batches, batch), s.plain+len(record.Value), clicks-batch.Clicks()
		}
	}
	return s, nil
}

func (s *shipment) linkHours() int {
	rows := map[[2]int64]bool{}
	for _, batch := range s.batches {
		for _, entry := range batch.Entries {
			if id, isLink := entry.Subject.Link(); isLink {
				rows[[2]int64{id, entry.Hour}] = true
			}
		}
	}
	return len(rows)
}

// foldedBytes returns how much the batches add to the totals and the hourly rows.
// The pending table is left out, since its room is used again each minute.
func (s *stock) foldedBytes(ctx context.Context, batches []*click.Batch) (int64, error) {
	db, err := s.open(ctx)
	if err != nil {
		return 0, err
	}
	if err := errors.Join(recordAndFold(ctx, db, batches), db.Close()); err != nil {
		return 0, err
	}
	const tables = `('tallies', 'link_totals', 'click_batches')`
	if s.databaseURL != "" {
		return askPostgres(ctx, s.databaseURL, `SELECT sum(pg_total_relation_size(relid))::bigint FROM pg_stat_user_tables WHERE relname IN `+tables)
	}
	file, err := sql.Open("sqlite", s.file())
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var bytes int64
	err = file.QueryRowContext(ctx, `SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) WHERE tbl_name IN `+tables).Scan(&bytes)
	return bytes, err
}

func recordAndFold(ctx context.Context, db *sqldb.DB, batches []*click.Batch) error {
	if _, err := db.Clicks.Record(ctx, batches); err != nil {
		return err
	}
	shards, err := db.Rollups.PendingShards(ctx)
	for _, shard := range shards {
		for more := true; more && err == nil; {
			more, err = db.Rollups.RollUp(ctx, shard)
		}
	}
	return err
}
