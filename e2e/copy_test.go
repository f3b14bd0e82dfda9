package e2e

import (
	"slices"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestCopyMovesAnInstallationToPostgreSQL(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := startNode(t, "--base-url", "https://sho.example")
	ana := n.newMember("ana")
	links := ana.createMany(200)
	links = append(links, ana.create(object{"alias": "Sale", "title": "Año nuevo", "tags": []string{"print"}}))
	disabled := ana.create(nil).Code
	deleted := ana.create(object{"alias": "deleted"}).Code
	ana.edit(disabled, object{"disabled": true})
	ana.delete(linkPath(deleted)).expect(204)
	revoked := n.admin.newKey("ana", "read")
	n.admin.delete(keyPath(revoked.ID)).expect(204)

	traffic := startVisits(links[len(links)-3:], n)
	n.admin.awaitMoreClicks()
	n.cli("copy", "--to", database).expectFailure("stop the server")
	answered := traffic.stopExpecting(302)
	for code, redirects := range answered.redirects {
		n.admin.awaitClicks(code, redirects)
	}
	views := []string{
		"/api/links?limit=1000", "/api/links?q=A%C3%91O", "/api/links?sort=clicks", "/api/tags", "/api/users",
		"/api/keys?user=ana", // Each of these requests may change the last use of the admin's own key.
	}
	before := map[string]string{}
	for _, path := range views {
		before[path] = n.admin.get(path).expect(200).body
	}
	n.stop()

	command := n.cli("copy", "--to", database, "--partitions", "4", "--json")
	rows := jsonOutput[struct{ Rows map[string]int }](command).Rows
	equal(t, "links and users copied", []int{rows["links"], rows["users"]}, []int{len(links) + 2, 2})
	contains(t, "the progress", command.stderr.String(), "links", "203 of 203 rows")
	n.cli("copy", "--to", database).expectFailure("already belongs", "PostgreSQL")

	key := n.admin.key
	n.start("--database", database)
	equal(t, "the admin key", n.admin.key, key)
	for _, path := range views {
		equal(t, path, n.admin.get(path).expect(200).body, before[path])
	}
	for code, redirects := range answered.redirects {
		equal(t, "the statistics of "+code, ana.stats(code, "").Clicks, redirects)
	}
	n.visitAll(links)
	all := answered.statuses[302] + len(links)
	eventually(t, "the new clicks are stored", func() bool { return n.admin.allClicks() >= all })
	equal(t, "all clicks", n.admin.allClicks(), all)
	equal(t, "the total of Sale", ana.getLink("Sale").Clicks, answered.redirects["Sale"]+1)
	n.visit(disabled).expect(404)
	n.visit(deleted).expect(404)
	n.withKey(revoked.Key).get("/api/me").expect(401)
	n.newMember("bea").post("/api/links", object{"url": target, "alias": deleted}).expect(409)

	fresh := ana.createMany(200)
	for _, l := range fresh {
		if l.Clicks != 0 || slices.ContainsFunc(links, func(old link) bool { return old.Code == l.Code }) {
			t.Errorf("the new link %s has an old code, or %d clicks", l.Code, l.Clicks)
		}
	}
	n.visitAll(fresh)
	ana.awaitClicks(fresh[len(fresh)-1].Code, 1)

	// The SQLite source is intact, and has none of the changes made after the copy.
	back := newNode(newStorageOn(t, ""), n.flags...)
	back.cli("restore", n.storage.sqliteFile()).expectSuccess()
	back.cli("copy", "--to", database).expectFailure("already holds data")
	back.start()
	equal(t, "the links in SQLite", back.withKey(key).get(views[0]).expect(200).body, before[views[0]])
}

func TestCopyCarriesDomainsBlocksLimitsAndOptions(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := startNode(t, "--base-url", "https://sho.example")
	n.admin.post("/api/domains", object{"name": "go.example", "notFoundUrl": thirdTarget}).expect(201)
	n.admin.patch("/api/domains/sho.example", object{"rootUrl": otherTarget}).expect(200)
	for alias, fields := range map[string]object{
		"abroad":  {"domain": "go.example"},
		"limited": {"maxClicks": 2, "expiredUrl": otherTarget},
		"secret":  {"password": "secret", "startsAt": hoursFromNow(-1), "forwardQuery": true},
		"ruled":   {"rules": []object{rule("language", "de", otherTarget)}, "split": []object{variant(thirdTarget, 1)}},
		"blocked": {"url": "https://spam.example"},
		"locked":  {"locked": true},
		"plain":   {},
	} {
		fields["alias"] = alias
		n.admin.create(fields)
	}
	n.newMember("ben").create(object{"alias": "suspended"})
	n.admin.patch("/api/users/ben", object{"suspended": true}).expect(200)
	n.admin.post("/api/blocked-hosts", object{"host": "spam.example"}).expect(201)
	n.visit("limited").expectRedirect(target)
	n.admin.awaitClicks("limited", 1)
	views := func() (bodies []string) {
		for _, path := range []string{"/api/links", "/api/domains", "/api/blocked-hosts", "/api/users"} {
			bodies = append(bodies, n.admin.get(path).expect(200).body)
		}
		return bodies
	}
	before := views()
	n.stop()

	n.cli("copy", "--to", database).expectSuccess()
	n.start("--database", database)
	equal(t, "what the API shows", views(), before)
	n.visit("").expectRedirect(otherTarget)
	n.visitorAt("go.example").get("/abroad").expectRedirect(target)
	n.visitorAt("go.example").get("/plain").expectRedirect(thirdTarget)
	n.visit("limited").expectRedirect(target)
	n.visit("limited").expectRedirect(otherTarget)
	n.visitor().unlock("secret?a=1", "secret").expectSeeOther(target + "?a=1")
	n.visitor().with("Accept-Language", "de").get("/ruled").expectRedirect(otherTarget)
	n.visit("ruled").expectRedirect(thirdTarget)
	for _, code := range []string{"blocked", "locked", "suspended"} {
		n.visit(code).expect(404)
	}
	reused := decode[link](n.admin.post("/api/links", object{"url": target, "reuse": true}).expect(200))
	equal(t, "the reused link", reused.Code, "plain")
	n.admin.post("/api/domains", object{"name": "new.example"}).expect(201)
}

func TestClicksLeftInTheSpoolFollowACopy(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	n := startNode(t)
	code := n.admin.create(nil).Code
	release := n.storage.blockWrites()
	n.visit(code).expect(302)
	eventually(t, "the click is spooled", func() bool { return n.metric("atajo_spool_bytes") > 0 })
	n.kill()
	release()

	contains(t, "the report", n.cli("copy", "--to", database).expectSuccess(), "counts agree", "--database")
	n.start("--database", database)
	n.admin.awaitClicks(code, 1)
}

func TestCopyWithoutASourceLeavesTheTargetEmpty(t *testing.T) {
	t.Parallel()
	database := servers.Postgres(t)
	newNode(newStorageOn(t, "")).cli("copy", "--to", database).expectFailure("no Atajo database", "--data")
	newNode(newStorageOn(t, database)).cli("users", "list").expectFailure("no Atajo database")
}
