// Package servers gives tests and benchmarks real PostgreSQL, PgBouncer, Redis
// and Kafka servers, and ClickHouse's engine, on Unix.
//
// [Postgres], [Redis] and [Kafka] return the shared servers that
// "scripts/services up" started. A test that needs to kill or hang a server
// starts a dedicated one with [OwnPostgres], [OwnRedis], [OwnKafka] or another
// Own function. Programs that are not tests use the matching Start function,
// such as [StartPostgres], and must close the server themselves.
//
// The functions that return a server to a [testing.TB] skip the test unless the
// shared servers are up, so a plain "go test" needs nothing and installs
// nothing. With CI=true they fail the test instead.
//
// This package does not know how to install or start a server. It delegates
// both to scripts/services, which it looks for in the working directory and its
// parents.
package servers
