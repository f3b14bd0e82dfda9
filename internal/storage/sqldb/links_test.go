package sqldb_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/dbtest"
)

func TestLinkIsReadAsCreated(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		want := owned(addUser(t, s, "ana", auth.RoleMember), link.Alias, "Año/Ñu")
		want.Title, want.Tags, want.Disabled = "Título", []string{"z", "a b"}, true
		want.ExpiresAt = want.CreatedAt.Add(time.Hour)
		dbtest.Create(t, s, want)

		if got, err := s.Links.Find(t.Context(), link.DefaultDomain, "AÑO/ñu"); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("Link = %+v, %v; want %+v", got, err, want)
		}
		if got, err := s.Links.Route(t.Context(), want.Key()); err != nil || !reflect.DeepEqual(got.Route, &want.Route) {
			t.Errorf("Route = %+v, %v; want %+v", got.Route, err, want.Route)
		}
	})
}

func TestNoCreateShadowsALink(t *testing.T) {
	const generated, alias, imported = link.Generated, link.Alias, link.Imported
	tests := []struct {
		name     string
		oldKind  link.Kind
		oldCode  string
		newKind  link.Kind
		newCode  string
		wantFree bool
	}{
		{"alias in another case", alias, "Sale", alias, "sALE", false},
		{"alias in another normal form", alias, "caf\u00e9", alias, "CAFE\u0301", false},
		{"alias spelled like a generated code", generated, "AbCdEf1", alias, "AbCdEf1", false},
		{"alias spelled like an imported code", imported, "Old", alias, "Old", false},
		{"alias that folds to a generated code", generated, "abcdef2", alias, "ABCDEF2", false},
		{"alias in another case than a generated code", generated, "AbCdEf3", alias, "abcdef3", true},
		{"generated code that folds to an alias", alias, "abcdef4", generated, "AbCdEf4", false},
		{"imported code that folds to an alias", alias, "Ñu", imported, "ÑU", false},
		{"generated code equal to an imported one", imported, "AbCdEf5", generated, "AbCdEf5", false},
		{"generated codes that differ in case", generated, "abcdef6", generated, "ABCDEF6", true},
		{"imported codes that differ in case", imported, "promo", imported, "Promo", true},
	}
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		for _, test := range tests {
			t.Run(test.name, func(t *testing.T) {
				old := dbtest.Create(t, s, dbtest.NewLink(test.oldKind, test.oldCode))
				draft := &sqldb.LinkInsert{Link: dbtest.NewLink(test.newKind, test.newCode), ReplaceAnyDeleted: true}
				check(t, s.Links.Create(t.Context(), []*sqldb.LinkInsert{draft}))
				if draft.Taken == test.wantFree {
					t.Fatalf("Taken = %t", draft.Taken)
				}
				wantFound(t, s, old)
				if test.wantFree {
					wantFound(t, s, draft.Link)
				}
			})
		}
	})
}

func wantFound(t *testing.T, s *sqldb.DB, want *link.Link) {
	t.Helper()
	if got, err := s.Links.Find(t.Context(), want.Domain, want.Code); err != nil || got.ID != want.ID {
		t.Errorf("Link(%q) = %+v, %v; want the link with ID %d", want.Code, got, err, want.ID)
	}
}

func TestOnlyAliasesAreFoundInAnotherCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		dbtest.Create(t, s, dbtest.NewLink(link.Generated, "abcdefg"))
		dbtest.Create(t, s, dbtest.NewLink(link.Imported, "old"))
		for _, code := range []string{"ABCDEFG", "Old"} {
			if _, err := s.Links.Find(t.Context(), link.DefaultDomain, code); !errors.Is(err, link.ErrNotFound) {
				t.Errorf("Link(%q): %v; want not found", code, err)
			}
		}
	})
}

func TestDomainsHaveTheirOwnCodes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		other := dbtest.NewLink(link.Alias, "sale")
		check(t, s.Domains.Save(t.Context(), func(*link.Policy) (link.Domain, error) { return link.Domain{Name: "go.example"}, nil }))
		other.Domain, other.DomainName = 1, "go.example"
		first := dbtest.Create(t, s, dbtest.NewLink(link.Alias, "sale"))
		wantFound(t, s, dbtest.Create(t, s, other))
		wantFound(t, s, first)
	})
}

func TestDeletedCodeReturnsOnlyToItsOwnerOrAnAdmin(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		ana, ben := addUser(t, s, "ana", auth.RoleMember), addUser(t, s, "ben", auth.RoleMember)
		var nobody auth.User
		tests := []struct {
			name            string
			owner, creator  auth.User
			kind            link.Kind
			admin, wantFree bool
		}{
			{"owner", ana, ana, link.Alias, false, true},
			{"admin", ana, ben, link.Alias, true, true},
			{"another user", ana, ben, link.Alias, false, false},
			{"both anonymous", nobody, nobody, link.Alias, false, false},
			{"generator", ana, ana, link.Generated, true, false},
		}
		for i, test := range tests {
			for _, oldKind := range []link.Kind{link.Generated, link.Alias, link.Imported} {
				for _, stem := range []string{"lower", "Mixed"} {
					code := fmt.Sprint(stem, i, oldKind)
					t.Run(test.name+"/"+code, func(t *testing.T) {
						dbtest.Create(t, s, owned(test.owner, oldKind, code))
						deleteLink(t, s, code)
						draft := &sqldb.LinkInsert{Link: owned(test.creator, test.kind, code), ReplaceAnyDeleted: test.admin}
						check(t, s.Links.Create(t.Context(), []*sqldb.LinkInsert{draft}))
						if draft.Taken == test.wantFree {
							t.Fatalf("Taken = %t", draft.Taken)
						}
						if test.wantFree {
							wantFound(t, s, draft.Link)
						} else if _, err := s.Links.Find(t.Context(), link.DefaultDomain, code); !errors.Is(err, link.ErrNotFound) {
							t.Errorf("Link: %v; want not found", err)
						}
					})
				}
			}
		}
	})
}

