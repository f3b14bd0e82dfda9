package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"atajo/internal/clicks/eventlog"
	"atajo/internal/storage/clickhouse"
	"atajo/internal/storage/sqldb"
)

// maxShippingAge is how long clicks may have waited for ClickHouse before the doctor says so.
const maxShippingAge = time.Minute

func (d *doctor) checkClickHouse(ctx context.Context, f *findings) {
	var database sqldb.Inspection
	if d.database != nil {
		database = *d.database
	}
	home := database.ClickLogHome
	if !d.config.ClickHouse.IsSet() {
		if home.IsClickHouse() {
			f.fault("The single clicks are in ClickHouse, which this server would not read; pass --clickhouse, " +
				"unless you are taking it off every server")
			return
		}
		f.describe("Not used")
		return
	}

	found, err := clickhouse.Diagnose(ctx, d.config.ClickHouse)
	if err != nil {
		f.fault("Cannot query it: %s; check --clickhouse, and that it is running", err)
		return
	}
	f.describe("Version %s at %s", found.Version, d.config.ClickHouse)
	if found.IsReadOnly {
		f.fault("The user is read-only, so no click can be shipped; set readonly to 0 in its profile")
	}
	switch {
	case home.Table == "":
		f.note("The single clicks are not there yet; a server creates their table and moves them")
	case !slices.Contains(found.Tables, home.Table):
		f.fault("It lacks the table %s, so a server would begin anew without the earlier single clicks; "+
			"check the host and the database in --clickhouse, or restore that table", home.Table)
	}
	if since := database.PendingSince; !since.IsZero() && time.Since(since) > maxShippingAge {
		f.note(`Clicks have waited for %s; if a server is running, search its log for "ClickHouse"`,
			time.Since(since).Round(time.Second))
	}

	others := slices.DeleteFunc(found.Tables, func(name string) bool {
		return name == home.Table || !strings.HasPrefix(name, eventlog.TablePrefix(database.InstallationID))
	})
	if len(others) > 0 {
		f.note("Other copies of this database have or had the tables %s, which retention and erasure here "+
			"do not reach; drop those whose copy is gone", strings.Join(others, ", "))
	}
}
