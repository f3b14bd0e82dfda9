package sqldb

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"
)

// erasureInterval is how often RunErasure checks for deleted data to erase.
const erasureInterval = time.Second

// eraser removes deleted data from SQLite's files.
//
// The secure_delete pragma overwrites deleted data with zeros, but the old pages stay in the database file until a
// checkpoint, and in the write-ahead log until the log is truncated. The eraser does both. The copies that the pragma
// misses are zeroed by zeroingVFS during every checkpoint. A nil eraser does nothing.
type eraser struct {
	writer    *sql.DB
	requested atomic.Bool
}

// request schedules an erasure. Call it after a commit that deleted data which must not be recoverable.
func (e *eraser) request() {
	if e != nil {
		e.requested.Store(true)
	}
}

// eraseIfRequested checkpoints and truncates the log. If a reader such as a backup still needs the log, it gives up
// almost at once, so that writes are not blocked, and the request stays pending.
func (e *eraser) eraseIfRequested(ctx context.Context) {
	if e == nil || !e.requested.Swap(false) {
		return
	}
	if erased, err := e.erase(withShortBusyTimeout(ctx)); err != nil || !erased {
		e.request()
	}
}

func (e *eraser) erase(ctx context.Context) (erased bool, err error) {
	conn, err := e.writer.Conn(ctx)
	if err != nil {
		return false, err
	}
	defer conn.Close()

	var (
		busy                        bool
		logPages, checkpointedPages int
	)
	err = conn.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &logPages, &checkpointedPages)
	if err != nil || busy {
		return false, err
	}
	// The gaps of cached pages have not been zeroed, and the next write would put them in the log again. Other
	// connections drop their caches by themselves when they see that the log has changed.
	_, err = conn.ExecContext(ctx, `PRAGMA shrink_memory`)
	return err == nil, err
}

// RunErasure erases deleted links and uploads from SQLite's files within seconds of their deletion, until ctx ends. If
// it is not running, Close erases them. On PostgreSQL it does nothing but wait.
func (db *DB) RunErasure(ctx context.Context) error {
	ticker := time.NewTicker(erasureInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			db.eraser.eraseIfRequested(ctx)
		case <-ctx.Done():
			return nil
		}
	}
}
