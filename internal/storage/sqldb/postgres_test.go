package sqldb_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

func TestNodesThatOpenAnEmptyDatabaseTogetherShareOneInstallation(t *testing.T) {
	config := sqldb.Postgres{URL: servers.Postgres(t), Partitions: 4}
	installations := make([]sqldb.Installation, 6)
	concurrently(len(installations), func(i int) {
		db, err := sqldb.OpenPostgres(t.Context(), config, sqldb.MayCreate)
		if err != nil {
			t.Error(err)
			return
		}
		installations[i] = db.Installation()
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	for i, installation := range installations {
		if installation.ID == "" || !reflect.DeepEqual(installation, installations[0]) {
			t.Errorf("node %d has the installation %q, and the first has %q", i, installation.ID, installations[0].ID)
		}
	}
}

func TestPostgresCreatesNothingWithMustExist(t *testing.T) {
	config := sqldb.Postgres{URL: servers.Postgres(t)}
	if _, err := sqldb.OpenPostgres(t.Context(), config, sqldb.MustExist); !errors.Is(err, sqldb.ErrNoDatabase) {
		t.Errorf("OpenPostgres: %v; want ErrNoDatabase", err)
	}
	tables := openRaw(t, "pgx", config.URL).rows(`SELECT tablename FROM pg_tables WHERE schemaname = current_schema()`)
	if len(tables) > 0 {
		t.Errorf("OpenPostgres created %q", tables)
	}
	// This would block if the failed call still held the lock for setting up.
	dbtest.OpenPostgres(t, config)
}

func TestPartitionsShareTheLinksAndAreFixedAtTheFirstStart(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url, Partitions: 4})
	var inserts []*sqldb.LinkInsert
	for i := range 100 {
		inserts = append(inserts, &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, fmt.Sprintf("%07d", i))})
	}
	check(t, db.Links.Create(t.Context(), inserts))
	usedPartitions := openRaw(t, "pgx", url).rows(`SELECT DISTINCT tableoid::regclass::text FROM links`)
	if len(usedPartitions) != 4 {
		t.Errorf("the links are in %q; want 4 partitions", usedPartitions)
	}

	_, err := sqldb.OpenPostgres(t.Context(), sqldb.Postgres{URL: url, Partitions: 8}, sqldb.MayCreate)
	if err == nil || !strings.Contains(err.Error(), "it has 4 partitions") {
		t.Errorf("opening with 8 partitions: %v; want an error that names the 4 that exist", err)
	}
	for _, partitions := range []int{0, 4} {
		reopened := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url, Partitions: partitions})
		if _, err := reopened.Links.Find(t.Context(), link.DefaultDomain, "0000042"); err != nil {
			t.Errorf("opened with %d partitions: %v", partitions, err)
		}
	}
}

// The test uses OpenReplica because it parses its URL as OpenPostgres does, but does not connect.
func TestPasswordIsNeverTakenForTheDatabaseName(t *testing.T) {
	const password = "sesame"
	tests := []struct {
		url       string
		wantValid bool
	}{
		{"postgres://atajo:12/sesame@db.invalid/atajo", false},
		{"postgres://atajo:/sesame@db.invalid", false},
		{"postgres://atajo:12%2Fsesame@db.invalid/atajo", true},
		{"postgres://atajo:sesame@db.invalid/at%40home", true},
	}
	for _, test := range tests {
		replica, err := sqldb.OpenReplica(sqldb.Postgres{URL: test.url})
		valid := err == nil
		if valid != test.wantValid {
			t.Errorf("%s: error = %v; want valid = %t", test.url, err, test.wantValid)
		}
		if valid {
			check(t, replica.Close())
		} else if strings.Contains(err.Error(), password) {
			t.Errorf("%s: the error shows the password: %v", test.url, err)
		}
	}
}
