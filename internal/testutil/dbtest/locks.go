package dbtest

import (
	"database/sql"
	"testing"
)

// Session is an open transaction on PostgreSQL, like one that a person has left open in psql.
type Session struct {
	t  testing.TB
	tx *sql.Tx
}

// Hold runs statements in a transaction on the PostgreSQL database at url. Their locks are held until Release is called
// or the test ends.
func Hold(t testing.TB, url, statements string) *Session {
	t.Helper()
	db, err := sql.Open("pgx", url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	tx, err := db.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	s := &Session{t: t, tx: tx}
	t.Cleanup(s.Release)
	if _, err := tx.ExecContext(t.Context(), statements); err != nil {
		t.Fatal(err)
	}
	return s
}

// AwaitWaiter returns once it has seen another session wait for one of this session's locks.
func (s *Session) AwaitWaiter() {
	s.t.Helper()
	// Such a wait may last only milliseconds, so the server does the polling.
	_, err := s.tx.ExecContext(s.t.Context(), `
		SET LOCAL statement_timeout = '1min';
		DO $$ BEGIN
			WHILE NOT EXISTS (
				SELECT FROM pg_locks WHERE NOT granted AND transactionid = pg_current_xact_id()::xid)
			LOOP
				PERFORM pg_sleep(0.001);
			END LOOP;
		END $$`)
	if err != nil {
		s.t.Fatalf("no session waits for the lock: %v", err)
	}
}

// Release rolls the transaction back.
func (s *Session) Release() { _ = s.tx.Rollback() }

// Commit commits the transaction.
func (s *Session) Commit() {
	s.t.Helper()
	if err := s.tx.Commit(); err != nil {
		s.t.Fatal(err)
	}
}
