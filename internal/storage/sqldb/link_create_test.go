package sqldb_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestCreateNeverTakesVisitsFromAnExistingLink(t *testing.T) {
	const generated, alias, imported = link.Generated, link.Alias, link.Imported
	tests := []struct {
		name      string
		oldKind   link.Kind
		oldCode   string
		newKind   link.Kind
		newCode   string
		wantTaken bool
	}{
		{"alias in another case", alias, "Sale", alias, "sALE", true},
		{"alias in another normal form", alias, "caf\u00e9", alias, "CAFE\u0301", true},
		{"alias spelled like a generated code", generated, "AbCdEf1", alias, "AbCdEf1", true},
		{"alias spelled like an imported code", imported, "Old", alias, "Old", true},
		{"alias that folds to a generated code", generated, "abcdef2", alias, "ABCDEF2", true},
		{"alias in another case than a generated code", generated, "AbCdEf3", alias, "abcdef3", false},
		{"generated code that folds to an alias", alias, "abcdef4", generated, "AbCdEf4", true},
		{"imported code that folds to an alias", alias, "Ñu", imported, "ÑU", true},
		{"generated code equal to an imported one", imported, "AbCdEf5", generated, "AbCdEf5", true},
		{"generated codes that differ in case", generated, "abcdef6", generated, "ABCDEF6", false},
		{"imported codes that differ in case", imported, "promo", imported, "Promo", false},
	}
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for _, test := range tests {
			t.Run(test.name, func(t *testing.T) {
				old := dbtest.Create(t, db, dbtest.NewLink(test.oldKind, test.oldCode))
				insert := &sqldb.LinkInsert{Link: dbtest.NewLink(test.newKind, test.newCode), ReplaceAnyDeleted: true}
				check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert}))
				if insert.Taken != test.wantTaken {
					t.Fatalf("Taken = %t; want %t", insert.Taken, test.wantTaken)
				}
				wantFound(t, db, old)
				if !test.wantTaken {
					wantFound(t, db, insert.Link)
				}
			})
		}
	})
}

func TestDeletedCodeReturnsOnlyToItsOwnerOrAnAdmin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		ben := addUser(t, db, "ben", auth.RoleMember)
		var nobody auth.Account
		tests := []struct {
			name               string
			oldOwner, newOwner auth.Account
			newKind            link.Kind
			asAdmin            bool
			wantTaken          bool
		}{
			{name: "owner", oldOwner: ana, newOwner: ana, newKind: link.Alias},
			{name: "admin", oldOwner: ana, newOwner: ben, newKind: link.Alias, asAdmin: true},
			{name: "another user", oldOwner: ana, newOwner: ben, newKind: link.Alias, wantTaken: true},
			{name: "both anonymous", oldOwner: nobody, newOwner: nobody, newKind: link.Alias, wantTaken: true},
			{name: "generator", oldOwner: ana, newOwner: ana, newKind: link.Generated, asAdmin: true, wantTaken: true},
		}
		for i, test := range tests {
			deleteAndCreateAgain := func(t *testing.T, oldKind link.Kind, code string) {
				dbtest.Create(t, db, owned(test.oldOwner, oldKind, code))
				deleteLink(t, db, code)
				insert := &sqldb.LinkInsert{
					Link:              owned(test.newOwner, test.newKind, code),
					ReplaceAnyDeleted: test.asAdmin,
				}
				check(t, db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert}))
				if insert.Taken != test.wantTaken {
					t.Fatalf("Taken = %t; want %t", insert.Taken, test.wantTaken)
				}
				if test.wantTaken {
					wantNotFound(t, db, code)
				} else {
					wantFound(t, db, insert.Link)
				}
			}
			for _, oldKind := range []link.Kind{link.Generated, link.Alias, link.Imported} {
				for _, prefix := range []string{"lower", "Mixed"} {
					code := fmt.Sprint(prefix, i, oldKind)
					t.Run(test.name+"/"+code, func(t *testing.T) { deleteAndCreateAgain(t, oldKind, code) })
				}
			}
		}
	})
}

func TestExactlyOneOfManyRacingCreatesWins(t *testing.T) {
	// With a code in mixed case, these two kinds have different keys, so the unique index cannot decide between them.
	kinds := []link.Kind{link.Alias, link.Imported}
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		for round := range 5 {
			code := fmt.Sprint("Race", round)
			var winners atomic.Int64
			concurrently(20, func(i int) {
				insert := &sqldb.LinkInsert{Link: dbtest.NewLink(kinds[i%len(kinds)], code)}
				if err := db.Links.Create(t.Context(), []*sqldb.LinkInsert{insert}); err != nil {
					t.Error(err)
					return
				}
				if !insert.Taken {
					winners.Add(1)
					wantFound(t, db, insert.Link)
				}
			})
			if got := winners.Load(); got != 1 {
				t.Errorf("%d creates of %s won; want 1", got, code)
			}
		}
	})
}

func TestEveryConcurrentCreateIsStoredWhenItReturns(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		concurrently(30, func(i int) {
			code := fmt.Sprint("Code", i)
			alias := &sqldb.LinkInsert{Link: dbtest.NewLink(link.Alias, code)}
			conflicting := &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, strings.ToUpper(code))}
			unrelated := &sqldb.LinkInsert{Link: dbtest.NewLink(link.Generated, code+"x")}

			err := db.Links.Create(t.Context(), []*sqldb.LinkInsert{alias, conflicting, unrelated})
			if err != nil || alias.Taken || !conflicting.Taken || unrelated.Taken {
				t.Errorf("Create: %v; want only the second code taken: %+v %+v %+v", err, alias, conflicting, unrelated)
			}
			wantFound(t, db, alias.Link)
			wantFound(t, db, unrelated.Link)
		})
	})
}
