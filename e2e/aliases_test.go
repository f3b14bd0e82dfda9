package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
)

func TestEveryAcceptedAliasCanBeVisitedReadEditedAndDeleted(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://sho.example")
	for _, alias := range []string{
		"x", "Spring-Sale_2.0~b", ".hidden", "--", "docs/setup", "docs/stats", "a/.b/c",
		"batch", "admin", "stats", "health", "apis", "metrics", "robots.txt/x",
		"Año", "cafe\u0301", "Straße", "İstanbul", "Привет", "日本語/案内", "مرحبا", "हिन्दी",
		"🎉", "❤️", "👩‍👩‍👧", "🇪🇸", strings.Repeat("𠮷", 128),
	} {
		l := n.admin.create(object{"alias": alias})
		equal(t, "the code", l.Code, alias)
		path := strings.TrimPrefix(l.ShortURL, "https://sho.example/")
		n.visit(path).leadsTo(target)
		equal(t, "the code when read", n.admin.link(alias).Code, alias)
		n.admin.stats(alias, "")
		n.admin.edit(alias, object{"url": target + "/2"})
		n.visit(path).leadsTo(target + "/2")
		n.admin.delete(linkPath(alias)).is(204)
		n.visit(path).is(404)
	}
}

func TestBadAliasIsRefusedAndNeverAltered(t *testing.T) {
	t.Parallel()
	n := start(t)
	for _, alias := range []string{
		"", " sale", "two words", "a?b", "a#b", "50%", "a+b", "a\\b", "a\x00b", "a\u200bb", strings.Repeat("a", 129),
		"/a", "a/", "a//b", "a.", ".", "..", "a/../b",
		"api", "API", "api/x", "rest", "-", "-/x", ".well-known/x", "robots.txt", "favicon.ico", "yourls-api.php",
	} {
		n.admin.post("/api/links", object{"url": target, "alias": alias}).isProblem(422, "alias")
	}
	equal(t, "the links", n.admin.codes(""), nil)
}

func TestAliasIsTakenInEverySpelling(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.create(object{"alias": "Café"})
	for _, spelling := range []string{"Café", "café", "CAFÉ", "cafe\u0301"} {
		n.admin.post("/api/links", object{"url": target + "/2", "alias": spelling}).isProblem(409, "alias", "taken")
		n.visit(url.PathEscape(spelling)).leadsTo(target)
		equal(t, "the code read as "+spelling, n.admin.link(spelling).Code, "Café")
	}
	n.admin.post("/api/links", object{"url": target, "alias": n.admin.create(nil).Code}).isProblem(409)
}

func TestOneOfManyRacingCreatesOfAnAliasWins(t *testing.T) {
	t.Parallel()
	n := start(t)
	replies, errs := make([]reply, 32), make([]error, 32)
	var racers sync.WaitGroup
	for i := range replies {
		racers.Go(func() {
			alias := []string{"prize", "Prize", "PRIZE"}[i%3]
			replies[i], errs[i] = n.admin.try("POST", "/api/links", object{"url": fmt.Sprint(target, i), "alias": alias})
		})
	}
	racers.Wait()

	winners := 0
	for i, r := range replies {
		if must(t, errs[i]); r.status != 201 {
			r.isProblem(409)
			continue
		}
		winners++
		n.visit("prize").leadsTo(fmt.Sprint(target, i))
	}
	equal(t, "winners", winners, 1)
}
