package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"atajo/internal/core/auth"
	"atajo/internal/http/api"
	"atajo/internal/testutil/servicetest"
)

func TestBlockRejectsNewLinksUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("block", "shop.example").wantOutput("Blocked shop.example")
	n.run("block", "list").wantOutput("HOST", "shop.example")
	n.run("shorten", "www.shop.example").wantError(exitFailure, "blocked")

	removed := decodeJSON[jsonObject](n.run("block", "remove", "shop.example", "--json"))
	wantEqual(t, "the result of removing", removed, jsonObject{"deleted": "shop.example"})
	wantEqual(t, "the empty list", decodeJSON[jsonObject](n.run("block", "list", "--json")),
		jsonObject{"items": []any{}})
	n.run("shorten", "www.shop.example").wantSuccess()
}

func TestBlockRemoveFindsTheBlockedRootURLOfAHost(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	services := n.open()
	_, err := services.Blocks.AddURL(t.Context(), auth.Operator(auth.Account{}), "https://wave.example/")
	servicetest.Check(t, err)

	n.run("block", "remove", "https://wave.example/").wantSuccess()
	n.run("shorten", "wave.example/page").wantSuccess()
}

func TestBlockTakesAURLOnlyIfAPathOrAQueryFollowsTheHost(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", "https://forms.example/d/1/view", "--alias", "bait").wantSuccess()
	n.run("shorten", "https://forms.example/d/2").wantSuccess()

	n.run("block", "forms.example/d/1").wantOutput("Blocked forms.example/d/1 and what lies", "That stops 1 link.")
	n.run("block", "add", "HTTP://forms.example/d/./1/").wantOutput("forms.example/d/1 is already blocked.")
	n.run("block", "https://spam.example/").wantOutput("Blocked spam.example and its subdomains.")
	n.run("block", "spam.example?id=1").wantOutput("already covered by the block of spam.example")
	n.run("links", "show", "bait").wantOutput("Blocked by https://forms.example/d/1 ")
	n.run("block", "list").wantOutput("SINCE spam.example ", " https://forms.example/d/1 ")

	n.run("block", "remove", "forms.example/d/1/view").wantError(exitFailure, "by the block of forms.example/d/1")
	n.run("block", "remove", "forms.example/d/2").wantError(exitFailure, "is not blocked")
	n.run("block", "remove", "spam.example/?id=1").wantOutput("still covered by the block of spam.example")
	n.run("block", "remove", "http://www.forms.example/d/1#top").wantOutput("1 link works again.")
}

func TestBlocklistIsLoadedSearchedAndUnloaded(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", "https://www.spam.example/a", "--alias", "bait").wantSuccess()
	n.run("shorten", target).wantSuccess()
	file := filepath.Join(t.TempDir(), "hosts")
	servicetest.Check(t, os.WriteFile(file, []byte("0.0.0.0 spam.example\n<p>\nforms.example/d/1\n"), 0o600))

	loaded := n.run("block", "load", "feed", file)
	loaded.wantOutput("Loaded 2 entries into the blocklist feed, and left out 1 bad line. It stops 1 link.")
	wantContains(t, loaded.stderr, "Line 2: ")
	n.run("block", "lists").wantOutput("feed 2 1 ")
	n.run("links", "show", "bait").wantOutput("Blocked by spam.example, in the blocklist feed")
	n.run("block", "remove", "spam.example").wantError(exitFailure, "list feed")

	type found struct{ Items []api.BlockedHost }
	wantEqual(t, "the single blocks", len(decodeJSON[found](n.run("block", "list", "--json")).Items), 0)
	n.run("block", "list", "--search", "https://www.spam.example/a").wantOutput("LIST spam.example ", " feed")
	n.run("block", "list", "--search", " ").wantError(exitUsage, "--search")

	n.run("block", "unload", "feed").wantOutput("Removed the blocklist feed. 1 link works again.")
	n.run("block", "unload", "feed").wantError(exitFailure, "feed")
	n.run("block", "load", "feed", file+".missing").wantError(exitFailure, "cannot read")
}

func TestBlocklistFromAFailedDownloadChangesNothing(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "spam%d.example\n", i)
	}
	n.runWithInput(text.String(), "block", "load", "feed", "-").wantOutput("Loaded 1,000 entries")
	n.runWithInput("", "block", "load", "feed", "-").wantError(exitFailure, "is empty")
	n.runWithInput("spam0.example\n", "block", "load", "feed", "-").wantError(exitFailure, "--force")
	n.run("block", "lists").wantOutput("feed 1000 0 ")
	firstPage := decodeJSON[api.List[api.BlockedHost]](n.run("block", "list", "-q", "spam", "--json"))
	secondPage := n.run("block", "list", "-q", "spam", "--cursor", firstPage.NextCursor)
	wantContains(t, secondPage.stderr, "There are more; add --cursor ")
	wantEqual(t, "the second page repeats the first", strings.Contains(secondPage.stdout, "spam0.example"), false)

	forced := n.runWithInput("spam0.example\n", "block", "load", "feed", "-", "--force", "--json")
	wantEqual(t, "the entries", decodeJSON[api.Blocklist](forced).Entries, 1)
}
