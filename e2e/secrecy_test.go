package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// hiddenHost is in every target that the walk must not find.
const hiddenHost = "hidden-target"

// walk makes each kind of request that needs neither a key nor a password, and
// returns those whose answers name hiddenHost.
func walk(n *node, code string) (leaks []string) {
	n.t.Helper()
	ask := func(c client, method, path string, body any) {
		r := c.do(method, path, body)
		if r.status >= 500 {
			n.t.Errorf("%s: got %d", r.request, r.status)
		}
		if strings.Contains(fmt.Sprint(r.header, r.body), hiddenHost) {
			leaks = append(leaks, fmt.Sprint(r.request, c.header))
		}
	}
	escaped := fmt.Sprintf("%%%X%s", code[0], code[1:])
	for _, spelling := range []string{code, strings.ToUpper(code), escaped} {
		for _, end := range []string{"", "/", ").", "?password=secret", "+", "%2B", "+.", ".+", "++", ".json", ".qr", "/qr-code"} {
			path := "/" + spelling + end
			for _, method := range []string{"GET", "HEAD", "POST", "PUT", "OPTIONS"} {
				ask(n.visitor().with("X-Country", "DE"), method, path, nil)
			}
			ask(n.visitor().with("User-Agent", slackPreview), "GET", path, nil)
		}
	}

	spec := decode[struct{ Paths map[string]object }](n.visitor().get("/api/openapi.json").is(200))
	for path, operations := range spec.Paths {
		for method := range operations {
			for _, key := range []string{"", "a-wrong-key"} {
				ask(n.as(key), strings.ToUpper(method), strings.ReplaceAll(path, "{code}", code)+"?q="+code, nil)
			}
		}
	}
	ask(n.visitor(), "POST", "/api/links", object{"url": target, "alias": code, "reuse": true})
	for _, path := range []string{
		"/", "/-/", "/-/links/" + code, "/-/ready", "/robots.txt", "/favicon.ico", "/.well-known/" + code, "/api/docs",
		"/rest/v3/short-urls", "/rest/v3/short-urls/" + code, "/rest/v3/short-urls/" + code + "/redirect-rules",
		"/yourls-api.php?action=expand&format=json&shorturl=" + code, "/yourls-api.php?action=url-stats&shorturl=" + code,
	} {
		ask(n.visitor(), "GET", path, nil)
	}
	return leaks
}

func TestNoPublicRouteShowsTheTargetOfAClosedLink(t *testing.T) {
	t.Parallel()
	p := startPair(t, "--anonymous", "--not-found-limit", "off")
	admin, ben := p.near.admin, p.near.member("ben")
	closings := map[string]func(code string){
		"password":  func(code string) { admin.edit(code, object{"password": "secret"}) },
		"used-up":   func(code string) { admin.edit(code, object{"maxClicks": 1}); p.near.visit(code).is(302) },
		"scheduled": func(code string) { admin.edit(code, object{"startsAt": inHours(1)}) },
		"expired":   func(code string) { admin.edit(code, object{"expiresAt": inHours(-1)}) },
		"disabled":  func(code string) { admin.edit(code, object{"disabled": true}) },
		"locked":    func(code string) { admin.edit(code, object{"locked": true}) },
		"deleted":   func(code string) { admin.delete(linkPath(code)).is(204) },
		"blocked": func(code string) {
			admin.post("/api/blocked-hosts", object{"host": code + ".example"}).is(201)
		},
		"suspended": func(string) { admin.patch("/api/users/ben", object{"suspended": true}).is(200) },
	}
	notFound := p.far.visit("unknown").is(404).body
	for code, shut := range closings {
		owner, url := p.ana, "https://"+hiddenHost+"."+code+".example/"
		if code == "suspended" {
			owner = ben
		}
		owner.create(object{"alias": code, "url": url, "title": hiddenHost, "rules": []object{rule("country", "DE", url+"de")}})
		p.visit(code).leadsTo(url) // so that it is cached while it is open
		shut(code)
		if r := p.visit(code); code != "password" {
			equal(t, "the page of "+code, r.is(404).body, notFound)
			equal(t, "the preview of "+code, p.far.visit(code+"+").is(404).body, notFound)
		}
		equal(t, "the requests that show the target of "+code, walk(p.far, code), nil)
	}

	// A limited link shows its target only to a visit that spends a click.
	p.ana.create(object{"alias": "limited", "url": "https://" + hiddenHost + ".example", "maxClicks": 1000})
	p.settle()
	leaks := walk(p.far, "limited")
	equal(t, "clicksLeft", p.ana.field("limited", "clicksLeft"), any(float64(1000-len(leaks))))
	if len(leaks) == 0 || slices.ContainsFunc(leaks, func(r string) bool { return !strings.HasPrefix(r, "GET") || strings.Contains(r, "Slackbot") }) {
		t.Errorf("the target of a limited link was shown to %q", leaks)
	}
}

func TestPreviewShowsEveryTargetAndIsNoClick(t *testing.T) {
	t.Parallel()
	n := start(t, withCountries()...)
	n.admin.create(object{"alias": "docs/Café", "url": target + "?a=1&b='", "rules": []object{rule("country", "DE", elsewhere)}})
	for _, path := range []string{"docs/Caf%C3%A9+", "DOCS/caf%C3%A9%2B", "docs/caf%C3%A9+)."} {
		contains(t, "the preview", n.visit(path).is(200).body, target+"?a=1&amp;b=&#39;", elsewhere, `href="/docs/Caf%C3%A9"`)
	}
	n.visit("+").is(404)
	n.visit("docs/caf%C3%A9").is(302)
	n.admin.awaitClicks("docs/Café", 1)
}
