package e2e

import (
	"fmt"
	"testing"
)

func TestEveryExportIsInTheAuditLog(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	browser := n.setUpAdmin()
	ana := n.newMember("ana")
	n.admin.post("/api/teams", object{"name": "print"}).expect(201)
	n.admin.do("PUT", "/api/teams/print/members/ana", object{"role": "viewer"}).expect(200)
	n.admin.create(object{"alias": "sale", "owner": "print"})

	ana.get("/api/export").expect(200)
	ana.get("/api/export?owner=PRINT&format=csv").expect(200)
	ana.get("/api/export?owner=admin").expectProblem(404)
	browser.request("GET", "/-/export?format=jsonl", nil).expect(200)
	contains(t, "the team's export", n.cli("export", "--owner", "print").expectSuccess(), `"code":"sale"`)
	n.cli("export", "--owner", "nobody").expectFailure("no user or team")
	equal(t, "the exports of links", n.admin.auditedExports("links.exported"), []string{
		`(command line) exported "print" of "print" as jsonl`,
		`admin exported "" of "" as jsonl`,
		`ana exported "print" of "print" as csv`,
		`ana exported "ana" of "ana" as jsonl`,
	})

	ana.get("/api/clicks/export?code=sale&format=parquet").expect(200)
	ana.get("/api/clicks/export?owner=admin").expectProblem(404)
	browser.request("GET", "/-/overview/clicks?owner=print&format=csv", nil).expect(200)
	n.cli("clicks", "export").expectSuccess()
	equal(t, "the exports of clicks", n.admin.auditedExports("clicks.exported"), []string{
		`(command line) exported "" of "" as jsonl`,
		`admin exported "print" of "print" as csv`,
		`ana exported "sale" of "print" as parquet`,
	})
}

func TestExportIsRefusedIfAWritableDatabaseDoesNotRecordIt(t *testing.T) {
	t.Parallel()
	n := startNode(t)
	n.storage.exec(`ALTER TABLE audit_events RENAME TO lost_events`)
	// These are more than a user's slots, so each refusal must have given its slot back.
	for range 2 {
		n.admin.get("/api/export").expectProblem(500)
		n.admin.get("/api/clicks/export").expectProblem(500)
	}
}

// auditedExports describes the entries of an action, newest first: the actor, the subject, the owner and the format.
func (c client) auditedExports(action string) []string {
	c.node.t.Helper()
	type entry struct {
		Actor, Subject, Owner string
		Changes               struct{ Format struct{ To string } }
	}
	var lines []string
	for _, e := range decode[struct{ Items []entry }](c.get("/api/audit?action=" + action).expect(200)).Items {
		lines = append(lines, fmt.Sprintf("%s exported %q of %q as %s",
			e.Actor, e.Subject, e.Owner, e.Changes.Format.To))
	}
	return lines
}
