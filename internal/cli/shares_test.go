package cli

import (
	"testing"

	"atajo/internal/http/api"
)

func TestShareIsCreatedListedAndRevoked(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("shorten", "https://example.com/", "--alias", "sale", "--tag", "spring").wantSuccess()
	n.run("shares", "create").wantError(exitUsage, "--tag")
	n.run("shares", "create", "sael").wantError(exitFailure, "sael", "no such link")
	n.run("shares", "create", "--tag", "sprung").wantError(exitFailure, "--tag", "has the tag")
	n.run("shares", "create", "sale", "--expires", "2001-01-01").wantError(exitFailure, "--expires", "in the past")

	n.run("shares", "create", "sale", "--expires", "2099-01-01T00:00:00Z").wantOutput("/-/shared/")
	ofTag := decodeJSON[api.Share](n.run("shares", "create", "--json", "--tag", "spring", "--name", "For Acme"))
	wantContains(t, ofTag.URL, "/-/shared/")
	n.run("shares").wantOutput("2 tag spring admin", "active For Acme", "(command line) 2099-01-01T00:00:00Z active")

	n.run("shares", "revoke", "2").wantOutput("Revoked the share 2.")
	left := decodeJSON[api.List[api.Share]](n.run("shares", "list", "--json")).Items
	wantEqual(t, "the number of shares", len(left), 1)
	wantEqual(t, "the address in the list", left[0].URL, "")
}
