package sqldb_test

import (
	"path/filepath"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestOneReadFindsTheLinkOfEachKey(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		wantIDs := map[link.Key]int64{{Code: "absent"}: 0, {Code: "SALE"}: 0, {Domain: 8, Code: "sale"}: 0}
		for _, code := range []string{"sale", "007", "7", "null", `a"b\c`, `\u0041`, "tab\there", "café/🎉"} {
			l := dbtest.Create(t, db, dbtest.NewLink(link.Imported, code))
			wantIDs[l.Key()] = l.ID
		}
		// A key may be asked for twice, and a code on several domains.
		keys := []link.Key{{Code: "sale"}, {Domain: 9, Code: "sale"}}
		for key := range wantIDs {
			keys = append(keys, key)
		}

		routes, err := db.Routes.Read(t.Context(), keys)
		if err != nil {
			t.Fatal(err)
		}
		feed := feedHead(t, db)
		for key, wantID := range wantIDs {
			got, err := routes.Get(key)
			var gotID int64
			if got.Route != nil {
				gotID = got.Route.ID
			}
			if err != nil || gotID != wantID || got.Epoch != feed.Epoch || got.Seq != feed.Head {
				t.Errorf("%+v leads to %+v, %v; want link %d at change %d", key, got, err, wantID, feed.Head)
			}
		}
	})
}

func TestDamagedRowFailsOnlyItsOwnKey(t *testing.T) {
	path := filepath.Join(t.TempDir(), "atajo.db")
	db := dbtest.OpenFile(t, path)
	damaged := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "damaged")).Key()
	intact := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "intact")).Key()
	dbtest.Exec(t, path, `UPDATE links SET options = '{' WHERE key = 'damaged'`)

	routes, err := db.Routes.Read(t.Context(), []link.Key{damaged, intact})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := routes.Get(damaged); err == nil {
		t.Errorf("the damaged row is read as %+v", got.Route)
	}
	if got, err := routes.Get(intact); err != nil || got.Route == nil {
		t.Errorf("the intact row is read as %+v, %v", got.Route, err)
	}
}
