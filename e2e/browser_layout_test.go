package e2e

import (
	_ "embed"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

//go:embed testdata/layout_problems.js
var layoutProblems string

func TestBrowserFitsEveryPageOnAPhoneWithLabelledControls(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "America/Argentina/Buenos_Aires")
	tab.allowFailedRequests()
	n := startNode(t, "--anonymous", "--webhook-allow", "127.0.0.1/32")
	long := strings.Repeat("w", 60)
	longTarget := target + "/" + long + long
	domain := long + ".example"
	n.newMember(long).create(nil)
	n.admin.post("/api/domains", object{"name": domain, "rootUrl": longTarget}).expect(201)
	n.storage.failCertificate(domain, longTarget)
	n.admin.post("/api/blocked-hosts", object{"host": "spam." + domain}).expect(201)
	n.admin.post("/api/blocked-urls", object{"url": "https://forms.example/" + long + long}).expect(201)
	n.admin.create(object{"alias": "bait", "url": "https://bait.example/" + long + long})
	n.admin.do("PUT", "/api/blocklists/"+long, "bait.example/"+long+long+"\n<"+long+long+"\n").expect(200)
	n.admin.post("/api/keys", object{"name": long}).expect(201)
	n.admin.post("/api/keys", object{"user": long, "expiresAt": "2099-01-01T00:00:00Z", "rateLimit": "9/m"}).expect(201)
	n.admin.post("/api/webhooks", object{"url": startHookListener(t).url + "/" + long, "owner": long}).expect(201)
	n.admin.post("/api/webhooks/1/test", nil).expect(200)
	n.admin.createMany(30)
	n.admin.create(object{
		"alias": long, "title": long, "tags": []string{long}, "url": longTarget, "utm": object{"source": long},
		"rules": []object{rule("language", "de", longTarget)}, "expiresAt": "2099-01-01T00:00:00Z",
		"externalId": long + long, "deleteAt": "2099-02-01T00:00:00Z",
	})
	n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://"+domain).
		get("/" + long + "?utm_campaign=" + url.QueryEscape(strings.Repeat("מ", 60))).expect(302)
	n.admin.awaitClicks(long, 1)
	n.cli("links", "edit", long, "--url", longTarget+"/edited").expectSuccess()
	teamName := strings.Repeat("m", 60) + "/" + strings.Repeat("m", 30)
	team := "/teams/" + url.PathEscape(teamName)
	n.admin.post("/api/teams", object{"name": teamName}).expect(201)
	n.admin.do("PUT", "/api"+team+"/members/"+long, object{"role": "manager"})
	n.admin.create(object{"alias": "shared", "owner": teamName})
	n.storage.exec(`UPDATE link_totals SET clicks = 123456789012`)
	n.admin.create(object{"alias": "closed", "password": "secret"})
	n.admin.post("/api/shares", object{"code": long, "name": long}).expect(201)
	maker := "/-/makers/" + n.addMaker()
	n.visitor().report(long, longTarget)
	n.visitor().report(long+long, long)
	sharedTag := n.admin.share(object{"tag": long, "name": long})

	tab.do(chromedp.EmulateViewport(360, 740))
	base := "http://" + n.address
	check := func(paths ...string) {
		t.Helper()
		for _, path := range paths {
			tab.open(base + path)
			equal(t, "the problems of "+path, tab.eval(layoutProblems), "")
		}
	}
	check("/", "/-/shorten?created=0bX3kQz", "/-/sign-in", n.setPasswordPath(), "/"+long+"+", "/closed", "/unknown")

	tab.open(base + n.setPasswordPath())
	tab.navigateBy(fill("#password", userPassword+"\r"))
	tab.await(`document.documentElement.dataset.zone !== "UTC"`)
	check(
		"/-/?opened=false&tag=a&tag="+long+"&externalId="+long,
		"/-/", "/-/?created="+long, "/-/?q=nothing&tag="+long+"&owner="+long, "/-/overview", "/-/overview?range=24h",
		"/-/links/"+long, "/-/links/"+long+"/edit", "/-/links/"+long+"/delete", "/-/links/closed/edit",
		"/-/links/"+long+"/clicks?referrer="+domain, "/-/overview/clicks?tag="+long, "/-/overview?country="+long,
		"/-/links/"+long+"/erase", "/-/links/"+long+"/history", "/-/audit",
		"/-/keys?owner="+long, "/-/users/"+long+"/reset",
		"/-/keys", "/-/password", "/-/transfer", "/-/users", "/-/users/"+long+"/suspend", "/-/domains",
		"/-/domains/"+domain, "/-/domains/shop.example/add", "/-/blocked-hosts", "/-/blocked-hosts/shop.example/add",
		"/-/blocked-hosts?q=example", "/-/blocked-urls", "/-/blocked-urls/add?url="+longTarget, "/-/links/bait",
		"/-/blocklists", "/-/blocklists/"+long, "/-/blocklists/"+long+"/delete",
		"/-/makers", maker, maker+"/stop", maker+"/allow",
		"/-/misses",
		"/-/report?link="+long, "/-/reports?status=all", "/-/reports/1/act?action=blockUrl",
		"/-/users/"+long+"/deactivate", "/-/users/"+long+"/transfer", "/-/users/"+long+"/delete",
		"/-/webhooks", "/-/webhooks/1", "/-/webhooks/1/delete",
		"/-/tags", "/-/tags/rename?tag="+long, "/-/tags/merge?name=a&tag="+long, "/-/tags/delete?tag="+long,
		"/-/bulk?all=on&action=expire", "/-/bulk?all=on&action=export",
		"/-/shares", "/-/shares/1/revoke", "/-/links/"+long+"/share", "/-/overview/share?tag="+long,
		sharedTag+"?tz=UTC", "/-/shared/unknown",
		"/-/nothing",
	)
	check(
		"/-/?owner="+url.QueryEscape(teamName), "/-/links/shared", "/-/links/shared/move", "/-/overview?"+long+"=1",
		"/-/teams", "/-"+team, "/-"+team+"/rename", "/-"+team+"/members/"+long+"/remove",
		"/-/transfer?owner="+url.QueryEscape(teamName),
	)
	tab.do(click(".owner-switch summary"))
	equal(t, "the problems of the open switch", tab.eval(layoutProblems), "")
}

func TestBrowserShowsTheFocusAtEveryStopOfTheTabKey(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	n.admin.create(object{"alias": "sale", "tags": []string{"spring"}})
	tab.setUpAdmin(n)
	base := tab.eval("location.origin")

	// A date input moves its focus among parts of its own, which the browser highlights.
	const describeFocus = `((e) => {
		if (e === document.body) return "end";
		const isMarked = e.type?.startsWith("date") || getComputedStyle(e).outlineStyle !== "none";
		return isMarked && e.checkVisibility() ? "visible" : e.outerHTML;
	})(document.activeElement)`
	for _, path := range []string{"/-/", "/-/links/sale", "/-/links/sale/edit", "/-/users", "/-/transfer"} {
		tab.open(base + path)
		tab.do(chromedp.Focus(chromedp.CSS(".skip")))
		stops := 0
		for {
			tab.do(chromedp.KeyEvent(kb.Tab))
			focus := tab.eval(describeFocus)
			if focus == "end" || tab.eval(`document.activeElement.className`) == "skip" {
				break
			}
			equal(t, "the focus on "+path, focus, "visible")
			stops++
		}
		if stops < 12 {
			t.Errorf("the Tab key stops only %d times on %s", stops, path)
		}
	}
}
