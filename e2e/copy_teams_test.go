package e2e

import (
	"path/filepath"
	"testing"

	"atajo/internal/testutil/servers"
)

func TestBackupAndCopyCarryTeamsHistoryAndTheAuditLog(t *testing.T) {
	t.Parallel()
	flags := []string{"--base-url", "https://sho.example"}
	source := startNode(t, flags...)
	ana := source.newMember("ana")
	ben := source.newMember("ben")
	admin := source.admin
	admin.post("/api/teams", object{"name": "print"}).expect(201)
	admin.do("PUT", "/api/teams/print/members/ana", object{"role": "manager"}).expect(200)
	admin.do("PUT", "/api/teams/print/members/ben", object{"role": "editor"}).expect(200)
	teamKey := decode[apiKey](ana.post("/api/keys", object{"team": "print", "scope": "write"}).expect(201))
	ben.create(object{"alias": "sale", "owner": "print"})
	ana.edit("sale", object{"url": otherTarget})
	admin.patch("/api/users/ben", object{"deactivated": true}).expect(200)

	views := func(n *node) (bodies []string) {
		for _, path := range []string{
			"/api/teams", "/api/teams/print/members", "/api/users", "/api/links", "/api/links/sale/history",
			"/api/audit",
		} {
			bodies = append(bodies, n.withKey(admin.key).get(path).expect(200).body)
		}
		return bodies
	}
	type auditLog struct {
		Items []struct {
			ID     int64
			Action string
		}
	}
	before := views(source)
	oldLog := decode[auditLog](admin.get("/api/audit")).Items
	expectAllCarried := func(n *node) {
		equal(t, "what the API shows", views(n), before)
		n.withKey(ben.key).get("/api/me").expect(403)
		n.withKey(teamKey.Key).getLink("sale")
		n.withKey(ana.key).post("/api/links/sale/revert", object{"version": 1}).expect(200)
		n.visit("sale").expectRedirect(target)

		newLog := decode[auditLog](n.withKey(admin.key).get("/api/audit")).Items
		equal(t, "the new entry", newLog[0].Action, "link.updated")
		equal(t, "the old entries", newLog[1:], oldLog)
		equal(t, "the new entry has a higher ID", newLog[0].ID > oldLog[0].ID, true)
	}

	backup := filepath.Join(t.TempDir(), "backup.db")
	source.cli("backup", backup).expectSuccess()
	source.stop()
	restored := newNode(newStorageOn(t, ""), flags...)
	restored.cli("restore", backup).expectSuccess()
	restored.start()
	expectAllCarried(restored)

	database := servers.Postgres(t)
	source.cli("copy", "--to", database).expectSuccess()
	source.start("--database", database)
	expectAllCarried(source)
}
