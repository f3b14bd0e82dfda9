package sqldb

import (
	"context"
	"database/sql"
	"time"

	"atajo/internal/lib/pace"
)

const (
	// From one checkpoint to the next is at least this long, and this many times as
	// long as the last one took. So under bulk writes they grow to SQLite's own.
	checkpointInterval = 100 * time.Millisecond
	checkpointRest     = 20
)

// checkpointer copies SQLite's log to the database in small steps. SQLite would do
// so every 4,000 pages, which writes less, but holds a core for 20 ms. It belongs to
// whoever has the one writing connection. A nil checkpointer leaves it all to SQLite.
type checkpointer struct{ next time.Time }

// keepUp is to be called after a commit.
func (c *checkpointer) keepUp(ctx context.Context, writer *sql.Conn) {
	if c == nil || time.Now().Before(c.next) {
		return
	}
	pace.Yield(commitDelay)
	begun := time.Now()
	_, _ = writer.ExecContext(ctx, `PRAGMA wal_checkpoint(PASSIVE)`) // what fails stays safe in the log
	c.next = time.Now().Add(max(checkpointInterval, checkpointRest*time.Since(begun)))
}
