// Package eventlog runs the click log, which keeps every single click.
//
// Recording a batch appends its clicks to the database as a pending block, in the transaction that adds them to the
// totals. The [Worker] moves pending blocks on: it compacts them into sorted segments (compact.go), keeps the log
// within its age and its size (trim.go), and removes erased clicks and refiles those of moved links
// (purge.go). The blocks themselves stay for some days, as the feed (feed.go).
//
// With [ClickHouse], the Worker ships the blocks there instead of compacting them (ship.go), and deletes expired and
// erased clicks there (sweep.go). move_in.go and move_out.go decide which table the log is in, if any.
//
// A [Log] answers queries. The SQL is in packages sqldb and clickhouse, and the encoding of blocks is in package click.
package eventlog
