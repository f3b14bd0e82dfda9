package e2e

import (
	"strings"

	"atajo/internal/storage/sqldb"
)

// expectSampleOwnersIntact checks that each user of a sample has their links and keys, and created those links.
func expectSampleOwnersIntact(n *node, answers map[string]any) {
	itemsWith := func(path, field, name string) (items []any) {
		for _, item := range itemsOf(answers[path]) {
			if item[field] == name {
				items = append(items, item)
			}
		}
		return items
	}
	for _, user := range []string{"admin", "ben"} {
		links := itemsWith("/api/links", "owner", user)
		for _, item := range links {
			l := item.(object)
			l["version"] = 1.0
			l["createdBy"] = user
			l["updatedAt"] = l["createdAt"]
		}
		for path, items := range map[string][]any{
			"/api/links?owner=" + user: links,
			"/api/keys?user=" + user:   itemsWith("/api/keys", "user", user),
		} {
			expectJSONSubset(n.t, path, object{"items": items}, decode[any](n.admin.get(path).expect(200)))
		}
	}
	// All clicks of a sample are on the admin's links.
	for path, want := range answers {
		if strings.HasPrefix(path, "/api/stats?") {
			expectJSONSubset(n.t, path, want, decode[any](n.admin.get(path+"&owner=admin").expect(200)))
			equal(n.t, "Ben's clicks", decode[statistics](n.admin.get(path+"&owner=ben").expect(200)).Clicks, 0)
		}
	}
}

// expectSampleLinkMovesToATeam edits a link of a sample and moves it, and expects its statistics to go along.
func expectSampleLinkMovesToATeam(n *node, answers map[string]any) {
	viewer := n.newMember("vic")
	n.admin.post("/api/teams", object{"name": "print"}).expect(201)
	n.admin.do("PUT", "/api/teams/print/members/vic", object{"role": "viewer"}).expect(200)
	n.admin.edit("ruled", object{"title": "Edited"})
	n.admin.edit("ruled", object{"owner": "print"})
	viewer.expectFields("ruled", object{"title": "Edited", "owner": "print", "createdBy": "admin", "version": 3.0})
	history := decode[struct{ Items []any }](viewer.get("/api/links/ruled/history").expect(200))
	equal(n.t, "the versions", len(history.Items), 3)

	for path, want := range answers {
		days, isOfLink := strings.CutPrefix(path, "/api/links/ruled/stats")
		if !isOfLink {
			continue
		}
		expectJSONSubset(n.t, path, want, decode[any](viewer.get(path).expect(200)))
		eventually(n.t, "the team has the link's clicks", func() bool {
			team := decode[object](viewer.get("/api/stats" + days + "&owner=print").expect(200))
			return team["clicks"] == want.(object)["clicks"]
		})
	}
}

// expectSampleRedirects visits the links that createFirstFormatData created.
func expectSampleRedirects(n *node) {
	n.visit("CAFÉ/🎉").expectRedirect(target)
	n.visitorAt("go.example").get("/abroad").expectRedirect(target)
	n.visitor().with("Accept-Language", "de").get("/ruled").expectRedirect(otherTarget)
	n.visitor().unlock("secret?a=1", "secret").expectSeeOther(target + "?a=1")
	n.visit("limited").expectRedirect(target)
	n.visit("limited").expectRedirect(otherTarget)
	for _, code := range []string{"blocked", "locked", "suspended", "deleted"} {
		n.visit(code).expect(404)
	}
}

// expectSecondFormatRedirects visits the links that createSecondFormatData created.
func expectSecondFormatRedirects(n *node) {
	n.visit("moved").expectRedirect(thirdTarget)
	tagged := n.visit("tagged").expect(302).header.Get("Location")
	contains(n.t, "the target with UTM values", tagged, target+"?", "utm_source=news", "utm_campaign=a%C3%B1o")
	contains(n.t, "the page to confirm on", n.visit("confirmed").expect(200).body, "<button")
	equal(n.t, "the forwarded path", n.visit("docs/a").expect(308).header.Get("Location"), target+"/a")
	n.visit("phishing").expect(404)
	n.visit("listed").expect(404)

	abroad := n.visitorAt("go.example")
	abroad.get("/").expectRedirect(target)
	abroad.get("/a/b").expectRedirect(otherTarget)
	served := abroad.get("/.well-known/apple-app-site-association").expect(200)
	contains(n.t, "the file for iOS", served.body, "applinks")
}

// expectSampleCertificate expects what storeSampleCertificate stored.
func expectSampleCertificate(s storage) {
	var pair sqldb.KeyPair
	row := s.openDB().QueryRow(`SELECT chain, private_key FROM certificates WHERE name = 'go.example'`)
	must(s.t, row.Scan(&pair.Chain, &pair.PrivateKey))
	equal(s.t, "the certificate", pair, sampleKeyPair())
}

// expectSampleWorks visits a sample's links, signs in, reuses links and creates one.
func expectSampleWorks(n *node) {
	expectSampleRedirects(n)
	n.newBrowser().signIn("admin", userPassword).expectPath("/-/")
	reused := decode[link](n.admin.post("/api/links", object{"url": target, "reuse": true}).expect(200))
	equal(n.t, "the reused link", reused.Code, "Café/🎉")
	links := len(n.admin.listCodes(""))
	n.admin.shlinkCreate(object{"findIfExists": true, "validUntil": "2999-01-01T00:00:00Z"})
	equal(n.t, "the links after findIfExists matched one with an expiry", len(n.admin.listCodes("")), links)
	n.visit(n.admin.create(nil).Code).expectRedirect(target)
}

// expectSampleWithoutLogSaysSo checks the sample of the first format, which is from before the click log. It has no
// single clicks, and queries that need those must say so.
func expectSampleWithoutLogSaysSo(n *node) {
	const days = "from=2026-12-24&to=2026-12-29" // The sample was taken within these.
	equal(n.t, "the single clicks", len(n.admin.exportClicks(days)), 0)
	n.admin.expectNoteOnUnloggedClicks(days)
}

// setDefault gives a decoded object a field, unless it has it.
func setDefault(o object, name string, value any) {
	if _, ok := o[name]; !ok {
		o[name] = value
	}
}
