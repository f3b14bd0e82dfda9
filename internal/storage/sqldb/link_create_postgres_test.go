package sqldb_test

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// createGenerated creates a link with each of the generated codes, all in one call.
func createGenerated(t *testing.T, db *sqldb.DB, codes ...string) []*sqldb.LinkInsert {
	t.Helper()
	var inserts []*sqldb.LinkInsert
	for _, code := range codes {
		inserts = append(inserts, &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, code)})
	}
	check(t, db.Links.Create(t.Context(), inserts))
	return inserts
}

func TestBatchOfGeneratedCodesKeepsEveryField(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		full := owned(addUser(t, db, "ana", auth.RoleMember), link.Generated, "AbCdEf1")
		full.URL = `https://example.com/{a,"b"}\`
		full.Title = "NULL"
		full.ExpiresAt = noon
		full.Disabled = true
		full.Options = &link.Options{ForwardQuery: true}
		bare := dbtest.NewLink(link.Generated, "AbCdEf2")
		bare.Locked = true

		inserts := []*sqldb.LinkInsert{{Link: bare}, {Link: full}}
		check(t, db.Links.Create(t.Context(), inserts))
		for _, ins := range inserts {
			got, err := db.Links.Find(t.Context(), link.DefaultDomain, ins.Link.Code)
			if err != nil || !reflect.DeepEqual(got, ins.Link) {
				t.Errorf("Find = %+v, %v; want %+v", got, err, ins.Link)
			}
		}
	})
}

func TestCollisionInABatchOfGeneratedCodesRejectsOnlyThatLink(t *testing.T) {
	tests := []struct {
		name      string
		codes     []string
		wantTaken []bool
	}{
		{"same key", []string{"Free1", "Mixed", "Free2"}, []bool{false, true, false}},
		{"folds to an alias", []string{"Free3", "SALE", "Free4"}, []bool{false, true, false}},
		{"folds to a generated code", []string{"Free5", "LOWER"}, []bool{false, false}},
		{"twice in the batch", []string{"Twice", "Twice", "Free6"}, []bool{false, true, false}},
	}
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		createGenerated(t, db, "Mixed", "lower")
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "Sale"))
		for _, test := range tests {
			start := feedHead(t, db).Head
			var taken []bool
			for _, ins := range createGenerated(t, db, test.codes...) {
				taken = append(taken, ins.Taken)
				if !ins.Taken {
					wantFound(t, db, ins.Link)
				}
			}
			if !slices.Equal(taken, test.wantTaken) {
				t.Errorf("%s: Taken = %v; want %v", test.name, taken, test.wantTaken)
			}
			if markers := feedHead(t, db).Head - start; markers != 1 {
				t.Errorf("%s: the batch added %d markers; want 1", test.name, markers)
			}
		}
	})
}

func TestNewLinkHasTheVersionOfItsCommitWithOrWithoutAMarker(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		db.LimitMarkers(2)
		start := feedHead(t, db).Head
		for i, wantMarkers := range []int64{1, 2, 2} {
			ins := createGenerated(t, db, fmt.Sprint("Code", i))[0]
			found, err := db.Links.Route(t.Context(), ins.Link.Key())
			check(t, err)
			if ins.Stored.Version != found.Version || found.Seq != start+wantMarkers {
				t.Errorf("create %d has %+v, and the database %+v; want both at change %d",
					i, ins.Stored.Version, found.Version, start+wantMarkers)
			}
		}
	})
}

func TestGeneratedCodeDoesNotWaitForTheFeedLock(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	start := feedHead(t, db).Head
	otherNode, err := openRaw(t, "pgx", url).db.BeginTx(t.Context(), nil)
	check(t, err)
	defer func() { _ = otherNode.Rollback() }()
	_, err = otherNode.ExecContext(t.Context(), `SELECT FROM feed_state FOR UPDATE`)
	check(t, err)

	ins := createGenerated(t, db, "AbCdEfG")[0]
	wantFound(t, db, ins.Link)
	if ins.Stored.Seq != start {
		t.Errorf("the link was stored at change %d; want %d", ins.Stored.Seq, start)
	}
}

func TestCreateFailsIfItsCommitFails(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	// A deferred constraint is checked at the commit, after the statement has sent its result.
	_, err := openRaw(t, "pgx", url).db.ExecContext(t.Context(),
		`ALTER TABLE links ALTER CONSTRAINT links_owner_id_fkey DEFERRABLE INITIALLY DEFERRED`)
	check(t, err)

	missingUser := auth.Account{ID: 42}
	ins := &sqldb.LinkInsert{Link: owned(missingUser, link.Generated, "AbCdEfG")}
	if err := db.Links.Create(t.Context(), []*sqldb.LinkInsert{ins}); err == nil {
		t.Error("Create succeeded; want the error of the commit")
	}
	wantNotFound(t, db, "AbCdEfG")
}
