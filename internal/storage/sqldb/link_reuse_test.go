package sqldb_test

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// The hashes are stored, so a change to the hash function would hide every existing link from reuse.
func TestReuseHashNeverChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	addDomain(t, db, "go.example")
	// The hash includes the owner's ID, which would otherwise come from the clock.
	addUser(t, db, "ana", auth.RoleMember)
	dbtest.Exec(t, path, `UPDATE users SET id = 1`)
	ana := auth.Account{ID: 1, Name: "ana"}

	plain := owned(ana, link.Alias, "plain")
	otherDomain := owned(ana, link.Alias, "other-domain")
	otherDomain.Domain = 1
	disabled := owned(ana, link.Alias, "disabled")
	disabled.Disabled = true
	anonymous := dbtest.NewLink(link.Alias, "anonymous")
	for _, l := range []*link.Link{plain, otherDomain, disabled, anonymous} {
		dbtest.Create(t, db, l)
	}

	got := openRaw(t, "sqlite", path).rows(`SELECT code, reuse_hash FROM links WHERE reuse_hash IS NOT NULL`)
	want := []string{
		"disabled -8032345579848764117",
		"other-domain 3867972854184721332",
		"plain 8844581569591312821",
	}
	if !slices.Equal(got, want) {
		t.Errorf("the hashes are %q; want %q", got, want)
	}
}

func TestCreateReusesTheOldestSuitableLink(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		// All of these links have the same target.
		addLink := func(code string, age time.Duration, disabled bool) *link.Link {
			l := owned(ana, link.Generated, code)
			l.CreatedAt = noon.Add(-age)
			l.Disabled = disabled
			return dbtest.Create(t, db, l)
		}
		disabled := addLink("disabled", 3*time.Hour, true)
		oldestPlain := addLink("older", 2*time.Hour, false)
		addLink("newer", time.Hour, false)

		wantsPlain := &sqldb.LinkInsert{Link: owned(ana, link.Generated, "a"), Reuse: true}
		wantsAny := &sqldb.LinkInsert{
			Link:    owned(ana, link.Generated, "b"),
			Accepts: func(*link.Link) bool { return true },
		}
		check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{wantsPlain, wantsAny}))

		if wantsPlain.Reused == nil || wantsPlain.Reused.ID != oldestPlain.ID {
			t.Errorf("Reuse gives %+v; want the oldest plain link", wantsPlain.Reused)
		}
		if wantsAny.Reused == nil || wantsAny.Reused.ID != disabled.ID {
			t.Errorf("Accepts gives %+v; want the oldest link", wantsAny.Reused)
		}
		wantNotFound(t, db, "a")
		wantNotFound(t, db, "b")
	})
}
