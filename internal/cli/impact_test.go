package cli

import "testing"

func TestBlockCommandsSayWhatStopsAndWhatStaysBlocked(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", "https://www.spam.example/a").wantSuccess()
	n.run("shorten", "https://notspam.example/a").wantSuccess()
	n.run("domains", "edit", "sho.example", "--root-url", "https://spam.example/").wantSuccess()

	n.run("block", "spam.example").wantOutput("That stops 1 link.", "The root of sho.example no longer goes")
	n.run("block", "SPAM.example").wantOutput("spam.example is already blocked.")
	n.run("block", "remove", "www.spam.example").wantError(exitFailure, "covered by the block of spam.example")
	n.run("block", "www.spam.example").wantOutput("already covered by the block of spam.example")
	n.run("block", "remove", "www.spam.example").wantOutput("still covered by the block of spam.example")
	n.run("block", "remove", "spam.example").wantOutput("Unblocked spam.example. 1 link works again.")
	wantContains(t, n.run("block", "add", "com").stderr, "com is a public suffix")
}

func TestSuspensionCommandsCountTheUsersLinks(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	n.run("shorten", otherTarget, "--owner", "ana").wantSuccess()
	n.run("users", "edit", "ana", "--suspended").wantOutput("That stops 1 link.")
	n.run("users", "edit", "ana", "--suspended").wantOutput("They were already suspended.")
	wantContains(t, n.run("users", "reset-password", "ana").stderr, `"ana" is suspended`)
	n.run("users", "edit", "ana", "--no-suspended").wantOutput("1 link works again.")
}

func TestLastAdminsPasswordCanBeResetOnTheServer(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.runWithInput("a long enough password\n", "users", "reset-password", "--stdin").wantSuccess()
	n.run("users", "create", "ana", "--role", "admin").wantSuccess()
	n.run("users", "edit", "admin", "--role", "member").wantError(exitFailure, "last admin who can sign in")
	n.run("users", "reset-password").wantOutput("/-/set-password/")
}

func TestAddingADomainWarnsOfLinksThatLeadToIt(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	shortURL := n.run("shorten", "https://shop.example/sale").wantSuccess()
	added := n.run("domains", "add", "shop.example")
	added.wantOutput("Added shop.example")
	wantContains(t, added.stderr, "shop.example is the target of 1 link.", shortURL)
	wantEqual(t, "the warning for an unused name", n.run("domains", "add", "go.shop.example").stderr, "")
}
