package e2e

import (
	"slices"
	"strings"
	"testing"
)

func TestOneTimeLinkWithConfirmSurvivesScannersAndLetsOnePersonThrough(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"maxClicks": 1, "confirm": true}).Code
	path := "/" + code
	for _, agent := range []string{windowsChrome, slackPreview} {
		scanner := p.reader.visitor().with("User-Agent", agent)
		page := scanner.get(path).expect(200)
		contains(t, "the page", page.body, `<form method="post">`, "<button")
		equal(t, "Cache-Control", page.header.Get("Cache-Control"), "no-store")
		scanner.do("HEAD", path, nil).expect(200)
	}
	crawler := p.reader.visitor().with("Content-Type", formContentType).with("User-Agent", slackPreview)
	contains(t, "the crawler's page", crawler.post(path, filledForm(p.reader.visit(code), "")).expect(200).body,
		"Open this link in a browser")
	equal(t, "Allow", p.reader.visitor().do("PUT", path, nil).expect(405).header.Get("Allow"), "GET, HEAD, POST")
	p.ana.expectFields(code, object{"clicksLeft": 1.0})

	// Each person double-clicks, and the two clicks reach different nodes.
	const people = 4
	var forms []string
	for range people {
		forms = append(forms, filledForm(p.writer.visit(code), ""))
	}
	responses := concurrently(t, 2*people, func(i int) (response, error) {
		return p.alternate(i).formClient().try("POST", path, forms[i/2])
	})
	equal(t, "the statuses", countStatuses(responses), map[int]int{303: 2, 404: 2*people - 2})
	p.sync()
	var late []response
	for _, form := range forms {
		late = append(late, p.reader.formClient().post(path, form))
	}
	equal(t, "the statuses of late second clicks", countStatuses(late), map[int]int{303: 1, 404: people - 1})
	p.ana.awaitClicks(code, 1)

	equal(t, "a used-up link has a button", strings.Contains(p.reader.visit(code).expect(404).body, "<button"), false)
	p.ana.edit(code, object{"expiredUrl": otherTarget})
	p.syncAndVisit(code).expectRedirect(otherTarget)
	p.reader.visitor().post(path, nil).expectSeeOther(otherTarget)
}

func TestConfirmCombinesWithTheOtherOptions(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	for _, c := range []struct {
		options object
		want    string
	}{
		{object{}, target},
		{object{"forwardQuery": true, "utm": object{"term": "t"}}, target + "?utm_term=t&a=1"},
		{object{"split": []object{variant(otherTarget, 1)}}, otherTarget},
		{object{"rules": []object{rule("system", "Linux", otherTarget)}}, otherTarget},
		{object{"password": "secret"}, target},
	} {
		c.options["confirm"] = true
		code := n.admin.create(c.options).Code
		path := "/" + code + "?a=1"
		form := filledForm(n.visitor().with("Referer", "https://news.example/").get(path).expect(200), "secret")
		if c.options["password"] != nil {
			n.formClient().post(path, "").expect(403)
		}
		for range 2 {
			n.formClient().post(path, form).expectSeeOther(c.want)
		}
		n.admin.awaitClicks(code, 1)
		equal(t, "the referrers", n.admin.fullStats(code).Referrers, []namedCount{{"news.example", 1}})
	}

	code := n.admin.create(object{"confirm": true, "maxClicks": 2}).Code
	n.rawRequest("POST /"+code, "User-Agent: curl/8.5.0").expectSeeOther(target)
	form := filledForm(n.visit(code), "")
	n.admin.edit(code, object{"expiresAt": hoursFromNow(-1)})
	n.visit(code).expect(404)
	n.formClient().post("/"+code, form).expect(404)
	n.admin.edit(code, object{"expiresAt": nil, "confirm": false})
	n.formClient().post("/"+code, form).expectSeeOther(target)

	n.admin.expectFields(n.admin.create(object{"maxClicks": 1}).Code, object{"confirm": false})
}

func TestOnlyAPostRevealsTheTargetOfALinkWithConfirm(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--not-found-limit", "off")
	n.admin.create(object{"alias": "gated", "url": "https://" + hiddenHost + ".example", "confirm": true})
	leaks := probePublicRoutes(n, "gated")
	isNoPost := func(request string) bool { return !strings.HasPrefix(request, "POST") }
	if len(leaks) == 0 || slices.ContainsFunc(leaks, isNoPost) {
		t.Errorf("the target was shown to %q", leaks)
	}
	n.admin.awaitClicks("gated", len(leaks))
}
