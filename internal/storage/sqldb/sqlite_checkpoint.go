package sqldb

import (
	"context"
	"database/sql"
	"time"

	"atajo/internal/lib/pace"
)

// The time between two checkpoints is at least minCheckpointInterval, and at least checkpointIdleFactor times as long
// as the last checkpoint took. So under bulk writes the checkpoints grow until they are as large as SQLite's own.
const (
	minCheckpointInterval = 100 * time.Millisecond
	checkpointIdleFactor  = 20
)

// checkpointer copies SQLite's write-ahead log into the database in small, frequent checkpoints. SQLite's automatic
// checkpoint runs every 4,000 pages, which writes less in total but occupies a core for 20 ms.
//
// Only the holder of the single write connection uses the checkpointer, so it needs no lock. A nil checkpointer leaves
// all checkpoints to SQLite.
type checkpointer struct {
	nextDue time.Time
}

// afterCommit runs a checkpoint on the write connection if one is due.
func (c *checkpointer) afterCommit(ctx context.Context, writer *sql.Conn) {
	if c == nil || time.Now().Before(c.nextDue) {
		return
	}
	pace.Yield(maxCommitDelay)
	start := time.Now()
	// A failure loses nothing, because the pages stay in the log.
	_, _ = writer.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`)
	c.nextDue = time.Now().Add(max(minCheckpointInterval, checkpointIdleFactor*time.Since(start)))
}
