package redis

import (
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"
)

// Diagnosis describes a Redis setup. Each error is nil if its check has passed on
// every shard that was reached.
type Diagnosis struct {
	// Mode is "standalone", "sentinel" or "cluster", as the URL says.
	Mode string
	// Shards is 1 outside a cluster.
	Shards        int
	ShardsReached int
	// ShardErr says why a shard was not reached.
	ShardErr error

	// MaxMemory is the lowest maxmemory of any shard in bytes, or 0 if one has no limit.
	MaxMemory int64
	// EvictionPolicy is "noeviction" if any shard has that policy.
	EvictionPolicy string
	// InfoErr says why MaxMemory and EvictionPolicy are not known.
	InfoErr error

	WriteErr     error
	RateLimitErr error
	PubSubErr    error
}

// Diagnose checks Redis, and leaves only keys that expire within a second. It fails if
// the URL is invalid or no shard answers. It does not use the Log, Metrics or Timeout
// of config, and the Instance may be empty.
func Diagnose(ctx context.Context, config Config) (Diagnosis, error) {
	client, err := newRedisClient(config)
	if err != nil {
		return Diagnosis{}, err
	}
	defer client.Close()
	check := func(do func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, diagnoseTimeout)
		defer cancel()
		return do(ctx)
	}

	// In a cluster, the probe key of each shard begins with this prefix too.
	prefix := "atajo:" + config.Instance + ":doctor:" + rand.Text() + ":"
	shards := newShardSet(client, prefix)
	d := Diagnosis{Mode: modeOf(client, config.URL)}
	if err := check(shards.refresh); err != nil {
		return d, err
	}
	for _, s := range shards.all() {
		d.Shards++
		err := check(func(ctx context.Context) error { return client.Get(ctx, s.probeKey).Err() })
		if isFailure(err) {
			keepFirst(&d.ShardErr, shards.explain(err))
			continue
		}
		d.ShardsReached++
		keepFirst(&d.InfoErr, check(func(ctx context.Context) error { return d.readInfo(ctx, client, s) }))
		keepFirst(&d.WriteErr, check(func(ctx context.Context) error {
			return client.Set(ctx, s.probeKey, 0, time.Second).Err()
		}))
		keepFirst(&d.RateLimitErr, check(func(ctx context.Context) error {
			_, err := newBuckets(client).take(ctx, takeRequest{key: s.probeKey, size: time.Second})
			return err
		}))
	}
	if d.ShardsReached == 0 {
		return d, d.ShardErr
	}
	d.PubSubErr = check(func(ctx context.Context) error { return checkPubSub(ctx, client, prefix+"changes") })
	return d, nil
}

func keepFirst(first *error, err error) {
	if *first == nil {
		*first = err
	}
}

// modeOf takes a URL that newRedisClient has accepted.
func modeOf(client goredis.UniversalClient, rawURL string) string {
	if _, ok := client.(*goredis.ClusterClient); ok {
		return "cluster"
	}
	if u, _ := url.Parse(rawURL); u.Query().Has("master_name") {
		return "sentinel"
	}
	return "standalone"
}

// readInfo adds the memory settings of a shard. It uses INFO, because hosted Redis
// forbids CONFIG.
func (d *Diagnosis) readInfo(ctx context.Context, client goredis.UniversalClient, s *shard) error {
	server, err := serverFor(ctx, client, s.probeKey)
	if err != nil {
		return err
	}
	info, err := server.Info(ctx, "memory").Result()
	if err != nil {
		return err
	}
	fields := map[string]string{}
	for line := range strings.Lines(info) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		fields[name] = value
	}
	policy := fields["maxmemory_policy"]
	maxMemory, err := strconv.ParseInt(fields["maxmemory"], 10, 64)
	if err != nil || policy == "" {
		return errors.New("INFO does not give maxmemory and its policy")
	}

	isFirst := d.EvictionPolicy == ""
	if isFirst || maxMemory < d.MaxMemory {
		d.MaxMemory = maxMemory
	}
	if isFirst || policy == "noeviction" {
		d.EvictionPolicy = policy
	}
	return nil
}

// checkPubSub publishes a message, and waits until it has received it.
func checkPubSub(ctx context.Context, client goredis.UniversalClient, channel string) error {
	subscription := client.Subscribe(ctx, channel)
	defer subscription.Close()
	if _, err := subscription.Receive(ctx); err != nil {
		return err
	}
	if err := client.Publish(ctx, channel, "").Err(); err != nil {
		return err
	}
	_, err := subscription.ReceiveMessage(ctx)
	return err
}
