package cli

import "testing"

func TestDomainIsAddedEditedAndDeletedOnceItHasNoLinks(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("domains", "add", "go.example", "--root-url", otherTarget).wantOutput("Added go.example")
	edited := decodeJSON[jsonObject](n.run("domains", "edit", "go.example", "--not-found-url", thirdTarget, "--json"))
	wantEqual(t, "the root URL after the edit", edited["rootUrl"], any(otherTarget))
	n.run("domains").wantOutput("sho.example (default) - -", "go.example "+otherTarget+" "+thirdTarget)

	shortURL := n.run("shorten", thirdTarget, "--domain", "go.example", "--alias", "old").wantSuccess()
	wantEqual(t, "a link on the domain", shortURL, "https://go.example/old")
	n.run("domains", "delete", "go.example").wantError(exitFailure, "links")
	n.run("links", "delete", shortURL).wantSuccess()
	n.run("domains", "delete", "go.example").wantOutput("Deleted go.example.")
}
