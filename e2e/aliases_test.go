package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestEveryAcceptedAliasCanBeVisitedReadEditedAndDeleted(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--base-url", "https://sho.example")
	for _, alias := range []string{
		"x", "Spring-Sale_2.0~b", ".hidden", "--", "docs/setup", "docs/stats", "a/.b/c",
		"batch", "admin", "stats", "health", "apis", "metrics", "robots.txt/x",
		"Año", "cafe\u0301", "Straße", "İstanbul", "Привет", "日本語/案内", "مرحبا", "हिन्दी",
		"🎉", "❤️", "👩‍👩‍👧", "🇪🇸", strings.Repeat("𠮷", 128),
	} {
		l := n.admin.create(object{"alias": alias})
		equal(t, "the code", l.Code, alias)
		path := strings.TrimPrefix(l.ShortURL, "https://sho.example/")
		n.visit(path).expectRedirect(target)
		equal(t, "the code when read", n.admin.getLink(alias).Code, alias)
		n.admin.stats(alias, "")
		n.admin.edit(alias, object{"url": target + "/2"})
		n.visit(path).expectRedirect(target + "/2")
		n.admin.delete(linkPath(alias)).expect(204)
		n.visit(path).expect(404)
	}
}

func TestAliasIsTakenInEverySpelling(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.create(object{"alias": "Café"})
	for _, spelling := range []string{"Café", "café", "CAFÉ", "cafe\u0301"} {
		n.admin.post("/api/links", object{"url": target + "/2", "alias": spelling}).expectProblem(409, "alias", "taken")
		n.visit(url.PathEscape(spelling)).expectRedirect(target)
		equal(t, "the code read as "+spelling, n.admin.getLink(spelling).Code, "Café")
	}
	n.admin.post("/api/links", object{"url": target, "alias": n.admin.create(nil).Code}).expectProblem(409)
}

func TestOneOfManyRacingCreatesOfAnAliasWins(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	responses := concurrently(t, 32, func(i int) (response, error) {
		alias := []string{"prize", "Prize", "PRIZE"}[i%3]
		return n.admin.try("POST", "/api/links", object{"url": fmt.Sprint(target, i), "alias": alias})
	})

	winners := 0
	for i, r := range responses {
		if r.status != 201 {
			r.expectProblem(409)
			continue
		}
		winners++
		n.visit("prize").expectRedirect(fmt.Sprint(target, i))
	}
	equal(t, "winners", winners, 1)
}
