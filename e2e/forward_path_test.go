package e2e

import "testing"

func TestAddedPathReachesTheTargetButCannotLeaveIt(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "Café", "url": target + "/?a=1#top", "forwardPath": true})
	n.admin.create(object{"alias": "find", "url": target + "/{path}/x?q={path}", "forwardPath": true})
	for path, want := range map[string]string{
		"/CAF%C3%89/a/b":          "/a/b?a=1#top",
		"/caf%C3%A9%2Fa%2fb%7E/":  "/a%2fb%7E/?a=1#top",
		"/café///@evil.example":   "/@evil.example?a=1#top",
		"/café/Go_(game)?dropped": "/Go_(game)?a=1#top",
		"/café/C++":               "/C++?a=1#top",
		"/café/A%2B":              "/A%2B?a=1#top",
		"/café/a%0D%0AX:%201":     "/a%0D%0AX:%201?a=1#top",
		"/café/).":                "/?a=1#top",
		"/café/-":                 "/-?a=1#top",
		"/find/a&b=c":             "/a&b=c/x?q=a%26b%3Dc",
		"/find":                   "//x?q=",
	} {
		n.rawRequest("GET " + path).expectRedirect(target + want)
		// The fast path leaves a request that may have a body to net/http.
		n.rawRequest("GET "+path, "Content-Length: 0").expectRedirect(target + want)
	}
	for _, added := range []string{"../x", "%2e%2e/x", `..\x`, "..%2fx", "..;/x", "a/../../x+", "%2Fevil.example"} {
		n.rawRequest("GET /find/" + added).expect(404)
	}
}

func TestForwardPathCombinesWithTheOtherOptions(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	create := func(options object) string {
		options["forwardPath"] = true
		return n.admin.create(options).Code
	}

	tagged := create(object{"forwardQuery": true, "utm": object{"term": "t"}})
	n.visitor().do("HEAD", "/"+tagged+"/a?b=1", nil).expectRedirect(target + "/a?utm_term=t&b=1")
	preview := n.visit(tagged + "/a+?b=1").expect(200).body
	contains(t, "the preview", preview, target+"/a?utm_term=t&amp;b=1", `href="/`+tagged+`/a?b=1"`)

	ruled := create(object{"rules": []object{rule("language", "de", otherTarget+"#{path}")}})
	n.visitor().with("Accept-Language", "de").get("/" + ruled + "/a").expectRedirect(otherTarget + "#a")

	once := create(object{"confirm": true, "maxClicks": 1, "expiredUrl": otherTarget})
	n.visit(once + "/a").expect(200)
	n.rawRequest("POST /"+once+"/../a", "User-Agent: curl/8.0").expect(404) // It uses no click.
	n.visitor().post("/"+once+"/a", nil).expectSeeOther(target + "/a")
	n.visit(once + "/a").expectRedirect(otherTarget)

	locked := create(object{"password": "secret"})
	n.visitor().unlock(locked+"/a", "wrong").expect(403)
	n.visitor().unlock(locked+"/a", "secret").expectSeeOther(target + "/a")

	split := create(object{"split": []object{variant(otherTarget, 1)}})
	n.visitor().with("User-Agent", windowsChrome).get("/" + split + "/a").expectRedirect(otherTarget + "/a")
	n.admin.awaitClicks(split, 1)
	stats := decode[struct{ Targets []namedCount }](n.admin.get(linkPath(split) + "/stats").expect(200))
	equal(t, "the recorded targets", stats.Targets, []namedCount{{Name: otherTarget, Clicks: 1}})
}

func TestDeletedLinkGivesWayOnlyToItsOwnersForwardingLink(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	p.ana.create(object{"alias": "docs", "forwardPath": true})
	p.syncAndVisit("docs/own").expectRedirect(target + "/own")

	p.ana.create(object{"alias": "docs/own", "url": otherTarget})
	p.writer.admin.create(object{"alias": "docs/other", "url": otherTarget})
	p.syncAndVisit("docs/own").expectRedirect(otherTarget)

	p.ana.delete(linkPath("docs/own")).expect(204)
	p.writer.admin.delete(linkPath("docs/other")).expect(204)
	for range 2 { // The second visits find the deleted links in the cache.
		p.syncAndVisit("docs/own").expectRedirect(target + "/own")
		p.reader.visit("docs/other").expect(404)
		p.reader.visit("docs/own/below").expectRedirect(target + "/own/below")
		p.reader.visit("docs/other/below").expect(404)
	}
	p.ana.edit("docs", object{"forwardPath": false})
	p.syncAndVisit("docs/a").expect(404)
}
