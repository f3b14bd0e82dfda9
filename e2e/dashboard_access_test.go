package e2e

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// anyForm has good values for every form of the dashboard.
func anyForm(token string) url.Values {
	return url.Values{
		"token": {token}, "confirmed": {""}, "url": {elsewhere}, "rootUrl": {elsewhere}, "host": {"other.example"},
		"name": {"new.example"}, "role": {"admin"}, "scope": {"read"}, "current": {userPassword}, "password": {nextPassword},
	}
}

// guarded is an installation in which the admin has one of everything, and ana is a member.
type guarded struct {
	*node
	boss, ana surfer
	// Routes, as in "GET /-/users": for any user, for the admin's link and key, and for admins.
	common, owned, forAdmins []string
}

func startGuarded(t *testing.T) guarded {
	t.Helper()
	g := guarded{node: start(t, "--anonymous")}
	g.boss = g.firstAdmin()
	g.ana = g.boss.invite("ana")
	g.member("ben")
	g.admin.post("/api/domains", object{"name": "go.example"}).is(201)
	g.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).is(201)
	g.admin.create(object{"alias": "plan", "url": "https://" + hiddenHost + ".example", "tags": []string{hiddenHost}})
	g.common = []string{
		"GET /-/", "POST /-/", "GET /-/overview", "GET /-/keys", "POST /-/keys", "GET /-/password", "POST /-/password", "POST /-/sign-out",
		"GET /-/transfer", "GET /-/export?format=csv",
	}
	g.owned = []string{
		"GET /-/links/plan", "GET /-/links/plan?format=csv", "GET /-/links/plan/qr", "GET /-/links/plan/edit",
		"POST /-/links/plan/edit", "POST /-/links/plan/disable", "POST /-/links/plan/delete",
		fmt.Sprintf("POST /-/keys/%d/revoke", g.admin.newKey("admin", "read").ID),
	}
	g.forAdmins = []string{
		"GET /-/users", "POST /-/users", "POST /-/users/ana/edit", "POST /-/users/ben/reset", "POST /-/users/ben/delete",
		"GET /-/domains", "POST /-/domains", "GET /-/domains/go.example", "POST /-/domains/go.example", "POST /-/domains/go.example/delete",
		"GET /-/blocked-hosts", "POST /-/blocked-hosts", "POST /-/blocked-hosts/spam.example/delete",
	}
	return g
}

// state is all that a form could change.
func (g guarded) state() (lists []string) {
	for _, list := range []string{"links", "users", "keys", "domains", "blocked-hosts"} {
		lists = append(lists, g.admin.get("/api/"+list).is(200).body)
	}
	return lists
}

func (s surfer) call(route string, form url.Values) reply {
	s.node.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	if method == "GET" {
		form = nil
	}
	return s.ask(method, path, form)
}

func TestMemberReachesNoOtherUsersLinkAndNoAdminPage(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	g.visit("plan").is(302)
	g.admin.awaitClicks("plan", 1)
	before, form := g.state(), anyForm(g.ana.token())
	for _, route := range g.owned {
		g.ana.call(route, form).is(404)
	}
	for _, route := range g.forAdmins {
		g.ana.call(route, form).is(403)
	}
	g.ana.call("POST /-/transfer", form).is(403)
	for _, path := range []string{"/-/", "/-/?q=plan", "/-/?owner=admin", "/-/?created=plan", "/-/overview", "/-/overview?owner=admin", "/-/export?format=csv"} {
		contains(t, "the admin's "+path, g.boss.open(path).body, hiddenHost)
		if body := g.ana.open(path).body; strings.Contains(body, hiddenHost) || strings.Contains(body, "/plan") {
			t.Errorf("%s shows a member the admin's link", path)
		}
	}
	equal(t, "the member's clicks", g.ana.open("/-/overview").text("#clicks"), "0")
	equal(t, "the member's settings", g.ana.open("/-/keys").texts(".tabs a"), []string{"API keys", "Password", "Export"})
	g.ana.call("POST /-/keys", url.Values{"token": form["token"], "scope": {"admin"}}).is(403)
	g.ana.call("POST /-/", url.Values{"token": form["token"], "url": {target}, "locked": {"on"}}).is(403)
	for _, route := range slices.Concat(g.common, g.owned, g.forAdmins) {
		contains(t, route+" for a stranger", g.surfer().call(route, form).is(303).header.Get("Location"), "/-/sign-in")
	}
	equal(t, "the installation", g.state(), before)

	// The same requests work for the admin, so it is the caller who was refused.
	form = anyForm(g.boss.token())
	for _, route := range slices.Concat(g.owned, g.forAdmins) {
		if r := g.boss.call(route, form); r.status != 200 && r.status != 303 {
			t.Errorf("%s for the admin: got %d", route, r.status)
		}
	}
}

