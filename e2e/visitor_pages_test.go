package e2e

import (
	"crypto/rand"
	"html"
	"strings"
	"testing"
)

func TestContinueOnThePreviewKeepsTheQuery(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	const query = "?b=%2f+x&a=1&a"
	continuePath := func(preview response) string {
		return html.UnescapeString(firstGroup(`href="([^"]*)"`, preview.expect(200).body))
	}
	code := n.admin.create(object{"forwardQuery": true}).Code
	preview := n.visit(code + "+" + query)
	contains(t, "the preview", html.UnescapeString(preview.body), ">"+target+query+"<")
	n.visitor().get(continuePath(preview)).expectRedirect(target + query)

	preview = n.visit(code + `+?q="><script>`)
	equal(t, "the path with markup", continuePath(preview), "/"+code+"?q=%22%3e%3cscript%3e")
	equal(t, "the page has the markup", strings.Contains(preview.body, "<script>"), false)

	n.admin.edit(code, object{"forwardQuery": false})
	contains(t, "the preview without forwarding", n.visit(code+"+"+query).body, ">"+target+"<")
	n.admin.edit(code, object{"password": "secret"})
	equal(t, "the path on a hidden preview", continuePath(n.visit(code+"+"+query)), "/"+code+query)
}

func TestPasswordFormLeadsOnAfterThePasswordIsRemoved(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	for _, c := range []struct {
		options object
		want    string
	}{
		{object{}, target},
		{object{"forwardQuery": true, "utm": object{"term": "t"}}, target + "?utm_term=t&a=1"},
		{object{"split": []object{variant(otherTarget, 1)}}, otherTarget},
		{object{"maxClicks": 1}, target},
		{object{"maxClicks": 5}, target},
	} {
		c.options["password"] = "secret"
		code := p.ana.create(c.options).Code
		path := "/" + code + "?a=1"
		form := filledForm(p.writer.visitor().with("Referer", "https://news.example/").get(path), "anything")
		p.ana.edit(code, object{"password": nil})
		p.sync()

		for _, other := range []string{"", "a=1", "form=short"} {
			p.reader.formClient().post(path, other).expect(405)
		}
		doubleClick := concurrently(t, 2, func(i int) (response, error) {
			return p.alternate(i).formClient().try("POST", path, form)
		})
		for _, r := range doubleClick {
			r.expectSeeOther(c.want)
		}
		p.sync()
		p.reader.formClient().post(path, form).expectSeeOther(c.want) // The second click may also come later.
		p.ana.awaitClicks(code, 1)
		equal(t, "the referrers", p.ana.fullStats(code).Referrers, []namedCount{{"news.example", 1}})
	}
}

func TestPasswordFormDoesNotBypassAClickLimit(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"maxClicks": 2}).Code
	path := "/" + code
	bot := n.visitor().with("Content-Type", formContentType).with("User-Agent", slackPreview)
	form := "password=a&form=" + rand.Text()

	equal(t, "a bot sees the target", strings.Contains(bot.post(path, form).expect(200).body, target), false)
	n.formClient().post(path, "password=from-a-script").expectSeeOther(target)
	n.formClient().post(path, form).expectSeeOther(target)
	bot.post(path, form).expect(404)
	n.formClient().post(path, "password=a&form="+rand.Text()).expect(404)
	n.formClient().post(path, "password=from-a-script").expect(404)
	n.admin.awaitClicks(code, 2)
}

func TestOpenPasswordFormFollowsEditsOfTheLink(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	code := n.admin.create(object{"password": "old", "forwardQuery": true}).Code
	path := "/" + code + "?a=%2f"
	submit := func(page response, password string) response {
		// A form without an action is posted to the address of its page, with the query.
		equal(t, "the form has an action", strings.Contains(page.body, " action="), false)
		return n.formClient().post(path, filledForm(page, password))
	}
	page := n.visitor().get(path).expect(200)

	n.admin.edit(code, object{"password": "new"})
	page = submit(page, "old").expect(403)
	submit(page, "new").expectSeeOther(target + "?a=%2f")

	for _, password := range []any{"new", nil} {
		n.admin.edit(code, object{"password": password, "disabled": true, "expiredUrl": nil})
		submit(page, "new").expect(404)
		n.admin.edit(code, object{"disabled": false, "expiresAt": hoursFromNow(-1)})
		submit(page, "new").expect(404)
		n.admin.edit(code, object{"expiredUrl": otherTarget})
		submit(page, "new").expectSeeOther(otherTarget)
	}
	n.admin.awaitClicks(code, 1)
}
