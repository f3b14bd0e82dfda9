package e2e

import (
	"context"
	"testing"

	"atajo/internal/testutil/servers"
)

const slackPreview = "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)"

func TestTenOfAThousandConcurrentVisitsGetThrough(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"maxClicks": 10}).Code
	replies := atOnce(t, 1000, func(i int) (reply, error) { return p.node(i).visitor().try("GET", "/"+code, nil) })
	equal(t, "the statuses", countStatuses(replies), map[int]int{302: 10, 404: 990})
	p.ana.awaitClicks(code, 10)
	equal(t, "the status", p.ana.link(code).Status, "exhausted")
}

func TestPreviewsSpendNothingAndOtherClientsSpendOne(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	code := p.ana.create(object{"expiredUrl": elsewhere}).Code
	p.far.visit(code).leadsTo(target) // before the limit, and so not against it
	p.ana.edit(code, object{"maxClicks": 3})
	p.visit(code + "+").is(200)
	p.far.visitor().do("HEAD", "/"+code, nil).is(200)
	p.far.visitor().post("/"+code, "").is(405)
	for _, agent := range []string{
		slackPreview, "WhatsApp/2.23.20.0", "facebookexternalhit/1.1", "Barracuda Sentinel (EE)",
		"", "Cisco Secure Email Gateway", "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
		"Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2; +https://openai.com/gptbot)",
	} {
		p.far.visitor().with("User-Agent", agent).get("/" + code).is(200)
	}
	for i, agent := range []string{"curl/8.5.0", "python-requests/2.32.3", windowsChrome} {
		equal(t, "clicksLeft", p.ana.field(code, "clicksLeft"), any(float64(3-i)))
		p.node(i).visitor().with("User-Agent", agent).get("/" + code).leadsTo(target)
	}
	p.far.visit(code).leadsTo(elsewhere)
	p.near.visit(code).leadsTo(elsewhere)

	p.ana.edit(code, object{"maxClicks": 4})
	p.visit(code).leadsTo(target)
	p.ana.awaitClicks(code, 5)
}

func TestLimitedLinkIs503WhilePostgreSQLIsAway(t *testing.T) {
	t.Parallel()
	primary := servers.OwnPostgres(t)
	n := newCluster(t, primary.URL).start()
	limited, other := n.admin.create(object{"maxClicks": 2, "expiredUrl": elsewhere}).Code, n.admin.create(object{"password": "secret"}).Code
	n.visit(limited).leadsTo(target)
	n.visit(other).is(200)

	must(t, primary.Stop())
	for range 3 {
		n.visit(limited).is(503).asksToRetry()
	}
	n.visitor().unlock(other, "secret").opens(target)

	must(t, primary.Start(context.Background()))
	var r reply
	eventually(t, "the link can tell again", func() bool { r = n.visit(limited); return r.status != 503 })
	r.leadsTo(target)
	eventually(t, "the link is used up", func() bool { r = n.visit(limited); return r.status != 503 })
	r.leadsTo(elsewhere)
}

func TestPrefetchIsDeclinedAndIsNoClick(t *testing.T) {
	t.Parallel()
	n := start(t)
	browser := n.visitor().with("User-Agent", windowsChrome)
	for _, code := range []string{n.admin.create(nil).Code, n.admin.create(object{"maxClicks": 1}).Code} {
		for _, header := range [][2]string{
			{"Sec-Purpose", "prefetch"}, {"Sec-Purpose", "prefetch;prerender"}, {"Purpose", "prefetch"}, {"X-Moz", "prefetch"},
		} {
			declined := browser.with(header[0], header[1]).get("/" + code).is(403)
			equal(t, "Cache-Control", declined.header.Get("Cache-Control"), "no-store")
		}
		n.raw("GET /"+code, "sec-purpose: prefetch").is(403)
		browser.get("/" + code).leadsTo(target)
		n.admin.awaitClicks(code, 1)
	}
}
