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
	n.run("keys").wantOutput("ID OWNER SCOPE CREATED BY PREFIX EXPIRES LIMIT LAST USED NAME", id+" ana write", "newsletter")
	listKeys := func() []keyJSON {
		return decodeJSON[struct{ Items []keyJSON }](n.run("keys", "list", "--user", "ana", "--json")).Items
	}
	wantEqual(t, "the keys, without secrets", listKeys(), []keyJSON{{ID: key.ID, Scope: "write"}})
	n.run("keys", "revoke", id).wantOutput("Revoked the key " + id)
	wantEqual(t, "the keys after revoking", listKeys(), []keyJSON{})
}
