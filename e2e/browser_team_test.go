package e2e

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"
)

// invite has the tab's admin add a user, and returns a tab in which that user has set a password and is signed in.
func (tab browserTab) invite(name string) browserTab {
	tab.t.Helper()
	tab.navigateBy(click(`.tabs a[href^="/-/users"]`))
	tab.navigateBy(fill("#name", name+"\r"))
	invited := tab.openOtherProfile()
	invited.open(tab.text(".copyable code"))
	invited.navigateBy(fill("#password", userPassword+"\r"))
	return invited
}

// switchTo chooses an owner in the layout's switch.
func (tab browserTab) switchTo(label string) {
	tab.t.Helper()
	tab.navigateBy(click(".owner-switch summary"), clickOn(label))
	equal(tab.t, "the selected owner", tab.text(".owner-switch summary bdi"), label)
}

// shorten creates a link with the form on the list of links, which must be open.
func (tab browserTab) shorten(url, alias string) {
	tab.t.Helper()
	tab.navigateBy(fill("#url", url), clickOn("More options"), fill("#alias", alias+"\r"))
	contains(tab.t, "the new link", tab.text(".fresh code"), "/"+alias)
}

// actOnUser chooses an action in a user's menu on the list of users, which must be open.
func (tab browserTab) actOnUser(name, action string) {
	tab.t.Helper()
	tab.navigateBy(click(fmt.Sprintf(`summary[aria-label="Actions for %s"]`, name)), clickOn(action))
}

func TestBrowserFollowsATeamFromItsMakingUntilAMemberHasLeft(t *testing.T) {
	t.Parallel()
	admin := openTab(t, "UTC")
	n := startNode(t)
	admin.setUpAdmin(n)
	base := admin.eval("location.origin")
	visit := func(code, location string) {
		t.Helper()
		n.visitor().with("User-Agent", linuxFirefox).with("Referer", "https://"+code+".example").get("/" + code).
			expectRedirect(location)
	}

	// The admin makes the team, with ana as an editor and ben as its manager.
	ana := admin.invite("ana")
	ben := admin.invite("ben")
	admin.navigateBy(clickOn("Teams"))
	admin.navigateBy(fill("#name", "Sales/EU\r"))
	admin.navigateBy(fill("#user", "ana\r"))
	admin.navigateBy(fill("#user", "ben"), fill("#role", "M"), clickOn("Add the member"))
	contains(t, "the members", admin.text(".entries"), "ana editor", "ben manager")

	// ana creates a link for the team, and ben one of his own. Both are clicked.
	ana.open(base + "/-/")
	ana.switchTo("Sales/EU")
	ana.shorten(target, "sale")
	ben.open(base + "/-/")
	ben.shorten(otherTarget, "talk")
	visit("sale", target)
	visit("talk", otherTarget)
	visit("talk", otherTarget)
	n.admin.awaitClicks("talk", 2)

	// ben edits the team's link, and ana reverts that.
	ben.switchTo("Sales/EU")
	contains(t, "the team's row", ben.text(".links"), "/sale", "by ana")
	ben.navigateBy(click(".links summary"), clickOn("Edit"))
	ben.navigateBy(fill("#url", kb.End+"/typo\r"))
	visit("sale", target+"/typo")
	ana.navigateBy(click(".links .short"))
	ana.navigateBy(clickOn("History"))
	contains(t, "the edit in the history", ana.text("#version-2"), "by ben", target+"/typo")
	ana.navigateBy(clickOn("Revert to version 1"))
	contains(t, "the revert in the history", ana.text("#version-3"), "by ana")
	visit("sale", target)

	// ben makes a key for the team.
	ben.navigateBy(clickOn("API keys"))
	ben.navigateBy(fill("#name", "Newsletter\r"))
	teamKey := n.withKey(ben.text(".copyable code"))

	// ben leaves the company. He is out at once, and his link goes to the team.
	admin.navigateBy(clickOn("Users"))
	admin.actOnUser("ben", "Deactivate")
	admin.navigateBy(clickOn("Deactivate the user"))
	ben.navigateBy(clickOn("Links"))
	equal(t, "where ben's session ends", ben.eval("location.pathname"), "/-/sign-in")
	visit("talk", otherTarget)
	admin.actOnUser("ben", "Delete")
	admin.navigateBy(fill("#transferTo", "Sales/EU"), click("h1"), clickOn("Delete the user"))
	eventually(t, "ben is deleted", func() bool { return n.admin.get("/api/users/ben").status == 404 })

	// The links, their statistics and the key that ben made go on.
	visit("sale", target)
	visit("talk", otherTarget)
	teamKey.create(object{"alias": "news"})
	ana.navigateBy(clickOn("Links"))
	contains(t, "the team's links", ana.text(".links"), "/news", "/sale", "/talk", "by ben")
	ana.navigateBy(clickOn("Overview"))
	ana.await(`document.querySelector("#clicks").textContent.trim() === "8"`)
	ana.navigateBy(click(`#breakdowns a[href*="referrer=talk.example"]`))
	ana.await(`document.querySelector("#clicks").textContent.trim() === "4"`)
	ana.switchTo("Your links")
	equal(t, "ana's own clicks", ana.text("#clicks"), "0")
}
