package e2e

import (
	"io"
	"mime/multipart"
	"net/url"
	"strings"
	"testing"
)

// These tests check that the dashboard and the rest of a running server see each
// other's work. Its pages and forms are tested in internal/http/dashboard.

func TestLinkChangesInTheDashboardReachVisitors(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	home := browser.open("/-/").submit("Shorten", formInput{"url": target, "alias": "docs/Café", "password": "secret"})
	n.visitor().unlock("docs/Caf%C3%A9", "secret").expect(303)
	home.row("Café").follow("Edit").submit("Save", formInput{"title": "New"}).expectOK()
	n.visitor().unlock("docs/Caf%C3%A9", "secret").expect(303)

	n.admin.create(object{"alias": "sale"})
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	page := browser.open("/-/").
		submit("Shorten", formInput{"url": otherTarget, "alias": "sale", "domain": "go.example"}).
		row("go.example/sale").follow("Edit").submit("Save", formInput{"url": thirdTarget})
	n.visitorAt("go.example").get("/sale").expectRedirect(thirdTarget)
	page.submit("Delete…", nil).submit("Delete the link", nil).expectPath("/-/")
	n.visitorAt("go.example").get("/sale").expect(404)
	n.visit("sale").expectRedirect(target)

	page = browser.open("/-/links/sale").submit("Disable", nil)
	n.visit("sale").expect(404)
	confirmation := page.submit("Enable", nil).submit("Delete…", nil)
	n.visit("sale").expectRedirect(target)
	confirmation.submit("Delete the link", nil).expectPath("/-/")
	n.visit("sale").expect(404)
}

func TestSettingsInTheDashboardReachTheAPIAndVisitors(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	keys := browser.open("/-/keys").submit("Make the key", formInput{"name": "Reports", "scope": "read"})
	reader := n.withKey(keys.text(".copyable code"))
	reader.get("/api/links").expect(200)
	reader.post("/api/links", object{"url": target}).expectProblem(403)
	keys.row("Reports").submit("Revoke…", nil).submit("Revoke the key", nil).expectPath("/-/keys")
	reader.get("/api/links").expectProblem(401)

	browser.open("/-/users").submit("Add the user", formInput{"name": "a/b c"}).expectOK()
	equal(t, "the user", decode[user](n.admin.get("/api/users/a%2Fb%20c").expect(200)), user{"a/b c", "member"})

	visitor := n.visitorAt("go.example")
	domains := browser.open("/-/domains").submit("Add the domain", formInput{"name": "go.example"}).
		row("go.example").follow("Edit").submit("Save", formInput{"rootUrl": otherTarget, "notFoundUrl": thirdTarget})
	visitor.get("/").expectRedirect(otherTarget)
	visitor.get("/unknown").expectRedirect(thirdTarget)
	domains.row("go.example").follow("Edit").submit("Delete…", nil).submit("Delete the domain", nil).expectOK()
	visitor.get("/unknown").expect(404)

	code := n.admin.create(nil).Code
	blocks := browser.open("/-/blocked-hosts").submit("Block it…", formInput{"host": "shop.example"}).
		submit("Block the host", nil)
	n.visit(code).expect(404)
	blocks.row("shop.example").submit("Unblock", nil).expectOK()
	n.visit(code).expectRedirect(target)
}

func TestVisitsShowInTheDashboardsReports(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	n.admin.create(object{"alias": "docs/setup"})
	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://news.example/").get("/docs/setup").expect(302)
	n.visit("docs/setup").expect(302)
	n.admin.awaitClicks("docs/setup", 2)

	for _, path := range []string{"/-/links/docs%2Fsetup", "/-/overview"} {
		page := browser.open(path).expectText("news.example", "Firefox", "Linux")
		equal(t, "the totals of "+path, page.texts("#totals dd[id]"), []string{"2", "1", "1", "1"})
	}
}

func TestDashboardImportsAFileOverTheUsualBodyLimit(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()

	var body strings.Builder
	form := multipart.NewWriter(&body)
	must(t, form.WriteField("token", browser.csrfToken()))
	file, err := form.CreateFormFile("file", "links.csv")
	must(t, err)
	_, err = io.WriteString(file, "code,url\nsale,"+target+"\nłódź,"+otherTarget+strings.Repeat("\n", 1<<20))
	must(t, err)
	must(t, form.Close())

	uploader := n.visitor().
		with("Cookie", browser.sessionCookie().String()).
		with("Content-Type", form.FormDataContentType())
	contains(t, "the report", uploader.post("/-/transfer", body.String()).expect(200).body, "Imported")
	n.visit("sale").expectRedirect(target)
	n.visit(url.PathEscape("łódź")).expectRedirect(otherTarget)
	export := browser.request("GET", "/-/export?format=csv", nil).expect(200)
	contains(t, "the export", export.body, "\uFEFFcode,", "sale,")
}
