package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// listRow returns a CSS selector for the row that a link has in the list.
func listRow(code string) string { return fmt.Sprintf(`.links > li:has([data-copy$="/%s"])`, code) }

// listedCode returns the code in a row of the list. The first row is 0.
func (tab browserTab) listedCode(index int) string {
	tab.t.Helper()
	return tab.text(fmt.Sprintf(".links > li:nth-child(%d) .short bdi", index+1))
}

// awaitInWindow waits until all of the element that matches a CSS selector is within the window.
func (tab browserTab) awaitInWindow(selector string) {
	tab.t.Helper()
	tab.await(fmt.Sprintf(`((box) => box.height > 0 && box.top >= 0 && box.bottom <= innerHeight)(
		document.querySelector(%q).getBoundingClientRect())`, selector))
}

// chooseInRowMenu opens the menu of a link's row, and chooses the entry with a label.
func (tab browserTab) chooseInRowMenu(code, label string) {
	tab.t.Helper()
	tab.navigateBy(click(listRow(code)+" summary"), clickOn(label))
}

func TestBrowserListKeepsItsPlace(t *testing.T) {
	t.Parallel()
	for _, withScript := range []bool{true, false} {
		t.Run(fmt.Sprint("script=", withScript), func(t *testing.T) {
			tab := openTab(t, "UTC")
			n := startNode(t)
			n.admin.createMany(100)
			tab.setUpAdmin(n)
			home := tab.eval("location.origin") + "/-/"
			_, err := chromedp.Call(tab.ctx, emulation.SetScriptExecutionDisabled,
				emulation.SetScriptExecutionDisabledParams{Value: !withScript})
			must(t, err)

			// On the first page, the input for a new link would take the focus.
			tab.open(home)
			code := tab.listedCode(22)
			tab.chooseInRowMenu(code, "Disable")
			tab.awaitInWindow(listRow(code))
			tab.awaitInWindow(".toast")

			tab.open(home + "?q=example&sort=clicks")
			tab.navigateBy(clickOn("Next"))
			tab.navigateBy(clickOn("Next"))
			first := tab.listedCode(0)
			code = tab.listedCode(18)
			neighbour := tab.listedCode(19)
			for _, action := range []string{"Disable", "Enable"} {
				tab.chooseInRowMenu(code, action)
				tab.awaitInWindow(listRow(code))
			}

			tab.chooseInRowMenu(code, "Edit")
			tab.navigateBy(fill("#title", "From the list\r"))
			tab.awaitInWindow(listRow(code) + " .title")

			tab.navigateBy(click(listRow(code) + " .short"))
			tab.navigateBy(clickOn("Edit"))
			tab.navigateBy(fill("#tags", "by-its-page\r"))
			tab.navigateBy(click(".way-back"))
			tab.awaitInWindow(listRow(code) + " .tag")

			tab.navigateBy(click(listRow(code) + " .short"))
			tab.navigateBy(clickOn("Delete"))
			tab.navigateBy(clickOn("Delete the link"))
			tab.awaitInWindow(listRow(neighbour))
			equal(t, "the first link on the page", tab.listedCode(0), first)
			equal(t, "the search", tab.eval(`document.querySelector("[name=q]").value`), "example")
		})
	}
}

func TestBrowserListRowsFollowChangesMadeElsewhere(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	n.admin.createMany(25)
	tab.setUpAdmin(n)
	tab.open(tab.eval("location.origin") + "/-/?status=active")

	// The menu is opened at the bottom of the window, and the link then leaves the filter.
	code := tab.listedCode(20)
	row := listRow(code)
	tab.eval(fmt.Sprintf(`document.querySelector(%q).scrollIntoView({block: "end"}), ""`, row))
	tab.do(click(row + " summary"))
	tab.awaitInWindow(row + " .menu > div")
	n.visit(code).expect(302)
	n.admin.edit(code, object{"disabled": true})

	tab.awaitText(row+" .badge", "Disabled")
	tab.awaitText(row+" .count", "1 click")
	tab.awaitText(row+" .menu[open]", "Enable")
	tab.awaitInWindow(row + " .menu > div")
}

func TestBrowserListCutsNoURLOnAPhone(t *testing.T) {
	t.Parallel()
	tab := openTab(t, "UTC")
	n := startNode(t)
	const long = "spring-newsletter-issue-12-for-the-recipient-2996"
	n.admin.create(object{"url": target + "/" + long + "/" + long, "alias": long, "tags": []string{"a"}})
	tab.setUpAdmin(n)
	_, err := chromedp.Call(tab.ctx, emulation.SetDeviceMetricsOverride,
		emulation.SetDeviceMetricsOverrideParams{Width: 360, Height: 640, DeviceScaleFactor: 1})
	must(t, err)
	tab.await("innerWidth === 360")

	matching := func(selector, condition string) string {
		return tab.eval(fmt.Sprintf(`[...document.querySelectorAll(%q)]
			.filter((e) => e.checkVisibility() && (%s)).map((e) => e.outerHTML).join()`, selector, condition))
	}
	equal(t, "the texts that are cut", matching(".links :is(.short, .leads-to p)",
		"e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > innerWidth"), "")
	equal(t, "the controls that are too small", matching(".links :is(a, button, summary)",
		"e.offsetWidth < 44 || e.offsetHeight < 44"), "")
	equal(t, "filters that are too tall", matching(".filters", "e.offsetHeight > innerHeight / 3"), "")
}
