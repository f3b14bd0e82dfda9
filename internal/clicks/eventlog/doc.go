// Package eventlog runs the click log, which keeps every single click.
//
// Recording a batch appends its clicks to the database as a pending block, in the transaction that adds them to the
// totals. The [Worker] moves pending blocks on: it compacts them into sorted segments (compact.go), keeps the log within
// its age and its size (trim.go), and removes erased clicks (purge.go).
//
// A [Log] answers queries. The SQL is in package sqldb, and the encoding of blocks is in package click.
package eventlog
