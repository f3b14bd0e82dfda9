package sqldb

import "context"

// Ping reports whether the database answers.
func (s *DB) Ping(ctx context.Context) error {
	_, err := scanValue[int64](s.reads.QueryRowContext(ctx, `SELECT seq FROM feed_head WHERE id = 1`))
	return wrap("ping", err)
}
