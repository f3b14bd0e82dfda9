package sqldb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5/pgconn"
)

// pooledRows is the result of a statement that a pooledConn has sent together with its COMMIT. A commit that fails is
// reported in place of the end of the rows.
type pooledRows struct {
	ctx     context.Context
	conn    *pooledConn
	results *pgconn.MultiResultReader // of the whole round trip
	reader  *pgconn.ResultReader      // of the statement; nil after Close

	// Close sets these.
	tag pgconn.CommandTag
	err error
}

// Columns implements driver.Rows.
func (r *pooledRows) Columns() []string {
	if r.reader == nil {
		return nil
	}
	fields := r.reader.FieldDescriptions()
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// Next implements driver.Rows.
func (r *pooledRows) Next(dest []driver.Value) error {
	if r.reader == nil || !r.reader.NextRow() {
		if err := r.Close(); err != nil {
			return err
		}
		return io.EOF
	}
	fields := r.reader.FieldDescriptions()
	for i, raw := range r.reader.Values() {
		var err error
		if dest[i], err = r.decode(fields[i], raw); err != nil {
			return fmt.Errorf("decode the column %s: %w", fields[i].Name, err)
		}
	}
	return nil
}

func (r *pooledRows) decode(field pgconn.FieldDescription, raw []byte) (driver.Value, error) {
	types := r.conn.Conn().TypeMap()
	dataType, known := types.TypeForOID(field.DataTypeOID)
	switch {
	case raw == nil:
		return nil, nil
	case !known: // Such a type travels as text.
		return string(raw), nil
	default:
		return dataType.Codec.DecodeDatabaseSQLValue(types, field.DataTypeOID, field.Format, raw)
	}
}

// Close implements driver.Rows. It waits for the commit.
func (r *pooledRows) Close() error {
	if r.reader == nil {
		return r.err
	}
	r.tag, r.err = r.reader.Close()
	r.reader = nil
	if err := r.results.Close(); r.err == nil {
		r.err = err
	}
	return r.conn.abort(r.ctx, r.err)
}
