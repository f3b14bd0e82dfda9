package dashboard

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/core/click"
	"atajo/internal/core/paging"
	"atajo/internal/service/accounts"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

// secretWord is in the target and the tag of the admin's link, which members must never see.
const secretWord = "hidden-target"

// accessSite is a site on which the admin owns one of each kind of object, and ana and ben are members.
type accessSite struct {
	*site
	admin browser
	ana   browser

	// These list every route that needs a session, such as "GET /-/users", by who may use it.
	userRoutes  []string // Any user.
	ownerRoutes []string // Only the owner of the link or key in the path, who is the admin.
	adminRoutes []string // Only admins.
}

func newAccessSite(t *testing.T) accessSite {
	t.Helper()
	s := accessSite{site: newSignOnSite(t, allowAnonymous).site}
	s.admin = s.browserOf(s.Admin)
	s.ana = s.browserOf(s.AddMember("ana"))
	s.Join(s.AddMember("ben"), s.AddTeam("sales"), auth.TeamManager)
	s.addOtherDomain()
	servicetest.FailCertificate(t, s.DB, otherDomain, "no such name")
	s.addBlock("spam.example")
	s.addBlocklist("feed", "listed.example\n")
	blockedURL, err := s.Blocks.AddURL(t.Context(), s.Admin, "https://forms.example/old")
	servicetest.Check(t, err)
	fields := links.Fields{URL: new("https://" + secretWord + ".example"), Tags: &[]string{secretWord}}
	s.addClicks(s.AddLink(s.Admin, "plan", fields), click.Click{})
	key, _, err := s.Keys.Create(t.Context(), s.Admin, accounts.KeyRequest{Scope: auth.ScopeRead})
	servicetest.Check(t, err)

	s.AddReport(s.AddLink(s.Admin, "reported", links.Fields{}).Code)
	hook := fmt.Sprint("/-/webhooks/", s.AddWebhook(s.Admin, "admin").ID)
	revokeShare := fmt.Sprintf("/-/shares/%d/revoke", s.AddShare(s.Admin, "plan").ID)

	maker := "/-/makers/" + s.AddMaker()

	s.userRoutes = []string{
		"GET /-/",
		"POST /-/",
		"GET /-/overview",
		"GET /-/overview/clicks",
		"GET /-/overview/clicks?format=jsonl",
		"GET /-/teams",
		"GET /-/keys",
		"POST /-/keys",
		"GET /-/webhooks",
		"POST /-/webhooks",
		"GET /-/shares",
		"GET /-/password",
		"POST /-/password",
		"GET /-/oidc/link",
		"POST /-/oidc/link",
		"POST /-/sign-out",
		"GET /-/transfer",
		"POST /-/transfer",
		"GET /-/export?format=csv",
		"GET /-/tags",
	}
	s.ownerRoutes = []string{
		"GET /-/links/plan",
		"GET /-/links/plan?format=csv",
		"GET /-/links/plan/clicks",
		"GET /-/links/plan/clicks?format=csv",
		"GET /-/links/plan/qr",
		"GET /-/links/plan/share",
		"POST /-/links/plan/share",
		"GET " + revokeShare,
		"POST " + revokeShare,
		"GET /-/links/plan/history",
		"POST /-/links/plan/history",
		"GET /-/links/plan/edit",
		"POST /-/links/plan/edit",
		"POST /-/links/plan/disable",
		fmt.Sprint("GET /-/bulk?action=delete&id=", s.link("plan").ID),
		fmt.Sprint("POST /-/bulk?action=enable&id=", s.link("plan").ID),
		fmt.Sprint("GET /-/export?format=csv&id=", s.link("plan").ID),
		"GET /-/tags/rename?tag=" + secretWord,
		"POST /-/tags/merge?name=" + secretWord + "&tag=" + secretWord,
		"POST /-/tags/rename?tag=" + secretWord,
		"POST /-/tags/delete?tag=new.example",
		"GET /-/links/plan/erase",
		"POST /-/links/plan/erase",
		"GET /-/links/plan/move",
		"POST /-/links/plan/move",
		"POST /-/links/plan/delete",
		"GET /-/teams/sales",
		"GET /-/teams/sales/transfer",
		"POST /-/teams/sales/transfer",
		"GET /-/teams/sales/members/ben/remove",
		"POST /-/teams/sales/members/ben/remove",
		fmt.Sprintf("POST /-/keys/%d/revoke", key.ID),
		"GET " + hook,
		"POST " + hook,
		"POST " + hook + "/disable",
		"POST " + hook + "/test",
		"POST " + hook + "/delete",
	}
	s.adminRoutes = []string{
		"GET /-/users",
		"POST /-/users",
		"POST /-/users/ben/promote",
		"POST /-/users/ben/demote",
		"POST /-/users/ben/suspend",
		"POST /-/users/ben/unsuspend",
		"GET /-/users/ben/reset",
		"POST /-/users/ben/reset",
		"POST /-/users/ben/deactivate",
		"POST /-/users/ben/reactivate",
		"POST /-/users/ben/transfer",
		"POST /-/users/ben/delete",
		"GET /-/teams/sales/rename",
		"POST /-/teams/sales/delete",
		"GET /-/domains",
		"POST /-/domains",
		"GET /-/domains/" + otherDomain,
		"POST /-/domains/" + otherDomain,
		"POST /-/domains/" + otherDomain + "/retry",
		"POST /-/domains/" + otherDomain + "/delete",
		"POST /-/domains/added.example/add",
		"GET /-/makers",
		"GET " + maker,
		"GET " + maker + "/stop",
		"POST " + maker + "/stop",
		"GET " + maker + "/allow",
		"POST " + maker + "/allow",
		"GET /-/misses",
		"GET /-/reports",
		"GET /-/reports/1/act?action=blockUrl",
		"POST /-/reports/1/act?action=blockUrl",
		"POST /-/reports/1/lock",
		"POST /-/reports/1/status?status=dismissed",
		"GET /-/blocked-hosts",
		"GET /-/audit",
		"POST /-/blocked-hosts",
		"GET /-/blocked-hosts/bad.example/add",
		"POST /-/blocked-hosts/bad.example/add",
		"POST /-/blocked-hosts/spam.example/delete",
		"GET /-/blocked-hosts?q=spam",
		"GET /-/blocked-urls",
		"POST /-/blocked-urls",
		"GET /-/blocked-urls/add?url=https://forms.example/d",
		"POST /-/blocked-urls/add?url=https://forms.example/d",
		fmt.Sprintf("POST /-/blocked-urls/%d/delete", blockedURL.ID),
		"GET /-/blocklists",
		"GET /-/blocklists/feed",
		"GET /-/blocklists/feed/delete",
		"POST /-/blocklists/feed/delete",
	}
	return s
}

