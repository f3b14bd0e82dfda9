package links_test

import (
	"testing"
	"time"

	"atajo/internal/core/auth"
	"atajo/internal/core/errs"
	"atajo/internal/core/link"
	"atajo/internal/core/paging"
	"atajo/internal/lib/ratelimit"
	"atajo/internal/service"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/storage/sqldb"
	"atajo/internal/testutil/apitest"
	"atajo/internal/testutil/dbtest"
	"atajo/internal/testutil/servicetest"
)

func forOwner(owner string) links.CreateRequest {
	return links.CreateRequest{Fields: links.Fields{URL: new("https://example.com/shared"), Owner: &owner}}
}

func TestATeamHasItsOwnReusedLinksAndDeletedCodes(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ctx := t.Context()
		team := site.AddTeam("sales")
		ana := site.Join(site.AddMember("ana"), team, auth.TeamEditor)
		ben := site.Join(site.AddMember("ben"), team, auth.TeamEditor)
		reuse := func(p auth.Principal, owner string) *link.Link {
			t.Helper()
			request := forOwner(owner)
			request.Reuse = true
			l, err := site.Links.Create(ctx, p, request)
			servicetest.Check(t, err)
			return l
		}

		own := reuse(ana, "")
		shared := reuse(ana, "SALES")
		apitest.Equal(t, "the team reuses a member's link", shared.ID == own.ID, false)
		again := reuse(ben, "sales")
		apitest.Equal(t, "the link that a colleague gets", again.ID, shared.ID)
		apitest.Equal(t, "its owner and creator", []string{again.OwnerName, again.CreatedBy}, []string{"sales", "ana"})

		site.AddLink(ana, "sale", links.Fields{Owner: &team.Name})
		servicetest.Check(t, site.Links.Delete(ctx, ana, link.Ref{Code: "sale"}))
		personal := forOwner("")
		personal.Alias = new("sale")
		_, err := site.Links.Create(ctx, ana, personal)
		servicetest.WantError(t, err, errs.KindConflict, "is taken")
		site.AddLink(ben, "sale", links.Fields{Owner: &team.Name})
	})
}

func TestATeamsMembersShareItsRateLimitAndKeepTheirOwn(t *testing.T) {
	t.Parallel()
	site := servicetest.New(t, func(c *service.Config) { c.UserRate = ratelimit.Rate{N: 2, Per: time.Hour} })
	team := site.AddTeam("sales")
	ana := site.Join(site.AddMember("ana"), team, auth.TeamEditor)
	ben := site.Join(site.AddMember("ben"), team, auth.TeamEditor)
	site.AddLink(ana, "first", links.Fields{Owner: &team.Name})
	site.AddLink(ben, "second", links.Fields{Owner: &team.Name})

	_, err := site.Links.Create(t.Context(), ana, forOwner("sales"))
	servicetest.WantError(t, err, errs.KindRateLimited, "2/h")
	site.AddLink(ana, "third", links.Fields{})
	site.AddLink(ana, "fourth", links.Fields{})
}

func TestAMovedLinkKeepsItsCreatorAndTakesItsTagsAlong(t *testing.T) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, db *sqldb.DB) {
		site := servicetest.On(t, db)
		ctx := t.Context()
		ana := site.Join(site.AddMember("ana"), site.AddTeam("sales"), auth.TeamEditor)
		created := site.AddLink(ana, "sale", links.Fields{Tags: &[]string{"spring"}})
		ref := link.Ref{Code: "sale"}

		// The second edit changes nothing, so an editor may send it, and it makes no version.
		for range 2 {
			_, err := site.Links.Edit(ctx, ana, ref, links.Fields{Owner: new("Sales")})
			servicetest.Check(t, err)
		}
		moved, err := site.Links.Get(ctx, ana, ref)
		servicetest.Check(t, err)
		apitest.Equal(t, "the owner and creator", []string{moved.OwnerName, moved.CreatedBy}, []string{"sales", "ana"})
		apitest.Equal(t, "the version", moved.Version, 2)

		for owner, want := range map[string]int{"": 0, "sales": 1} {
			page, err := site.Links.List(ctx, ana, links.ListRequest{
				Filter:   links.Filter{Owner: owner},
				Criteria: links.Criteria{Tags: []string{"spring"}},
			})
			servicetest.Check(t, err)
			apitest.Equal(t, "tagged links of "+owner, len(page.Items), want)
			tags, err := site.Tags.List(ctx, ana, owner, paging.Request{})
			servicetest.Check(t, err)
			apitest.Equal(t, "tags of "+owner, len(tags.Items), want)
		}

		request := links.CreateRequest{Fields: links.Fields{URL: &created.URL, Owner: new("sales")}, Reuse: true}
		reused, err := site.Links.Create(ctx, ana, request)
		servicetest.Check(t, err)
		apitest.Equal(t, "the link that the team reuses", reused.ID, created.ID)
	})
}

func TestWhoMayMoveALinkWhere(t *testing.T) {
	t.Parallel()
	site := servicetest.New(t)
	sales, design, legal := site.AddTeam("sales"), site.AddTeam("design"), site.AddTeam("legal")
	manager := site.Join(site.AddMember("manager"), sales, auth.TeamManager)
	manager = site.Join(manager, design, auth.TeamViewer)
	editor := site.Join(site.AddMember("editor"), sales, auth.TeamEditor)
	site.Join(site.AddMember("stranger"), legal, auth.TeamManager)
	site.Join(site.AddMember("former"), sales, auth.TeamEditor)
	_, err := site.Users.Edit(t.Context(), site.Admin, "former", accounts.UserFields{Deactivated: new(true)})
	servicetest.Check(t, err)

	for _, test := range []struct {
		who      auth.Principal
		from, to string
		want     errs.Kind
	}{
		{editor, "editor", "sales", 0},
		{editor, "editor", "manager", 0},
		{editor, "editor", "stranger", errs.KindForbidden},
		{editor, "editor", "legal", errs.KindForbidden},
		{editor, "editor", "nobody", errs.KindForbidden},
		{editor, "editor", "", errs.KindInvalid},
		{editor, "sales", "editor", errs.KindForbidden},
		{editor, "legal", "editor", errs.KindNotFound},
		{manager, "sales", "manager", 0},
		{manager, "sales", "editor", 0},
		{manager, "sales", "design", errs.KindForbidden},
		{manager, "sales", "former", errs.KindConflict},
		{manager, "design", "sales", errs.KindForbidden},
		{auth.NewPrincipal(sales, auth.ScopeWrite), "sales", "manager", errs.KindForbidden},
		{site.Admin, "sales", "stranger", 0},
		{site.Admin, "sales", "nobody", errs.KindInvalid},
	} {
		l, err := site.Links.Create(t.Context(), site.Admin, forOwner(test.from))
		servicetest.Check(t, err)
		_, err = site.Links.Edit(t.Context(), test.who, link.Ref{Code: l.Code}, links.Fields{Owner: &test.to})
		if errs.KindOf(err) != test.want || (test.want == 0 && err != nil) {
			t.Errorf("%s moves a link from %s to %q: %v; want an error of kind %v",
				test.who.Account.Name, test.from, test.to, err, test.want)
		}
	}
}
