package dashboard

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"atajo/internal/core/link"
	"atajo/internal/service/links"
	"atajo/internal/testutil/servicetest"
)

func TestReportFormAnswersAlikeForEveryCode(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "sale", links.Fields{})
	s.AddLink(s.Admin, "gone", links.Fields{})
	servicetest.Check(t, s.Links.Delete(t.Context(), s.Admin, link.Ref{Code: "gone"}))
	private, err := s.Links.Create(t.Context(), s.Admin,
		links.CreateRequest{Fields: links.Fields{URL: new(target)}, Private: true})
	servicetest.Check(t, err)

	send := func(code string) []any {
		r := s.newBrowser().post("/-/report", url.Values{"link": {code}, "reason": {"Phishing"}})
		return []any{r.expect(200).header, r.body}
	}
	unknown := send("unknown")
	for _, code := range []string{"sale", "gone", private.Code} {
		equal(t, "the answer for "+code, send(code), unknown)
	}
	equal(t, "the menu", s.browserOf(s.Admin).get("/-/").text(`.tabs [href="/-/reports"]`), "Reports 2")
}

func TestRefusedReportKeepsWhatWasTyped(t *testing.T) {
	b := newSite(t).newBrowser()
	long := "</textarea>" + strings.Repeat("x", 2000)
	page := b.post("/-/report", url.Values{"link": {`"><b>`}, "reason": {long}})
	page.expect(422).expectText("The reason has 2011 characters; shorten it to 2000.")
	equal(t, "the link", page.value("link"), `"><b>`)
	equal(t, "the reason", page.text("textarea"), long)

	page = b.post("/-/report", url.Values{"link": {"sale"}, "reason": {strings.Repeat("x", 70_000)}})
	equal(t, "the link", page.expect(413).expectText("over 64 KiB").value("link"), "sale")
	b.withHeader("Sec-Fetch-Site", "cross-site").post("/-/report", url.Values{"link": {"sale"}}).expect(403)

	for range 100 {
		b.post("/-/report", url.Values{"link": {"sale"}}).expect(200)
	}
	page = b.post("/-/report", url.Values{"link": {"sale"}, "reason": {"Spam"}}).expect(429)
	equal(t, "the reason", page.text("textarea"), "Spam")
	equal(t, "whether it says when to retry", page.header.Get("Retry-After") != "", true)
}

func TestQueueShowsTextAndTargetsWithoutLinkingToThem(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "bad", links.Fields{URL: new("https://phish.example/login")})
	s.AddLink(s.Admin, "twin", links.Fields{URL: new("https://phish.example/other")})
	const reason = `<a href="https://phish.example/">100%; sure</a>`
	b := s.newBrowser()
	b.do(b.newRequest("POST", "/-/report", strings.NewReader("link=bad&reason="+reason))).expect(200)
	s.editLink("bad", links.Fields{URL: new("https://bank.example/")})

	queue := s.browserOf(s.Admin).open("/-/reports")
	equal(t, "the reason", queue.text("blockquote"), reason)
	queue.expectText("edited after this report", "https://phish.example/login", "https://bank.example/")
	equal(t, "links that leave the dashboard", len(queue.texts(`a:not([href^="/-/"], [href^="#"])`)), 0)

	queue.submit("Suspend the owner…", nil).expect(409).expectText("your own")
	question := queue.submit("Block the host…", nil).expectText("Block phish.example?", "stops 1 link", "locked too")
	question.submit("Block and resolve", nil).expectPath("/-/reports").
		expectText("Blocked phish.example. Locked go.example/bad.", "No open reports")
}

func TestChunkedMultipartReportHasTheSameBound(t *testing.T) {
	b := newSite(t).newBrowser()
	for padding, status := range map[int]int{10: 200, 70_000: 413} {
		const part = "--b\r\nContent-Disposition: form-data; name=%q\r\n\r\n%s\r\n"
		body := fmt.Sprintf(part+part+"--b--\r\n", "link", "sale", "padding", strings.Repeat("x", padding))
		request := b.newRequest("POST", "/-/report", strings.NewReader(body))
		request.Header.Set("Content-Type", "multipart/form-data; boundary=b")
		request.ContentLength = -1
		b.do(request).expect(status)
	}
}

func TestClosedReportOfSeveralHostsAsksWhichToBlock(t *testing.T) {
	s := newSite(t)
	s.AddLink(s.Admin, "bad", links.Fields{
		URL:          new("https://phish.example/login"),
		OptionFields: links.OptionFields{MaxClicks: new(int64(5)), ExpiredURL: new("https://bank.example/")},
	})
	s.AddReport("bad")
	b := s.browserOf(s.Admin)
	b.open("/-/reports").submit("Dismiss", nil)
	b.open("/-/reports?status=dismissed").submit("Block the host…", nil).
		expectText("Which targets", "https://bank.example/").
		submit("Continue", inputs{"targets": "phish.example"}).expectText("Block phish.example?").
		submit("Block and resolve", nil).expectText("Blocked phish.example.")
	equal(t, "the other host's block", s.Blocks.Stops("https://bank.example/"), false)
}
