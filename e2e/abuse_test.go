package e2e

import "testing"

func TestBlockStopsLinksInEveryFieldUntilItIsLifted(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.writer.admin
	var blocked, unaffected []string
	for _, fields := range inEachTargetField("https://spam.example/x") {
		blocked = append(blocked, p.ana.create(fields).Code)
	}
	// Each of these is another way to write one of the hosts that are blocked below.
	spellings := []string{
		"http://SPAM.Example", "https://a.b.spam.example./x", "https://spam.example:8443?x",
		"https://spam.example.:1#x", "https://ｓｐａｍ。example/", "https://%73pam.example/",
		`https:///spam.example\x`, "http://0xC0000201/", "http://[2001:DB8:0::1]:81/",
	}
	for _, url := range spellings {
		blocked = append(blocked, p.ana.create(object{"url": url}).Code)
	}
	lookalikes := []string{
		"https://notspam.example", "https://spam.example.org", "https://example/spam.example",
		"https://a.example?.spam.example",
	}
	for _, url := range lookalikes {
		unaffected = append(unaffected, p.ana.create(object{"url": url}).Code)
	}
	expectOnBothNodes := func(codes []string, status int) {
		t.Helper()
		for _, code := range codes {
			p.writer.visit(code).expect(status)
			p.reader.awaitStatus(code, status)
		}
	}
	expectOnBothNodes(blocked, 302)

	hosts := []string{"*.Spam.Example.", "192.0.2.1:8080", "[2001:db8::1]"}
	for _, host := range append(hosts, "https://spam.example/") {
		admin.post("/api/blocked-hosts", object{"host": host}).expect(201)
	}
	type entry struct{ Host string }
	list := decode[listPage[entry]](admin.get("/api/blocked-hosts").expect(200)).Items
	equal(t, "the list", list, []entry{{"192.0.2.1"}, {"[2001:db8::1]"}, {"spam.example"}})
	expectOnBothNodes(blocked, 404)
	expectOnBothNodes(unaffected, 302)
	equal(t, "the status", p.ana.getLink(blocked[0]).Status, "blocked")
	for _, url := range spellings {
		for field, fields := range inEachTargetField(url) {
			p.reader.withKey(p.ana.key).expectInvalid(unaffected[0], fields, field+":", "blocked")
		}
	}
	retargeted := blocked[len(blocked)-1]
	p.ana.edit(retargeted, object{"url": target})
	p.syncAndVisit(retargeted).expectRedirect(target)

	for _, host := range hosts {
		admin.delete("/api/blocked-hosts/" + host).expect(204)
	}
	admin.delete("/api/blocked-hosts/spam.example").expectProblem(404)
	expectOnBothNodes(blocked, 302)
	for _, host := range []string{"", "spam.example/page", "sp*m.example"} {
		admin.post("/api/blocked-hosts", object{"host": host}).expectProblem(422, "host")
	}
}

func TestBlockAppliesToRootAndNotFoundURLs(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--base-url", "https://sho.example")
	n.admin.patch("/api/domains/sho.example", object{"rootUrl": otherTarget, "notFoundUrl": otherTarget}).expect(200)
	n.admin.post("/api/blocked-hosts", object{"host": "other.example"}).expect(201)
	n.visit("").expectRedirect("/-/")
	n.visit("unknown").expect(404)
	for _, field := range []string{"rootUrl", "notFoundUrl"} {
		n.admin.post("/api/domains", object{"name": "go.example", field: otherTarget}).
			expectProblem(422, field, "blocked")
	}
}

func TestSuspensionStopsAUsersKeysAndLinksUntilItEnds(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.writer.admin
	anaOnReader := p.reader.withKey(p.ana.key)
	code := anaOnReader.create(nil).Code
	expired := p.ana.create(object{"expiredUrl": otherTarget}).Code
	p.ana.edit(expired, object{"expiresAt": hoursFromNow(-1)})
	p.reader.visit(code).expectRedirect(target)

	suspended := decode[object](admin.patch("/api/users/ana", object{"suspended": true}).expect(200))
	equal(t, "suspended", suspended["suspended"], true)
	anaOnReader.get("/api/me").expectProblem(403, "suspended")
	p.ana.post("/api/links", object{"url": target}).expectProblem(403, "suspended")
	p.writer.visit(code).expect(404)
	p.writer.visit(expired).expect(404)
	p.reader.awaitStatus(code, 404)
	p.reader.visit(p.syncCode).expectRedirect(target)
	admin.patch("/api/users/admin", object{"suspended": true}).expectProblem(409, "last admin")

	admin.patch("/api/users/ana", object{"suspended": false}).expect(200)
	anaOnReader.get("/api/me").expect(200)
	p.reader.awaitStatus(code, 302)
}

func TestOwnerCannotChangeALockedLink(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	admin := p.writer.admin
	offer := object{"url": target, "alias": "offer"}
	code := p.ana.create(offer).Code
	p.syncAndVisit(code).expectRedirect(target)
	p.ana.patch(linkPath(code), object{"locked": true}).expectProblem(403, "admin")
	p.ana.post("/api/links", object{"url": target, "locked": true}).expectProblem(403, "admin")

	l := admin.edit(code, object{"locked": true})
	equal(t, "disabled, and the status", []any{l.Disabled, l.Status}, []any{true, "disabled"})
	p.syncAndVisit(code).expect(404)
	equal(t, "locked", p.ana.linkField(code, "locked"), true)
	for _, fields := range []object{{"locked": false}, {"locked": nil}, {"disabled": false}, {"title": "Mine"}} {
		p.ana.patch(linkPath(code), fields).expectProblem(403, "locked")
	}
	p.ana.delete(linkPath(code)).expectProblem(403, "locked")
	p.ana.post("/api/links", object{"url": target, "alias": "offer", "reuse": true}).expectProblem(409)
	admin.patch(linkPath(code), object{"disabled": false}).expectProblem(422, "unlock")

	admin.edit(code, object{"locked": false})
	p.syncAndVisit(code).expectRedirect(target)
	p.ana.edit(code, object{"title": "Mine"})

	admin.edit(code, object{"locked": true})
	admin.delete(linkPath(code)).expect(204)
	p.ana.post("/api/links", offer).expectProblem(409)
	admin.create(offer)
}
