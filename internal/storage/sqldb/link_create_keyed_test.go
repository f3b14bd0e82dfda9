package sqldb_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servers"
)

// keyedInserts returns the inserts of one request, whose answer is its key.
func keyedInserts(key string, links ...*link.Link) []*sqldb.LinkInsert {
	keyed := &sqldb.KeyedCreate{ID: []byte(key), Answer: func() []byte { return []byte(key) }}
	inserts := make([]*sqldb.LinkInsert, len(links))
	for i, l := range links {
		inserts[i] = &sqldb.LinkInsert{Link: l, Keyed: keyed}
	}
	return inserts
}

func wantAnswer(t *testing.T, db *sqldb.DB, key, want string) {
	t.Helper()
	answer, err := db.IdempotencyKeys.Find(t.Context(), []byte(key))
	check(t, err)
	if string(answer) != want {
		t.Errorf("the answer for %q is %.20q; want %q", key, answer, want)
	}
}

func TestKeyedCreateIsStoredWholeOrNotAtAll(t *testing.T) {
	eachWithRaw(t, func(t *testing.T, db *sqldb.DB, raw rawDB) {
		if strings.HasSuffix(t.Name(), "sqlite") {
			raw.exec(`CREATE TRIGGER no_bad BEFORE INSERT ON links WHEN NEW.title = 'bad'
				BEGIN SELECT RAISE(ABORT, 'no_bad'); END`)
		} else {
			raw.exec(`ALTER TABLE links ADD CONSTRAINT no_bad CHECK (title <> 'bad')`)
		}
		ana := addUser(t, db, "ana", auth.RoleMember)
		gone := addUser(t, db, "gone", auth.RoleMember)
		check(t, db.Users.Delete(t.Context(), audit.Server(), "gone"))
		dbtest.Create(t, db, dbtest.NewLink(link.Generated, "Taken"))

		for path, newLink := range createPaths() {
			request := func(name string) []*sqldb.LinkInsert {
				key := path + name
				return keyedInserts(key, newLink(ana, key+"1"), newLink(ana, key+"2"), newLink(ana, key+"3"))
			}
			rejected, ownerless, taken, used := request("Bad"), request("Gone"), request("Taken"), request("Used")
			rejected[2].Link.Title = "bad"
			ownerless[1].Link = newLink(gone, path+"Gone2")
			taken[1].Link = owned(ana, link.Generated, "Taken")
			check(t, db.IdempotencyKeys.Save(t.Context(), []byte(path+"Used"), []byte("first")))

			// One call makes them share a transaction.
			unkeyed := []*sqldb.LinkInsert{{Link: newLink(ana, path)}}
			before, after := request("Before"), request("After")
			all := slices.Concat(before, rejected, unkeyed, ownerless, taken, used, after)
			check(t, db.Links.Create(t.Context(), all))

			for _, ins := range slices.Concat(before, unkeyed, after) {
				check(t, ins.Err)
				wantFound(t, db, ins.Link)
			}
			for _, ins := range slices.Concat(rejected, ownerless, taken, used) {
				if ins.Err == nil {
					t.Errorf("%s has no error", ins.Link.Code)
				}
				if ins != taken[1] {
					wantNotFound(t, db, ins.Link.Code)
				}
			}
			if !errors.Is(taken[0].Err, sqldb.ErrCodeTaken) || !errors.Is(used[0].Err, sqldb.ErrKeyUsed) {
				t.Errorf("%s: a taken code gives %v, and a used key %v", path, taken[0].Err, used[0].Err)
			}
			for name, want := range map[string]string{
				"Before": path + "Before", "After": path + "After", "Used": "first", "Bad": "", "Gone": "", "Taken": "",
			} {
				wantAnswer(t, db, path+name, want)
			}
		}
	})
}

func TestKeyedCreateWaitsForAnUncommittedTwin(t *testing.T) {
	url := servers.Postgres(t)
	db := dbtest.OpenPostgres(t, sqldb.Postgres{URL: url})
	for key, twinCommits := range map[string]bool{"Committed": true, "Crashed": false} {
		twin := dbtest.Hold(t, url,
			fmt.Sprintf(`INSERT INTO idempotency_keys VALUES ('%s', %d, 'twin')`, key, time.Now().UnixMilli()))
		inserts := keyedInserts(key, dbtest.NewLink(link.Generated, key+"1"), dbtest.NewLink(link.Generated, key+"2"))
		result := make(chan error, 1)
		go func() { result <- db.Links.Create(t.Context(), inserts) }()
		for !db.HasBlockedWrites() && len(result) == 0 {
			time.Sleep(time.Millisecond)
		}
		createGenerated(t, db, key+"Other")
		wantNotFound(t, db, key+"1")

		if !twinCommits {
			twin.Release()
			check(t, <-result)
			wantFound(t, db, inserts[1].Link)
			wantAnswer(t, db, key, key)
			continue
		}
		twin.Commit()
		if err := <-result; !errors.Is(err, sqldb.ErrKeyUsed) {
			t.Errorf("error = %v; want ErrKeyUsed", err)
		}
		wantNotFound(t, db, key+"2")
		wantAnswer(t, db, key, "twin")
	}
}

func TestPruningOfIdempotencyKeysTakesOldOnesInSmallSteps(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		keys := db.IdempotencyKeys
		large := bytes.Repeat([]byte("x"), 4<<20)
		for _, key := range []string{"old1", "old2"} {
			check(t, keys.Save(t.Context(), []byte(key), large))
		}
		check(t, db.Exec(t.Context(), `UPDATE idempotency_keys SET created_at = created_at - 7200000`))
		check(t, keys.Save(t.Context(), []byte("new"), []byte("kept")))

		cutoff := time.Now().Add(-time.Hour)
		more, err := keys.Prune(t.Context(), cutoff)
		check(t, err)
		left, err := db.Count(t.Context(), "idempotency_keys")
		check(t, err)
		if !more || left != 2 {
			t.Errorf("one step leaves %d rows, and more = %t; want 2 and true", left, more)
		}
		pruneAll(t, keys.Prune, cutoff)
		wantAnswer(t, db, "old1", "")
		wantAnswer(t, db, "old2", "")
		wantAnswer(t, db, "new", "kept")
	})
}