func TestFormsFromAnotherSiteOrWithoutTheirTokenFail(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	before, good, anas := g.state(), anyForm(g.boss.token()), anyForm(g.ana.token())
	bare := maps.Clone(good)
	bare.Del("token")
	foreign := []surfer{
		g.boss.sending("Sec-Fetch-Site", "cross-site"), g.boss.sending("Sec-Fetch-Site", "same-site"),
		g.boss.sending("Origin", "https://other.example"), g.boss.sending("Origin", "null"),
	}
	for _, route := range slices.Concat(g.common, g.owned, g.forAdmins) {
		if path, posts := strings.CutPrefix(route, "POST "); posts {
			for _, s := range foreign {
				s.call(route, good).is(403)
			}
			g.boss.call(route, bare).is(403)
			g.boss.call(route, anas).is(403)
			g.boss.ask("GET", path+"?"+good.Encode(), nil) // no GET changes anything
		}
	}
	oneTime, err := url.Parse(printed[struct{ URL string }](g.cli("users", "reset-password", "ben", "--json")).URL)
	must(t, err)
	for _, s := range foreign {
		s.call("POST /-/sign-in", url.Values{"name": {"ana"}, "password": {userPassword}}).is(403)
		s.call("POST /-/shorten", good).is(403)
		s.call("POST "+oneTime.Path, good).is(403)
	}
	equal(t, "the installation", g.state(), before)

	own := g.boss.sending("Origin", "http://"+g.address)
	contains(t, "the policy", own.call("POST /-/", good).is(303).header.Get("Content-Security-Policy"),
		"default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
}

func TestPublicFormIsThereOnlyWithAnonymous(t *testing.T) {
	t.Parallel()
	n := start(t, "--anonymous", "--anonymous-rate-limit", "1/h")
	form := n.surfer().open("/").at("/").press("Shorten", typed{"url": "ftp://shop.example"}).refuses(422, "url", "http://")
	equal(t, "what was typed", form.value("url"), "ftp://shop.example")
	made := form.press("Shorten", typed{"url": "shop.example/sale"}).ok()
	l := n.admin.link(n.admin.codes("")[0])
	equal(t, "the link", []string{l.ShortURL, l.URL, l.Owner}, []string{made.text(".copyable code"), target, ""})
	made.press("Shorten", typed{"url": target}).has(429).asksToRetry()

	n.flags = nil
	n.restart()
	n.surfer().open("/").at("/-/sign-in")
	n.surfer().open("/-/shorten").at("/-/sign-in")
	made.press("Shorten", typed{"url": target}).has(403)
}

func TestAPIsPageNamesEveryRouteAndLoadsNothingElse(t *testing.T) {
	t.Parallel()
	p := start(t).surfer().open("/api/docs").ok()
	for _, route := range routes() {
		contains(t, "the routes", p.text("summary"), route.pattern+" ")
	}
	equal(t, "elements that load something", p.dom.Find("[src], link, script, object").Length(), 0)
	contains(t, "the policy", p.header.Get("Content-Security-Policy"), "default-src 'none'")
	for _, a := range p.dom.Find(`a[href^="#"]`).EachIter() {
		id := a.AttrOr("href", "")[1:]
		equal(t, "elements with the ID "+id, p.dom.Find(`[id="`+id+`"]`).Length(), 1)
	}
}
