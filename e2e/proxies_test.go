package e2e

import (
	"fmt"
	"net/url"
	"testing"
)

func (n *node) from(address string) client { return n.visitor().with("X-Forwarded-For", address) }

func publicAddress(i int) string { return fmt.Sprintf("203.0.%d.%d", i/250, 1+i%250) }

func TestVisitorsBehindALocalProxyAreToldApartWithNoFlag(t *testing.T) {
	t.Parallel()
	const visitors = 600
	n := start(t)
	code := n.admin.create(object{"split": []object{side(target, 70), side(elsewhere, 30)}}).Code
	sides := map[string]int{}
	for i := range visitors {
		sides[n.from(publicAddress(i)+", 10.0.0.2").with("User-Agent", windowsChrome).get("/"+code).is(302).header.Get("Location")]++
	}
	if share := 100 * sides[target] / visitors; share < 60 || share > 80 {
		t.Errorf("the split went %v", sides)
	}
	n.admin.awaitClicks(code, visitors)
	if counted := decode[struct{ Visitors int }](n.admin.get(linkPath(code) + "/stats")).Visitors; counted < visitors-5 {
		t.Errorf("%d visitors count as %d", visitors, counted)
	}
}

func TestStrangersGuessesDoNotLockTheAdminOut(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.surfer().open(n.passwordPath()).press("Save and sign in", typed{"password": userPassword}).at("/-/")
	form := url.Values{"name": {"admin"}, "password": {"a wrong guess"}}.Encode()
	replies := atOnce(t, 200, func(int) (reply, error) {
		return n.from("203.0.113.1").with("Content-Type", "application/x-www-form-urlencoded").try("POST", "/-/sign-in", form)
	})
	if statuses := countStatuses(replies); statuses[429] < 180 {
		t.Errorf("the guesses got the statuses %v", statuses)
	}
	n.surfer().sending("X-Forwarded-For", "203.0.113.2").signIn("admin", userPassword).at("/-/")
}

func TestForgedAddressesGainABoundedAllowance(t *testing.T) {
	t.Parallel()
	n := start(t, "--anonymous", "--anonymous-rate-limit", "2/h")
	created := atOnce(t, 50, func(i int) (reply, error) {
		return n.from(publicAddress(i)).try("POST", "/api/links", object{"url": target})
	})
	equal(t, "anonymous creates", countStatuses(created), map[int]int{201: 20, 429: 30})

	// The right password needs no hash once it is known, so only a limit can refuse it.
	code := n.admin.create(object{"password": "secret"}).Code
	n.visitor().unlock(code, "secret").opens(target)
	eventually(t, "a new address gets no further guess", func() bool {
		replies := atOnce(t, 150, func(i int) (reply, error) {
			return n.from(publicAddress(i)).tryPassword(code, []string{"wrong", "wrong", "wrong", "wrong", "secret"}[i%5])
		})
		return countStatuses(replies)[303] < 30
	})
}

func TestOnlyNamedProxiesAreBelievedOnceThereAreAny(t *testing.T) {
	t.Parallel()
	n := start(t, "--trusted-proxies", "10.0.0.1", "--not-found-limit", "1/h", "--anonymous", "--anonymous-rate-limit", "1/h")
	for range 3 {
		n.from("203.0.113.7").get("/guess").is(404)
	}
	n.from("203.0.113.7").create(nil)
	n.from("203.0.113.8").post("/api/links", object{"url": target}).isProblem(429)
}

func TestSignInFromAPlainHTTPPageSaysWhyItCannotLast(t *testing.T) {
	t.Parallel()
	n := start(t, "--base-url", "https://sho.example")
	browser := n.at("sho.example").with("Content-Type", "application/x-www-form-urlencoded")
	form := url.Values{"name": {"admin"}, "password": {userPassword}}.Encode()
	for _, path := range []string{n.passwordPath(), "/-/sign-in"} {
		refusal := browser.with("Origin", "http://sho.example").post(path, form).is(403)
		contains(t, "the page", refusal.body, "without HTTPS", "https://sho.example"+path)
		browser.with("Origin", "https://sho.example").post(path, form).is(303)
	}
}
