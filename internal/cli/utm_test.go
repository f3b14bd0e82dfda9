package cli

import (
	"strings"
	"testing"
)

func TestEachUTMFlagChangesOnlyItsOwnValue(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", target, "--alias", "sale", "--utm-source", "news, weekly", "--utm-medium", "m",
		"--utm-campaign", "c", "--utm-term", "t", "--utm-content", "x").wantSuccess()
	n.run("links", "show", "sale").wantOutput(
		"UTM source news, weekly", "UTM medium m", "UTM campaign c", "UTM term t", "UTM content x")

	n.run("links", "edit", "sale", "--utm-source", "poster", "--utm-term", "").wantSuccess()
	n.wantLinkFields("sale", jsonObject{
		"utm": map[string]any{"source": "poster", "medium": "m", "campaign": "c", "content": "x"},
	})
	n.run("links", "edit", "sale", "--no-utm", "--utm-term", "only").wantSuccess()
	n.wantLinkFields("sale", jsonObject{"utm": map[string]any{"term": "only"}})
	n.run("links", "edit", "sale", "--no-utm").wantSuccess()
	n.wantLinkFields("sale", jsonObject{"utm": nil})

	n.run("shorten", target, "--utm-medium", strings.Repeat("a", 201)).wantError(exitFailure, "--utm-medium: has 201")
}
