package clickhouse

import "context"

// Diagnosis is what Diagnose has found.
type Diagnosis struct {
	Version    string
	IsReadOnly bool // The user may not write.
	// Tables holds the names of the database's tables, in order.
	Tables []string
}

// Diagnose looks at a server, and changes nothing there. The database need not exist.
func Diagnose(ctx context.Context, u URL) (Diagnosis, error) {
	c := NewClient(u)
	defer c.http.CloseIdleConnections()
	var found Diagnosis
	err := c.Guard(ctx, func(ctx context.Context) error { return found.read(ctx, c) })
	return found, causeOf(err)
}

func (d *Diagnosis) read(ctx context.Context, c *Client) error {
	err := c.query(ctx, statement{sql: "SELECT toInt64(getSetting('readonly')), version()"}, func(r *row) error {
		d.IsReadOnly = r.int() != 0
		d.Version = r.text()
		return r.end()
	})
	if err != nil {
		return err
	}
	listTables := statement{
		sql:        "SELECT 1, name FROM system.tables WHERE database = {database:String} ORDER BY name",
		parameters: map[string]string{"database": c.url.database},
	}
	return c.query(ctx, listTables, func(r *row) error {
		r.int()
		d.Tables = append(d.Tables, r.text())
		return r.end()
	})
}