func (s accessSite) allRoutes() []string {
	return slices.Concat(s.userRoutes, s.ownerRoutes, s.adminRoutes)
}

// snapshot returns everything that a form could change, as JSON.
func (s accessSite) snapshot() string {
	s.t.Helper()
	ctx := s.t.Context()
	users, err := s.Users.List(ctx, s.Admin, paging.Request{})
	servicetest.Check(s.t, err)
	keys, err := s.Keys.List(ctx, s.Admin, accounts.KeyFilter{}, paging.Request{})
	servicetest.Check(s.t, err)
	domains, err := s.Domains.List(s.Admin, paging.Request{})
	servicetest.Check(s.t, err)
	blocks, err := s.Blocks.List(ctx, s.Admin, paging.Request{})
	servicetest.Check(s.t, err)
	urls, err := s.Blocks.ListURLs(ctx, s.Admin, paging.Request{})
	servicetest.Check(s.t, err)
	lists, err := s.Blocks.Lists(ctx, s.Admin, paging.Request{})
	servicetest.Check(s.t, err)
	encoded, err := json.Marshal([]any{s.allLinks(), users, keys, domains, blocks, urls, lists})
	servicetest.Check(s.t, err)
	return string(encoded)
}

// validForm returns values that the dashboard's forms accept.
func validForm(csrfToken string) url.Values {
	return url.Values{
		"events":     {"link.created"},
		"token":      {csrfToken},
		"confirmed":  {""},
		"url":        {otherTarget},
		"was":        {"url=https://" + secretWord + ".example"},
		"rootUrl":    {otherTarget},
		"host":       {"other.example"},
		"name":       {"new.example"},
		"role":       {"admin"},
		"scope":      {"read"},
		"to":         {"1"},
		"owner":      {"admin"},
		"transferTo": {"admin"},
		"current":    {userPassword},
		"password":   {nextPassword},
	}
}

// call sends a request to a route such as "POST /-/users". A GET carries no form.
func (b browser) call(route string, values url.Values) response {
	b.site.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	if method == "GET" {
		return b.get(path)
	}
	return b.post(path, values)
}

