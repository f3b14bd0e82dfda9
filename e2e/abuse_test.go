package e2e

import "testing"

func TestBlockStopsLinksInEveryFieldUntilItIsLifted(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.near.admin
	var stopped, spared []string
	for _, fields := range inEachTargetField("https://spam.example/x") {
		stopped = append(stopped, p.ana.create(fields).Code)
	}
	spellings := []string{
		"http://SPAM.Example", "https://a.b.spam.example./x", "https://spam.example:8443?x", "https://spam.example.:1#x",
		"https://ｓｐａｍ。example/", "https://%73pam.example/", `https:///spam.example\x`, "http://0xC0000201/", "http://[2001:DB8:0::1]:81/",
	}
	for _, url := range spellings {
		stopped = append(stopped, p.ana.create(object{"url": url}).Code)
	}
	for _, url := range []string{"https://notspam.example", "https://spam.example.org", "https://example/spam.example", "https://a.example?.spam.example"} {
		spared = append(spared, p.ana.create(object{"url": url}).Code)
	}
	expect := func(codes []string, status int) {
		t.Helper()
		for _, code := range codes {
			p.near.visit(code).is(status)
			p.far.awaitStatus(code, status)
		}
	}
	expect(stopped, 302)

	hosts := []string{"*.Spam.Example.", "192.0.2.1:8080", "[2001:db8::1]"}
	for _, host := range append(hosts, "https://spam.example/") {
		admin.post("/api/blocked-hosts", object{"host": host}).is(201)
	}
	equal(t, "the list", decode[page[struct{ Host string }]](admin.get("/api/blocked-hosts").is(200)).Items,
		[]struct{ Host string }{{"192.0.2.1"}, {"[2001:db8::1]"}, {"spam.example"}})
	expect(stopped, 404)
	expect(spared, 302)
	equal(t, "the status", p.ana.link(stopped[0]).Status, "blocked")
	for _, url := range spellings {
		for field, fields := range inEachTargetField(url) {
			p.far.as(p.ana.key).isRefused(spared[0], fields, field+":", "blocked")
		}
	}
	mended := stopped[len(stopped)-1]
	p.ana.edit(mended, object{"url": target})
	p.visit(mended).leadsTo(target)

	for _, host := range hosts {
		admin.delete("/api/blocked-hosts/" + host).is(204)
	}
	admin.delete("/api/blocked-hosts/spam.example").isProblem(404)
	expect(stopped, 302)
	for _, host := range []string{"", "spam.example/page", "sp*m.example"} {
		admin.post("/api/blocked-hosts", object{"host": host}).isProblem(422, "host")
	}
}

func TestBlockHoldsForADomainsURLs(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://sho.example")
	n.admin.patch("/api/domains/sho.example", object{"rootUrl": elsewhere, "notFoundUrl": elsewhere}).is(200)
	n.admin.post("/api/blocked-hosts", object{"host": "other.example"}).is(201)
	n.visit("").leadsTo("/-/")
	n.visit("unknown").is(404)
	for _, field := range []string{"rootUrl", "notFoundUrl"} {
		n.admin.post("/api/domains", object{"name": "go.example", field: elsewhere}).isProblem(422, field, "blocked")
	}
}

func TestSuspensionStopsAUsersKeysAndLinksUntilItEnds(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin, farAna := p.near.admin, p.far.as(p.ana.key)
	code, expired := farAna.create(nil).Code, p.ana.create(object{"expiredUrl": elsewhere}).Code
	p.ana.edit(expired, object{"expiresAt": inHours(-1)})
	p.far.visit(code).leadsTo(target)

	equal(t, "suspended", decode[object](admin.patch("/api/users/ana", object{"suspended": true}).is(200))["suspended"], true)
	farAna.get("/api/me").isProblem(403, "suspended")
	p.ana.post("/api/links", object{"url": target}).isProblem(403, "suspended")
	p.near.visit(code).is(404)
	p.near.visit(expired).is(404)
	p.far.awaitStatus(code, 404)
	p.far.visit(p.marker).leadsTo(target)
	admin.patch("/api/users/admin", object{"suspended": true}).isProblem(409, "last admin")

	admin.patch("/api/users/ana", object{"suspended": false}).is(200)
	farAna.get("/api/me").is(200)
	p.far.awaitStatus(code, 302)
}

func TestLockedLinkIsOutOfItsOwnersHands(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin, again := p.near.admin, object{"url": target, "alias": "offer"}
	code := p.ana.create(again).Code
	p.visit(code).leadsTo(target)
	p.ana.patch(linkPath(code), object{"locked": true}).isProblem(403, "admin")
	p.ana.post("/api/links", object{"url": target, "locked": true}).isProblem(403, "admin")

	l := admin.edit(code, object{"locked": true})
	equal(t, "disabled, and the status", []any{l.Disabled, l.Status}, []any{true, "disabled"})
	p.visit(code).is(404)
	equal(t, "locked", p.ana.field(code, "locked"), true)
	for _, fields := range []object{{"locked": false}, {"locked": nil}, {"disabled": false}, {"title": "Mine"}} {
		p.ana.patch(linkPath(code), fields).isProblem(403, "locked")
	}
	p.ana.delete(linkPath(code)).isProblem(403, "locked")
	p.ana.post("/api/links", object{"url": target, "alias": "offer", "reuse": true}).isProblem(409)
	admin.patch(linkPath(code), object{"disabled": false}).isProblem(422, "unlock")

	admin.edit(code, object{"locked": false})
	p.visit(code).leadsTo(target)
	p.ana.edit(code, object{"title": "Mine"})

	admin.edit(code, object{"locked": true})
	admin.delete(linkPath(code)).is(204)
	p.ana.post("/api/links", again).isProblem(409)
	admin.create(again)
}
