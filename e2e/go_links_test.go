package e2e

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAssociationFilesAndRedirectsAreServedAndSurviveAnExport(t *testing.T) {
	t.Parallel()
	const (
		applePath   = "/.well-known/apple-app-site-association"
		androidPath = "/.well-known/assetlinks.json"
		android     = `[{"relation":["delegate_permission/common.handle_all_urls"],"target":{"namespace":"web"}}]`
	)
	apple := `{"webcredentials":{},"applinks":{"details":[{"appID":"` + strings.Repeat("A", 130_000) + `"}]}}`
	n := startNode(t)
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, []byte(apple), 0o600))
	n.cli("domains", "add", "go.example", "--apple-app-site-association", file, "--suggest",
		"--not-found-url", "https://a.example/{ORIGINAL_PATH}", "--unknown-path-url", "none").expectSuccess()
	defaultDomain := "/api/domains/" + decode[listPage[domain]](n.admin.get("/api/domains")).Items[0].Name
	n.admin.patch(defaultDomain, object{"assetLinks": json.RawMessage(android)}).expect(200)
	n.admin.patch(defaultDomain, object{"unknownPathUrl": "https://b.example/?p={ORIGINAL_PATH}"}).expect(200)
	n.admin.patch(defaultDomain, object{"assetLinks": object{}}).expectProblem(422, "assetLinks", "array")
	n.admin.patch(defaultDomain, object{"rootUrl": "https://{DOMAIN}/"}).expectProblem(422, "rootUrl", "host")

	imported := startNode(t)
	must(t, os.WriteFile(file, []byte(n.admin.get("/api/export").expect(200).body), 0o600))
	imported.cli("import", file).expectSuccess()
	equal(t, "suggest", decode[object](imported.admin.get("/api/domains/go.example"))["suggest"], any(true))
	for _, n := range []*node{n, imported} {
		served := n.visitorAt("www.go.example").get(applePath).expect(200)
		equal(t, "the type", served.header.Get("Content-Type"), "application/json")
		equal(t, "whether the file for iOS is intact", served.body == apple, true)
		equal(t, "the file for Android", n.visitor().get(androidPath).expect(200).body, android)
		n.visitorAt("go.example").get(androidPath).expect(404)
		n.visitor().get(applePath).expect(404)

		n.visitorAt("go.example").get("/a").expectRedirect("https://a.example/a")
		n.visitorAt("go.example").get("/a/b").expect(404)
		n.visit("a").expect(404)
		n.visitor().get("/a/b").expectRedirect("https://b.example/?p=%2Fa%2Fb")
	}

	n.admin.patch(defaultDomain, object{"assetLinks": nil}).expect(200)
	n.visitor().get(androidPath).expect(404)
	browser := n.setUpAdmin()
	browser.open("/-/audit").expectText("File for Android", "delegate_permission")
	browser.open("/-/domains/go.example").submit("Save", formInput{"assetLinks": "{"}).expect(422).
		expectText("not valid JSON").submit("Save", formInput{"assetLinks": android}).expectPath("/-/domains")
	n.visitorAt("go.example").get(androidPath).expect(200)
	n.visitorAt("go.example").get(applePath).expect(200)
}

