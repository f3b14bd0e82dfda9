package e2e

import (
	"fmt"
	"net/url"
	"testing"
)

// publicAddress returns a different public IPv4 address for each i. It is only ever sent in a header.
func publicAddress(i int) string { return fmt.Sprintf("203.0.%d.%d", i/250, 1+i%250) }

func TestVisitorsBehindALocalProxyAreToldApartWithNoFlag(t *testing.T) {
	t.Parallel()
	const visitors = 600
	n := startNode(t)
	code := n.admin.create(object{"split": []object{variant(target, 70), variant(otherTarget, 30)}}).Code
	byVariant := map[string]int{}
	for i := range visitors {
		visitor := n.visitorFrom(publicAddress(i)+", 10.0.0.2").with("User-Agent", windowsChrome)
		location := visitor.get("/" + code).expect(302).header.Get("Location")
		byVariant[location]++
	}
	if share := 100 * byVariant[target] / visitors; share < 60 || share > 80 {
		t.Errorf("the split went %v", byVariant)
	}
	n.admin.awaitClicks(code, visitors)
	if counted := n.admin.fullStats(code).Visitors; counted < visitors-5 {
		t.Errorf("%d visitors count as %d", visitors, counted)
	}
}

func TestGuessesFromAnotherAddressDoNotLockTheAdminOut(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.setUpAdmin()
	form := url.Values{"name": {"admin"}, "password": {"a wrong guess"}}.Encode()
	responses := concurrently(t, 200, func(int) (response, error) {
		return n.visitorFrom("203.0.113.1").with("Content-Type", formContentType).try("POST", "/-/sign-in", form)
	})
	if statuses := countStatuses(responses); statuses[429] < 180 {
		t.Errorf("the guesses got the statuses %v", statuses)
	}
	n.newBrowser().with("X-Forwarded-For", "203.0.113.2").signIn("admin", userPassword).expectPath("/-/")
}

func TestForgedAddressesGainABoundedAllowance(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--anonymous", "--anonymous-rate-limit", "2/h")
	created := concurrently(t, 50, func(i int) (response, error) {
		return n.visitorFrom(publicAddress(i)).try("POST", "/api/links", object{"url": target})
	})
	equal(t, "anonymous creates", countStatuses(created), map[int]int{201: 20, 429: 30})

	// Once the node has verified the right password it does not hash it again, so only a
	// rate limit can reject it. Every fifth attempt is right, which makes 30 of 150.
	code := n.admin.create(object{"password": "secret"}).Code
	n.visitor().unlock(code, "secret").expectSeeOther(target)
	eventually(t, "a new address gets no further guess", func() bool {
		responses := concurrently(t, 150, func(i int) (response, error) {
			password := "wrong"
			if i%5 == 4 {
				password = "secret"
			}
			return n.visitorFrom(publicAddress(i)).tryPassword(code, password)
		})
		return countStatuses(responses)[303] < 30
	})
}

func TestTrustedProxiesFlagReplacesTheDefault(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--trusted-proxies", "10.0.0.1", "--not-found-limit", "1/h",
		"--anonymous", "--anonymous-rate-limit", "1/h")
	for range 3 {
		n.visitorFrom("203.0.113.7").get("/guess").expect(404)
	}
	n.visitorFrom("203.0.113.7").create(nil)
	n.visitorFrom("203.0.113.8").post("/api/links", object{"url": target}).expectProblem(429)
}

func TestSignInFromAPlainHTTPPageAsksForHTTPS(t *testing.T) {
	t.Parallel()
	n := startNode(t, "--base-url", "https://sho.example")
	browser := n.visitorAt("sho.example").with("Content-Type", formContentType)
	form := url.Values{"name": {"admin"}, "password": {userPassword}}.Encode()
	for _, path := range []string{n.setPasswordPath(), "/-/sign-in"} {
		rejected := browser.with("Origin", "http://sho.example").post(path, form).expect(403)
		contains(t, "the page", rejected.body, "without HTTPS", "https://sho.example"+path)
		browser.with("Origin", "https://sho.example").post(path, form).expect(303)
	}
}
