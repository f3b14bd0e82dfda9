package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestMemberCannotSeeOrChangeAnothersLinks(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	ana := n.newMember("ana")
	ben := n.newMember("ben")
	unknown := ben.get(linkPath("plans")).expectProblem(404).body
	l := ana.create(object{"alias": "plans", "tags": []string{"secret"}})
	own := ben.create(nil)

	for _, r := range []response{
		ben.get(linkPath("plans")),
		ben.get(linkPath("plans") + "/stats"),
		ben.patch(linkPath("plans"), object{"disabled": true}),
		ben.patch(linkPath("plans"), object{"url": "nonsense"}),
		ben.delete(linkPath("PLANS")),
	} {
		equal(t, r.request, r.expect(404).body, unknown)
	}
	for _, query := range []string{"owner=ana", "q=plans", "tag=secret"} {
		equal(t, "ben's list with "+query, ben.listCodes(query), nil)
	}
	equal(t, "ben's links", ben.listCodes("sort=clicks"), []string{own.Code})
	equal(t, "ben's tags", len(decode[listPage[any]](ben.get("/api/tags").expect(200)).Items), 0)
	equal(t, "ana's link", ana.getLink("plans"), l)

	equal(t, "the admin's list", n.admin.listCodes(""), []string{own.Code, "plans"})
	equal(t, "the admin's list of ana's", n.admin.listCodes("owner=ana"), []string{"plans"})
	equal(t, "the owner after an admin's edit", n.admin.edit("plans", object{"title": "Seen"}).Owner, "ana")
}

func TestKeyNeverMakesOrRevokesAStrongerOne(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	ana := n.newMember("ana")
	ana.post("/api/keys", object{"scope": "admin"}).expectProblem(403)
	ana.post("/api/keys", object{"user": "admin", "scope": "read"}).expectProblem(403)
	n.admin.post("/api/keys", object{"user": "ana", "scope": "admin"}).expectProblem(422, "scope")

	strong := n.admin.newKey("admin", "admin")
	weak := n.withKey(n.admin.newKey("admin", "write").Key)
	weak.post("/api/keys", object{"scope": "admin"}).expectProblem(403)
	weak.post("/api/keys", object{"user": "ana"}).expectProblem(403)
	weak.delete(keyPath(strong.ID)).expectProblem(403)
	ana.delete(keyPath(strong.ID)).expectProblem(404)
	n.withKey(strong.Key).get("/api/users").expect(200)

	ana.newKey("ana", "read")
	keys := decode[listPage[apiKey]](ana.get("/api/keys").expect(200)).Items
	equal(t, "ana's keys", len(keys), 2)
	for _, key := range keys {
		equal(t, "a listed key's user and secret", []string{key.User, key.Key}, []string{"ana", ""})
	}
}

func TestRevocationAndDemotionTakeEffectAtOnce(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.post("/api/users", object{"name": "ana", "role": "admin"}).expect(201)
	revoked := n.admin.newKey("ana", "admin")
	kept := n.withKey(n.admin.newKey("ana", "admin").Key)
	n.visitor().with("X-Api-Key", revoked.Key).get("/api/users").expect(200)
	kept.get("/api/users").expect(200)

	n.admin.delete(keyPath(revoked.ID)).expect(204)
	n.withKey(revoked.Key).get("/api/me").expectProblem(401)

	n.admin.patch("/api/users/ana", object{"role": "member"}).expect(200)
	kept.get("/api/users").expectProblem(403)
	kept.get("/api/links").expect(200)

	n.admin.delete("/api/users/ana").expect(204)
	n.admin.post("/api/users", object{"name": "ana"}).expect(201)
	kept.get("/api/me").expectProblem(401)
}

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

func TestLastAdminAndOwnersOfLinksCannotBeDeleted(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.admin.delete("/api/users/admin").expectProblem(409, "admin")
	n.admin.patch("/api/users/admin", object{"role": "member"}).expectProblem(409, "admin")

	code := n.newMember("ana").create(nil).Code
	n.admin.post("/api/users", object{"name": "ANA"}).expectProblem(409)
	n.admin.delete("/api/users/ana").expectProblem(409, "links")
	n.admin.delete(linkPath(code)).expect(204)
	n.admin.delete("/api/users/ana").expect(204)
	n.newMember("ana").post("/api/links", object{"url": target, "alias": code}).expectProblem(409)

	n.admin.patch("/api/users/ana", object{"role": "admin"}).expect(200)
	n.admin.delete("/api/users/admin").expect(204)
}