func TestOnlyASignedInPersonGetsSuggestions(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--auth-header", "Remote-User", "--trusted-proxies", "127.0.0.1")
	admin := n.setUpAdmin()
	n.admin.create(object{"alias": "wiki"})
	today := n.visit("wkii").expect(404).body
	isToday := func(r response) bool { return r.expect(404).body == today }
	equal(t, "before suggest is on", isToday(admin.request("GET", "/wkii", nil)), true)
	name := decode[listPage[domain]](n.admin.get("/api/domains")).Items[0].Name
	n.admin.patch("/api/domains/"+name, object{"suggest": true}).expect(200)

	admin.open("/wkii").expect(404).expectText("wiki").follow("Create this link").
		submit("Shorten", formInput{"url": target})
	n.visit("wkii").expectRedirect(target)
	suggested := admin.request("GET", "/wik", nil)
	equal(t, "Cache-Control", suggested.header.Get("Cache-Control"), "no-store")
	equal(t, "for a visitor", isToday(n.visit("wik")), true)
	forged := n.visitor().with("Cookie", "atajo_ticket="+strings.Repeat("A", 86))
	equal(t, "with a forged ticket", isToday(forged.get("/wik")), true)

	// A proxy may authenticate every path, or only the dashboard.
	ana := n.newBrowser().with("Remote-User", "ana")
	equal(t, "the links that Ana is offered", ana.open("/wik").expect(404).texts("a"), []string{"Create this link"})
	ana.open("/-/").submit("Shorten", formInput{"url": target, "alias": "wik-ana"})
	withoutHeader := n.newBrowser()
	withoutHeader.jar = ana.jar
	location := withoutHeader.request("GET", "/wik", nil).expect(302).header.Get("Location")
	equal(t, "the links under /-/", ana.open(location).expect(404).texts("a"), []string{"wik-ana", "Create this link"})
	equal(t, "there without the header", isToday(withoutHeader.request("GET", location, nil)), true)

	ticket := n.visitor()
	for _, cookie := range admin.jar.Cookies(&url.URL{Scheme: "http", Host: n.address, Path: "/wik"}) {
		ticket = ticket.with("Cookie", cookie.String()+"; atajo_sign_in="+cookie.Value)
	}
	equal(t, "with a copy of the ticket", isToday(ticket.get("/wik")), false)
	ticket.get("/-/").expect(303)
	admin.open("/-/").submit("Sign out", nil)
	equal(t, "with that copy after signing out", isToday(ticket.get("/wik")), true)
}

func TestMissedCodesSurviveARestartAndCanBeCreated(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "old"})
	n.admin.delete("/api/links/old").expect(204)
	n.admin.create(object{"alias": "off"})
	n.admin.edit("off", object{"disabled": true})
	for _, path := range []string{"/jobs", "/Jobs?token=x", "/%3Cb%3E%1Bx", "/old", "/off"} {
		n.visitor().get(path).expect(404)
	}
	n.restart()
	n.visit("jobs").expect(404)
	type miss struct {
		Code   string
		Visits int
	}
	listed := func() []miss { return decode[listPage[miss]](n.admin.get("/api/misses").expect(200)).Items }
	eventually(t, "the last visit is counted", func() bool { return listed()[0].Visits == 3 })
	equal(t, "the misses", listed(), []miss{{"jobs", 3}, {"<b>%1Bx", 1}, {"old", 1}})
	equal(t, "the command lists them", strings.Contains(n.cli("misses").expectSuccess(), "jobs"), true)

	n.setUpAdmin().open("/-/misses").expectText("<b>%1Bx", "deleted link").row("jobs").follow("Create").
		submit("Shorten", formInput{"url": target})
	equal(t, "the misses after a create", listed(), []miss{{"<b>%1Bx", 1}, {"old", 1}})
}

func TestBrowserGetsSuggestionsOnTheDefaultDomainAndOnAnother(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	base := decode[listPage[domain]](n.admin.get("/api/domains")).Items[0].Name
	other := n.address // The default domain is localhost.
	n.admin.patch("/api/domains/"+base, object{"suggest": true}).expect(200)
	n.admin.post("/api/domains", object{"name": other, "suggest": true}).expect(201)
	n.admin.create(object{"alias": "wiki"})
	n.admin.create(object{"alias": "docs", "domain": other})

	tab := openTab(t, "UTC")
	tab.allowFailedRequests()
	tab.setUpAdmin(n)
	tab.open("http://" + base + "/wkii")
	tab.awaitText("li a", "wiki")

	tab.open("http://" + other + "/dosc")
	tab.awaitText("main p", "Check the address")
	tab.open("http://" + base + "/-/")
	tab.navigateBy(click(`a[href$="/-/suggest"]`))
	tab.navigateBy(clickOn("Turn them on"))
	tab.open("http://" + other + "/dosc")
	equal(t, "the suggestion", tab.eval(`document.querySelector("li a").href`), "http://"+other+"/docs")
	tab.navigateBy(clickOn("Create this link"))
	equal(t, "the form", tab.eval(`domain.value + "/" + alias.value`), other+"/dosc")
}
