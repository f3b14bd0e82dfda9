package e2e

import (
	"slices"
	"testing"
)

func TestRateLimitCountsAUsersLinksOverAllKeys(t *testing.T) {
	t.Parallel()
	n := start(t, "--rate-limit", "5/h")
	ana := n.member("ana")
	second := n.as(ana.newKey("ana", "create").Key)
	three := slices.Repeat([]any{object{"url": target}}, 3)

	ana.batch(three...)
	ana.post("/api/links/batch", object{"links": three}).isProblem(429, "5/h").asksToRetry()
	second.create(nil)
	code := ana.create(nil).Code
	for _, c := range []client{ana, second} {
		c.post("/api/links", object{"url": target}).isProblem(429, "5/h").asksToRetry()
	}

	equal(t, "ana's links", len(ana.codes("")), 5)
	ana.edit(code, object{"title": "Edits are free"})
	n.member("ben").create(nil)
}

func TestAnonymousCallersCreateOnlyPlainLinks(t *testing.T) {
	t.Parallel()
	n := start(t, "--anonymous")
	l := n.visitor().create(nil)
	n.visit(l.Code).leadsTo(target)

	n.visitor().post("/api/links", object{"url": target, "alias": "mine"}).isProblem(403)
	n.as("a-wrong-key").post("/api/links", object{"url": target}).isProblem(401)
	n.visitor().get("/api/links").isProblem(401)
	n.visitor().get(linkPath(l.Code)).isProblem(401)
	n.visitor().delete(linkPath(l.Code)).isProblem(401)
	n.member("ana").get(linkPath(l.Code)).isProblem(404)
	n.admin.delete(linkPath(l.Code)).is(204)
}

func TestAnonymousLimitIsPerAddress(t *testing.T) {
	t.Parallel()
	n := start(t, "--anonymous", "--anonymous-rate-limit", "2/h", "--trusted-proxies", "127.0.0.1")
	from := func(chain string) client { return n.visitor().with("X-Forwarded-For", chain) }
	from("203.0.113.7").batch(object{"url": target}, object{"url": target})
	from("192.0.2.1, 203.0.113.7").post("/api/links", object{"url": target}).isProblem(429).asksToRetry()
	from("203.0.113.8").create(nil)
	n.admin.with("X-Forwarded-For", "203.0.113.7").create(nil)
}
