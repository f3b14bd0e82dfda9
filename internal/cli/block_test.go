package cli

import "testing"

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
