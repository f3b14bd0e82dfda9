package sqldb_test

import (
	"fmt"
	"strings"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// createPaths has a way to make a new link for each of the transactions that Create uses.
func createPaths() map[string]func(owner auth.Account, code string) *link.Link {
	return map[string]func(auth.Account, string) *link.Link{
		"Plain": func(owner auth.Account, code string) *link.Link { return owned(owner, link.Generated, code) },
		"Alias": func(owner auth.Account, code string) *link.Link { return owned(owner, link.Alias, code) },
		"Tagged": func(owner auth.Account, code string) *link.Link {
			l := owned(owner, link.Generated, code)
			l.Tags = []string{"print"}
			return l
		},
	}
}

func TestCreateForADeletedUserFailsAlone(t *testing.T) {
	const creates = 20
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		gone := addUser(t, db, "gone", auth.RoleMember)
		check(t, db.Users.Delete(t.Context(), audit.Server(), "gone"))

		for path, newLink := range createPaths() {
			concurrently(creates, func(i int) {
				owner := ana
				if i%5 == 2 {
					owner = gone
				}
				ins := &sqldb.LinkInsert{Link: newLink(owner, fmt.Sprint(path, i))}
				err := db.Links.Create(t.Context(), []*sqldb.LinkInsert{ins})
				switch {
				case owner == ana && (err != nil || ins.Taken):
					t.Errorf("%s: taken = %t, error = %v; want it stored", ins.Link.Code, ins.Taken, err)
				case owner == ana:
					wantFound(t, db, ins.Link)
				case errs.KindOf(err) != errs.KindConflict || !strings.Contains(err.Error(), `"gone"`):
					t.Errorf("%s: error = %v; want a conflict that names the user", ins.Link.Code, err)
				}
			})
		}
	})
}

func TestLinkThatTheDatabaseRejectsFailsAlone(t *testing.T) {
	const creates, rejected = 9, 6
	eachWithRaw(t, func(t *testing.T, db *sqldb.DB, raw rawDB) {
		if strings.HasSuffix(t.Name(), "sqlite") {
			raw.exec(`CREATE TRIGGER no_bad BEFORE INSERT ON links WHEN NEW.title = 'bad'
				BEGIN SELECT RAISE(ABORT, 'no_bad'); END`)
		} else {
			raw.exec(`ALTER TABLE links ADD CONSTRAINT no_bad CHECK (title <> 'bad')`)
		}
		ana := addUser(t, db, "ana", auth.RoleMember)

		for path, newLink := range createPaths() {
			inserts := make([]*sqldb.LinkInsert, creates)
			for i := range inserts {
				inserts[i] = &sqldb.LinkInsert{Link: newLink(ana, fmt.Sprint(path, i))}
			}
			inserts[rejected].Link.Title = "bad"
			check(t, db.Links.Create(t.Context(), inserts))
			for i, ins := range inserts {
				if (ins.Err != nil) != (i == rejected) || ins.Taken || (ins.Stored.Route == nil) != (i == rejected) {
					t.Errorf("%s has the outcome %+v", ins.Link.Code, ins)
				}
			}
		}
		want := fmt.Sprint(len(createPaths()) * (creates - 1))
		if got := raw.rows(`SELECT count(*) FROM links`)[0]; got != want {
			t.Errorf("%s links are stored; want %s", got, want)
		}
	})
}

func TestUnreadableRowFailsOnlyItsOwnLookupOrKeyCheck(t *testing.T) {
	path := t.TempDir() + "/atajo.db"
	db := dbtest.OpenFile(t, path)
	bad := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "bad"))
	good := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "good"))
	// The hashes begin alike, so their checks share a batcher.
	hashes := []string{"key of bad", "key of good"}
	for _, hash := range hashes {
		user := addUser(t, db, strings.TrimPrefix(hash, "key of "), auth.RoleMember)
		_, err := db.Keys.Create(t.Context(), audit.Server(),
			auth.Key{Account: user, Scope: auth.ScopeRead}, []byte(hash))
		check(t, err)
	}
	dbtest.Exec(t, path,
		`UPDATE links SET disabled = 2 WHERE key = 'bad'; UPDATE users SET suspended = 2 WHERE name = 'bad'`)

	routes, err := db.Routes.Read(t.Context(), []link.Key{bad.Key(), good.Key()})
	check(t, err)
	if _, err := routes.Get(bad.Key()); err == nil {
		t.Error("the unreadable link has no error")
	}
	if found, err := routes.Get(good.Key()); err != nil || found.Route.ID != good.ID {
		t.Errorf("the other link is %+v, %v", found, err)
	}
	concurrently(40, func(i int) {
		_, err := db.Keys.Identify(t.Context(), []byte(hashes[i%2]))
		if wantError := i%2 == 0; (err != nil) != wantError {
			t.Errorf("the check of the %s gives %v", hashes[i%2], err)
		}
	})
}