func TestDeletedCodeDoesNotFallToAnAliasInAnotherCase(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		old := dbtest.Create(t, s, dbtest.NewLink(link.Generated, "AbCdEfG"))
		deleteLink(t, s, old.Code)
		dbtest.Create(t, s, dbtest.NewLink(link.Alias, "abcdefg"))

		if l, err := s.Links.Find(t.Context(), link.DefaultDomain, old.Code); !errors.Is(err, link.ErrNotFound) {
			t.Errorf("Link = %+v, %v; want not found", l, err)
		}
		found, err := s.Links.Route(t.Context(), old.Key())
		if err != nil || found.Route == nil || !found.Route.Deleted || found.Route.URL != "" {
			t.Errorf("Route = %+v, %v; want a deleted link without its target", found.Route, err)
		}
	})
}

func TestOneOfManyRacingCreatesWins(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		for round := range 5 {
			// An alias and an import with this spelling have different keys, so no
			// constraint decides between them.
			code := fmt.Sprint("Race", round)
			var winners atomic.Int64
			together(20, func(i int) {
				draft := &sqldb.LinkInsert{Link: dbtest.NewLink([]link.Kind{link.Alias, link.Imported}[i%2], code)}
				if err := s.Links.Create(t.Context(), []*sqldb.LinkInsert{draft}); err != nil {
					t.Error(err)
				} else if !draft.Taken {
					winners.Add(1)
					wantFound(t, s, draft.Link)
				}
			})
			if winners.Load() != 1 {
				t.Errorf("%d creates of %s won", winners.Load(), code)
			}
		}
	})
}

func TestEveryConcurrentCreateIsStoredWhenItReturns(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		together(30, func(i int) {
			code := fmt.Sprint("Code", i)
			drafts := []*sqldb.LinkInsert{
				{Link: dbtest.NewLink(link.Alias, code)},
				{Link: dbtest.NewLink(link.Generated, strings.ToUpper(code))},
				{Link: dbtest.NewLink(link.Generated, code+"x")},
			}
			if err := s.Links.Create(t.Context(), drafts); err != nil || drafts[0].Taken || !drafts[1].Taken || drafts[2].Taken {
				t.Errorf("%v; want only the second draft taken: %+v %+v %+v", err, drafts[0], drafts[1], drafts[2])
			}
			wantFound(t, s, drafts[0].Link)
			wantFound(t, s, drafts[2].Link)
		})
	})
}

func TestConcurrentEditsAllTakeEffect(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		dbtest.Create(t, s, dbtest.NewLink(link.Alias, "sale"))
		together(20, func(int) { editLink(t, s, "sale", func(l *link.Link) { l.Title += "x" }) })
		if l, err := s.Links.Find(t.Context(), link.DefaultDomain, "sale"); err != nil || len(l.Title) != 20 {
			t.Errorf("Link = %+v, %v; want 20 edits in its title", l, err)
		}
	})
}

func TestRefusedChangeLeavesNoTrace(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		want := dbtest.NewLink(link.Alias, "sale")
		want.Tags = []string{"kept"}
		dbtest.Create(t, s, want)
		before := head(t, s)

		refusal := errors.New("refused")
		refuse := func(l *link.Link) error {
			l.Title = "changed"
			return refusal
		}
		if _, err := s.Links.Update(t.Context(), link.DefaultDomain, "sale", refuse); !errors.Is(err, refusal) {
			t.Errorf("UpdateLink: %v", err)
		}
		if err := s.Links.Delete(t.Context(), link.DefaultDomain, "sale", refuse); !errors.Is(err, refusal) {
			t.Errorf("DeleteLink: %v", err)
		}
		got, err := s.Links.List(t.Context(), everybody().tag("kept").limit(5).LinkQuery)
		if err != nil || !reflect.DeepEqual(got, []*link.Link{want}) {
			t.Errorf("Links = %+v, %v; want the link as it was", got, err)
		}
		if after := head(t, s); after.Head != before.Head {
			t.Errorf("the feed moved from %d to %d", before.Head, after.Head)
		}
	})
}

func TestLookUpThatRunsOutOfTimeIsUnavailable(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, s *sqldb.DB) {
		ctx, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		if _, err := s.Links.Route(ctx, link.Key{Code: "sale"}); errs.KindOf(err) != errs.KindUnavailable {
			t.Errorf("Route: %v; want unavailable", err)
		}
	})
}
