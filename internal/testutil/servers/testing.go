//go:build unix

package servers

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"
)

const (
	postgresVariable = "ATAJO_TEST_POSTGRES"
	redisVariable    = "ATAJO_TEST_REDIS"
	kafkaVariable    = "ATAJO_TEST_KAFKA"
)

// Postgres returns the URL of a new, empty database on the shared server. It is
// dropped when the test ends.
func Postgres(t testing.TB) string {
	t.Helper()
	database, err := CreateDatabase(t.Context(), require(t, postgresVariable))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if err := DropDatabase(ctx, database); err != nil {
			t.Error(err)
		}
	})
	return database
}

// Redis returns the URL of the shared server. Other tests have keys in it.
func Redis(t testing.TB) string {
	t.Helper()
	return require(t, redisVariable)
}

// Kafka returns the host and port of the shared broker. Other tests have topics
// and groups in it, and it creates no topic unasked.
func Kafka(t testing.TB) string {
	t.Helper()
	return require(t, kafkaVariable)
}

// OwnPostgres is [StartPostgres] for the length of a test.
func OwnPostgres(t testing.TB, settings ...string) *PostgresServer {
	t.Helper()
	return own(t, postgresVariable, func() (*PostgresServer, error) { return StartPostgres(t.Context(), settings...) })
}

// OwnStandby is [StartStandby] for the length of a test.
func OwnStandby(t testing.TB, primary *PostgresServer, delay time.Duration) *PostgresServer {
	t.Helper()
	return own(t, postgresVariable, func() (*PostgresServer, error) { return StartStandby(t.Context(), primary, delay) })
}

// OwnRedis is [StartRedis] for the length of a test.
func OwnRedis(t testing.TB, options RedisOptions) *RedisServer {
	t.Helper()
	return own(t, redisVariable, func() (*RedisServer, error) { return StartRedis(t.Context(), options) })
}

// OwnRedisCluster is [StartRedisCluster] for the length of a test.
func OwnRedisCluster(t testing.TB) *RedisCluster {
	t.Helper()
	return own(t, redisVariable, func() (*RedisCluster, error) { return StartRedisCluster(t.Context()) })
}

// OwnRedisSentinel is [StartRedisSentinel] for the length of a test.
func OwnRedisSentinel(t testing.TB) *RedisSentinel {
	t.Helper()
	return own(t, redisVariable, func() (*RedisSentinel, error) { return StartRedisSentinel(t.Context()) })
}

// OwnKafka is [StartKafka] for the length of a test.
func OwnKafka(t testing.TB, properties ...string) *Server {
	t.Helper()
	return own(t, kafkaVariable, func() (*Server, error) { return StartKafka(t.Context(), properties...) })
}

type service interface {
	Close() error
	LogTail() string
}

// own starts a service, closes it when the test ends, and shows its log if the
// test has failed.
func own[S service](t testing.TB, variable string, start func() (S, error)) S {
	t.Helper()
	require(t, variable)
	s, err := start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.LogTail())
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// require returns the value of a variable, and ends the test if it has none.
func require(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		lacking(t, variable+` is not set; run make test, or first: eval "$(scripts/services up)"`)
	}
	return value
}

// Program returns the path of a program that make test installs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		lacking(t, name+" is not on PATH; run make test")
	}
	return path
}

// lacking skips a test, or in CI fails it.
func lacking(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
