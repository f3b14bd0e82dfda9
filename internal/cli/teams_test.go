package cli

import "testing"

func TestTeamIsCreatedGivenLinksAndDeleted(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	n.run("teams", "create", "Ana").wantError(exitFailure, "already a user")
	n.run("teams", "create", "sales").wantOutput(`Created the team "sales".`)
	n.run("teams", "rename", "sales", "marketing").wantOutput(`is now named "marketing"`)
	n.run("teams").wantOutput("NAME CREATED marketing")

	n.run("teams", "set-member", "marketing", "ana").wantError(exitUsage, "--role")
	n.run("teams", "set-member", "marketing", "ana", "--role", "boss").wantError(exitFailure, "viewer, editor or")
	n.run("teams", "set-member", "marketing", "ana", "--role", "editor").wantOutput("has the role editor")
	n.run("teams", "members", "marketing").wantOutput("USER ROLE ana editor")
	n.run("teams", "remove-member", "marketing", "ana").wantOutput("is no longer in")
	n.run("teams", "remove-member", "marketing", "ana").wantError(exitFailure, "has no member")

	n.run("shorten", target, "--alias", "sale", "--owner", "marketing").wantSuccess()
	n.run("links", "list", "--owner", "marketing").wantOutput("/sale")
	n.run("stats", "--owner", "marketing").wantOutput("The links of marketing")
	n.run("stats", "--owner", "nobody").wantError(exitFailure, "no user or team")
	n.run("teams", "delete", "marketing").wantError(exitFailure, "still owns links")
	n.run("links", "edit", "sale", "--owner", "nobody").wantError(exitFailure, "--owner", "no user or team")
	n.run("links", "edit", "sale", "--owner", "ana").
		wantOutput("Owner ana", "Created by (command line)", "Version 2")
	n.run("teams", "delete", "marketing").wantOutput(`Deleted "marketing".`)
}

func TestALeavingUserTakesNoNewLinksAndTheirTeamsAreNamed(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	for _, team := range []string{"sales", "design"} {
		n.run("teams", "create", team).wantSuccess()
		n.run("teams", "set-member", team, "ana", "--role", "manager").wantSuccess()
	}
	n.run("teams", "set-member", "design", "admin", "--role", "manager").wantSuccess()

	const note = "The team \"sales\" has no other active manager. Appoint one.\n"
	wantEqual(t, "the notes on a deactivation", n.run("users", "deactivate", "ana").stderr, note)
	n.run("shorten", target, "--owner", "ana").wantError(exitFailure, "--owner", "is deactivated")
	wantEqual(t, "the notes on a deletion", n.run("users", "delete", "ana").stderr, note)
}