func TestMemberReachesNoOtherUsersObjectAndNoAdminRoute(t *testing.T) {
	s := newAccessSite(t)
	before := s.snapshot()
	values := validForm(s.ana.csrfToken())
	for _, route := range s.ownerRoutes {
		s.ana.call(route, values).expect(404)
	}
	for _, route := range s.adminRoutes {
		s.ana.call(route, values).expect(403)
	}
	s.ana.post("/-/keys", url.Values{"token": values["token"], "scope": {"admin"}}).expect(403)
	s.ana.post("/-/", url.Values{"token": values["token"], "url": {target}, "locked": {"on"}}).expect(403)
	equal(t, "the installation", s.snapshot(), before)

	// The same requests work for the admin, which shows that they were rejected for lack of permission.
	values = validForm(s.admin.csrfToken())
	for _, route := range slices.Concat(s.ownerRoutes, s.adminRoutes) {
		if route == "POST /-/links/plan/history" {
			values.Set("seen", seenState(s.link("plan")))
		}
		r := s.admin.call(route, values)
		if r.status != 200 && r.status != 303 {
			t.Errorf("%s for the admin: got %d", route, r.status)
		}
	}
}

func TestListingsShowAMemberNoOtherUsersLink(t *testing.T) {
	s := newAccessSite(t)
	for _, path := range []string{
		"/-/", "/-/?q=plan", "/-/?owner=admin", "/-/?created=plan", "/-/overview", "/-/overview?owner=admin",
		"/-/export?format=csv", "/-/overview/clicks", "/-/overview/clicks?owner=admin", "/-/overview/clicks?format=csv",
		"/-/overview?bot=false", "/-/tags", "/-/bulk?action=export&all=on",
	} {
		contains(t, "the admin's "+path, s.admin.open(path).body, secretWord)
		if body := s.ana.open(path).body; strings.Contains(body, secretWord) || strings.Contains(body, "/plan") {
			t.Errorf("%s shows a member the admin's link", path)
		}
	}
	equal(t, "the admin's clicks", s.admin.open("/-/overview").text("#clicks"), "1")
	equal(t, "the member's clicks", s.ana.open("/-/overview").text("#clicks"), "0")
}

func TestRoutesLeadToSignInWithoutASession(t *testing.T) {
	s := newAccessSite(t)
	before := s.snapshot()
	values := validForm(s.ana.csrfToken())
	for _, route := range s.allRoutes() {
		page := s.newBrowser().call(route, values).followRedirects()
		equal(t, "the page for "+route, page.text("h1"), "Sign in")
		path, isPage := strings.CutPrefix(route, "GET ")
		if isPage && path != "/-/" && !strings.Contains(path, "format") {
			equal(t, "where "+route+" returns to", page.value("back"), path)
		}
	}
	equal(t, "the installation", s.snapshot(), before)
}

func TestFormsFromAnotherSiteOrWithoutTheirCSRFTokenAreRejected(t *testing.T) {
	s := newAccessSite(t)
	resetURL := s.resetURL("ben")
	s.setPassword(s.AddMember("cat").Account.Name)
	before := s.snapshot()
	valid := validForm(s.admin.csrfToken())
	wrongToken := validForm(s.ana.csrfToken())
	noToken := validForm("")
	noToken.Del("token")
	crossSite := []browser{
		s.admin.withHeader("Sec-Fetch-Site", "cross-site"),
		s.admin.withHeader("Sec-Fetch-Site", "same-site"),
		s.admin.withHeader("Origin", "https://other.example"),
		s.admin.withHeader("Origin", "null"),
	}

	for _, route := range s.allRoutes() {
		path, isPost := strings.CutPrefix(route, "POST ")
		if !isPost {
			continue
		}
		for _, b := range crossSite {
			b.post(path, valid).expect(403).expectText("from another site")
		}
		s.admin.post(path, noToken).followRedirects().expectText("from an earlier sign-in")
		s.admin.post(path, wrongToken).followRedirects().expectText("from an earlier sign-in")
		// The snapshot below shows that the same form changes nothing as a GET.
		s.admin.get(path + "?" + valid.Encode())
	}
	for _, b := range crossSite {
		b.post("/-/sign-in", url.Values{"name": {"cat"}, "password": {userPassword}}).expect(403)
		b.post("/-/shorten", valid).expect(403)
		b.post(resetURL, valid).expect(403)
	}
	equal(t, "the installation", s.snapshot(), before)

	sameOrigin := s.admin.withHeader("Origin", "https://"+servicetest.Domain)
	policy := sameOrigin.post("/-/", valid).expect(303).header.Get("Content-Security-Policy")
	contains(t, "the policy", policy, "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
}
