package e2e

import (
	"fmt"
	"testing"
)

func TestBrowserFiltersByACountryAndKeepsTheFilterLive(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "Asia/Kolkata")
	n := startNode(t, "--country-header", "CF-IPCountry", "--trusted-proxies", "127.0.0.1")
	n.admin.create(object{"url": target, "alias": "sale"})
	visitFrom := func(countries ...string) {
		for _, country := range countries {
			n.visitor().with("User-Agent", linuxFirefox).with("CF-IPCountry", country).get("/sale").expect(302)
		}
	}
	awaitClicks := func(count int) {
		t.Helper()
		tab.await(fmt.Sprintf(`document.querySelector("#clicks").textContent === "%d" &&
			document.querySelectorAll(".click-rows > li").length === %[1]d`, count))
	}
	visitFrom("DE", "DE", "FR")
	n.admin.awaitClicks("sale", 3)
	tab.setUpAdmin(n)
	tab.open(tab.eval("location.origin") + "/-/links/sale")
	awaitClicks(3)

	tab.navigateBy(clickOn("Germany"))
	equal(t, "the query", tab.eval("location.search"), "?country=DE")
	awaitClicks(2)

	visitFrom("FR", "FR", "DE")
	tab.awaitText("#facts", "6 clicks in all")
	awaitClicks(3)
	equal(t, "the countries", tab.text("#by-countries .bars"), "Germany 3 100%")
	tab.await(`!document.querySelector("#latest-clicks").textContent.includes("France")`)

	tab.navigateBy(click(".chip"))
	equal(t, "the query without the chip", tab.eval("location.search"), "")
	awaitClicks(6)

	tab.eval(`history.back(); ""`)
	tab.awaitText(".chip", "Germany")
	awaitClicks(3)
}
