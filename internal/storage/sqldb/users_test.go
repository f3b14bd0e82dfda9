package sqldb_test

import (
	"fmt"
	"sync/atomic"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestLastAdminSurvivesARace(t *testing.T) {
	const admins = 10
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		for i := range admins {
			addUser(t, s, fmt.Sprint("admin", i), auth.RoleAdmin)
		}
		var refused atomic.Int64
		together(admins, func(i int) {
			var err error
			if name := fmt.Sprint("admin", i); i%2 == 0 {
				err = s.Users.Delete(t.Context(), name)
			} else {
				_, err = s.Users.Update(t.Context(), name, func(u *auth.User) { u.Role = auth.RoleMember })
			}
			if errs.KindOf(err) == errs.KindConflict {
				refused.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})

		users, err := s.Users.List(t.Context(), 0, admins)
		check(t, err)
		left := 0
		for _, user := range users {
			if user.Role == auth.RoleAdmin {
				left++
			}
		}
		if left != 1 || refused.Load() != 1 {
			t.Errorf("%d admins are left after %d refusals; want 1 and 1", left, refused.Load())
		}
	})
}

func TestOneOfManyStartsMakesTheFirstAdmin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		together(8, func(i int) {
			hash := auth.HashSecret(fmt.Sprint(i))
			created, err := s.Users.CreateFirstAdmin(t.Context(), hash)
			if caller, _ := s.Keys.Identify(t.Context(), hash); err != nil || (caller.Scope == auth.ScopeAdmin) != created {
				t.Errorf("created = %t, %v; the key's holder is %+v", created, err, caller)
			}
		})
		if keys, err := s.Keys.List(t.Context(), auth.AllOwners(), 0, 10); err != nil || len(keys) != 1 {
			t.Errorf("Keys = %+v, %v; want one", keys, err)
		}
	})
}

func TestConfiguredAdminKeyReplacesOnlyTheOneBefore(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		_, err := s.Users.CreateFirstAdmin(t.Context(), auth.HashSecret("printed"))
		check(t, err)
		for _, secret := range []string{"old", "new", "new"} {
			if exists, err := s.Keys.ConfigureAdminKey(t.Context(), auth.HashSecret(secret)); !exists || err != nil {
				t.Fatalf("the %s key exists: %t, %v", secret, exists, err)
			}
		}
		for secret, want := range map[string]bool{"printed": true, "old": false, "new": true} {
			if caller, err := s.Keys.Identify(t.Context(), auth.HashSecret(secret)); (caller.Scope == auth.ScopeAdmin) != want {
				t.Errorf("the %s key's holder is %+v, %v", secret, caller, err)
			}
		}
	})
}

func TestUserNameIsTakenInAnyCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		addUser(t, s, "Iñigo", auth.RoleMember)
		if _, err := s.Users.Create(t.Context(), "IÑIGO", auth.RoleMember); errs.KindOf(err) != errs.KindConflict {
			t.Errorf("CreateUser: %v; want a conflict", err)
		}
	})
}

func TestDeletedUserLeavesNothingToANamesake(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		addUser(t, s, "admin", auth.RoleAdmin)
		ana, hash := addUser(t, s, "ana", auth.RoleMember), auth.HashSecret("ana's")
		_, err := s.Keys.Create(t.Context(), ana, "", auth.ScopeWrite, hash)
		check(t, err)
		dbtest.Create(t, s, owned(ana, link.Alias, "sale"))
		if err := s.Users.Delete(t.Context(), "ana"); errs.KindOf(err) != errs.KindConflict {
			t.Fatalf("deleting the owner of a link: %v; want a conflict", err)
		}
		deleteLink(t, s, "sale")
		check(t, s.Users.Delete(t.Context(), "ana"))

		draft := &sqldb.LinkInsert{Link: owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "sale")}
		if err := s.Links.Create(t.Context(), []*sqldb.LinkInsert{draft}); err != nil || !draft.Taken {
			t.Errorf("the old code: taken = %t, %v", draft.Taken, err)
		}
		if _, err := s.Keys.Identify(t.Context(), hash); errs.KindOf(err) != errs.KindUnauthenticated {
			t.Errorf("the old key: %v; want unauthenticated", err)
		}
	})
}
