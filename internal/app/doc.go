// Package app wires Atajo's components together, and starts and stops them in order. It is the only package that
// knows which optional components (Redis, Kafka, a replica, a GeoIP file) are in use. Package cli parses and validates
// the settings, and calls one of these entry points:
//
//   - Serve and RunWorker run a long-lived process. Both build on the type process, whose lifecycle owns every
//     goroutine.
//   - Open and ImportTarget.With give a command the services of an installation, whether or not a server is running.
//   - Backup, Restore and Copy work on a SQLite database as a whole.
//
// # Start-up and shutdown
//
// A server locks its data folder and binds its ports first, so that those failures leave the database untouched. Then
// it starts each component after those that it depends on: the database, the optional components, the click pipeline,
// the resolver, and last the public HTTP server. Components stop in the reverse order, so the last requests can still
// record their clicks, and the last clicks can still reach the database. timeouts.go lists the timeout of each step.
//
// # The data folder
//
// An installation is one database with its links and users. Each node also has a data folder, which holds the click
// spool and, unless the database is PostgreSQL, the SQLite file. The folder records which installation it belongs to,
// and Storage refuses to use it with any other. A forgotten or mistyped --database is therefore an error, instead of
// the start of a new, empty installation.
package app
