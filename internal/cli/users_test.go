package cli

import (
	"strconv"
	"testing"
)

func TestUserIsCreatedEditedAndDeleted(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantOutput(`Created the member "ana".`, `atajo keys create --user "ana"`)
	n.run("users", "edit", "ana", "--suspended").wantOutput(`"ana" now has the role member (suspended).`)
	n.run("users", "edit", "ana", "--no-suspended", "--role", "admin").wantOutput(`"ana" now has the role admin.`)
	n.run("users").wantOutput("NAME ROLE CREATED", "admin admin", "ana admin")
	n.run("users", "delete", "ana").wantOutput(`Deleted "ana".`)
	n.run("users", "delete", "ana").wantError(exitFailure, "ana")
}

func TestUserIsDeactivatedAndLeavesTheirLinksToOthers(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	n.run("teams", "create", "sales").wantSuccess()
	n.run("shorten", target, "--owner", "ana").wantSuccess()
	n.run("users", "deactivate", "admin").wantError(exitFailure, "last admin")
	n.run("users", "deactivate", "ana").wantOutput("their links go on", `atajo users reactivate "ana"`)
	n.run("users").wantOutput("ana member (deactivated)")
	n.run("users", "reactivate", "ana").wantOutput(`"ana" is reactivated.`)

	n.run("users", "transfer", "ana", "--to", "nobody").wantError(exitFailure, "--to: ", "nobody")
	n.run("users", "transfer", "ana", "--to", "sales").wantOutput(`Moved 1 link`, `from "ana" to "sales".`)
	n.run("teams", "transfer", "sales", "--to", "ana").wantOutput(`Moved 1 link`, `from "sales" to "ana".`)

	n.run("users", "edit", "ana", "--suspended").wantSuccess()
	n.run("users", "delete", "ana").wantError(exitFailure, "--transfer-to")
	n.run("users", "delete", "ana", "--transfer-to", "").wantError(exitFailure, "--transfer-to: ")
	n.run("users", "delete", "ana", "--transfer-to", "admin").
		wantOutput("Moved 1 link", "The suspension no longer stops them.", `Deleted "ana".`)
}

func TestPasswordIsResetWithALinkOrFromStandardInput(t *testing.T) {
	t.Parallel()
	n := newNode(t)
	n.run("users", "reset-password").wantOutput(`"admin" is signed out`, "https://sho.example/-/set-password/")
	n.run("users", "reset-password", "--stdin").wantError(exitFailure, "0 characters")
	n.runWithInput("short\r\nand a second line", "users", "reset-password", "--stdin").
		wantError(exitFailure, "has 5 characters")
	n.runWithInput("a long enough password\n", "users", "reset-password", "--stdin").wantOutput("has the new password")
}

func TestKeyGetsItsUsersStrongestScopeAndIsRevoked(t *testing.T) {
	t.Parallel()
	type keyJSON struct {
		ID     int
		Scope  string
		Secret string `json:"key"`
	}
	n := newNode(t)
	n.run("users", "create", "ana").wantSuccess()
	key := decodeJSON[keyJSON](n.run("keys", "create", "--user", "ana", "--name", "newsletter", "--json"))
	wantEqual(t, "the scope", key.Scope, "write")
	wantContains(t, key.Secret, "atajo_")

	id := strconv.Itoa(key.ID)
	n.run("keys").wantOutput("ID OWNER SCOPE CREATED BY PREFIX EXPIRES LIMIT LAST USED NAME",
		id+" ana write", "newsletter")
	listKeys := func() []keyJSON {
		return decodeJSON[struct{ Items []keyJSON }](n.run("keys", "list", "--user", "ana", "--json")).Items
	}
	wantEqual(t, "the keys, without secrets", listKeys(), []keyJSON{{ID: key.ID, Scope: "write"}})
	n.run("keys", "revoke", id).wantOutput("Revoked the key " + id)
	wantEqual(t, "the keys after revoking", listKeys(), []keyJSON{})
}
