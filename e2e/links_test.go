package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

// longTarget returns a target of exactly size bytes, which differs for each i.
func longTarget(i, size int) string {
	start := fmt.Sprintf("https://shop.example/%d?q=", i)
	return start + strings.Repeat("a", size-len(start))
}

func TestCreatedLinkHasTheDocumentedShape(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	before := time.Now().Truncate(time.Second)
	created := n.admin.post("/api/links", object{"url": target, "alias": nil}).expect(201)
	contains(t, "the response",
		created.body, `"tags":[]`, `"expiresAt":null`, `"title":""`, `"disabled":false`, `"clicks":0`, `"shortUrl":`)

	l := decode[link](created)
	if !regexp.MustCompile(`^[0-9A-Za-z]{7}$`).MatchString(l.Code) {
		t.Errorf("the code is %q", l.Code)
	}
	if l.CreatedAt.Before(before) || l.CreatedAt.After(time.Now()) {
		t.Errorf("createdAt is %v", l.CreatedAt)
	}
	domain := strings.Replace(n.address, "127.0.0.1", "localhost", 1)
	equal(t, "the link", l, link{
		Code: l.Code, ShortURL: "http://" + domain + "/" + l.Code, URL: target, Domain: domain,
		Owner: "admin", Status: "active", Tags: []string{}, CreatedAt: l.CreatedAt,
	})
	equal(t, "the link when read", n.admin.getLink(l.Code), l)
	if n.admin.create(nil).Code == l.Code {
		t.Error("a second link to the target got the same code")
	}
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

func TestBadTargetIsRefusedOnCreateEditAndBatch(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--base-url", "https://sho.example")
	l := n.admin.create(nil)
	for _, bad := range []string{
		"", "shop.example", "javascript:alert(1)", "https://", "https://ana:secret@shop.example/",
		"https://shop.example/a\r\nb", longTarget(0, 32769),
		"https://sho.example/abc", "HTTPS://SHO.example:443",
	} {
		n.admin.post("/api/links", object{"url": bad}).expectProblem(422, "url")
		n.admin.patch(linkPath(l.Code), object{"url": bad}).expectProblem(422, "url")
		if n.admin.batch(object{"url": bad})[0].Error == nil {
			t.Errorf("a batch took %.80q", bad)
		}
	}
	equal(t, "the links", n.admin.listCodes(""), []string{l.Code})
	n.visit(l.Code).expectRedirect(target)

	n.admin.create(object{"url": "https://sho.example:8443/another-port"})
	n.admin.create(object{"url": "https://www.sho.example/another-host"})
}

func TestBatchReportsEachLinkInOrder(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	var statuses []int
	for _, result := range n.admin.batch(
		object{"url": target, "alias": "first"},
		object{"url": "nonsense"},
		object{"url": target, "alias": "FIRST"},
		object{"url": 7},
		object{"url": target, "colour": "red"},
		nil,
		target,
		object{"url": target, "alias": "last"},
	) {
		if result.Link != nil {
			n.visit(result.Link.Code).expectRedirect(target)
			statuses = append(statuses, 201)
		} else {
			statuses = append(statuses, result.Error.Status)
		}
	}
	equal(t, "the outcomes", statuses, []int{201, 422, 409, 422, 422, 422, 422, 201})
	equal(t, "the links", n.admin.listCodes(""), []string{"last", "first"})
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

func TestEditKeepsAbsentFieldsAndClearsNullOnes(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	want := n.admin.create(object{
		"title":     "Sale",
		"tags":      []string{"a", "b"},
		"expiresAt": "2999-01-01T02:00:00+02:00",
	})
	equal(t, "expiresAt", want.ExpiresAt.UTC().Format(time.RFC3339), "2999-01-01T00:00:00Z")
	equal(t, "after an empty edit", n.admin.edit(want.Code, object{}), want)
	n.visit(want.Code).expectRedirect(target)

	want.URL = "https://shop.example/new"
	equal(t, "after a new target", n.admin.edit(want.Code, object{"url": want.URL}), want)
	n.visit(want.Code).expectRedirect(want.URL)

	n.admin.patch(linkPath(want.Code), object{"title": "Lost", "url": nil}).expectProblem(422, "url")
	n.admin.patch(linkPath(want.Code), object{"title": "Lost", "alias": "other"}).expectProblem(422, "alias")
	equal(t, "after refused edits", n.admin.getLink(want.Code), want)

	want.Title = ""
	want.Tags = []string{}
	want.ExpiresAt = nil
	equal(t, "after nulls", n.admin.edit(want.Code, object{"title": nil, "tags": nil, "expiresAt": nil}), want)
	equal(t, "when read again", n.admin.getLink(want.Code), want)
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
