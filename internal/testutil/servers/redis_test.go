//go:build unix

package servers

import (
	"context"
	"crypto/x509"
	"os"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
)

func TestSharedRedisAnswers(t *testing.T) {
	options, err := redis.ParseURL(Redis(t))
	must(t, err)
	client := redis.NewClient(options)
	defer client.Close()
	must(t, client.Ping(t.Context()).Err())
}

func TestRedisComesBackWithItsLastDump(t *testing.T) {
	t.Parallel()
	s := OwnRedis(t, RedisOptions{})
	must(t, s.replyHas("OK", "SET", "key", "old")(t.Context()))
	must(t, s.Save(t.Context()))
	must(t, s.replyHas("OK", "SET", "key", "new")(t.Context()))
	expectRecovery(t, s, s.ping)
	must(t, s.replyHas("old", "GET", "key")(t.Context()))
}

func TestRedisURLCarriesPasswordAndTLS(t *testing.T) {
	t.Parallel()
	s := OwnRedis(t, RedisOptions{Password: "p@ss/word", TLS: true})
	options, err := redis.ParseURL(s.URL)
	must(t, err)
	certificate, err := os.ReadFile(s.CAFile)
	must(t, err)
	options.TLSConfig.RootCAs = x509.NewCertPool()
	options.TLSConfig.RootCAs.AppendCertsFromPEM(certificate)
	client := redis.NewClient(options)
	defer client.Close()
	must(t, client.Ping(t.Context()).Err())

	s.password = ""
	if s.ping(t.Context()) == nil {
		t.Error("it answers without the password")
	}
}

func TestRedisClusterSpreadsKeysAndFormsAgain(t *testing.T) {
	t.Parallel()
	c := OwnRedisCluster(t)
	expectRecovery(t, c, func(ctx context.Context) error {
		return c.Nodes[0].replyHas("cluster_known_nodes:3", "CLUSTER", "INFO")(ctx)
	})

	options, err := redis.ParseClusterURL(c.URL)
	must(t, err)
	client := redis.NewClusterClient(options)
	defer client.Close()
	for i := range 20 {
		must(t, client.Set(t.Context(), strconv.Itoa(i), i, 0).Err())
	}
	for _, node := range c.Nodes {
		must(t, node.replyHas("db0:keys=", "INFO", "keyspace")(t.Context()))
	}
}

func TestSentinelPromotesTheReplica(t *testing.T) {
	t.Parallel()
	s := OwnRedisSentinel(t)
	must(t, s.Master.Kill())
	must(t, s.AwaitFailover(t.Context()))

	options, err := redis.ParseFailoverURL(s.URL)
	must(t, err)
	client := redis.NewFailoverClient(options)
	defer client.Close()
	must(t, client.Set(t.Context(), "key", "value", 0).Err())
	must(t, s.Replica.replyHas("value", "GET", "key")(t.Context()))
}
