package e2e

import (
	"strconv"
	"strings"
	"testing"
)

func TestMemberCannotSeeOrChangeAnothersLinks(t *testing.T) {
	t.Parallel()
	n := start(t)
	ana, ben := n.member("ana"), n.member("ben")
	unknown := ben.get(linkPath("plans")).isProblem(404).body
	l := ana.create(object{"alias": "plans", "tags": []string{"secret"}})
	own := ben.create(nil)

	for _, r := range []reply{
		ben.get(linkPath("plans")),
		ben.get(linkPath("plans") + "/stats"),
		ben.patch(linkPath("plans"), object{"disabled": true}),
		ben.patch(linkPath("plans"), object{"url": "nonsense"}),
		ben.delete(linkPath("PLANS")),
	} {
		equal(t, r.request, r.is(404).body, unknown)
	}
	for _, query := range []string{"owner=ana", "q=plans", "tag=secret"} {
		equal(t, "ben's list with "+query, ben.codes(query), nil)
	}
	equal(t, "ben's links", ben.codes("sort=clicks"), []string{own.Code})
	equal(t, "ben's tags", len(decode[page[any]](ben.get("/api/tags").is(200)).Items), 0)
	equal(t, "ana's link", ana.link("plans"), l)

	equal(t, "the admin's list", n.admin.codes(""), []string{own.Code, "plans"})
	equal(t, "the admin's list of ana's", n.admin.codes("owner=ana"), []string{"plans"})
	equal(t, "the owner after an admin's edit", n.admin.edit("plans", object{"title": "Seen"}).Owner, "ana")
}

func TestKeyNeverMakesOrRevokesAStrongerOne(t *testing.T) {
	t.Parallel()
	n := start(t)
	ana := n.member("ana")
	ana.post("/api/keys", object{"scope": "admin"}).isProblem(403)
	ana.post("/api/keys", object{"user": "admin", "scope": "read"}).isProblem(403)
	n.admin.post("/api/keys", object{"user": "ana", "scope": "admin"}).isProblem(422, "scope")

	strong, weak := n.admin.newKey("admin", "admin"), n.as(n.admin.newKey("admin", "write").Key)
	weak.post("/api/keys", object{"scope": "admin"}).isProblem(403)
	weak.post("/api/keys", object{"user": "ana"}).isProblem(403)
	weak.delete(keyPath(strong.ID)).isProblem(403)
	ana.delete(keyPath(strong.ID)).isProblem(404)
	n.as(strong.Key).get("/api/users").is(200)

	ana.newKey("ana", "read")
	keys := decode[page[apiKey]](ana.get("/api/keys").is(200)).Items
	equal(t, "ana's keys", len(keys), 2)
	for _, key := range keys {
		equal(t, "a listed key's user and secret", []string{key.User, key.Key}, []string{"ana", ""})
	}
}

func TestRevocationAndDemotionTakeEffectAtOnce(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.post("/api/users", object{"name": "ana", "role": "admin"}).is(201)
	revoked, kept := n.admin.newKey("ana", "admin"), n.as(n.admin.newKey("ana", "admin").Key)
	n.visitor().with("X-Api-Key", revoked.Key).get("/api/users").is(200)
	kept.get("/api/users").is(200)

	n.admin.delete(keyPath(revoked.ID)).is(204)
	n.as(revoked.Key).get("/api/me").isProblem(401)

	n.admin.patch("/api/users/ana", object{"role": "member"}).is(200)
	kept.get("/api/users").isProblem(403)
	kept.get("/api/links").is(200)

	n.admin.delete("/api/users/ana").is(204)
	n.admin.post("/api/users", object{"name": "ana"}).is(201)
	kept.get("/api/me").isProblem(401)
}

func TestCommandLineManagesUsersAndKeysOfARunningServer(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.cli("users", "create", "ana").succeeds()
	key := printed[apiKey](n.cli("keys", "create", "--user", "ana", "--scope", "create", "--name", "newsletter", "--json"))
	equal(t, "the link's owner", n.as(key.Key).create(nil).Owner, "ana")
	equal(t, "the users", printed[page[user]](n.cli("users", "list", "--json")).Items, []user{{"admin", "admin"}, {"ana", "member"}})

	list := n.cli("keys", "list").succeeds()
	contains(t, "the list of keys", list, "ana", "newsletter")
	equal(t, "the list shows a secret", strings.Contains(list, key.Key), false)

	n.cli("keys", "revoke", strconv.Itoa(key.ID)).succeeds()
	n.as(key.Key).post("/api/links", object{"url": target}).isProblem(401)
	n.cli("users", "delete", "ana").failsSaying("links")
	n.cli("keys", "create", "--user", "nobody").failsSaying("nobody")
}

func TestLostAdminKeyIsReplacedFromTheCommandLine(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.stop()
	key := n.cli("keys", "create").succeeds()
	n.start()
	n.as(key).get("/api/users").is(200)
}

func TestLastAdminAndOwnersOfLinksStay(t *testing.T) {
	t.Parallel()
	n := start(t)
	n.admin.delete("/api/users/admin").isProblem(409, "admin")
	n.admin.patch("/api/users/admin", object{"role": "member"}).isProblem(409, "admin")

	code := n.member("ana").create(nil).Code
	n.admin.post("/api/users", object{"name": "ANA"}).isProblem(409)
	n.admin.delete("/api/users/ana").isProblem(409, "links")
	n.admin.delete(linkPath(code)).is(204)
	n.admin.delete("/api/users/ana").is(204)
	n.member("ana").post("/api/links", object{"url": target, "alias": code}).isProblem(409)

	n.admin.patch("/api/users/ana", object{"role": "admin"}).is(200)
	n.admin.delete("/api/users/admin").is(204)
}
