package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"
)

// longTarget returns a distinct target of the given size.
func longTarget(i, size int) string {
	start := fmt.Sprintf("https://shop.example/%d?q=", i)
	return start + strings.Repeat("a", size-len(start))
}

func TestCreatedLinkHasTheDocumentedShape(t *testing.T) {
	t.Parallel()
	n := start(t)
	before := time.Now().Truncate(time.Second)
	created := n.admin.post("/api/links", object{"url": target, "alias": nil}).is(201)
	contains(t, "the reply", created.body, `"tags":[]`, `"expiresAt":null`, `"title":""`, `"disabled":false`, `"clicks":0`, `"shortUrl":`)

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
	equal(t, "the link when read", n.admin.link(l.Code), l)
	if n.admin.create(nil).Code == l.Code {
		t.Error("a second link to the target got the same code")
	}
}

func TestTargetsReachTheVisitorIntact(t *testing.T) {
	t.Parallel()
	n := start(t)
	const untouched = "HTTPS://Shop.Example:443/a/../b//c%2f?x=1&y=%7e+z#Top"
	for sent, want := range map[string]string{
		untouched:                      untouched,
		"  " + target + "\n":           target,
		"https://bücher.example/ñ b":   "https://xn--bcher-kva.example/%C3%B1%20b",
		longTarget(0, 32768):           longTarget(0, 32768),
		"https://shop.example/?a=1&b=": "https://shop.example/?a=1&b=",
	} {
		l := n.admin.create(object{"url": sent})
		equal(t, "the stored target", n.admin.link(l.Code).URL, want)
		n.visit(l.Code).leadsTo(want)
	}
}

func TestBadTargetIsRefusedOnCreateEditAndBatch(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://sho.example")
	l := n.admin.create(nil)
	for _, bad := range []string{
		"", "shop.example", "javascript:alert(1)", "https://", "https://ana:secret@shop.example/",
		"https://shop.example/a\r\nb", longTarget(0, 32769),
		"https://sho.example/abc", "HTTPS://SHO.example:443",
	} {
		n.admin.post("/api/links", object{"url": bad}).isProblem(422, "url")
		n.admin.patch(linkPath(l.Code), object{"url": bad}).isProblem(422, "url")
		if n.admin.batch(object{"url": bad})[0].Error == nil {
			t.Errorf("a batch took %.80q", bad)
		}
	}
	equal(t, "the links", n.admin.codes(""), []string{l.Code})
	n.visit(l.Code).leadsTo(target)

	n.admin.create(object{"url": "https://sho.example:8443/another-port"})
	n.admin.create(object{"url": "https://www.sho.example/another-host"})
}

func TestBatchReportsEachLinkInOrder(t *testing.T) {
	t.Parallel()
	n := start(t)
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
			n.visit(result.Link.Code).leadsTo(target)
			statuses = append(statuses, 201)
		} else {
			statuses = append(statuses, result.Error.Status)
		}
	}
	equal(t, "the outcomes", statuses, []int{201, 422, 409, 422, 422, 422, 422, 201})
	equal(t, "the links", n.admin.codes(""), []string{"last", "first"})
}

func TestBatchTakesAThousandLongTargetsAndNoMore(t *testing.T) {
	t.Parallel()
	size := 32768
	if raceDetector { // it makes each byte many times dearer
		size = 1500 // together still over the limit on other bodies
	}
	n := start(t)
	links := make([]any, 1000)
	for i := range links {
		links[i] = object{"url": longTarget(i, size)}
	}
	codes := map[string]bool{}
	for i, result := range n.admin.batch(links...) {
		if result.Link == nil || result.Link.URL != longTarget(i, size) {
			t.Fatalf("result %d is not its link; the error is %v", i, result.Error)
		}
		if codes[result.Link.Code] = true; i%333 == 0 {
			n.visit(result.Link.Code).leadsTo(result.Link.URL)
		}
	}
	equal(t, "distinct codes", len(codes), 1000)
	n.admin.post("/api/links/batch", object{"links": make([]object, 1001)}).isProblem(422, "links", "1000")
}

func TestEditKeepsAbsentFieldsAndClearsNullOnes(t *testing.T) {
	t.Parallel()
	n := start(t)
	want := n.admin.create(object{"title": "Sale", "tags": []string{"a", "b"}, "expiresAt": "2999-01-01T02:00:00+02:00"})
	equal(t, "expiresAt", want.ExpiresAt.UTC().Format(time.RFC3339), "2999-01-01T00:00:00Z")
	equal(t, "after an empty edit", n.admin.edit(want.Code, object{}), want)
	n.visit(want.Code).leadsTo(target)

	want.URL = "https://shop.example/new"
	equal(t, "after a new target", n.admin.edit(want.Code, object{"url": want.URL}), want)
	n.visit(want.Code).leadsTo(want.URL)

	n.admin.patch(linkPath(want.Code), object{"title": "Lost", "url": nil}).isProblem(422, "url")
	n.admin.patch(linkPath(want.Code), object{"title": "Lost", "alias": "other"}).isProblem(422, "alias")
	equal(t, "after refused edits", n.admin.link(want.Code), want)

	want.Title, want.Tags, want.ExpiresAt = "", []string{}, nil
	equal(t, "after nulls", n.admin.edit(want.Code, object{"title": nil, "tags": nil, "expiresAt": nil}), want)
	equal(t, "when read again", n.admin.link(want.Code), want)
}

func TestDeletedCodeReturnsOnlyToItsOwnerOrAnAdmin(t *testing.T) {
	t.Parallel()
	n := start(t)
	ana, ben := n.member("ana"), n.member("ben")
	generated := ana.create(nil).Code
	ana.create(object{"alias": "Sale", "tags": []string{"old"}})
	n.visit("Sale").is(302)
	ana.awaitClicks("Sale", 1)
	n.visit("Sale").is(302) // still on its way when the link goes

	for _, code := range []string{"Sale", generated} {
		ana.delete(linkPath(code)).is(204)
		ana.delete(linkPath(code)).isProblem(404)
		ana.get(linkPath(code)).isProblem(404)
		ben.post("/api/links", object{"url": target, "alias": code}).isProblem(409)
		n.visit(code).is(404)
	}
	equal(t, "ana's links", ana.codes(""), nil)

	equal(t, "the new link's tags", ana.create(object{"alias": "sale"}).Tags, []string{})
	n.admin.create(object{"alias": generated, "url": "https://shop.example/new"})
	n.visit(generated).leadsTo("https://shop.example/new")
	n.admin.awaitClicks(generated, 1)
	equal(t, "the new link's clicks", ana.link("sale").Clicks, 0)
	equal(t, "the new link's statistics", ana.stats("sale", "").Clicks, 0)
}

func TestAcknowledgedLinksSurviveKill(t *testing.T) {
	t.Parallel()
	n := start(t, "--rate-limit", "off")
	creates := startTraffic(t, 16, func() (reply, error) { return n.admin.try("POST", "/api/links", object{"url": target}) })
	eventually(t, "links are created", func() bool { return creates.answered.Load() >= 100 })
	n.kill()
	replies := creates.wait()

	n.start()
	seen := map[string]bool{n.admin.create(nil).Code: true}
	for _, r := range replies {
		code := decode[link](r.is(201)).Code
		if seen[code] {
			t.Errorf("the code %s was given twice", code)
		}
		seen[code] = true
		n.visit(code).leadsTo(target)
	}
}
