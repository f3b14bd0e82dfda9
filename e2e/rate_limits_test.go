package e2e

import (
	"slices"
	"testing"
)

func TestRateLimitCountsAUsersLinksOverAllKeys(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--rate-limit", "5/h")
	ana := n.newMember("ana")
	second := n.withKey(ana.newKey("ana", "create").Key)
	three := slices.Repeat([]any{object{"url": target}}, 3)

	ana.batch(three...)
	ana.post("/api/links/batch", object{"links": three}).expectProblem(429, "5/h").expectRetryAfter()
	second.create(nil)
	code := ana.create(nil).Code
	for _, c := range []client{ana, second} {
		c.post("/api/links", object{"url": target}).expectProblem(429, "5/h").expectRetryAfter()
	}

	equal(t, "ana's links", len(ana.listCodes("")), 5)
	ana.edit(code, object{"title": "Edits are free"})
	n.newMember("ben").create(nil)
}

func TestAnonymousClientsCreateOnlyPlainLinks(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous")
	l := n.visitor().create(nil)
	n.visit(l.Code).expectRedirect(target)

	n.visitor().post("/api/links", object{"url": target, "alias": "mine"}).expectProblem(403)
	n.withKey("a-wrong-key").post("/api/links", object{"url": target}).expectProblem(401)
	n.visitor().get("/api/links").expectProblem(401)
	n.visitor().get(linkPath(l.Code)).expectProblem(401)
	n.visitor().delete(linkPath(l.Code)).expectProblem(401)
	n.newMember("ana").get(linkPath(l.Code)).expectProblem(404)
	n.admin.delete(linkPath(l.Code)).expect(204)
}

func TestAnonymousLimitIsPerAddress(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--anonymous-rate-limit", "2/h", "--trusted-proxies", "127.0.0.1")
	n.visitorFrom("203.0.113.7").batch(object{"url": target}, object{"url": target})
	n.visitorFrom("192.0.2.1, 203.0.113.7").post("/api/links", object{"url": target}).expectProblem(429).
		expectRetryAfter()
	n.visitorFrom("203.0.113.8").create(nil)
	n.admin.with("X-Forwarded-For", "203.0.113.7").create(nil)
}
