package dashboard

import (
	"context"

	"atajo/internal/core/audit"
	"atajo/internal/core/auth"
	"atajo/internal/core/link"
	"atajo/internal/service/accounts"
	"atajo/internal/service/domains"
	"atajo/internal/service/links"
)

// auditedChange is one change, and how each front end that offers it asks for it. A request to an API is a method, a
// path and a body. One to the dashboard is a path and the form's values.
type auditedChange struct {
	action  audit.Action
	subject string
	call    func(context.Context, auth.Principal) error // as the command line does

	api, dashboard, shlink, yourls string
}

func errorOf[T any](_ T, err error) error { return err }

// auditedChanges returns changes that each build on those before, and that together leave nothing behind.
func (s *site) auditedChanges() []auditedChange {
	type (
		ctx = context.Context
		who = auth.Principal
	)
	sale := link.Ref{Code: "sale"}
	editUser := func(fields accounts.UserFields) func(ctx, who) error {
		return func(c ctx, p who) error { return errorOf(s.Users.Edit(c, p, "ana", fields)) }
	}
	setRole := func(role auth.TeamRole) func(ctx, who) error {
		return func(c ctx, p who) error { return errorOf(s.Teams.SetMember(c, p, "shop", "ana", role)) }
	}
	return []auditedChange{{
		action: audit.LinkCreated, subject: "sale",
		call: func(c ctx, p who) error {
			request := links.CreateRequest{Alias: &sale.Code, Fields: links.Fields{URL: new(target)}}
			return errorOf(s.Links.Create(c, p, request))
		},
		api:       `POST /api/links {"alias": "sale", "url": "` + target + `"}`,
		dashboard: "/-/ alias=sale&url=" + target,
		shlink:    `POST /rest/v3/short-urls {"customSlug": "sale", "longUrl": "` + target + `"}`,
		yourls:    "GET /yourls-api.php?action=shorturl&keyword=sale&url=" + target,
	}, {
		action: audit.LinkUpdated, subject: "sale",
		call: func(c ctx, p who) error {
			return errorOf(s.Links.Edit(c, p, sale, links.Fields{URL: new(otherTarget)}))
		},
		api:       `PATCH /api/links/sale {"url": "` + otherTarget + `"}`,
		dashboard: "/-/links/sale/edit url=" + otherTarget + "&was=url=" + target,
		shlink:    `PATCH /rest/v3/short-urls/sale {"longUrl": "` + otherTarget + `"}`,
	}, {
		action: audit.LinkUpdated, subject: "sale",
		call:      func(c ctx, p who) error { return errorOf(s.Links.Revert(c, p, sale, 1, links.Unconditional)) },
		api:       `POST /api/links/sale/revert {"version": 1}`,
		dashboard: "/-/links/sale/history to=1&seen=",
	}, {
		action: audit.LinkClicksErased, subject: "sale",
		call:      func(c ctx, p who) error { return s.Clicks.Erase(c, p, s.link("sale")) },
		api:       "DELETE /api/links/sale/clicks",
		dashboard: "/-/links/sale/erase",
	}, {
		action: audit.LinkUpdated, subject: "sale",
		call: func(c ctx, p who) error {
			return errorOf(s.Links.Edit(c, p, sale, links.Fields{Owner: new("bob")}))
		},
		api:       `PATCH /api/links/sale {"owner": "bob"}`,
		dashboard: "/-/links/sale/move owner=bob",
	}, {
		action: audit.LinkDeleted, subject: "sale",
		call:      func(c ctx, p who) error { return s.Links.Delete(c, p, sale) },
		api:       "DELETE /api/links/sale",
		dashboard: "/-/links/sale/delete",
		shlink:    "DELETE /rest/v3/short-urls/sale",
	}, {
		action: audit.UserCreated, subject: "ana",
		call:      func(c ctx, p who) error { return errorOf(s.Users.Create(c, p, "ana", auth.RoleMember)) },
		api:       `POST /api/users {"name": "ana"}`,
		dashboard: "/-/users name=ana&role=member",
	}, {
		action: audit.UserUpdated, subject: "ana",
		call:      editUser(accounts.UserFields{Role: new(auth.RoleAdmin)}),
		api:       `PATCH /api/users/ana {"role": "admin"}`,
		dashboard: "/-/users/ana/promote",
	}, {
		action: audit.UserDeactivated, subject: "ana",
		call:      editUser(accounts.UserFields{Deactivated: new(true)}),
		api:       `PATCH /api/users/ana {"deactivated": true}`,
		dashboard: "/-/users/ana/deactivate",
	}, {
		action: audit.UserReactivated, subject: "ana",
		call:      editUser(accounts.UserFields{Deactivated: new(false)}),
		api:       `PATCH /api/users/ana {"deactivated": false}`,
		dashboard: "/-/users/ana/reactivate",
	}, {
		action: audit.TeamCreated, subject: "store",
		call:      func(c ctx, p who) error { return errorOf(s.Teams.Create(c, p, "store")) },
		api:       `POST /api/teams {"name": "store"}`,
		dashboard: "/-/teams name=store",
	}, {
		action: audit.TeamUpdated, subject: "shop",
		call:      func(c ctx, p who) error { return errorOf(s.Teams.Rename(c, p, "store", "shop")) },
		api:       `PATCH /api/teams/store {"name": "shop"}`,
		dashboard: "/-/teams/store/rename name=shop",
	}, {
		action: audit.TeamMemberAdded, subject: "shop",
		call:      setRole(auth.TeamViewer),
		api:       `PUT /api/teams/shop/members/ana {"role": "viewer"}`,
		dashboard: "/-/teams/shop user=ana&role=viewer",
	}, {
		action: audit.TeamMemberUpdated, subject: "shop",
		call:      setRole(auth.TeamEditor),
		api:       `PUT /api/teams/shop/members/ana {"role": "editor"}`,
		dashboard: "/-/teams/shop/members/ana/role role=editor",
	}, {
		action: audit.TeamMemberRemoved, subject: "shop",
		call:      func(c ctx, p who) error { return s.Teams.RemoveMember(c, p, "shop", "ana") },
		api:       "DELETE /api/teams/shop/members/ana",
		dashboard: "/-/teams/shop/members/ana/remove",
	}, {
		action: audit.TeamDeleted, subject: "shop",
		call:      func(c ctx, p who) error { return s.Teams.Delete(c, p, "shop") },
		api:       "DELETE /api/teams/shop",
		dashboard: "/-/teams/shop/delete",
	}, {
		action: audit.UserDeleted, subject: "ana",
		call:      func(c ctx, p who) error { return s.Users.Delete(c, p, "ana") },
		api:       "DELETE /api/users/ana",
		dashboard: "/-/users/ana/delete",
	}, {
		action: audit.DomainCreated, subject: otherDomain,
		call:      func(c ctx, p who) error { return errorOf(s.Domains.Create(c, p, otherDomain, domains.Fields{})) },
		api:       `POST /api/domains {"name": "brand.example"}`,
		dashboard: "/-/domains name=brand.example",
	}, {
		action: audit.DomainUpdated, subject: otherDomain,
		call: func(c ctx, p who) error {
			return errorOf(s.Domains.Edit(c, p, otherDomain, domains.Fields{RootURL: new(target)}))
		},
		api:       `PATCH /api/domains/brand.example {"rootUrl": "` + target + `"}`,
		dashboard: "/-/domains/brand.example was=rootUrl=&rootUrl=" + target,
		shlink:    `PATCH /rest/v3/domains/redirects {"domain": "brand.example", "baseUrlRedirect": "` + target + `"}`,
	}, {
		action: audit.DomainDeleted, subject: otherDomain,
		call:      func(c ctx, p who) error { return s.Domains.Delete(c, p, otherDomain) },
		api:       "DELETE /api/domains/brand.example",
		dashboard: "/-/domains/brand.example/delete",
	}, {
		action: audit.BlockCreated, subject: "spam.example",
		call:      func(c ctx, p who) error { return errorOf(s.Blocks.Add(c, p, "spam.example")) },
		api:       `POST /api/blocked-hosts {"host": "spam.example"}`,
		dashboard: "/-/blocked-hosts/spam.example/add",
	}, {
		action: audit.BlockDeleted, subject: "spam.example",
		call:      func(c ctx, p who) error { return s.Blocks.Remove(c, p, "spam.example") },
		api:       "DELETE /api/blocked-hosts/spam.example",
		dashboard: "/-/blocked-hosts/spam.example/delete",
	}}
}
