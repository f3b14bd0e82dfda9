package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestCommandLineManagesUsersAndKeysOfARunningServer(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.cli("users", "create", "ana").expectSuccess()
	created := n.cli("keys", "create", "--user", "ana", "--scope", "create", "--name", "newsletter", "--json")
	key := jsonOutput[apiKey](created)
	equal(t, "the link's owner", n.withKey(key.Key).create(nil).Owner, "ana")
	equal(t, "the users", jsonOutput[listPage[user]](n.cli("users", "list", "--json")).Items,
		[]user{{"admin", "admin"}, {"ana", "member"}})

	list := n.cli("keys", "list").expectSuccess()
	contains(t, "the list of keys", list, "ana", "newsletter")
	equal(t, "the list shows a secret", strings.Contains(list, key.Key), false)

	n.cli("keys", "revoke", strconv.Itoa(key.ID)).expectSuccess()
	n.withKey(key.Key).post("/api/links", object{"url": target}).expectProblem(401)
	n.cli("users", "delete", "ana").expectFailure("links")
	n.cli("keys", "create", "--user", "nobody").expectFailure("nobody")
}

func TestLostAdminKeyIsReplacedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.stop()
	key := n.cli("keys", "create").expectSuccess()
	n.start()
	n.withKey(key).get("/api/users").expect(200)
}
