// Bench measures Atajo against baselines that run on the same machine in the same minutes: nginx for redirects, and
// bare SQLite for creates and imports. Some scenarios compare Atajo with itself, or with a release. Bench prints each
// result beside its target, and exits with status 1 if any target is missed. docs/performance.md has the method and the
// results.
//
// This package reads the flags and runs the chosen scenarios, which the flags call sections. The work is done by four
// packages, each of which imports only those after it:
//   - scenarios has a function for each thing that is measured, and explains how to add one.
//   - harness starts and measures processes, and writes the report.
//   - load generates requests, and sends them with wrk or vegeta.
//   - dataset makes the links.
//
// Bench needs Linux, two cores, nginx, wrk and taskset. Some scenarios also need sqlite3, PostgreSQL, Redis or Kafka,
// and start their own instances of those servers. Run it with "make bench", which fetches any missing programs.
package main
