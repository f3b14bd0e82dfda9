package sqldb_test

import (
	"context"
	"errors"
	"reflect"
	"testing"
	"time"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestLinkIsReadAsCreated(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		want := owned(addUser(t, db, "ana", auth.RoleMember), link.Alias, "Año/Ñu")
		want.Title = "Título"
		want.Tags = []string{"z", "a b"}
		want.Disabled = true
		want.ExpiresAt = want.CreatedAt.Add(time.Hour)
		dbtest.Create(t, db, want)

		got, err := db.Links.Find(t.Context(), link.DefaultDomain, "AÑO/ñu")
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Find = %+v, %v; want %+v", got, err, want)
		}
		found, err := db.Links.Route(t.Context(), want.Key())
		if err != nil || !reflect.DeepEqual(found.Route, &want.Route) {
			t.Errorf("Route = %+v, %v; want %+v", found.Route, err, want.Route)
		}
	})
}

func TestOnlyAliasesAreFoundInAnotherCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		dbtest.Create(t, db, dbtest.NewLink(link.Generated, "abcdefg"))
		dbtest.Create(t, db, dbtest.NewLink(link.Imported, "old"))
		wantNotFound(t, db, "ABCDEFG")
		wantNotFound(t, db, "Old")
	})
}

func TestDomainsHaveTheirOwnCodes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		addDomain(t, db, "go.example")
		onDefault := dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
		onOther := dbtest.NewLink(link.Alias, "sale")
		onOther.Domain = 1
		onOther.DomainName = "go.example"
		dbtest.Create(t, db, onOther)

		wantFound(t, db, onOther)
		wantFound(t, db, onDefault)
	})
}

func TestDeletedCodeDoesNotLeadToAnAliasInAnotherCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		deleted := dbtest.Create(t, db, dbtest.NewLink(link.Generated, "AbCdEfG"))
		deleteLink(t, db, deleted.Code)
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "abcdefg"))

		wantNotFound(t, db, deleted.Code)
		found, err := db.Links.Route(t.Context(), deleted.Key())
		if err != nil || found.Route == nil || !found.Route.Deleted || found.Route.URL != "" {
			t.Errorf("Route = %+v, %v; want a deleted link without its target", found.Route, err)
		}
	})
}

func TestConcurrentEditsAllTakeEffect(t *testing.T) {
	const edits = 20
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		dbtest.Create(t, db, dbtest.NewLink(link.Alias, "sale"))
		concurrently(edits, func(int) {
			editLink(t, db, "sale", func(l *link.Link) { l.Title += "x" })
		})
		got, err := db.Links.Find(t.Context(), link.DefaultDomain, "sale")
		if err != nil || len(got.Title) != edits {
			t.Errorf("Find = %+v, %v; want %d edits in its title", got, err, edits)
		}
	})
}

func TestRejectedUpdateOrDeleteChangesNothing(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		want := dbtest.NewLink(link.Alias, "sale")
		want.Tags = []string{"kept"}
		dbtest.Create(t, db, want)
		headBefore := feedHead(t, db).Head

		errRejected := errors.New("rejected")
		reject := func(l *link.Link) error {
			l.Title = "changed"
			return errRejected
		}
		_, err := db.Links.Update(t.Context(), audit.Server(), link.DefaultDomain, "sale", reject)
		if !errors.Is(err, errRejected) {
			t.Errorf("Update: %v; want the callback's error", err)
		}
		err = db.Links.Delete(t.Context(), audit.Server(), link.DefaultDomain, "sale", reject)
		if !errors.Is(err, errRejected) {
			t.Errorf("Delete: %v; want the callback's error", err)
		}

		got, err := db.Links.List(t.Context(), everybody().tag("kept").limit(5).LinkQuery)
		if err != nil || !reflect.DeepEqual(got, []*link.Link{want}) {
			t.Errorf("List = %+v, %v; want the link as it was", got, err)
		}
		if headAfter := feedHead(t, db).Head; headAfter != headBefore {
			t.Errorf("the feed moved from %d to %d", headBefore, headAfter)
		}
	})
}

func TestLookupThatTimesOutIsUnavailable(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		ctx, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		if _, err := db.Links.Route(ctx, link.Key{Code: "sale"}); errs.KindOf(err) != errs.KindUnavailable {
			t.Errorf("Route: %v; want unavailable", err)
		}
	})
}
