package sqldb_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestLastAdminSurvivesConcurrentDeletionsAndDemotions(t *testing.T) {
	const admins = 10
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for i := range admins {
			addUser(t, db, fmt.Sprint("admin", i), auth.RoleAdmin)
		}
		var conflicts atomic.Int64
		concurrently(admins, func(i int) {
			name := fmt.Sprint("admin", i)
			var err error
			if i%2 == 0 {
				err = db.Users.Delete(t.Context(), audit.Server(), name)
			} else {
				demote := func(u *auth.Account) { u.Role = auth.RoleMember }
				_, err = db.Users.Update(t.Context(), audit.Server(), name, demote)
			}
			if errs.KindOf(err) == errs.KindConflict {
				conflicts.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})

		users, err := db.Users.List(t.Context(), 0, admins)
		check(t, err)
		adminsLeft := 0
		for _, user := range users {
			if user.Role == auth.RoleAdmin {
				adminsLeft++
			}
		}
		if adminsLeft != 1 || conflicts.Load() != 1 {
			t.Errorf("%d admins are left after %d conflicts; want 1 and 1", adminsLeft, conflicts.Load())
		}
	})
}

func TestOnlyOneOfManyConcurrentStartsCreatesTheFirstAdmin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		concurrently(8, func(i int) {
			hash := auth.HashSecret(fmt.Sprint(i))
			created, err := db.Users.CreateFirstAdmin(t.Context(), hash, "")
			identity, _ := db.Keys.Identify(t.Context(), hash) // This fails for the keys that were not created.
			isAdmin := identity.Scope == auth.ScopeAdmin
			if err != nil || isAdmin != created {
				t.Errorf("CreateFirstAdmin = %t, %v; the key's identity is %+v", created, err, identity)
			}
		})
		keys, err := db.Keys.List(t.Context(), auth.AllOwners(), 0, 10)
		if err != nil || len(keys) != 1 {
			t.Errorf("List = %+v, %v; want one key", keys, err)
		}
	})
}

func TestConfiguredAdminKeyReplacesOnlyThePreviousConfiguredKey(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		_, err := db.Users.CreateFirstAdmin(t.Context(), auth.HashSecret("printed"), "")
		check(t, err)
		for _, secret := range []string{"old", "new", "new"} {
			exists, err := db.Keys.ConfigureAdminKey(t.Context(), auth.HashSecret(secret))
			if err != nil || !exists {
				t.Fatalf("ConfigureAdminKey(%q) = %t, %v; want the key to exist", secret, exists, err)
			}
		}
		for secret, wantAdmin := range map[string]bool{"printed": true, "old": false, "new": true} {
			identity, err := db.Keys.Identify(t.Context(), auth.HashSecret(secret))
			isAdmin := identity.Scope == auth.ScopeAdmin
			if isAdmin != wantAdmin {
				t.Errorf("Identify(%q) = %+v, %v; want admin = %t", secret, identity, err, wantAdmin)
			}
		}
	})
}

func TestUserNameIsTakenInAnyCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		addUser(t, db, "Iñigo", auth.RoleMember)
		_, err := db.Users.Create(t.Context(), audit.Server(), "IÑIGO", auth.RoleMember)
		if errs.KindOf(err) != errs.KindConflict {
			t.Errorf("Create: %v; want a conflict", err)
		}
	})
}

func TestNewUserInheritsNothingFromADeletedUserOfTheSameName(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		addUser(t, db, "admin", auth.RoleAdmin)
		oldAna := addUser(t, db, "ana", auth.RoleMember)
		keyHash := auth.HashSecret("ana's")
		_, err := db.Keys.Create(t.Context(), audit.Server(),
			auth.Key{Account: oldAna, Scope: auth.ScopeWrite}, keyHash)
		check(t, err)
		dbtest.Create(t, db, owned(oldAna, link.Alias, "sale"))
		if err := db.Users.Delete(t.Context(), audit.Server(), "ana"); errs.KindOf(err) != errs.KindConflict {
			t.Fatalf("deleting the owner of a link: %v; want a conflict", err)
		}
		deleteLink(t, db, "sale")
		check(t, db.Users.Delete(t.Context(), audit.Server(), "ana"))

		newAna := addUser(t, db, "ana", auth.RoleMember)
		insert := &sqldb.LinkInsert{Link: owned(newAna, link.Alias, "sale")}
		err = db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert})
		if err != nil || !insert.Taken {
			t.Errorf("creating the old code: taken = %t, %v; want it to be taken", insert.Taken, err)
		}
		if _, err := db.Keys.Identify(t.Context(), keyHash); errs.KindOf(err) != errs.KindUnauthenticated {
			t.Errorf("using the old key: %v; want unauthenticated", err)
		}
	})
}
