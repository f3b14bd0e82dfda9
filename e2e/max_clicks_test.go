package e2e

import (
	"context"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestClickLimitHoldsUnderConcurrentVisits(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"maxClicks": 10}).Code
	responses := concurrently(t, 1000, func(i int) (response, error) {
		return p.alternate(i).visitor().try("GET", "/"+code, nil)
	})
	equal(t, "the statuses", countStatuses(responses), map[int]int{302: 10, 404: 990})
	p.ana.awaitClicks(code, 10)
	equal(t, "the status", p.ana.getLink(code).Status, "exhausted")
}

func TestPreviewsDoNotCountAgainstTheClickLimit(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"expiredUrl": otherTarget}).Code
	p.reader.visit(code).expectRedirect(target) // A visit before the limit is set does not count against it.
	p.ana.edit(code, object{"maxClicks": 3})
	p.syncAndVisit(code + "+").expect(200)
	p.reader.visitor().do("HEAD", "/"+code, nil).expect(200)
	p.reader.visitor().post("/"+code, "").expect(405)
	for _, agent := range []string{
		slackPreview, "WhatsApp/2.23.20.0", "facebookexternalhit/1.1", "Barracuda Sentinel (EE)",
		"", "Cisco Secure Email Gateway", "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
		"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
	} {
		p.reader.visitor().with("User-Agent", agent).get("/" + code).expect(200)
	}
	for i, agent := range []string{"curl/8.5.0", "python-requests/2.32.3", windowsChrome} {
		equal(t, "clicksLeft", p.ana.linkField(code, "clicksLeft"), any(float64(3-i)))
		p.alternate(i).visitor().with("User-Agent", agent).get("/" + code).expectRedirect(target)
	}
	p.reader.visit(code).expectRedirect(otherTarget)
	p.writer.visit(code).expectRedirect(otherTarget)

	p.ana.edit(code, object{"maxClicks": 4})
	p.syncAndVisit(code).expectRedirect(target)
	p.ana.awaitClicks(code, 5)
}

func TestLimitedLinkIs503WhilePostgreSQLIsDown(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newCluster(t, primary.URL).start()
	limited := n.admin.create(object{"maxClicks": 2, "expiredUrl": otherTarget}).Code
	other := n.admin.create(object{"password": "secret"}).Code
	n.visit(limited).expectRedirect(target)
	n.visit(other).expect(200)

	must(t, primary.Stop())
	for range 3 {
		n.visit(limited).expect(503).expectRetryAfter()
	}
	n.visitor().unlock(other, "secret").expectSeeOther(target)

	must(t, primary.Start(context.Background()))
	visitOnceAvailable := func() response {
		var r response
		eventually(t, "the link is available", func() bool {
			r = n.visit(limited)
			return r.status != 503
		})
		return r
	}
	visitOnceAvailable().expectRedirect(target)
	visitOnceAvailable().expectRedirect(otherTarget) // The limit has been reached.
}

func TestPrefetchIsDeclinedAndIsNoClick(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.visitor().with("User-Agent", windowsChrome)
	for _, code := range []string{n.admin.create(nil).Code, n.admin.create(object{"maxClicks": 1}).Code} {
		for _, header := range [][2]string{
			{"Sec-Purpose", "prefetch"},
			{"Sec-Purpose", "prefetch;prerender"},
			{"Purpose", "prefetch"},
			{"X-Moz", "prefetch"},
		} {
			declined := browser.with(header[0], header[1]).get("/" + code).expect(403)
			equal(t, "Cache-Control", declined.header.Get("Cache-Control"), "no-store")
		}
		n.rawRequest("GET /"+code, "sec-purpose: prefetch").expect(403)
		browser.get("/" + code).expectRedirect(target)
		n.admin.awaitClicks(code, 1)
	}
}
