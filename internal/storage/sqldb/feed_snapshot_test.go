package sqldb

import (
	"encoding/json"
	"fmt"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/link"
	"atajo/internal/testutil/servers"
)

func TestEditsDuringALongSnapshotDoNotMakeLookupsDearer(t *testing.T) {
	// If each edit left a dead version of a row that a look-up reads, these would fill six pages.
	const edits = 600
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := OpenPostgres(ctx, Postgres{URL: servers.Postgres(t)}, MayCreate)
	must(err)
	defer db.Close()
	for i, code := range []string{"edited", "visited"} {
		l := &link.Link{Route: link.Route{ID: int64(i + 1), Kind: link.Alias, Code: code}}
		must(db.Links.Create(ctx, []*LinkInsert{{Link: l}}))
	}

	lookupBuffers := func() int {
		output, err := scanValue[[]byte](db.lookups.QueryRowContext(ctx,
			`EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) `+db.Routes.query, encodeKeys([]link.Key{{Code: "visited"}})))
		must(err)
		var explained []struct {
			Plan struct {
				Hit  int `json:"Shared Hit Blocks"`
				Read int `json:"Shared Read Blocks"`
			}
		}
		must(json.Unmarshal(output, &explained))
		return explained[0].Plan.Hit + explained[0].Plan.Read
	}

	dump, err := db.reads.BeginTx(ctx, nil)
	must(err)
	defer func() { _ = dump.Rollback() }()
	_, err = dump.ExecContext(ctx, `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
		SET LOCAL idle_in_transaction_session_timeout = 0; SELECT FROM links`)
	must(err)

	lookupBuffers() // The first run also reads what the connection then caches.
	before := lookupBuffers()
	for i := range edits {
		_, err := db.Links.Update(ctx, audit.Server(), link.DefaultDomain, "edited", func(l *link.Link) error {
			l.Title = fmt.Sprint(i)
			return nil
		})
		must(err)
	}
	lookupBuffers()

	// The index of the changes has gained a level.
	if after := lookupBuffers(); after > before+1 {
		t.Errorf("a look-up reads %d buffers after %d edits, and read %d before", after, edits, before)
	}
}
