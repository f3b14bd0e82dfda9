package app

import (
	"context"
	"time"

	"atajo/internal/storage/sqldb"
)

// maxClockOffset is how far two clocks of an installation may differ. Links start and expire by each node's own.
const maxClockOffset = 2 * time.Second

func (d *doctor) checkDatabase(ctx context.Context, f *findings) {
	identity, err := d.config.checkEngine()
	if err != nil {
		f.fault("Cannot start: %s", err)
		return
	}
	database, err := d.config.inspect(ctx)
	if err != nil {
		f.fault("Cannot %s; check --data and --database, and that the database is running", err)
		return
	}
	d.database = &database

	if d.config.engine() == enginePostgres {
		d.checkPostgres(database, f)
	} else {
		f.describe("SQLite in %s", d.config.folder().path(databaseFile))
	}
	switch {
	case database.Schema == 0 && identity.isSet():
		f.fault("It holds no installation, yet the folder %s belongs to one; check --database, or restore a backup",
			d.config.DataDir)
	case database.Schema == 0:
		f.note(`It holds no installation yet; "atajo serve" makes one`)
	case identity.isSet() && identity.Installation != database.InstallationID:
		f.fault("Cannot start: %s", d.config.errOtherInstallation())
	case database.Schema > database.LatestSchema:
		f.fault("Its schema is from a newer version of Atajo; upgrade this one")
	case database.Schema < database.LatestSchema:
		f.note(`Its schema is at version %d of %d; make a backup, and "atajo migrate" or the next start updates it`,
			database.Schema, database.LatestSchema)
	}
}

func (d *doctor) checkPostgres(database sqldb.Inspection, f *findings) {
	server := database.Postgres
	if server.Pooled {
		f.describe("PostgreSQL %s, through a pooler at %s", database.Version, server.Address)
	} else {
		f.describe("PostgreSQL %s at %s", database.Version, server.Address)
	}
	switch {
	case server.Standby:
		f.fault("It is a standby; point --database at the primary, and use --replica for a standby")
	case server.ReadOnly:
		f.fault("It is read-only, so nothing can be saved; check its disk and default_transaction_read_only")
	}
	if server.Unsupported != nil {
		f.fault("Cannot start: %s", server.Unsupported)
	}
	if !server.MayCreate && database.Schema < database.LatestSchema {
		f.fault("The role may not create tables; grant it CREATE on the schema, or make it the database's owner")
	}
	wanted := sqldb.Postgres{Connections: d.config.Connections, LookupConnections: d.config.LookupConnections}
	if !server.Pooled && server.MaxConnections < wanted.TotalConnections() {
		f.fault("It allows %d connections, and one node may open %d; raise max_connections, "+
			"or lower --database-connections", server.MaxConnections, wanted.TotalConnections())
	}
	if !server.Fsync {
		f.fault("With fsync = off, a power cut can destroy the database; turn it on")
	}
	if !server.FullPageWrites {
		f.note("With full_page_writes = off, a power cut can damage the database on most file systems; turn it on")
	}
	if !server.Autovacuum {
		f.fault("With autovacuum = off, its tables grow without bound; turn it on")
	}
}

func (d *doctor) checkReplica(ctx context.Context, f *findings) {
	replica, err := sqldb.InspectPostgres(ctx, d.config.ReplicaURL)
	if err != nil {
		f.fault("Cannot %s; check --replica", err)
		return
	}
	f.describe("PostgreSQL %s at %s", replica.Version, replica.Postgres.Address)
	if !replica.Postgres.Standby {
		f.note("It is not a standby; point --replica at one")
	}
	if d.database == nil {
		return
	}
	if replica.InstallationID != d.database.InstallationID {
		f.fault("It does not hold the installation that --database does; point --replica at a standby of that")
	} else if behind := d.database.LastChange.Sub(replica.LastChange); behind > time.Minute {
		f.note("It lacks the newest changes, and its own last one is %s older; check its replication",
			behind.Round(time.Second))
	}
}

// checkWebhooks tells of webhooks that a copy has paused. That is no fault, since a staging server should be so.
func (d *doctor) checkWebhooks(_ context.Context, f *findings) {
	f.note(`The database has been copied or moved, which has paused %d of them; if the original delivers no more, `+
		`find them with "atajo webhooks list", and run "atajo webhooks resume ID"`, d.database.CopiedWebhooks)
}

// checkClock compares this machine's clock with PostgreSQL's, and with the times that nodes have stored.
func (d *doctor) checkClock(_ context.Context, f *findings) {
	const mend = "synchronise the clocks with NTP"
	now := time.Now()
	f.describe("It is %s", now.UTC().Format("2006-01-02 15:04:05 MST"))
	if d.database == nil {
		f.note("There is no database to compare that with")
		return
	}
	if offset := d.database.Postgres.ClockOffset.Abs(); offset > maxClockOffset {
		f.fault("PostgreSQL's clock differs by %s; %s", offset.Round(time.Second), mend)
	}
	if ahead := d.database.LastChange.Sub(now); ahead > maxClockOffset {
		f.fault("The last change in the database is dated %s from now; %s", ahead.Round(time.Second), mend)
	}
}
