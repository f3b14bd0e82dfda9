// Package scenarios holds the things that the benchmark measures. The -sections flag and the documentation call a
// scenario a section.
//
// A scenario is a function that sets up servers through package harness, gives them requests from package load, and
// prints the results beside their targets. A Runner runs scenarios one after another, and keeps the two fixtures that
// are slow to set up so that scenarios can share them:
//   - The site has the same links on a standalone Atajo and on nginx.
//   - The cluster has links in PostgreSQL and Redis, and a node with all of them in its cache.
//
// To add a scenario, write its function in a new file and list it in Default or Extra. If it needs sqlite3, PostgreSQL,
// Redis or Kafka, also add its name to scripts/bench, which fetches them.
package scenarios
