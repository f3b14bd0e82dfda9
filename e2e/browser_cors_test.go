package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// callAPI is a JavaScript function that fetches a URL, and describes what the page may learn of the answer.
const callAPI = `async (url, options, header) => {
	const response = await fetch(url, options).catch(() => null);
	if (!response) return "blocked";
	const body = await response.json().catch(() => ({}));
	return [response.status, body.code, header && response.headers.get(header)].filter(Boolean).join(" ");
}`

func TestPageOnAnotherOriginCallsTheAPIWithAKeyAndNeverWithTheCookie(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--rate-limit", "1/h")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "<!doctype html><title>Another origin</title>")
	}))
	defer site.Close()
	tab := openTab(t, "UTC")
	tab.allowFailedRequests()
	tab.allowBlockedRequests()
	tab.setUpAdmin(n)
	origin := tab.eval(`location.origin`)
	// The two origins differ only in their ports, so the browser would send the cookie from one to the other.
	tab.open(strings.Replace(site.URL, "127.0.0.1", tab.eval(`location.hostname`), 1))

	fill := strings.NewReplacer(
		"KEY", fmt.Sprintf("%q", n.newMember("ana").key),
		"LINK", `JSON.stringify({url: "`+target+`", alias: "sale"})`,
		"PLAIN", `JSON.stringify({url: "`+target+`"})`)
	for _, c := range []struct{ path, options, header, want string }{
		{
			"/api/links", `{method: "POST", body: LINK, headers: {Authorization: "Bearer " + KEY,
				"Content-Type": "application/json", "Idempotency-Key": "one"}}`,
			"X-RateLimit-Remaining", "201 sale 0",
		},
		{
			"/api/links", `{method: "POST", body: PLAIN, headers: {"X-Api-Key": KEY}}`,
			"X-RateLimit-Limit", "429 rate_limited 1",
		},
		{
			"/api/links/sale", `{method: "PATCH", body: '{"title": "New"}',
				headers: {"X-Api-Key": KEY, "If-Match": '"1"'}}`,
			"ETag", `200 sale "2"`,
		},
		{"/api/links/sale", `{method: "DELETE", headers: {"X-Api-Key": KEY}}`, "", "204"},
		{"/api/none", `{method: "PUT", headers: {"Last-Event-ID": "1"}}`, "", "404 unknown_route"},
		{"/api/me", `{headers: {"X-Api-Key": "x".repeat(40000)}}`, "", "431 headers_too_large"},
		{"/api/links", `{method: "POST", body: "x".repeat(1100000)}`, "", "413 body_too_large"},
		{"/api/links", `{method: "POST", body: PLAIN}`, "", "401 unauthenticated"},
		{"/api/me", `{}`, "WWW-Authenticate", "401 unauthenticated Bearer"},
		{"/api/me", `{credentials: "include"}`, "", "blocked"},
		{"/-/keys", `{credentials: "include"}`, "", "blocked"},
		{"/-/sign-in", `{}`, "", "blocked"},
	} {
		call := fmt.Sprintf("(%s)(%q, %s, %q)", callAPI, origin+c.path, fill.Replace(c.options), c.header)
		equal(t, c.path+" with "+c.options, tab.eval(call), c.want)
	}
}
