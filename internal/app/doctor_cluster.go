package app

import (
	"context"
	"time"

	"github.com/dustin/go-humanize/english"

	"atajo/internal/storage/kafka"
	"atajo/internal/storage/redis"
)

// minKafkaRetention is how long the topic should keep clicks, so that they outlast an outage over a long weekend.
const minKafkaRetention = 3 * 24 * time.Hour

func (d *doctor) checkRedis(ctx context.Context, f *findings) {
	if d.config.Redis.URL == "" {
		f.describe("Not used")
		return
	}
	found, err := redis.Diagnose(ctx, d.config.Redis.connectionConfig())
	if err != nil {
		f.fault("Cannot connect: %s; check --redis, and that it is running", err)
		return
	}
	f.describe("It answers, in %s mode", found.Mode)
	if found.ShardsReached < found.Shards {
		f.fault("Only %d of %d shards answer: %s; check the others", found.ShardsReached, found.Shards, found.ShardErr)
	}
	if found.WriteErr != nil {
		f.fault("It caches nothing: %s; check its memory, its role and the user's ACL", found.WriteErr)
	} else if found.RateLimitErr != nil {
		f.fault("Rate limits hold only for each node: %s; check the user's ACL", found.RateLimitErr)
	}
	if found.PubSubErr != nil {
		f.note("Edits reach other nodes up to 100 ms later: %s; allow Pub/Sub", found.PubSubErr)
	}
	switch {
	case found.InfoErr != nil:
		f.note("Its memory settings cannot be read: %s; check maxmemory and maxmemory-policy yourself", found.InfoErr)
	case found.MaxMemory == 0:
		f.note("It has no memory limit; set maxmemory, and maxmemory-policy to allkeys-lfu")
	case found.EvictionPolicy == "noeviction":
		f.fault("It will refuse writes once it is full; set maxmemory-policy to allkeys-lfu")
	}
}

func (d *doctor) checkKafka(ctx context.Context, f *findings) {
	if !d.config.Kafka.enabled() {
		f.describe("Not used")
		return
	}
	topic := d.config.Kafka.Topic
	found, err := kafka.Diagnose(ctx, d.config.Kafka.connectionConfig())
	if err != nil {
		f.fault("Cannot read the %s; check --kafka, the flags for TLS and SASL, and that it is running", err)
		return
	}
	brokers := english.Plural(found.Brokers, "broker", "")
	if !found.TopicExists {
		f.describe("It has %s", brokers)
		f.note("The topic %s does not exist yet; a server creates it, if it may", topic)
		return
	}
	f.describe("It has %s, and the topic %s has %s", brokers, topic, english.Plural(found.Partitions, "partition", ""))
	switch {
	case found.MinInSyncReplicas > found.Replicas:
		f.fault("The topic accepts nothing, because min.insync.replicas exceeds its replicas; lower that to %d",
			found.Replicas)
	case found.Replicas == 1 && found.Brokers > 1:
		f.fault("The topic has one replica, so the loss of a broker loses clicks; add replicas")
	case found.Replicas == 1:
		f.note("With one broker, the loss of its disk loses the clicks that wait there")
	}
	if found.Retention > 0 && found.Retention < minKafkaRetention {
		f.note("An outage of over %s loses clicks; raise the topic's retention.ms", found.Retention)
	}
}
