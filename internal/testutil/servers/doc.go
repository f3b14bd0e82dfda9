// Package servers gives tests and benchmarks real PostgreSQL, Redis and
// Kafka servers, on Unix.
//
// [Postgres], [Redis] and [Kafka] return the servers that "scripts/services up"
// started, which all tests share. A test that kills or hangs a server gets its
// own, from a function named Own..., and a program gets one from Start....
//
// A function that takes a [testing.TB] skips the test unless the shared servers
// are up, so that a plain "go test" needs nothing and installs nothing. With
// CI=true it fails the test instead.
//
// How each server is installed and started is known only to scripts/services,
// which is found from the working directory.
package servers
