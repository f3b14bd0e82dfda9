package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// longTarget returns a target of exactly size bytes, which differs for each i.
func longTarget(i, size int) string {
	start := fmt.Sprintf("https://shop.example/%d?q=", i)
	return start + strings.Repeat("a", size-len(start))
}

func TestTargetsReachTheVisitorIntact(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	const untouched = "HTTPS://Shop.Example:443/a/../b//c%2f?x=1&y=%7e+z#Top"
	for sent, want := range map[string]string{
		untouched:                      untouched,
		"  " + target + "\n":           target,
		"https://bücher.example/ñ b":   "https://xn--bcher-kva.example/%C3%B1%20b",
		longTarget(0, 32768):           longTarget(0, 32768),
		"https://shop.example/?a=1&b=": "https://shop.example/?a=1&b=",
	} {
		l := n.admin.create(object{"url": sent})
		equal(t, "the stored target", n.admin.getLink(l.Code).URL, want)
		n.visit(l.Code).expectRedirect(want)
	}
}

func TestBatchTakesAThousandLongTargetsAndNoMore(t *testing.T) {
	t.Parallel()
	size := 32768
	if raceDetector {
		// The race detector makes large bodies too slow. At this size the batch
		// still exceeds the body limit of other requests.
		size = 1500
	}
	n := startNode(t)
	links := make([]any, 1000)
	for i := range links {
		links[i] = object{"url": longTarget(i, size)}
	}
	codes := map[string]bool{}
	for i, result := range n.admin.batch(links...) {
		if result.Link == nil || result.Link.URL != longTarget(i, size) {
			t.Fatalf("result %d is not its link; the error is %v", i, result.Error)
		}
		codes[result.Link.Code] = true
		if i%333 == 0 {
			n.visit(result.Link.Code).expectRedirect(result.Link.URL)
		}
	}
	equal(t, "distinct codes", len(codes), 1000)
	n.admin.post("/api/links/batch", object{"links": make([]object, 1001)}).expectProblem(422, "links", "1000")
}

func TestDeletedCodeReturnsOnlyToItsOwnerOrAnAdmin(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	ana := n.newMember("ana")
	ben := n.newMember("ben")
	generated := ana.create(nil).Code
	ana.create(object{"alias": "Sale", "tags": []string{"old"}})
	n.visit("Sale").expect(302)
	ana.awaitClicks("Sale", 1)
	n.visit("Sale").expect(302) // This click is not yet stored when the link is deleted.

	for _, code := range []string{"Sale", generated} {
		ana.delete(linkPath(code)).expect(204)
		ana.delete(linkPath(code)).expectProblem(404)
		ana.get(linkPath(code)).expectProblem(404)
		ben.post("/api/links", object{"url": target, "alias": code}).expectProblem(409)
		n.visit(code).expect(404)
	}
	equal(t, "ana's links", ana.listCodes(""), nil)

	equal(t, "the new link's tags", ana.create(object{"alias": "sale"}).Tags, []string{})
	n.admin.create(object{"alias": generated, "url": "https://shop.example/new"})
	n.visit(generated).expectRedirect("https://shop.example/new")
	n.admin.awaitClicks(generated, 1)
	equal(t, "the new link's clicks", ana.getLink("sale").Clicks, 0)
	equal(t, "the new link's statistics", ana.stats("sale", "").Clicks, 0)
}

func TestAcknowledgedLinksSurviveKill(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--rate-limit", "off")
	creates := startRequestLoop(t, 16, func() (response, error) {
		return n.admin.try("POST", "/api/links", object{"url": target})
	})
	eventually(t, "links are created", func() bool { return creates.answered.Load() >= 100 })
	n.kill()
	responses := creates.wait()

	n.start()
	seen := map[string]bool{n.admin.create(nil).Code: true}
	for _, r := range responses {
		code := decode[link](r.expect(201)).Code
		if seen[code] {
			t.Errorf("the code %s was given twice", code)
		}
		seen[code] = true
		n.visit(code).expectRedirect(target)
	}
}

func TestShortURLIsOnLocalhostWithoutABaseURL(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	l := n.admin.create(nil)
	domain := strings.Replace(n.address, "127.0.0.1", "localhost", 1)
	equal(t, "the domain", l.Domain, domain)
	equal(t, "the short URL", l.ShortURL, "http://"+domain+"/"+l.Code)
}

func TestVisitFollowsOnlyAnAcceptedEditOfTheTarget(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.batch(object{"url": target, "alias": "sale"})
	n.visit("sale").expectRedirect(target)

	n.admin.edit("sale", object{})
	n.admin.patch(linkPath("sale"), object{"url": "nonsense"}).expectProblem(422, "url")
	n.visit("sale").expectRedirect(target)

	n.admin.edit("sale", object{"url": otherTarget})
	n.visit("sale").expectRedirect(otherTarget)
}
