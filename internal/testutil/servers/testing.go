//go:build unix

package servers

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"
)

// "scripts/services up" prints these environment variables, which locate the shared servers.
const (
	postgresVariable = "ATAJO_TEST_POSTGRES"
	redisVariable    = "ATAJO_TEST_REDIS"
	kafkaVariable    = "ATAJO_TEST_KAFKA"
)

// Postgres returns the URL of a new, empty database on the shared server. It is
// dropped when the test ends. The options are those of CREATE DATABASE.
func Postgres(t testing.TB, options ...string) string {
	t.Helper()
	database, err := CreateDatabase(t.Context(), requireEnv(t, postgresVariable), options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
		defer cancel()
		if err := DropDatabase(ctx, database); err != nil {
			t.Error(err)
		}
	})
	return database
}

// Redis returns the URL of the shared server, which also holds other tests' keys.
func Redis(t testing.TB) string {
	t.Helper()
	return requireEnv(t, redisVariable)
}

// Kafka returns the host and port of the shared broker, which also holds other
// tests' topics and groups. It does not create topics automatically.
func Kafka(t testing.TB) string {
	t.Helper()
	return requireEnv(t, kafkaVariable)
}

// OwnPostgres calls [StartPostgres], and closes the server when the test ends.
func OwnPostgres(t testing.TB, settings ...string) *PostgresServer {
	t.Helper()
	return own(t, postgresVariable, func() (*PostgresServer, error) { return StartPostgres(t.Context(), settings...) })
}

// OwnStandby calls [StartStandby], and closes the server when the test ends.
func OwnStandby(t testing.TB, primary *PostgresServer, delay time.Duration) *PostgresServer {
	t.Helper()
	return own(t, postgresVariable, func() (*PostgresServer, error) {
		return StartStandby(t.Context(), primary, delay)
	})
}

// OwnRedis calls [StartRedis], and closes the server when the test ends.
func OwnRedis(t testing.TB, options RedisOptions) *RedisServer {
	t.Helper()
	return own(t, redisVariable, func() (*RedisServer, error) { return StartRedis(t.Context(), options) })
}

// OwnRedisCluster calls [StartRedisCluster], and closes the servers when the test ends.
func OwnRedisCluster(t testing.TB) *RedisCluster {
	t.Helper()
	return own(t, redisVariable, func() (*RedisCluster, error) { return StartRedisCluster(t.Context()) })
}

// OwnRedisSentinel calls [StartRedisSentinel], and closes the servers when the test ends.
func OwnRedisSentinel(t testing.TB) *RedisSentinel {
	t.Helper()
	return own(t, redisVariable, func() (*RedisSentinel, error) { return StartRedisSentinel(t.Context()) })
}

// OwnKafka calls [StartKafka], and closes the broker when the test ends.
func OwnKafka(t testing.TB, properties ...string) *Server {
	t.Helper()
	return own(t, kafkaVariable, func() (*Server, error) { return StartKafka(t.Context(), properties...) })
}

// A service is a server or a group of servers.
type service interface {
	Close() error
	LogTail() string
}

// own starts a service and closes it when the test ends, after printing its log
// if the test has failed. It skips the test unless the shared server that
// variable names is up.
func own[S service](t testing.TB, variable string, start func() (S, error)) S {
	t.Helper()
	requireEnv(t, variable)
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

// requireEnv returns the value of an environment variable, and calls SkipOrFail if it is empty.
func requireEnv(t testing.TB, variable string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		SkipOrFail(t, variable+` is not set; run make test, or first: eval "$(scripts/services up)"`)
	}
	return value
}

// Program returns the path of a program that "make test" installs. If the program
// is not on PATH, it skips the test, or fails it in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		SkipOrFail(t, name+" is not on PATH; run make test")
	}
	return path
}

// SkipOrFail skips a test that lacks something it needs. In CI it fails the test instead.
func SkipOrFail(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
