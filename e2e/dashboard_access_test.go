package e2e

import "testing"

func TestPublicFormNeedsTheAnonymousFlag(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--anonymous-rate-limit", "1/h")
	form := n.newBrowser().open("/").expectPath("/").submit("Shorten", formInput{"url": "ftp://shop.example"}).
		expectFieldError(422, "url", "http://")
	equal(t, "what was typed", form.inputValue("url"), "ftp://shop.example")
	made := form.submit("Shorten", formInput{"url": "shop.example/sale"}).expectOK()
	l := n.admin.getLink(n.admin.listCodes("")[0])
	equal(t, "the link", []string{l.ShortURL, l.URL, l.Owner}, []string{made.text(".copyable code"), target, ""})
	made.submit("Shorten", formInput{"url": target}).expect(429).expectRetryAfter()

	n.flags = nil
	n.restart()
	n.newBrowser().open("/").expectPath("/-/sign-in")
	n.newBrowser().open("/-/shorten").expectPath("/-/sign-in")
	made.submit("Shorten", formInput{"url": target}).expect(403)
}
