package e2e

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"
)

// validForm returns values that every form of the dashboard accepts.
func validForm(token string) url.Values {
	return url.Values{
		"token":     {token},
		"confirmed": {""},
		"url":       {otherTarget},
		"rootUrl":   {otherTarget},
		"host":      {"other.example"},
		"name":      {"new.example"},
		"role":      {"admin"},
		"scope":     {"read"},
		"current":   {userPassword},
		"password":  {nextPassword},
	}
}

// accessFixture is an installation in which the admin owns one of each kind of
// object, and ana and ben are members.
type accessFixture struct {
	*node
	adminBrowser htmlBrowser
	ana          htmlBrowser

	// These list the dashboard's routes, such as "GET /-/users", by who may use them.
	userRoutes  []string // Any user who is signed in.
	ownerRoutes []string // Only the owner of the link or key in the path, who is the admin.
	adminRoutes []string // Only admins.
}

func startAccessFixture(t *testing.T) accessFixture {
	t.Helper()
	f := accessFixture{node: startNode(t, "--anonymous")}
	f.adminBrowser = f.setUpAdmin()
	f.ana = f.adminBrowser.invite("ana")
	f.newMember("ben")
	f.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	f.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).expect(201)
	f.admin.create(object{"alias": "plan", "url": "https://" + hiddenHost + ".example", "tags": []string{hiddenHost}})
	f.userRoutes = []string{
		"GET /-/", "POST /-/", "GET /-/overview", "GET /-/keys", "POST /-/keys", "GET /-/password",
		"POST /-/password", "POST /-/sign-out", "GET /-/transfer", "GET /-/export?format=csv",
	}
	f.ownerRoutes = []string{
		"GET /-/links/plan", "GET /-/links/plan?format=csv", "GET /-/links/plan/qr", "GET /-/links/plan/edit",
		"POST /-/links/plan/edit", "POST /-/links/plan/disable", "POST /-/links/plan/delete",
		fmt.Sprintf("POST /-/keys/%d/revoke", f.admin.newKey("admin", "read").ID),
	}
	f.adminRoutes = []string{
		"GET /-/users",
		"POST /-/users",
		"POST /-/users/ana/edit",
		"POST /-/users/ben/reset",
		"POST /-/users/ben/delete",
		"GET /-/domains",
		"POST /-/domains",
		"GET /-/domains/go.example",
		"POST /-/domains/go.example",
		"POST /-/domains/go.example/delete",
		"GET /-/blocked-hosts",
		"POST /-/blocked-hosts",
		"POST /-/blocked-hosts/spam.example/delete",
	}
	return f
}

// snapshot returns the API's listings of everything that a form could change.
func (f accessFixture) snapshot() (lists []string) {
	for _, list := range []string{"links", "users", "keys", "domains", "blocked-hosts"} {
		lists = append(lists, f.admin.get("/api/"+list).expect(200).body)
	}
	return lists
}

// requestRoute sends a request to a route such as "POST /-/users". A GET carries no form.
func (b htmlBrowser) requestRoute(route string, form url.Values) response {
	b.node.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	if method == "GET" {
		form = nil
	}
	return b.request(method, path, form)
}

func TestMemberReachesNoOtherUsersLinkAndNoAdminPage(t *testing.T) {
	t.Parallel()
	f := startAccessFixture(t)
	f.visit("plan").expect(302)
	f.admin.awaitClicks("plan", 1)
	before := f.snapshot()
	form := validForm(f.ana.csrfToken())
	for _, route := range f.ownerRoutes {
		f.ana.requestRoute(route, form).expect(404)
	}
	for _, route := range f.adminRoutes {
		f.ana.requestRoute(route, form).expect(403)
	}
	f.ana.requestRoute("POST /-/transfer", form).expect(403)
	listings := []string{
		"/-/", "/-/?q=plan", "/-/?owner=admin", "/-/?created=plan", "/-/overview", "/-/overview?owner=admin",
		"/-/export?format=csv",
	}
	for _, path := range listings {
		contains(t, "the admin's "+path, f.adminBrowser.open(path).body, hiddenHost)
		if body := f.ana.open(path).body; strings.Contains(body, hiddenHost) || strings.Contains(body, "/plan") {
			t.Errorf("%s shows a member the admin's link", path)
		}
	}
	equal(t, "the member's clicks", f.ana.open("/-/overview").text("#clicks"), "0")
	equal(t, "the member's settings", f.ana.open("/-/keys").texts(".tabs a"),
		[]string{"API keys", "Password", "Export"})
	f.ana.requestRoute("POST /-/keys", url.Values{"token": form["token"], "scope": {"admin"}}).expect(403)
	f.ana.requestRoute("POST /-/", url.Values{"token": form["token"], "url": {target}, "locked": {"on"}}).expect(403)
	for _, route := range slices.Concat(f.userRoutes, f.ownerRoutes, f.adminRoutes) {
		location := f.newBrowser().requestRoute(route, form).expect(303).header.Get("Location")
		contains(t, route+" without a session", location, "/-/sign-in")
	}
	equal(t, "the installation", f.snapshot(), before)

	// The same requests work for the admin, which shows that they were rejected for lack of permission.
	form = validForm(f.adminBrowser.csrfToken())
	for _, route := range slices.Concat(f.ownerRoutes, f.adminRoutes) {
		if r := f.adminBrowser.requestRoute(route, form); r.status != 200 && r.status != 303 {
			t.Errorf("%s for the admin: got %d", route, r.status)
		}
	}
}

