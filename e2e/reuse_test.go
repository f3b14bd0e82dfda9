package e2e

import (
	"maps"
	"testing"
)

func TestConcurrentReuseGivesOneLink(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	for _, url := range []string{target, elsewhere, third} {
		replies := atOnce(t, 40, func(i int) (reply, error) {
			return p.node(i).as(p.ana.key).try("POST", "/api/links", object{"url": url, "reuse": true})
		})
		equal(t, "the statuses", countStatuses(replies), map[int]int{201: 1, 200: 39})
		for _, r := range replies {
			equal(t, "the code", decode[link](r).Code, decode[link](replies[0]).Code)
		}
	}
	equal(t, "ana's links", len(p.ana.codes("")), 3)

	results := p.ana.batch(object{"url": target + "/new"}, object{"url": target + "/new", "reuse": true})
	equal(t, "the code reused within a batch", results[1].Link.Code, results[0].Link.Code)
}

func TestReuseTakesOnlyAPlainLinkForAPlainRequest(t *testing.T) {
	t.Parallel()
	n := start(t, withCountries()...)
	ana := n.member("ana")
	n.admin.post("/api/domains", object{"name": "go.example"}).is(201)
	reuse := func(c client, url string, more object) reply {
		body := object{"url": url, "reuse": true}
		maps.Copy(body, more)
		return c.post("/api/links", body)
	}
	for name, value := range (object{
		"expiresAt": inHours(1), "startsAt": inHours(-1), "maxClicks": 5, "password": "secret", "private": true, "disabled": true,
		"forwardQuery": true, "expiredUrl": third, "rules": []object{rule("country", "DE", third)}, "split": []object{side(third, 1)},
		"domain": "go.example",
	}) {
		url := target + "/" + name
		ana.create(object{"url": url, name: value})
		reuse(ana, url, nil).is(201)
		if name != "domain" {
			reuse(ana, url, object{name: value}).is(201)
		}
	}

	code := ana.create(object{"title": "First"}).Code
	reuse(n.admin, target, nil).is(201)
	reuse(ana, target, object{"alias": "named"}).is(201)
	equal(t, "the reused alias", decode[link](reuse(ana, target, object{"alias": "NAMED"}).is(200)).Code, "named")
	reuse(ana, elsewhere, object{"alias": "named"}).isProblem(409)
	equal(t, "the reused link", decode[link](reuse(ana, target, object{"title": "Second"}).is(200)), ana.link(code))
	equal(t, "its title", ana.link(code).Title, "First")

	ana.edit(code, object{"url": elsewhere, "maxClicks": 1})
	ana.edit(code, object{"maxClicks": nil})
	equal(t, "the link that is plain again", decode[link](reuse(ana, elsewhere, nil).is(200)).Code, code)
	ana.delete(linkPath(code)).is(204)
	reuse(ana, elsewhere, nil).is(201)
}

func TestCreateKeyReadsNothingThroughReuse(t *testing.T) {
	t.Parallel()
	n := start(t)
	l := n.admin.create(object{"title": "Hidden title", "tags": []string{"hidden-tag"}})
	n.visit(l.Code).is(302)
	n.admin.awaitClicks(l.Code, 1)

	creator, request := n.as(n.admin.newKey("admin", "create").Key), object{"url": target, "reuse": true}
	for _, r := range []reply{
		creator.post("/api/links", request).is(200),
		creator.post("/api/links/batch", object{"links": []object{request}}).is(200),
		creator.post(shortURLs, object{"longUrl": target, "findIfExists": true}).is(200),
	} {
		contains(t, r.request, r.body, l.Code)
		equal(t, r.request+": what it tells", firstGroup(`((?i)hidden|"(?:clicks|total|bots)":1)`, r.body), "")
	}
	equal(t, "the title for a key that may read", decode[link](n.admin.post("/api/links", request)).Title, "Hidden title")
}
