package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// probePublicRoutes makes each kind of request for a code that needs neither a key
// nor a password. It returns the requests whose responses contain hiddenHost.
func probePublicRoutes(n *node, code string) (leaks []string) {
	n.t.Helper()
	probe := func(c client, method, path string, body any) {
		r := c.do(method, path, body)
		if r.status >= 500 {
			n.t.Errorf("%s: got %d", r.request, r.status)
		}
		if strings.Contains(fmt.Sprint(r.header, r.body), hiddenHost) {
			leaks = append(leaks, fmt.Sprint(r.request, c.header))
		}
	}
	escaped := fmt.Sprintf("%%%X%s", code[0], code[1:])
	endings := []string{"", "/", ").", "?password=secret", "+", "%2B", "+.", ".+", "++", ".json", ".qr", "/qr-code"}
	for _, spelling := range []string{code, strings.ToUpper(code), escaped} {
		for _, end := range endings {
			path := "/" + spelling + end
			for _, method := range []string{"GET", "HEAD", "POST", "PUT", "OPTIONS"} {
				probe(n.visitor().with("X-Country", "DE"), method, path, nil)
			}
			probe(n.visitor().with("User-Agent", slackPreview), "GET", path, nil)
		}
	}

	spec := decode[struct{ Paths map[string]object }](n.visitor().get("/api/openapi.json").expect(200))
	for path, operations := range spec.Paths {
		for method := range operations {
			for _, key := range []string{"", "a-wrong-key"} {
				probe(n.withKey(key), strings.ToUpper(method), strings.ReplaceAll(path, "{code}", code)+"?q="+code, nil)
			}
		}
	}
	probe(n.visitor(), "POST", "/api/links", object{"url": target, "alias": code, "reuse": true})
	for _, path := range []string{
		"/",
		"/-/",
		"/-/links/" + code,
		"/-/ready",
		"/robots.txt",
		"/favicon.ico",
		"/.well-known/" + code,
		"/api/docs",
		"/rest/v3/short-urls",
		"/rest/v3/short-urls/" + code,
		"/rest/v3/short-urls/" + code + "/redirect-rules",
		"/yourls-api.php?action=expand&format=json&shorturl=" + code,
		"/yourls-api.php?action=url-stats&shorturl=" + code,
	} {
		probe(n.visitor(), "GET", path, nil)
	}
	return leaks
}

func TestNoPublicRouteShowsTheTargetOfAClosedLink(t *testing.T) {
	t.Parallel()
	p := startPair(t, "--anonymous", "--not-found-limit", "off")
	admin := p.writer.admin
	ben := p.writer.newMember("ben")
	waysToClose := map[string]func(code string){
		"password": func(code string) { admin.edit(code, object{"password": "secret"}) },
		"used-up": func(code string) {
			admin.edit(code, object{"maxClicks": 1})
			p.writer.visit(code).expect(302)
		},
		"scheduled": func(code string) { admin.edit(code, object{"startsAt": hoursFromNow(1)}) },
		"expired":   func(code string) { admin.edit(code, object{"expiresAt": hoursFromNow(-1)}) },
		"disabled":  func(code string) { admin.edit(code, object{"disabled": true}) },
		"locked":    func(code string) { admin.edit(code, object{"locked": true}) },
		"deleted":   func(code string) { admin.delete(linkPath(code)).expect(204) },
		"blocked": func(code string) {
			admin.post("/api/blocked-hosts", object{"host": code + ".example"}).expect(201)
		},
		"suspended": func(string) { admin.patch("/api/users/ben", object{"suspended": true}).expect(200) },
	}
	notFound := p.reader.visit("unknown").expect(404).body
	for code, closeLink := range waysToClose {
		owner := p.ana
		url := "https://" + hiddenHost + "." + code + ".example/"
		if code == "suspended" {
			owner = ben
		}
		owner.create(object{
			"alias": code,
			"url":   url,
			"title": hiddenHost,
			"rules": []object{rule("country", "DE", url+"de")},
		})
		p.syncAndVisit(code).expectRedirect(url) // This caches the link while it is open.
		closeLink(code)
		r := p.syncAndVisit(code)
		switch code {
		case "password":
		case "blocked":
			equal(t, "the page says why", strings.Contains(r.expect(404).body, "stopped as unsafe"), true)
			equal(t, "the preview of "+code, p.reader.visit(code+"+").expect(404).body, r.body)
		default:
			equal(t, "the page of "+code, r.expect(404).body, notFound)
			equal(t, "the preview of "+code, p.reader.visit(code+"+").expect(404).body, notFound)
		}
		equal(t, "the requests that show the target of "+code, probePublicRoutes(p.reader, code), nil)
	}

	// A link with a click limit shows its target only to visits that count against the limit.
	p.ana.create(object{"alias": "limited", "url": "https://" + hiddenHost + ".example", "maxClicks": 1000})
	p.sync()
	leaks := probePublicRoutes(p.reader, "limited")
	equal(t, "clicksLeft", p.ana.linkField("limited", "clicksLeft"), any(float64(1000-len(leaks))))
	shouldNotCount := func(request string) bool {
		return !strings.HasPrefix(request, "GET") || strings.Contains(request, "Slackbot")
	}
	if len(leaks) == 0 || slices.ContainsFunc(leaks, shouldNotCount) {
		t.Errorf("the target of a limited link was shown to %q", leaks)
	}
}

func TestPreviewShowsEveryTargetAndIsNoClick(t *testing.T) {
	t.Parallel()
	n := startNode(t, countryFlags()...)
	n.admin.create(object{
		"alias": "docs/Café",
		"url":   target + "?a=1&b='",
		"rules": []object{rule("country", "DE", otherTarget)},
	})
	for _, path := range []string{"docs/Caf%C3%A9+", "DOCS/caf%C3%A9%2B", "docs/caf%C3%A9+)."} {
		contains(t, "the preview", n.visit(path).expect(200).body,
			target+"?a=1&amp;b=&#39;", otherTarget, `href="/docs/Caf%C3%A9"`)
	}
	n.visit("+").expect(404)
	n.visit("docs/caf%C3%A9").expect(302)
	n.admin.awaitClicks("docs/Café", 1)
}
