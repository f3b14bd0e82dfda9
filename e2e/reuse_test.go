package e2e

import (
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
