package e2e

import (
	"testing"

	"github.com/chromedp/chromedp"
)

func TestBrowserKeepsTheSelectionThroughLiveUpdates(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	for _, alias := range []string{"one", "two", "three"} {
		n.admin.create(object{"alias": alias, "tags": []string{"spring"}})
	}
	tab.setUpAdmin(n)
	tab.open(tab.eval("location.origin") + "/-/")
	const count = "[data-selection-count]"

	tab.do(click("#selection [name=all]"))
	tab.awaitText(count, "Selected on all pages")
	tab.do(click(".links li:first-child .pick input"))
	tab.awaitText(count, "2 selected")

	n.admin.do("PATCH", "/api/links/one", object{"title": "Edited", "disabled": true}).expect(200)
	n.admin.do("DELETE", "/api/links/two", nil).expect(204)
	tab.awaitRefresh()
	tab.awaitText(count, "1 selected")
	tab.do(chromedp.EmulateViewport(360, 740))
	equal(t, "the problems of the list with a selection", tab.eval(layoutProblems), "")

	tab.eval(`for (const menu of document.querySelectorAll("details")) menu.open = false; ""`)
	tab.eval(`document.querySelector("#selection select").value = "delete"`)
	tab.navigateBy(click("#selection button"))
	equal(t, "the question", tab.text("h1"), "Delete 1 link?")
	tab.navigateBy(click("button.danger"))
	n.admin.get("/api/links/one").expect(404)
	n.admin.get("/api/links/three").expect(200)
}
