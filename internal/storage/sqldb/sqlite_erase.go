package sqldb

import (
	"context"
	"database/sql"
	"sync/atomic"
	"time"
)

const erasureInterval = time.Second

// logErasure gets deleted data out of SQLite's files. secure_delete writes zeros
// over it, but the old pages stay in the database until a checkpoint, and in the
// write-ahead log until that is cut back. A nil logErasure does nothing.
type logErasure struct {
	writer *sql.DB
	due    atomic.Bool
}

// request is to be called after a commit that removed what nobody may read again.
func (e *logErasure) request() {
	if e != nil {
		e.due.Store(true)
	}
}

// try empties the log if that is due. While a reader such as a backup still
// needs the log, it gives up at once, so that writes are not held up.
func (e *logErasure) try(ctx context.Context) {
	if e == nil || !e.due.Swap(false) {
		return
	}
	var busy bool
	ctx = context.WithValue(ctx, noLockWait{}, true)
	err := e.writer.QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	if busy || err != nil {
		e.request()
	}
}

// RunErasure erases deleted links from SQLite's files within seconds, until ctx
// ends. Without it, Close does.
func (s *DB) RunErasure(ctx context.Context) error {
	ticker := time.NewTicker(erasureInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			s.logErasure.try(ctx)
		case <-ctx.Done():
			return nil
		}
	}
}