func TestFormsFromAnotherSiteOrWithoutTheirTokenFail(t *testing.T) {
	t.Parallel()
	f := startAccessFixture(t)
	before := f.snapshot()
	valid := validForm(f.adminBrowser.csrfToken())
	wrongToken := validForm(f.ana.csrfToken())
	noToken := maps.Clone(valid)
	noToken.Del("token")
	crossSite := []htmlBrowser{
		f.adminBrowser.with("Sec-Fetch-Site", "cross-site"), f.adminBrowser.with("Sec-Fetch-Site", "same-site"),
		f.adminBrowser.with("Origin", "https://other.example"), f.adminBrowser.with("Origin", "null"),
	}
	for _, route := range slices.Concat(f.userRoutes, f.ownerRoutes, f.adminRoutes) {
		path, isPost := strings.CutPrefix(route, "POST ")
		if !isPost {
			continue
		}
		for _, browser := range crossSite {
			browser.requestRoute(route, valid).expect(403)
		}
		f.adminBrowser.requestRoute(route, noToken).expect(403)
		f.adminBrowser.requestRoute(route, wrongToken).expect(403)
		// The snapshot below shows that the same form changes nothing as a GET.
		f.adminBrowser.request("GET", path+"?"+valid.Encode(), nil)
	}
	oneTime, err := url.Parse(jsonOutput[struct{ URL string }](f.cli("users", "reset-password", "ben", "--json")).URL)
	must(t, err)
	for _, browser := range crossSite {
		browser.requestRoute("POST /-/sign-in", url.Values{"name": {"ana"}, "password": {userPassword}}).expect(403)
		browser.requestRoute("POST /-/shorten", valid).expect(403)
		browser.requestRoute("POST "+oneTime.Path, valid).expect(403)
	}
	equal(t, "the installation", f.snapshot(), before)

	sameOrigin := f.adminBrowser.with("Origin", "http://"+f.address)
	policy := sameOrigin.requestRoute("POST /-/", valid).expect(303).header.Get("Content-Security-Policy")
	contains(t, "the policy", policy, "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
}

func TestPublicFormNeedsTheAnonymousFlag(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--anonymous-rate-limit", "1/h")
	form := n.newBrowser().open("/").expectPath("/").submit("Shorten", formInput{"url": "ftp://shop.example"}).
		expectFieldError(422, "url", "http://")
	equal(t, "what was typed", form.inputValue("url"), "ftp://shop.example")
	made := form.submit("Shorten", formInput{"url": "shop.example/sale"}).expectOK()
	l := n.admin.getLink(n.admin.listCodes("")[0])
	equal(t, "the link", []string{l.ShortURL, l.URL, l.Owner}, []string{made.text(".copyable code"), target, ""})
	made.submit("Shorten", formInput{"url": target}).expect(429).expectRetryAfter()

	n.flags = nil
	n.restart()
	n.newBrowser().open("/").expectPath("/-/sign-in")
	n.newBrowser().open("/-/shorten").expectPath("/-/sign-in")
	made.submit("Shorten", formInput{"url": target}).expect(403)
}

func TestAPIDocsNameEveryRouteAndLoadNoResources(t *testing.T) {
	t.Parallel()
	page := startNode(t).newBrowser().open("/api/docs").expectOK()
	for _, route := range routes() {
		contains(t, "the routes", page.text("summary"), route.pattern+" ")
	}
	equal(t, "elements that load something", page.dom.Find("[src], link, script, object").Length(), 0)
	contains(t, "the policy", page.header.Get("Content-Security-Policy"), "default-src 'none'")
	for _, a := range page.dom.Find(`a[href^="#"]`).EachIter() {
		id := a.AttrOr("href", "")[1:]
		equal(t, "elements with the ID "+id, page.dom.Find(`[id="`+id+`"]`).Length(), 1)
	}
}
