package e2e

import (
	"testing"
)

func TestDeactivatedUserIsOutOnEveryNodeWhileTheirLinksGoOn(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	p.writer.cli("users", "create", "ben").expectSuccess()
	reset := jsonOutput[struct{ URL string }](p.writer.cli("users", "reset-password", "ben", "--json"))
	browser := p.reader.newBrowser().setPassword(reset.URL)
	ben := p.reader.withKey(p.writer.admin.newKey("ben", "write").Key)
	code := ben.create(nil).Code
	equal(t, "signed in before", browser.signedIn(), true)

	p.writer.admin.patch("/api/users/ben", object{"deactivated": true}).expect(200)
	ben.patch(linkPath(code), object{"title": "Mine"}).expectProblem(403, "deactivated")
	equal(t, "signed in afterwards", browser.signedIn(), false)
	p.syncAndVisit(code).expectRedirect(target)

	p.writer.admin.patch("/api/users/ben", object{"deactivated": false, "suspended": true}).expect(200)
	p.syncAndVisit(code).expect(404)
	p.writer.admin.delete("/api/users/ben?transferTo=ana").expect(204)
	p.syncAndVisit(code).expectRedirect(target)
}

func TestTransferIsFinishedAfterAKill(t *testing.T) {
	t.Parallel()
	const links = 2000
	n := startNode(t, "--rate-limit", "off")
	ana := n.newMember("ana")
	for range links / 1000 {
		ana.createMany(1000)
	}
	n.admin.post("/api/teams", object{"name": "team"}).expect(201)
	db := n.storage.openDB()
	count := func(query string) (number int) {
		must(t, db.QueryRow(query).Scan(&number))
		return number
	}

	// The trigger holds the job in its middle, however fast the machine is.
	refuse := `CREATE TRIGGER hold BEFORE UPDATE ON reassignments WHEN NEW.moved > 1000
		BEGIN SELECT RAISE(ABORT, 'held'); END`
	release := `DROP TRIGGER hold`
	if n.storage.database != "" {
		refuse = `ALTER TABLE reassignments ADD CONSTRAINT hold CHECK (moved <= 1000)`
		release = `ALTER TABLE reassignments DROP CONSTRAINT hold`
	}
	n.storage.exec(refuse)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = n.admin.try("DELETE", "/api/users/ana?transferTo=team", nil) // The kill may cut it off.
	}()
	eventually(t, "the first links are moved", func() bool { return count(`SELECT COUNT(*) FROM link_versions`) > 0 })
	n.kill()
	<-answered
	equal(t, "jobs that the kill has left", count(`SELECT COUNT(*) FROM reassignments`), 1)
	n.storage.exec(release)

	n.start()
	eventually(t, "ana is deleted", func() bool { return n.admin.get("/api/users/ana").status == 404 })
	equal(t, "the team's links", count(`SELECT COUNT(*) FROM links l JOIN users u ON u.id = l.owner_id
		WHERE u.name = 'team' AND l.version = 2 AND l.created_by = 'ana'`), links)
	equal(t, "the versions", count(`SELECT COUNT(*) FROM link_versions WHERE actor = 'admin'`), links)
	equal(t, "the events", count(`SELECT COUNT(*) FROM audit_events
		WHERE action = 'link.updated' AND actor = 'admin' AND former_owner_id IS NOT NULL`), links/250)
}
