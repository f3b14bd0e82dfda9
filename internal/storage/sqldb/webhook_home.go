package sqldb

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
)

// A copy of a database has the original's webhooks, and must not deliver to their endpoints. So each webhook stores its
// home: where the database was when the webhook was created or last resumed. It is paused anywhere else.
//
// The instance ID cannot serve as the home. It changes with a restore in place and with the name of the data folder,
// and is the same for two copies of a data folder that are both mounted at /data.

// postgresHome is the dialect's home on PostgreSQL. A standby has its primary's system identifier. The names, unlike
// the OIDs, are the same after a restore in place.
const postgresHome = `(SELECT concat_ws(' ', system_identifier, current_database(), relnamespace::regnamespace)
	FROM pg_control_system(), pg_class WHERE oid = 'webhooks'::regclass)`

// forkedHome is a home at which no database is.
const forkedHome = `'forked'`

// sqliteHome returns the dialect's home for a SQLite file. It depends on the file's folder, since a restore replaces
// the file itself.
func sqliteHome(path string) (string, error) {
	folder, err := identifyFolder(filepath.Dir(path))
	if err != nil {
		return "", fmt.Errorf("identify the folder of %s: %w", path, err)
	}
	return fmt.Sprintf(`'%x'`, sha256.Sum256([]byte(folder+" "+filepath.Base(path)))), nil
}

// TakeOver makes this database the home of the webhooks that it has from Copy, if they were at home in that SQLite
// source. Nothing may deliver from the source afterwards.
func (s *WebhookStore) TakeOver(ctx context.Context, source *DB) error {
	_, err := s.writes.ExecContext(ctx,
		`UPDATE webhooks SET home = `+s.dialect.home+` WHERE home = `+source.dialect.home)
	return wrap("take over webhooks", err)
}

// countCopiedWebhooks returns how many webhooks have another home, and have not been paused by a user as well.
func countCopiedWebhooks(ctx context.Context, q querier, home string) (int, error) {
	return scanValue[int](q.QueryRowContext(ctx,
		`SELECT count(*) FROM webhooks WHERE NOT disabled AND home <> `+home))
}
