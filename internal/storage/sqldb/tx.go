package sqldb

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"

	"atajo/internal/lib/background"
)

// These are values of the status byte of a PostgreSQL connection.
const (
	pgIdle          = 'I' // outside a transaction
	pgInTransaction = 'T' // inside a transaction that has not failed
)

// transaction is a sql.Tx that can also run one statement many times without a network round trip for each.
type transaction struct {
	*sql.Tx
	conn    *sql.Conn
	dialect *dialect
}

// transact runs do in a transaction on the given pool. It commits if do returns nil, and otherwise rolls back and
// returns that error unchanged.
func (e *engine) transact(ctx context.Context, pool *sql.DB, do func(transaction) error) error {
	conn, err := pool.Conn(ctx)
	if err != nil {
		return wrap("connect", err)
	}
	defer conn.Close()

	tx, err := conn.BeginTx(ctx, nil)
	if err != nil {
		return wrap("begin transaction", err)
	}
	defer func() { _ = tx.Rollback() }()

	if err := do(transaction{Tx: tx, conn: conn, dialect: &e.dialect}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return wrap("commit", err)
	}
	return nil
}

// transactInBackground is transact for work that no request waits for. It runs at a lower priority than requests.
func (e *engine) transactInBackground(ctx context.Context, do func(transaction) error) error {
	return background.Run(background.KeepUp, func() error { return e.transact(ctx, e.clicks, do) })
}

// execEach runs a statement once for each set of arguments, in order, and returns how many rows each run changed.
func (tx transaction) execEach(ctx context.Context, query string, argSets [][]any) ([]int64, error) {
	changed := make([]int64, len(argSets))
	if tx.dialect.pipelines {
		err := tx.pipeline(ctx, query, argSets, func(i int, results pgx.BatchResults) error {
			tag, err := results.Exec()
			changed[i] = tag.RowsAffected()
			return err
		})
		return changed, err
	}

	for i, args := range argSets {
		n, err := rowsAffected(ctx, tx, query, args...)
		if err != nil {
			return nil, err
		}
		changed[i] = n
	}
	return changed, nil
}

// queryEach runs a query once for each set of arguments, in order. It calls visit for every row, with the index of the
// set that produced the row.
func (tx transaction) queryEach(
	ctx context.Context, query string, argSets [][]any, visit func(i int, row scanner) error,
) error {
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
		visitRow := func(row scanner) error { return visit(i, row) }
		if err := each(ctx, tx, visitRow, query, args...); err != nil {
			return err
		}
	}
	return nil
}

// pipeline sends all runs of a statement to PostgreSQL in one round trip, and then calls readResult once for each run.
func (tx transaction) pipeline(
	ctx context.Context, query string, argSets [][]any, readResult func(i int, results pgx.BatchResults) error,
) error {
	if len(argSets) == 0 {
		return nil
	}
	var batch pgx.Batch
	for _, args := range argSets {
		batch.Queue(query, args...)
	}
	return tx.withPgxConn(func(conn *pgx.Conn) error {
		results := conn.SendBatch(ctx, &batch)
		for i := range argSets {
			if err := readResult(i, results); err != nil {
				_ = results.Close()
				return err
			}
		}
		return results.Close()
	})
}

// withPgxConn calls use with the driver's own connection for a PostgreSQL transaction.
func (tx transaction) withPgxConn(use func(*pgx.Conn) error) error {
	return tx.conn.Raw(func(driverConn any) error {
		conn := driverConn.(interface{ Conn() *pgx.Conn }).Conn()
		// When the context ends, database/sql rolls the transaction back from another goroutine. Statements that were
		// sent after that would each be committed on their own.
		if conn.PgConn().TxStatus() != pgInTransaction {
			return sql.ErrTxDone
		}
		return use(conn)
	})
}
