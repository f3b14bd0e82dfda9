package e2e

import (
	"maps"
	"testing"
)

func TestConcurrentReuseGivesOneLink(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	for _, url := range []string{target, otherTarget, thirdTarget} {
		responses := concurrently(t, 40, func(i int) (response, error) {
			return p.alternate(i).withKey(p.ana.key).try("POST", "/api/links", object{"url": url, "reuse": true})
		})
		equal(t, "the statuses", countStatuses(responses), map[int]int{201: 1, 200: 39})
		for _, r := range responses {
			equal(t, "the code", decode[link](r).Code, decode[link](responses[0]).Code)
		}
	}
	equal(t, "ana's links", len(p.ana.listCodes("")), 3)

	results := p.ana.batch(object{"url": target + "/new"}, object{"url": target + "/new", "reuse": true})
	equal(t, "the code reused within a batch", results[1].Link.Code, results[0].Link.Code)
}

func TestReuseTakesOnlyAPlainLinkForAPlainRequest(t *testing.T) {
	t.Parallel()
	n := startNode(t, countryFlags()...)
	ana := n.newMember("ana")
	n.admin.post("/api/domains", object{"name": "go.example"}).expect(201)
	reuse := func(c client, url string, more object) response {
		body := object{"url": url, "reuse": true}
		maps.Copy(body, more)
		return c.post("/api/links", body)
	}
	for name, value := range (object{
		"expiresAt":    hoursFromNow(1),
		"startsAt":     hoursFromNow(-1),
		"maxClicks":    5,
		"password":     "secret",
		"private":      true,
		"disabled":     true,
		"forwardQuery": true,
		"expiredUrl":   thirdTarget,
		"rules":        []object{rule("country", "DE", thirdTarget)},
		"split":        []object{variant(thirdTarget, 1)},
		"domain":       "go.example",
	}) {
		url := target + "/" + name
		ana.create(object{"url": url, name: value})
		reuse(ana, url, nil).expect(201)
		if name != "domain" {
			reuse(ana, url, object{name: value}).expect(201)
		}
	}

	code := ana.create(object{"title": "First"}).Code
	reuse(n.admin, target, nil).expect(201)
	reuse(ana, target, object{"alias": "named"}).expect(201)
	equal(t, "the reused alias", decode[link](reuse(ana, target, object{"alias": "NAMED"}).expect(200)).Code, "named")
	reuse(ana, otherTarget, object{"alias": "named"}).expectProblem(409)
	equal(t, "the reused link", decode[link](reuse(ana, target, object{"title": "Second"}).expect(200)),
		ana.getLink(code))
	equal(t, "its title", ana.getLink(code).Title, "First")

	ana.edit(code, object{"url": otherTarget, "maxClicks": 1})
	ana.edit(code, object{"maxClicks": nil})
	equal(t, "the link that is plain again", decode[link](reuse(ana, otherTarget, nil).expect(200)).Code, code)
	ana.delete(linkPath(code)).expect(204)
	reuse(ana, otherTarget, nil).expect(201)
}

func TestCreateKeyReadsNothingThroughReuse(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	l := n.admin.create(object{"title": "Hidden title", "tags": []string{"hidden-tag"}})
	n.visit(l.Code).expect(302)
	n.admin.awaitClicks(l.Code, 1)

	creator := n.withKey(n.admin.newKey("admin", "create").Key)
	request := object{"url": target, "reuse": true}
	for _, r := range []response{
		creator.post("/api/links", request).expect(200),
		creator.post("/api/links/batch", object{"links": []object{request}}).expect(200),
		creator.post(shortURLs, object{"longUrl": target, "findIfExists": true}).expect(200),
	} {
		contains(t, r.request, r.body, l.Code)
		equal(t, r.request+": what it reveals", firstGroup(`((?i)hidden|"(?:clicks|total|bots)":1)`, r.body), "")
	}
	equal(t, "the title for a key that may read",
		decode[link](n.admin.post("/api/links", request)).Title, "Hidden title")
}
