package accounts_test

import (
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func TestUsersAndTeamsShareTheirNamesAndNothingElse(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ctx := t.Context()
		site.AddMember("ana")
		site.AddTeam("Diseño")

		_, err := site.Teams.Create(ctx, site.Admin, "ANA")
		servicetest.WantError(t, err, errs.KindConflict, "already a user")
		_, err = site.Users.Create(ctx, site.Admin, "DISEÑO", "")
		servicetest.WantError(t, err, errs.KindConflict, "already a team")
		_, err = site.Teams.Rename(ctx, site.Admin, "diseño", "ana")
		servicetest.WantError(t, err, errs.KindConflict, "already a user")
		_, err = site.Teams.Create(ctx, site.Admin, "(Server)")
		servicetest.WantError(t, err, errs.KindInvalid, "audit log")

		_, err = site.Users.Get(ctx, site.Admin, "Diseño")
		servicetest.WantError(t, err, errs.KindNotFound, "no user")
		_, err = site.Passwords.Recover(ctx, site.Admin, accounts.ResetRequest{User: "Diseño"})
		servicetest.WantError(t, err, errs.KindNotFound, "no user")
		_, err = site.Teams.SetMember(ctx, site.Admin, "Diseño", "Diseño", auth.TeamViewer)
		servicetest.WantError(t, err, errs.KindNotFound, "no user")
		servicetest.WantError(t, site.Teams.Delete(ctx, site.Admin, "ana"), errs.KindNotFound, "no team")

		users, err := site.Users.List(ctx, site.Admin, paging.Request{})
		servicetest.Check(t, err)
		apitest.Equal(t, "the number of users", len(users.Items), 2)
	})
}

func TestAKeyHasItsUsersPresentRoles(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ctx := t.Context()
		ana := site.AddMember("ana")
		secret := site.AddKey(ana, auth.ScopeWrite)
		sales := site.AddTeam("sales, 1 'north'")
		design := site.AddTeam("Design")
		site.AddTeam("others")
		expectTeams := func(want ...auth.Membership) {
			t.Helper()
			p, err := site.Keys.Authenticate(ctx, secret)
			servicetest.Check(t, err)
			apitest.Equal(t, "the key's teams", p.Teams, want)
			listed, err := site.Teams.List(ctx, p, paging.Request{})
			servicetest.Check(t, err)
			apitest.Equal(t, "the number of teams listed", len(listed.Items), len(want))
		}
		expectTeams()

		site.Join(ana, sales, auth.TeamManager)
		site.Join(ana, sales, auth.TeamViewer)
		site.Join(ana, design, auth.TeamEditor)
		inSales := auth.Membership{TeamID: sales.ID, TeamName: sales.Name, Role: auth.TeamViewer}
		expectTeams(auth.Membership{TeamID: design.ID, TeamName: "Design", Role: auth.TeamEditor}, inSales)

		servicetest.Check(t, site.Teams.RemoveMember(ctx, site.Admin, "design", "ANA"))
		expectTeams(inSales)
		servicetest.Check(t, site.Teams.Delete(ctx, site.Admin, sales.Name))
		expectTeams()
	})
}

func TestMembersArePagedByName(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		team := site.AddTeam("sales")
		for _, name := range []string{"cy", "Ben", "ana"} {
			site.Join(site.AddMember(name), team, auth.TeamViewer)
		}
		read := func(request paging.Request, want ...string) paging.Page[auth.Member] {
			t.Helper()
			page, err := site.Teams.Members(t.Context(), site.Admin, "sales", request)
			servicetest.Check(t, err)
			var names []string
			for _, member := range page.Items {
				names = append(names, member.User.Name)
			}
			apitest.Equal(t, "the members", names, want)
			return page
		}
		first := read(paging.Request{Limit: 2}, "ana", "Ben")
		second := read(paging.Request{Limit: 2, Cursor: first.Next}, "cy")
		read(paging.Request{Limit: 2, Cursor: second.Previous, Backward: true}, "ana", "Ben")
	})
}
