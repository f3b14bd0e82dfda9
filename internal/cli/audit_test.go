package cli

import (
	"testing"

	"atajo/internal/http/api"
)

func TestHistoryListsVersionsAndRevertPutsOneBack(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", "shop.example/a?x=1&y=2", "--alias", "sale").wantSuccess()
	n.run("links", "edit", "sale", "--if-version", "1", "--url", "shop.example/b", "--max-clicks", "5",
		"--rules", `[{"if": {"device": ["mobile"]}, "url": "https://m.example/"}]`).wantSuccess()
	for _, args := range [][]string{
		{"edit", "sale", "--title", "Lost"}, {"disable", "sale"}, {"enable", "sale"}, {"revert", "sale", "1"},
		{"delete", "sale"},
	} {
		n.run(append(append([]string{"links"}, args...), "--if-version", "1")...).wantError(exitFailure, "at version 2")
	}
	n.run("links", "revert", "sale", "9").wantError(exitFailure, "no version 9")
	n.run("links", "revert", "gone", "1").wantError(exitFailure, `no link "gone"`)
	n.run("links", "revert", "sale", "1", "--if-version", "2").wantOutput("shop.example/a?x=1&y=2")

	n.run("links", "history", "sale").wantOutput(
		"(command line) reverted to version 1",
		"url: https://shop.example/a?x=1&y=2 -> https://shop.example/b",
		"rules: (none) -> [mobile] to https://m.example/",
		"maxClicks: 5 -> (none)",
	)
	first := decodeJSON[api.List[api.LinkVersion]](n.run("links", "history", "sale", "--limit", "2", "--json"))
	n.run("links", "history", "sale", "--cursor", first.NextCursor).wantOutput("Version 1")
}

func TestAuditListsWhatCommandsHaveDone(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", "shop.example/a", "--alias", "sale").wantSuccess()
	n.run("block", "add", "spam.example").wantSuccess()

	n.run("audit").wantOutput("(command line) block.created spam.example", "url: https://shop.example/a")
	wantContains(t, n.run("audit", "--limit", "1").stderr, "--cursor")
	list := decodeJSON[api.List[api.AuditEntry]](n.run("audit", "--action", "link.created", "--json"))
	wantEqual(t, "the entries", len(list.Items), 1)
	wantEqual(t, "the front end", *list.Items[0].FrontEnd, "cli")
	n.run("audit", "--actor", "nobody").wantOutput("no such entries")
	n.run("audit", "--to", "2020-01-01").wantOutput("no such entries")
	n.run("audit", "--owner", "nobody").wantError(exitFailure, "nobody")
	n.run("audit", "--action", "edit").wantError(exitFailure, "--action", "link.updated")
}

func TestControlCharactersInTheLogAreQuoted(t *testing.T) {
	wantEqual(t, "plain text", printable("Año 1"), "Año 1")
	wantEqual(t, "a line break", printable("a\nb"), `"a\nb"`)
}
