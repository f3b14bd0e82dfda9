package sqldb_test

import (
	"fmt"
	"testing"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

// lossesOfAccess returns each way in which a user can stop being an admin who can sign in.
func lossesOfAccess(t *testing.T, db *sqldb.DB) map[string]func(name string) error {
	update := func(edit func(*auth.Account)) func(string) error {
		return func(name string) error {
			_, err := db.Users.Update(t.Context(), audit.Server(), name, edit)
			return err
		}
	}
	return map[string]func(string) error{
		"demote":  update(func(u *auth.Account) { u.Role = auth.RoleMember }),
		"suspend": update(func(u *auth.Account) { u.Suspended = true }),
		"delete":  func(name string) error { return db.Users.Delete(t.Context(), audit.Server(), name) },
		"reset": func(name string) error {
			_, _, err := db.Users.ResetPassword(t.Context(), audit.Server(), sqldb.PasswordReset{User: name})
			return err
		},
	}
}

func addUserWithPassword(t *testing.T, db *sqldb.DB, name string, role auth.Role) {
	t.Helper()
	credentials := sqldb.Credentials{Account: addUser(t, db, name, role), PasswordHash: "hash"}
	check(t, db.Users.SavePassword(t.Context(), audit.Server(), credentials, nil))
}

func TestLastAdminWhoCanSignInKeepsTheirAccess(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		losses := lossesOfAccess(t, db)
		addUserWithPassword(t, db, "last", auth.RoleAdmin)
		// None of these three can sign in as an admin.
		addUser(t, db, "invited", auth.RoleAdmin)
		addUserWithPassword(t, db, "member", auth.RoleMember)
		addUserWithPassword(t, db, "suspended", auth.RoleAdmin)
		check(t, losses["suspend"]("suspended"))

		for action, lose := range losses {
			if err := lose("last"); errs.KindOf(err) != errs.KindConflict {
				t.Errorf("%s: %v; want a conflict", action, err)
			}
		}
		promote := func(u *auth.Account) { u.Role = auth.RoleAdmin }
		_, err := db.Users.Update(t.Context(), audit.Server(), "last", promote)
		check(t, err)
		check(t, losses["delete"]("invited"))
		check(t, losses["delete"]("suspended"))
	})
}

func TestAdminsWithoutPasswordsCanBeRemovedDownToOne(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		losses := lossesOfAccess(t, db)
		addUser(t, db, "last", auth.RoleAdmin)
		for action, lose := range losses {
			addUser(t, db, action, auth.RoleAdmin)
			check(t, lose(action))
		}
		check(t, losses["delete"]("reset"))
		for action, lose := range losses {
			// A password link takes nothing from an admin who has no password.
			wantConflict := action != "reset"
			if err := lose("last"); (errs.KindOf(err) == errs.KindConflict) != wantConflict {
				t.Errorf("%s: %v; want a conflict = %t", action, err, wantConflict)
			}
		}
	})
}

func TestOneAdminCanStillSignInAfterAllLoseAccessAtOnce(t *testing.T) {
	const admins = 12
	actions := []string{"demote", "suspend", "delete", "reset"}
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		losses := lossesOfAccess(t, db)
		addUser(t, db, "invited", auth.RoleAdmin)
		for i := range admins {
			addUserWithPassword(t, db, fmt.Sprint(i), auth.RoleAdmin)
		}
		concurrently(admins, func(i int) {
			err := losses[actions[i%len(actions)]](fmt.Sprint(i))
			if err != nil && errs.KindOf(err) != errs.KindConflict {
				t.Error(err)
			}
		})

		users, err := db.Users.List(t.Context(), 0, 2*admins)
		check(t, err)
		left := 0
		for _, user := range users {
			if user.Role == auth.RoleAdmin && user.HasPassword && !user.Suspended {
				left++
			}
		}
		if left != 1 {
			t.Errorf("%d admins can sign in; want 1", left)
		}
	})
}

func TestDetailsSayWhoOwnsLinksAndWhoIsTheLastAdmin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		admin := addUser(t, db, "admin", auth.RoleAdmin)
		ana := addUser(t, db, "ana", auth.RoleMember)
		ben := addUser(t, db, "ben", auth.RoleMember)
		dbtest.Create(t, db, owned(ana, link.Alias, "sale"))
		dbtest.Create(t, db, owned(ben, link.Alias, "gone"))
		deleteLink(t, db, "gone")

		details, err := db.Users.Details(t.Context(), admin, ana, ben)
		check(t, err)
		wanted := []sqldb.UserDetails{
			{Account: admin, LastAdmin: true},
			{Account: ana, OwnsLinks: true},
			{Account: ben},
		}
		for i, want := range wanted {
			if details[i] != want {
				t.Errorf("got %+v, want %+v", details[i], want)
			}
		}
	})
}
