package sqldb_test

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestImportChecksCodesAgainstStoredLinksAndItsOwn(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ana := addUser(t, db, "ana", auth.RoleMember)
		stored := dbtest.Create(t, db, owned(ana, link.Alias, "stored"))
		dbtest.Create(t, db, owned(ana, link.Alias, "deleted"))
		deleteLink(t, db, "deleted")

		likeStored := &sqldb.LinkImport{Link: owned(ana, link.Imported, "STORED")}
		likeDeleted := &sqldb.LinkImport{Link: owned(ana, link.Imported, "Deleted")}
		first := &sqldb.LinkImport{Link: owned(ana, link.Alias, "twice")}
		second := &sqldb.LinkImport{Link: owned(ana, link.Imported, "Twice")}
		check(t, db.Links.Import(t.Context(), []*sqldb.LinkImport{likeStored, likeDeleted, first, second}))

		if likeStored.Conflict == nil || likeStored.Conflict.ID != stored.ID {
			t.Errorf("a code that folds to a stored alias conflicts with %+v; want that alias", likeStored.Conflict)
		}
		if !likeDeleted.Revived || likeDeleted.Link.Kind != link.Alias {
			t.Errorf("a code that folds to its owner's deleted alias gives %+v; want a revived alias", likeDeleted)
		}
		if second.Conflict != first.Link {
			t.Errorf("a code that folds to an alias of the import conflicts with %+v; want that alias", second.Conflict)
		}
		for _, l := range []*link.Link{stored, likeDeleted.Link, first.Link} {
			wantFound(t, db, l)
		}
	})
}
