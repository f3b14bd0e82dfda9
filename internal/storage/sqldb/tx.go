package sqldb

import (
	"context"
	"database/sql"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"atajo/internal/lib/pace"
)

// commitDelay is how long a step that cannot pause waits for the requests before it.
const commitDelay = 10 * time.Millisecond

// transaction adds to sql.Tx the means to run one statement many times without
// waiting for the network each time.
type transaction struct {
	*sql.Tx
	conn    *sql.Conn
	dialect *dialect
	pacer   *pace.Pacer // nil unless the work is in the background
}

// transact commits what do did, unless it fails.
func (s *engine) transact(ctx context.Context, db *sql.DB, do func(transaction) error) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return wrap("connect", err)
	}
	defer conn.Close()
	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return wrap("begin transaction", err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := do(transaction{Tx: tx, conn: conn, dialect: &s.dialect}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return wrap("commit", err)
	}
	s.checkpoints.keepUp(ctx, conn)
	return nil
}

// inBackground is transact for work that no request waits for.
func (s *engine) inBackground(ctx context.Context, do func(transaction) error) error {
	return s.transact(ctx, s.clicks, func(tx transaction) error {
		tx.pacer = pace.New()
		defer pace.Yield(commitDelay)
		return do(tx)
	})
}

// execEach runs a statement with each set of arguments, in order, and returns
// how many rows each run changed.
func (tx transaction) execEach(ctx context.Context, query string, argSets [][]any) ([]int64, error) {
	changed := make([]int64, len(argSets))
	if tx.dialect.pipelines {
		return changed, tx.pipeline(ctx, query, argSets, func(i int, results pgx.BatchResults) error {
			tag, err := results.Exec()
			changed[i] = tag.RowsAffected()
			return err
		})
	}
	for i, args := range argSets {
		tx.pacer.Step()
		var err error
		if changed[i], err = affected(ctx, tx, query, args...); err != nil {
			return nil, err
		}
	}
	return changed, nil
}

// queryEach runs a query with each set of arguments, and visits every row
// together with the index of its set.
func (tx transaction) queryEach(ctx context.Context, query string, argSets [][]any, visit func(int, scanner) error) error {
	if tx.dialect.pipelines {
		return tx.pipeline(ctx, query, argSets, func(i int, results pgx.BatchResults) error {
			rows, err := results.Query()
			if err != nil {
				return err
			}
			defer rows.Close()
			for rows.Next() {
				if err := visit(i, rows); err != nil {
					return err
				}
			}
			return rows.Err()
		})
	}
	for i, args := range argSets {
		tx.pacer.Step()
		if err := each(ctx, tx, func(row scanner) error { return visit(i, row) }, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// pipeline sends all runs to PostgreSQL at once, and then reads each result.
func (tx transaction) pipeline(ctx context.Context, query string, argSets [][]any, read func(int, pgx.BatchResults) error) error {
	if len(argSets) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, args := range argSets {
		batch.Queue(query, args...)
	}
	return tx.native(func(conn *pgx.Conn) error {
		results := conn.SendBatch(ctx, &batch)
		for i := range argSets {
			if err := read(i, results); err != nil {
				_ = results.Close()
				return err
			}
		}
		return results.Close()
	})
}

// native lends out the PostgreSQL connection that runs the transaction.
func (tx transaction) native(use func(*pgx.Conn) error) error {
	return tx.conn.Raw(func(conn any) error {
		pg := conn.(*stdlib.Conn).Conn()
		// An ended context rolls back from another goroutine, after which
		// statements would commit one by one.
		if pg.PgConn().TxStatus() != 'T' {
			return sql.ErrTxDone
		}
		return use(pg)
	})
}
