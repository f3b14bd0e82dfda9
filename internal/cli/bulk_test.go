package cli

import (
	"strings"
	"testing"

	"atajo/internal/http/api"
)

func TestBulkCommandsAskBeforeTheyChangeLinks(t *testing.T) {
	n := newNode(t)
	for alias, tags := range map[string]string{"one": "spring", "two": "spring,mail", "three": "mail"} {
		n.run("shorten", target, "--alias", alias, "--tags", tags).wantSuccess()
	}
	t.Setenv("ATAJO_EXPIRES", "1d") // This is for new links.
	bulk := func(answer string, args ...string) result {
		return n.runWithInput(answer, append([]string{"links", "bulk"}, args...)...)
	}

	bulk("", "--delete").wantError(exitUsage, "no links are chosen")
	bulk("", "--tag", "spring").wantError(exitUsage, "nothing to change")
	bulk("", "--tag", "", "--status", "active", "--delete").wantError(exitUsage, "--tag: has no value")
	bulk("", "--all", "--set", `{"titel": ""}`).wantError(exitUsage, "--set: titel")
	bulk("", "--all", "--expires", "").wantError(exitUsage, "has no value")
	bulk("", "--all", "--move-to", "nobody").wantError(exitFailure, "--move-to: ")
	bulk("", "one", "--tag", "spring", "--delete").wantError(exitFailure, "cannot be combined")
	bulk("", "--all", "--delete", "--dry-run").wantOutput("This would delete 3 links.")
	bulk("n\n", "--all", "--delete").wantError(exitFailure, "This will delete 3 links. Go on?", "nothing was changed")

	bulk("y\n", "--tag", "spring", "--disable", "--set", `{"title": "Old"}`).wantOutput("Changed 2 links.")
	l := decodeJSON[api.Link](n.run("links", "show", "two", "--json"))
	wantEqual(t, "the link", []any{l.Title, l.Disabled, l.ExpiresAt == nil}, []any{"Old", true, true})
	enabled := decodeJSON[api.BulkResult](bulk("", "https://sho.example/one", "three", "--enable", "--yes", "--json"))
	wantEqual(t, "the result", enabled, api.BulkResult{Matched: 2, Changed: 1, Errors: []api.BulkError{}})
	partly := bulk("", "one", "none", "--add-tags", "x", "--yes")
	wantEqual(t, "the exit code", partly.exitCode, exitFailure)
	wantContains(t, partly.stdout+partly.stderr, "Changed 1 link.", "sho.example/none: ", "1 link could not be")

	bulk("", "one", "--add-tags", `x\, y,z`, "--yes").wantOutput("Changed 1 link.")
	bulk("", "one", "--remove-tags", "x, y,z", "--yes").wantOutput("Changed 1 link.")
	bulk("", "one", "--remove-tags", ",", "--yes").wantError(exitFailure, "--remove-tags: is empty")

	n.run("tags", "rename", "spring", "mail").wantError(exitFailure, `This will merge "spring" into "mail" on 2 links.`)
	n.run("tags", "rename", "spring", "summer", "--yes").wantOutput(`Renamed "spring" to "summer" on 2 links.`)
	n.run("tags", "delete", "x", "--yes").wantOutput(`Took "x" off 1 link.`)
	n.run("tags", "delete", "x").wantError(exitFailure, `there is no tag "x"`)
	wantEqual(t, "the tags", collapseSpace(n.run("tags").wantSuccess()), "TAG LINKS mail 2 summer 2")
	wantEqual(t, "the exported lines", strings.Count(n.run("export", "one", "two").stdout, "\n"), 2)

	n.run("export", "--tag", " ").wantError(exitUsage, "--tag: has no value")
	t.Setenv("ATAJO_ONLY_TAG", "")
	bulk("", "--status", "active", "--delete", "--yes").wantError(exitUsage, "ATAJO_ONLY_TAG: has no value")
}
