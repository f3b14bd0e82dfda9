package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestCopyMovesAnInstallationToPostgreSQL(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := start(t, "--base-url", "https://sho.example")
	ana := n.member("ana")
	links := append(ana.createMany(200), ana.create(object{"alias": "Sale", "title": "Año nuevo", "tags": []string{"print"}}))
	disabled, deleted := ana.create(nil).Code, ana.create(object{"alias": "deleted"}).Code
	ana.edit(disabled, object{"disabled": true})
	ana.delete(linkPath(deleted)).is(204)
	revoked := n.admin.newKey("ana", "read")
	n.admin.delete(keyPath(revoked.ID)).is(204)

	steady := startVisits(links[len(links)-3:], n)
	n.admin.awaitMoreClicks()
	n.cli("copy", "--to", database).failsSaying("stop the server")
	answered := steady.stopExpecting(302)
	for code, redirects := range answered.redirects {
		n.admin.awaitClicks(code, redirects)
	}
	views := []string{"/api/links?limit=1000", "/api/links?q=A%C3%91O", "/api/links?sort=clicks", "/api/tags", "/api/users", "/api/keys"}
	before := map[string]string{}
	for _, path := range views {
		before[path] = n.admin.get(path).is(200).body
	}
	n.stop()

	command := n.cli("copy", "--to", database, "--partitions", "4", "--json")
	rows := printed[struct{ Rows map[string]int }](command).Rows
	equal(t, "links and users copied", []int{rows["links"], rows["users"]}, []int{len(links) + 2, 2})
	contains(t, "the progress", command.stderr.String(), "links", "203 of 203 rows")
	n.cli("copy", "--to", database).failsSaying("already belongs", "PostgreSQL")

	key := n.admin.key
	n.start("--database", database)
	equal(t, "the admin key", n.admin.key, key)
	for _, path := range views {
		equal(t, path, n.admin.get(path).is(200).body, before[path])
	}
	for code, redirects := range answered.redirects {
		equal(t, "the statistics of "+code, ana.stats(code, "").Clicks, redirects)
	}
	n.visitAll(links)
	all := answered.statuses[302] + len(links)
	eventually(t, "the new clicks are stored", func() bool { return n.admin.allClicks() >= all })
	equal(t, "all clicks", n.admin.allClicks(), all)
	equal(t, "the total of Sale", ana.link("Sale").Clicks, answered.redirects["Sale"]+1)
	n.visit(disabled).is(404)
	n.visit(deleted).is(404)
	n.as(revoked.Key).get("/api/me").is(401)
	n.member("bea").post("/api/links", object{"url": target, "alias": deleted}).is(409)

	fresh := ana.createMany(200)
	for _, l := range fresh {
		if l.Clicks != 0 || slices.ContainsFunc(links, func(old link) bool { return old.Code == l.Code }) {
			t.Errorf("the new link %s has an old code, or %d clicks", l.Code, l.Clicks)
		}
	}
	n.visitAll(fresh)
	ana.awaitClicks(fresh[len(fresh)-1].Code, 1)

	// The source is whole, and has nothing of what came later.
	back := newNode(storageOn(t, ""), n.flags...)
	back.cli("restore", filepath.Join(n.storage.data, "atajo.db")).succeeds()
	back.cli("copy", "--to", database).failsSaying("already holds data")
	back.start()
	equal(t, "the links in SQLite", back.as(key).get(views[0]).is(200).body, before[views[0]])
}

func TestCopyCarriesDomainsBlocksLimitsAndOptions(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := start(t, "--base-url", "https://sho.example")
	n.admin.post("/api/domains", object{"name": "go.example", "notFoundUrl": third}).is(201)
	n.admin.patch("/api/domains/sho.example", object{"rootUrl": elsewhere}).is(200)
	for alias, fields := range map[string]object{
		"abroad":  {"domain": "go.example"},
		"limited": {"maxClicks": 2, "expiredUrl": elsewhere},
		"secret":  {"password": "secret", "startsAt": inHours(-1), "forwardQuery": true},
		"ruled":   {"rules": []object{rule("language", "de", elsewhere)}, "split": []object{side(third, 1)}},
		"blocked": {"url": "https://spam.example"},
		"locked":  {"locked": true},
		"plain":   {},
	} {
		fields["alias"] = alias
		n.admin.create(fields)
	}
	n.member("ben").create(object{"alias": "suspended"})
	n.admin.patch("/api/users/ben", object{"suspended": true}).is(200)
	n.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).is(201)
	n.visit("limited").leadsTo(target)
	n.admin.awaitClicks("limited", 1)
	views := func() (bodies []string) {
		for _, path := range []string{"/api/links", "/api/domains", "/api/blocked-hosts", "/api/users"} {
			bodies = append(bodies, n.admin.get(path).is(200).body)
		}
		return bodies
	}
	before := views()
	n.stop()

	n.cli("copy", "--to", database).succeeds()
	n.start("--database", database)
	equal(t, "what the API shows", views(), before)
	n.visit("").leadsTo(elsewhere)
	n.at("go.example").get("/abroad").leadsTo(target)
	n.at("go.example").get("/plain").leadsTo(third)
	n.visit("limited").leadsTo(target)
	n.visit("limited").leadsTo(elsewhere)
	n.visitor().unlock("secret?a=1", "secret").opens(target + "?a=1")
	n.visitor().with("Accept-Language", "de").get("/ruled").leadsTo(elsewhere)
	n.visit("ruled").leadsTo(third)
	for _, code := range []string{"blocked", "locked", "suspended"} {
		n.visit(code).is(404)
	}
	equal(t, "the reused link", decode[link](n.admin.post("/api/links", object{"url": target, "reuse": true}).is(200)).Code, "plain")
	n.admin.post("/api/domains", object{"name": "new.example"}).is(201)
}

func TestClicksLeftInTheSpoolFollowACopy(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := start(t)
	code := n.admin.create(nil).Code
	release := n.storage.blockWrites()
	n.visit(code).is(302)
	eventually(t, "the click is spooled", func() bool { return n.metric("atajo_spool_bytes") > 0 })
	n.kill()
	release()

	contains(t, "the report", n.cli("copy", "--to", database).succeeds(), "counts agree", "--database")
	n.start("--database", database)
	n.admin.awaitClicks(code, 1)
}

func TestCopyWithoutASourceLeavesTheTargetEmpty(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	newNode(storageOn(t, "")).cli("copy", "--to", database).failsSaying("no Atajo database", "--data")
	newNode(storageOn(t, database)).cli("users", "list").failsSaying("no Atajo database")
}
