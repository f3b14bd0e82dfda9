// Package ingest carries clicks from the redirect handler to the database.
//
// A [Tracker] runs on every node that serves redirects, and moves clicks through these stages:
//
//  1. The handler adds a [Visit] to a bounded buffer in memory, without waiting.
//  2. The flushing goroutine drains the buffer and classifies each visit into a click. Once a second it closes
//     the open batches and appends them to the spool on disk. Batches that the spool rejects wait in a backlog
//     in memory.
//  3. The shipping goroutine delivers the spool and the backlog to a [Sink], and then deletes what it delivered.
//
// The Sink is either a [Recorder], which writes to the database, or a Kafka producer whose consumer calls a
// Recorder. Delivery is at least once and the Recorder ignores duplicates, so a click that has reached the spool
// counts exactly once. Package rollup later merges the recorded clicks into hourly rows.
package ingest
